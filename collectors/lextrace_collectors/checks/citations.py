"""A cited provision that the statute contradicts, or that nothing supplied."""

from collections.abc import Iterator
from typing import Any

from lextrace.legal import WRONG, Reason, Status, StatuteCitation, Verdict
from lextrace.legal._citations import numbered
from lextrace_collectors.checks.context import Context
from lextrace_collectors.checks.grounding import grounds, results_recorded
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.trace import Trace

CONTRADICTED = {status: Rule(status.value, "citation", "error", "observed") for status in WRONG}
UNKNOWN_LAW = Rule("unknown_law", "citation", "warning", "inferred")
CASE_NOT_FOUND = Rule("case_not_found", "citation", "warning", "inferred", about_absence=True)
UNGROUNDED = Rule("ungrounded", "citation", "info", "inferred", about_absence=True)

_EVIDENCE = ("law", "article", "paragraph", "item", "number", "status", "source", "effective")
_COMPARED = ("cited_title", "title", "quote", "diff")


def citations(trace: Trace, context: Context) -> Iterator[Finding]:
    faulty = {verdict.citation.key for verdict in context.verdicts if _fault(verdict)}
    others = [v.citation for v in context.verdicts if v.citation.key not in faulty]
    grounded = grounds(trace, others, context)
    unsupplied = {citation.key for citation in others} - grounded.keys()
    if unsupplied and not results_recorded(trace):
        unsupplied.clear()
    for verdict in context.verdicts:
        if rule := _fault(verdict):
            yield _found(rule, trace, verdict)
        elif verdict.citation.key in unsupplied:
            missed = verdict.reason is Reason.CASE_NOT_FOUND
            yield _found(CASE_NOT_FOUND if missed else UNGROUNDED, trace, verdict)


def _fault(verdict: Verdict) -> Rule | None:
    if verdict.wrong:
        return CONTRADICTED[verdict.status]
    return UNKNOWN_LAW if verdict.status is Status.UNKNOWN_LAW else None


def _found(rule: Rule, trace: Trace, verdict: Verdict) -> Finding:
    citation = verdict.citation
    cited_title = citation.title if isinstance(citation, StatuteCitation) else None
    # What the answer claims of the provision. Dismissing one claim's finding leaves the others.
    claim = {
        "title_mismatch": f"title {cited_title}",
        "quote_mismatch": f"quote {verdict.quote}",
        "ungrounded": "supplied",
    }.get(rule.code, "exists")
    data = verdict.to_json()
    evidence: dict[str, Any] = {"citation": citation.label}
    evidence |= {key: data[key] for key in _EVIDENCE if key in data}
    if verdict.wrong:
        evidence |= {key: data[key] for key in _COMPARED if data[key]}
        evidence["statute_text"] = verdict.text
    return rule.found(
        trace,
        trace.by_id.get(trace.answer_step_id or "", trace.steps[0]),
        f"{citation.key} {claim}",
        evidence=evidence,
        citation=citation.label,
        cited_title=cited_title or "",
        owner=numbered(verdict.belongs_to, "조") if verdict.belongs_to else "",
    )
