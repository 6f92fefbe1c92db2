"""An audit in plain words, the same on the page, in the report and on the command line."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from lextrace.legal import Aspect, CaseCitation, Status, StatuteCitation, Verdict
from lextrace_collectors.audit.model import STANDINGS, Audit, Cited, Standing, tally
from lextrace_collectors.audit.verdict_phrases import coverage as coverage
from lextrace_collectors.audit.verdict_phrases import opinion as opinion
from lextrace_collectors.audit.verdict_phrases import remarks as remarks
from lextrace_collectors.store import Record
from lextrace_collectors.wording import Language, say

Tone = Literal["error", "warning", "plain", "good"]

TONES: dict[Standing, Tone] = {
    "wrong": "error",
    "doubtful": "warning",
    "unchecked": "plain",
    "exists": "good",
}
_STATES: dict[str, Tone] = {
    **dict.fromkeys(("changed", "altered"), "error"),
    **dict.fromkeys(("broken", "replaced"), "warning"),
    **dict.fromkeys(("unchanged", "whole", "intact"), "good"),
}


class Said(NamedTuple):
    tone: Tone
    heading: str
    body: str


def headline(audit: Audit, language: Language) -> Said:
    """It counts what was not checked, and never calls an answer right."""
    standing = audit.standing
    faults = [found for found in standing if found.kind not in ("citation", "answer")]
    tone, heading, _ = count_of(audit.cited, language)
    if not audit.trace.answer:
        heading = say("audit.no_answer", language)
    if faults:
        heading = f"{say('audit.faults', language, count=len(faults))} {heading}"
    # An answer that stops short is the first thing that its reader must know.
    notes = [found for found in audit.findings if found.severity == "info"]
    if cut := next((found for found in (*standing, *notes) if found.kind == "answer"), None):
        heading = f"{cut.title(language)}. {heading}"
        tone = "error" if tone == "error" else "warning"
    if not audit.intact:
        heading = f"{say('audit.altered', language)} {heading}"
    severities = {found.severity for found in standing}
    if "error" in severities or not audit.intact:
        tone = "error"
    elif severities and tone != "error":
        tone = "warning"
    lines = [f"{title}." for title in dict.fromkeys(found.title(language) for found in faults)]
    if set_aside := len(audit.alarms) - len(standing):
        lines.append(say("audit.dismissed", language, count=set_aside))
    if invented := sum(c.could_be_grounded and not c.ground for c in audit.cited):
        lines.append(say("audit.ungrounded", language, count=invented))
    return Said(tone, heading, " ".join([*lines, say("audit.caveat", language)]))


def count_of(cited: Sequence[Cited], language: Language) -> Said:
    counts = tally(cited)
    if not cited:
        return Said("plain", say("audit.no_citations", language), "")
    parts = [say(f"audit.count.{s}", language, count=counts[s]) for s in STANDINGS if counts[s]]
    heading = say("audit.citations", language, count=len(cited), parts=", ".join(parts))
    if counts["exists"] == len(cited):
        heading = say("audit.all_exist", language, count=len(cited))
    tone = TONES[next(standing for standing in STANDINGS if counts[standing])]
    return Said(tone, heading, say("audit.caveat", language))


def checks(audit: Audit, language: Language) -> Iterator[Said]:
    """Of the client's statement, the metadata trail and the stored evidence."""
    evidence = "intact" if audit.intact else "altered"
    states = {"statement": audit.statement_reason, "trail": audit.trail, "evidence": evidence}
    for subject, state in states.items():
        heading, body = (say(f"audit.{subject}.{part}", language) for part in ("title", state))
        yield Said(_STATES.get(state, "plain"), heading, body)


def outcome(verdict: Verdict, language: Language) -> str:
    status = verdict.status.value
    if verdict.status is Status.VERIFIED and Aspect.QUOTATION in verdict.not_compared:
        status = "quote_unread"
    elif verdict.status is Status.VERIFIED and isinstance(verdict.citation, CaseCitation):
        status = "case_exists"
    elif verdict.status is Status.DELETED and not verdict.severity:
        status = "deleted_as_said"
    return say(f"status.{status}", language)


def badge(cited: Cited, language: Language) -> str:
    only_a_model_doubts = cited.standing == "doubtful" and not cited.verdict.severity
    return (
        say("reader.doubts", language) if only_a_model_doubts else outcome(cited.verdict, language)
    )


def provenance(verdict: Verdict, language: Language) -> str:
    key = "audit.decided" if isinstance(verdict.citation, CaseCitation) else "audit.effective"
    effective = say(key, language, day=verdict.effective) if verdict.effective else None
    source = verdict.source
    if source and source.endswith(".md") and isinstance(verdict.citation, StatuteCitation):
        source = say("audit.from_folder", language, law=verdict.citation.law)
    elif source and source.endswith(".md"):
        source = say("library.decision", language)
    return " · ".join(filter(None, [source, verdict.court, effective]))


def supply(cited: Cited, trace_id: str, language: Language) -> str:
    if cited.failure:
        return say("supply.failed", language, name=cited.failure.name)
    if cited.ground is None:
        return say("supply.none" if cited.could_be_grounded else "supply.unknown", language)
    said = say(f"supply.{cited.ground.kind}", language, name=cited.ground.name)
    if cited.ground.trace_id != trace_id:
        return say("supply.earlier", language, what=said)
    return said


def decision(review: Record, language: Language) -> str:
    made = say(f"review.{review.body['decision']}", language)
    code = review.body.get("rule")
    return f"{made}: {say(f'rule.{code}.title', language, fallback=code)}" if code else made
