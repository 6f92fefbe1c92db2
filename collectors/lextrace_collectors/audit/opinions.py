"""The record of what the second reader said of an answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import msgspec

from lextrace.legal import Verdict
from lextrace_collectors.analysis.comparisons import digest
from lextrace_collectors.audit.model import Audit, Cited
from lextrace_collectors.audit.second_reader import Opinion, opinions
from lextrace_collectors.settings.second_reader import ReaderSettings
from lextrace_collectors.store import Record, Store

OPINIONS = "opinions"


def ask_second_reader(store: Store, audit: Audit, settings: ReaderSettings, actor: str) -> None:
    """If the endpoint fails part of the way, the opinions so far are still recorded."""
    answer, given = audit.trace.answer or "", []
    subjects = _subjects(answer, audit.verdicts)
    try:
        for opinion in opinions(answer, audit.verdicts, settings):
            given.append({**msgspec.to_builtins(opinion), "of": subjects[opinion.start]})
    finally:
        if given:
            body = {"host": settings.host, "opinions": given}
            store.records.add(Record(audit.trace.id, OPINIONS, body, actor))


def recorded(records: Iterable[Record], answer: str, verdicts: Sequence[Verdict]) -> list[Opinion]:
    """The latest on each citation, unless the answer or the source's text has changed since."""
    given = [o for record in records if record.kind == OPINIONS for o in record.body["opinions"]]
    subjects = _subjects(answer, verdicts) if given else {}
    latest = {o["start"]: o for o in given if subjects.get(o["start"]) == o["of"]}
    return msgspec.convert(list(latest.values()), list[Opinion])


def with_opinions(cited: Iterable[Cited], given: Sequence[Opinion]) -> Iterator[Cited]:
    by_start = {opinion.start: opinion for opinion in given}
    for each in cited:
        own = tuple(by_start[start] for start, _ in each.places if start in by_start)
        yield replace(each, opinions=own)


def _subjects(answer: str, verdicts: Iterable[Verdict]) -> dict[int, str]:
    answer_digest = digest(answer)
    return {v.citation.start: digest(f"{answer_digest}{v.text}") for v in verdicts}
