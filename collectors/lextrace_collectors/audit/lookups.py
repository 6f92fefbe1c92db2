"""Asks law.go.kr about an answer's citations. Only a person's request leads here."""

from contextlib import closing
from datetime import date

from lextrace.legal.lawgokr import LawGoKr, Lookup
from lextrace_collectors.analysis import comparisons
from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.errors import UserError
from lextrace_collectors.model.trace import Trace
from lextrace_collectors.settings.legal import LawApiSettings, open_source
from lextrace_collectors.settings.store import AnalysisSettings
from lextrace_collectors.store import Record, Store

LOOKUPS = "lookups"


def consult(
    store: Store,
    trace: Trace,
    analysis: AnalysisSettings,
    api: LawApiSettings,
    on: date | None,
    actor: str,
) -> None:
    """Records each look-up and the verdicts. By default it asks about the answer's own day."""
    asked: list[Lookup] = []
    service = open_source(analysis.statutes, analysis.precedents, api, asked.append)
    if not isinstance(service, LawGoKr):
        raise UserError("asking law.go.kr needs a key; set LEXTRACE_LAW_KEY")
    compared = comparisons.load(store, [trace])[trace.id]
    with closing(service):
        compared.consult(service, service.library, on or compared.answered, actor)
    if asked:
        body = {"lookups": [lookup.to_json() for lookup in asked]}
        compared.unsaved.append(Record(trace.id, LOOKUPS, body, actor))
    compared.save(store)
    Analyst(store, analysis).refresh(trace.id)
