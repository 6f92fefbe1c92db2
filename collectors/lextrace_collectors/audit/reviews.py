"""What a reviewer decides. Nothing is overwritten: a later decision is a further record."""

from collections.abc import Iterator
from typing import Literal

from lextrace.legal import Verdict
from lextrace_collectors.analysis import comparisons
from lextrace_collectors.audit.model import RULING, Audit
from lextrace_collectors.audit.phrases import outcome
from lextrace_collectors.errors import UserError
from lextrace_collectors.model.finding import Finding
from lextrace_collectors.store import Record, Store
from lextrace_collectors.store.index.review_queue import SIGN_OFF
from lextrace_collectors.wording import Language, say

LONGEST_NOTE = 10_000


def sign_off(
    store: Store, seen: Audit, decision: Literal["approved", "rejected"], note: str, actor: str
) -> None:
    """Freezes the verdicts and findings of `seen`, the audit that the reviewer had before them."""
    texts: dict[str, str] = {}
    body = {
        "decision": decision,
        "note": _checked(note, actor),
        "answer_sha256": comparisons.digest(seen.trace.answer or ""),
        "on": str(seen.on),
        "verdicts": comparisons.pack(seen.verdicts, texts),
        "findings": {finding.id: finding.rule for finding in seen.findings},
    }
    signed = Record(seen.trace.id, SIGN_OFF, body, actor.strip())
    store.records.add(*comparisons.text_records(texts), signed)


def rule(
    store: Store, on: Finding, decision: Literal["confirmed", "dismissed"], note: str, actor: str
) -> None:
    body = {"decision": decision, "note": _checked(note, actor), "finding": on.id, "rule": on.rule}
    store.records.add(Record(on.trace_id, RULING, body, actor.strip()))


def differences(audit: Audit, language: Language) -> Iterator[tuple[str, str, str]]:
    """What has changed since the last sign-off: the subject, how it stood then, and how now."""
    if (signed := audit.sign_off) is None:
        return
    absent, present = (say(f"review.{word}", language) for word in ("absent", "present"))
    if signed.body["answer_sha256"] != comparisons.digest(audit.trace.answer or ""):
        yield say("trace.answer", language), present, say("review.other_answer", language)
    then = {v.citation: v for v in comparisons.unpack(signed.body, audit.texts)}
    changed: dict[tuple[str, str, str], None] = {}
    for now in audit.verdicts:
        if (old := then.get(now.citation)) and _gist(old) != _gist(now):
            before, after = outcome(old, language), outcome(now, language)
            after = say("review.other_text", language) if before == after else after
            changed[now.citation.label, before, after] = None
    yield from changed
    saw, sees = signed.body["findings"], {found.id: found.rule for found in audit.findings}
    for key in sorted(saw.keys() ^ sees.keys()):
        code = saw.get(key) or sees[key]
        title = say(f"rule.{code}.title", language, fallback=code)
        yield (title, present, absent) if key in saw else (title, absent, present)


def _gist(verdict: Verdict) -> tuple[object, ...]:
    return verdict.status, verdict.text


def _checked(note: str, actor: str) -> str:
    if not 0 < len(actor.strip()) <= 320:
        raise UserError("a review needs the reviewer's name, of at most 320 characters")
    if len(note) > LONGEST_NOTE:
        raise UserError(f"a note may have at most {LONGEST_NOTE:,} characters")
    return note.strip()
