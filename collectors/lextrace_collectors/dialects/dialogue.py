"""The question that a run was asked, and the answer that it gave."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from lextrace_collectors.dialects.consultation import declared
from lextrace_collectors.dialects.smolagents import task_in
from lextrace_collectors.dialects.tree import Parents, lineage
from lextrace_collectors.dialects.values import mapping, text
from lextrace_collectors.model.trace import Step


class Answer(NamedTuple):
    text: str | None = None
    step_id: str | None = None
    delivered: bool = False


def question(steps: Mapping[str, Step], parents: Parents, calls: Sequence[Step]) -> str | None:
    """The outermost input is the user's own; a prompt may have a template around it."""
    if stated := declared(steps.values(), "question"):
        return stated[0]
    sent = [
        _last_words(call)
        for call in calls[:3]
        # The last message of a history that a limit cut short is not the latest.
        if not call.span.dropped_attributes
    ]
    prompt = next(filter(None, sent), None)
    for step in _around(calls[0] if calls else None, steps, parents):
        if words := _last_words(step):
            return _as_first_sent(_uncut(words, prompt), prompt, calls)
    return prompt and (task_in(prompt) or prompt)


def _as_first_sent(words: str, prompt: str | None, calls: Sequence[Step]) -> str:
    """Some instrumentors write a run's input at its end, when a step may have edited it."""
    edited = prompt and words not in prompt and any(_last_words(c) == words for c in calls[1:])
    return (
        prompt
        if prompt and edited and fuzz.partial_ratio(prompt[:500], words[:1000]) > 80
        else words
    )


def answer(steps: Mapping[str, Step], parents: Parents, calls: Sequence[Step]) -> Answer:
    by_end = sorted(calls, key=lambda call: call.end_ns, reverse=True)
    last = by_end[0] if by_end else None
    written = _reply(last) if last and last.outcome == "ok" else None
    if stated := declared(steps.values(), "answer"):
        words, holder = stated
        author = next((call for call in by_end if _reply(call) == words.strip()), holder)
        return Answer(words, author.id, delivered=True)
    for step in _around(last, steps, parents):
        if step.outcome != "ok":
            return Answer()
        if returned := _reply(step):
            words = _uncut(returned, written)
            author = next((call for call in by_end if _reply(call) == words), step)
            return Answer(words, author.id, delivered=step.parent_id is None)
    return Answer(written, last.id) if last and written else Answer()


def _around(call: Step | None, steps: Mapping[str, Step], parents: Parents) -> list[Step]:
    """The steps that may hold the whole run's input and output, outermost first."""
    top = next(iter(parents))
    if call:
        above = [*lineage(call.id, parents)][::-1]
    else:
        above = [step_id for step_id in parents if steps[step_id].kind == "agent"][:1]
    if steps[top].parent_id is None and top not in above[:1]:
        above.insert(0, top)
    return [
        step
        for step_id in above
        if (step := steps[step_id]).kind in ("agent", "other") and not step.duplicate_of
        if step.inputs or step.outputs
    ]


def _last_words(step: Step) -> str | None:
    asked = (m.text.strip() for m in reversed(step.inputs) if m.role == "user")
    return next(filter(None, asked), None)


def _reply(step: Step) -> str | None:
    for call in (call for message in step.outputs for call in message.tool_calls):
        if call.name in ("final_answer", "final_result"):
            return text(mapping(call.arguments).get("answer", call.arguments)).strip()
        return None
    return next(filter(None, (message.text.strip() for message in step.outputs)), None)


def _uncut(words: str, whole: str | None) -> str:
    cut = words.endswith(("...", "…"))
    return whole if cut and whole and whole.startswith(words.rstrip(".…")) else words
