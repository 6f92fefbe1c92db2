"""The plain `lextrace.*` attributes, which the recorder writes and any application may."""

from collections.abc import Iterable

from msgspec.structs import replace

from lextrace_collectors.dialects.values import count, fill, label, text
from lextrace_collectors.model.trace import Step


def read(step: Step) -> Step:
    get = step.span.attributes.get
    if get("lextrace.outcome") == "cancelled":
        step = replace(step, outcome="cancelled")
    step = fill(step, agent=label(get("lextrace.function")))
    step = replace(step, library=label(get("lextrace.library")) or step.library)
    return fill(
        step, input_text=text(get("lextrace.question")), output_text=text(get("lextrace.answer"))
    )


def declared(steps: Iterable[Step], part: str) -> tuple[str, Step] | None:
    """The `question` or `answer` as the application declared it, and the step that has it."""
    key = f"lextrace.{part}"
    for step in steps:
        if key in step.span.attributes and (words := text(step.span.attributes[key])):
            return words, step
    return None


def dropped_spans(steps: Iterable[Step]) -> int:
    totals = (step.span.resource.get("lextrace.dropped_spans") for step in steps)
    return max((count(total) or 0 for total in totals if total), default=0)
