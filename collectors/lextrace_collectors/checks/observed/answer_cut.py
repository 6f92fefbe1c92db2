"""An answer that the model had not finished when it reached its token limit."""

import re
from collections.abc import Iterator

from lextrace_collectors.checks.context import Context
from lextrace_collectors.model.authorship import phrases, writers, written
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.trace import Step, Trace

ANSWER_CUT = Rule("answer_cut", "answer", "error", "observed")
OUTPUT_CUT = Rule("output_cut", "answer", "info", "observed")

_LIMIT = re.compile(r"length|max_?(?:output_?)?tokens|context_window_exceeded|^incomplete$", re.I)
_ENDING = 200  # Letters.


def answer_cut(trace: Trace, context: Context) -> Iterator[Finding]:
    """It is an error only where the record shows that the client got that answer."""
    if not any(map(_was_cut, trace.steps)):
        return
    for call in filter(_was_cut, writers(trace)):
        ending = written(call).strip()[-_ENDING:]
        if not _was_continued(call, ending, trace):
            evidence = {
                "ends_with": ending,
                "finish_reason": call.finish_reason,
                "output_tokens": call.output_tokens,
            }
            rule = ANSWER_CUT if trace.answer_delivered else OUTPUT_CUT
            yield rule.found(trace, call, "cut", evidence=evidence, name=call.agent or call.name)


def _was_cut(call: Step) -> bool:
    return call.kind == "llm" and bool(_LIMIT.search(call.finish_reason or ""))


def _was_continued(call: Step, ending: str, trace: Trace) -> bool:
    """A later call was shown where the text stops, and what it wrote is in the answer too."""
    rest = phrases(trace.answer or "") - phrases(written(call))
    return any(
        any(ending[-30:] in message.text for message in later.inputs)
        and 2 * len((own := phrases(written(later))) & rest) >= len(own)
        for later in trace.steps
        if later.kind == "llm" and later.start_ns > call.start_ns
    )
