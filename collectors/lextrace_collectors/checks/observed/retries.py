"""What followed a faulty tool call: what the model was told, and how its next try went."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

from lextrace._providers.arguments import whole_object
from lextrace.legal import Supply
from lextrace_collectors.checks.observed.tool_uses import ToolUse
from lextrace_collectors.model.trace import Trace

Retry = Literal["succeeded", "failed", "different", "unseen"]

_LOOK_AHEAD = 64  # Calls.
# Frameworks and tools hand an error to the model as an ordinary result.
_ERROR = re.compile(
    r"""\W*(?:\w*error|\w*exception|an error occurred|failed|invalid|not found|오류|에러)(?!\w)"""
    r"""(?!["']?\s*:\s*(?:null|none|false|""|\[\]))|.*"is_?error"\s*:\s*true"""
    r"""|\{[^{\[]*"(?:(?:ok|success)"\s*:\s*false|status"\s*:\s*"(?:error|fail))""",
    re.I | re.S,
)
_SCALAR = re.compile(r'"([^"]+)"\s*:\s*(?:"([^"]*)|([\w.-]+))')
_ABOUT_FORM = ("type", "pattern", "format")


class Retries:
    def __init__(
        self, trace: Trace, uses: Sequence[ToolUse], is_faulty: Callable[[ToolUse], bool]
    ) -> None:
        self._trace, self._uses, self._is_faulty = trace, uses, is_faulty

    def result_of(self, use: ToolUse) -> str | None:
        """As the model read it, or else as the tool gave it."""
        told = self._results.get(use.call.id or "")
        return told or (use.tool and (use.tool.output_text or use.tool.error)) or None

    def after(self, place: int) -> Retry | None:
        faulty, later = self._uses[place], list(self._later(place))
        retry = next((use for use in later if _asks_the_same(faulty, use)), None)
        if retry is None:
            return "different" if any(use.call.name == faulty.call.name for use in later) else None
        tool, result = retry.tool, self.result_of(retry)
        if self._is_faulty(retry) or (tool and tool.outcome != "ok"):
            return "failed"
        if result and (_ERROR.match(result[:2000]) or Supply(result[:2000]).refused):
            return "failed"
        return "succeeded" if tool or result else "unseen"

    def _later(self, place: int) -> Iterator[ToolUse]:
        """Calls of the same tool, or of any if the name was the fault. Not those of one reply."""
        faulty = self._uses[place]
        for use in self._uses[place + 1 : place + 1 + _LOOK_AHEAD]:
            is_sibling = use.model is not None and use.model is faulty.model
            if not is_sibling and (use.call.name == faulty.call.name or _is_misnamed(faulty)):
                yield use

    @cached_property
    def _results(self) -> dict[str, str]:
        inputs = (message for step in self._trace.steps for message in step.inputs)
        return {m.tool_call_id: m.text for m in inputs if m.tool_call_id}


def _is_misnamed(use: ToolUse) -> bool:
    return any(problem.rule in ("unknown_tool", "missing_name") for problem in use.problems)


def _asks_the_same(faulty: ToolUse, retry: ToolUse) -> bool:
    """A retry keeps every argument that was not at fault."""
    text = faulty.call.arguments or ""
    asked, again = whole_object(text), whole_object(retry.call.arguments or "") or {}
    if asked is None:  # Cut off: each value that arrived is the start of the one that was meant.
        pairs = ((key, quoted or bare) for key, quoted, bare in _SCALAR.findall(text))
        return all(_plain(again[k]).startswith(_plain(v)) for k, v in pairs if k in again)
    if faulty.call.name != retry.call.name and asked and asked.keys().isdisjoint(again):
        return False
    rules = {re.split(r"[.\[]", problem.field)[0]: problem.rule for problem in faulty.all_problems}
    return all(
        _agree(asked[key], again[key], rules.get(key)) for key in asked.keys() & again.keys()
    )


def _agree(one: Any, other: Any, broken_rule: str | None) -> bool:
    if broken_rule is None:
        return _plain(one) == _plain(other)
    # "제750조" is put right as 750, and not as 751.
    numbers = [[n.lstrip("0") for n in re.findall(r"\d+", str(value))] for value in (one, other)]
    return broken_rule not in _ABOUT_FORM or not all(numbers) or numbers[0] == numbers[1]


def _plain(value: Any) -> str:
    return "".join(str(value).casefold().split())
