"""Answers as a reviewer's lists show them: what is wrong with each, and what was decided."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo

from lextrace_collectors.audit.faults import name_fault
from lextrace_collectors.audit.model import rulings_on, undismissed
from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.harm import most_harmful_first
from lextrace_collectors.reports.spreadsheet import as_csv, moment
from lextrace_collectors.store import FindingFilter, Record, Store, Summary, parts
from lextrace_collectors.store.index.review_queue import SIGN_OFF
from lextrace_collectors.wording import Language, say

_COLUMNS = (
    *("started", "worst", "question", "matter", "client", "findings"),
    *("decision", "reviewer", "decided", "note", "trace_id"),
)


@dataclass(frozen=True)
class ListedAnswer:
    summary: Summary
    findings: Sequence[Finding]  # Those that need a reviewer, the most harmful first.
    rulings: Mapping[str, Record]
    sign_off: Record | None

    @property
    def unseen(self) -> list[Finding]:
        """The findings that the last sign-off did not see."""
        saw = self.sign_off.body["findings"] if self.sign_off else {}
        return [found for found in self.findings if saw.get(found.id) != found.rule]

    @property
    def standing(self) -> list[Finding]:
        """Those that nobody dismissed. After a sign-off, what is new comes first."""
        ordered = {found.id: found for found in (*self.unseen, *self.findings)}
        return undismissed(ordered.values(), self.rulings)

    def name(self, finding: Finding, language: Language) -> str:
        return name_fault(finding, self.summary.answer or "", language)


def listed(store: Store, trace_ids: Sequence[str]) -> Iterator[ListedAnswer]:
    """In the order given."""
    for part in parts(trace_ids):
        summaries = store.traces.get_many(part)
        records: dict[str, list[Record]] = {key: [] for key in part}
        for record in store.records.of(part):
            records[record.trace_id].append(record)
        for key in filter(summaries.__contains__, part):
            findings = most_harmful_first(store.findings.find(FindingFilter(trace_id=key)))
            signed = next((r for r in reversed(records[key]) if r.kind == SIGN_OFF), None)
            yield ListedAnswer(summaries[key], findings, rulings_on(findings, records[key]), signed)


def answers_csv(store: Store, trace_ids: Sequence[str], language: Language, zone: tzinfo) -> bytes:
    """One row for each answer."""
    rows = (_row(answer, language, zone) for answer in listed(store, trace_ids))
    return as_csv(_COLUMNS, rows, language)


def _row(answer: ListedAnswer, language: Language, zone: tzinfo) -> list[object]:
    summary, signed = answer.summary, answer.sign_off

    def with_ruling(finding: Finding) -> str:
        if (ruling := answer.rulings.get(finding.id)) is None:
            return answer.name(finding, language)
        decision = say(f"review.{ruling.body['decision']}", language)
        ruled = " · ".join(filter(None, [decision, ruling.actor, ruling.body["note"]]))
        return f"{answer.name(finding, language)} [{ruled}]"

    return [
        moment(summary.start_ns, zone),
        next((answer.name(found, language) for found in answer.standing), None),
        summary.question,
        summary.matter,
        summary.user,
        "\n".join(map(with_ruling, answer.findings)),
        signed and say(f"review.{signed.body['decision']}", language),
        signed and signed.actor,
        signed and moment(signed.created_ns, zone),
        signed and signed.body["note"],
        summary.trace_id,
    ]
