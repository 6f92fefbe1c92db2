"""What every adapter does with a call: correct, validate, report, and count the retries."""

import threading
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from lextrace._report import report
from lextrace.tools._errors import RetriesExhaustedError
from lextrace.tools._problems import MAX_LISTED, RETRY, Problem, excerpt, refusal, show
from lextrace.tools._validator import ToolInputValidator

MAX_RETRIES = 2
_REMEMBERED = 4096


class Admission(NamedTuple):
    """The arguments to run with, unless there is a `refusal` to send back instead."""

    arguments: Any
    refusal: str | None


class ToolTry(NamedTuple):
    """The `number`th try in a row at one tool, counted from 1."""

    tool: str
    number: int
    max_retries: int
    call_id: str | None = None

    def admit(self, validator: ToolInputValidator, arguments: Any) -> Admission:
        corrected = validator._apply_corrections(arguments, self.tool, self.call_id)[0]
        if problems := validator.problems(corrected):
            message = refusal(self.tool, problems)
            text = show(corrected, 2000) if problems[0].rule != "depth" else None
            return Admission(arguments, self.refuse("schema", message, text, problems))
        if self.number > 1:
            report(
                "tool_input", "accepted", tool=self.tool, call_id=self.call_id, attempt=self.number
            )
        return Admission(corrected, None)

    def refuse(
        self, reason: str, message: str, arguments: str | None, problems: Sequence[Problem] = ()
    ) -> str:
        """Report the refusal and give back its message; raise if it is one too many."""
        spent = self.number > self.max_retries
        if spent:
            stop = f"That was invalid call {self.number} in a row. Do not try again; tell the user."
            message = message.removesuffix(RETRY) + stop
        fields = [excerpt(problem.field, 120) for problem in problems[:MAX_LISTED]]
        rules = [problem.rule for problem in problems[:MAX_LISTED]]
        report(
            "tool_input",
            "gave_up" if spent else "refused",
            tool=self.tool,
            call_id=self.call_id,
            reason=reason,
            field=next(iter(fields), None),
            rule=next(iter(rules), None),
            fields=",".join(fields) or None,
            rules=",".join(rules) or None,
            arguments=arguments,
            message=excerpt(message),
            attempt=self.number,
        )
        if spent:
            raise RetriesExhaustedError(message)
        return message


class CountingGate:
    """Counts refusals itself, for adapters that cannot see the conversation."""

    def __init__(self, max_retries: int) -> None:
        self._max_retries = checked_retries(max_retries)
        self._refusals: dict[Hashable, int] = {}
        self._lock = threading.Lock()

    def admit(
        self, caller: Hashable, tool: str, validator: ToolInputValidator, arguments: Any
    ) -> Admission:
        with self._lock:
            number = self._refusals.pop((caller, tool), 0) + 1
        admission = ToolTry(tool, number, self._max_retries).admit(validator, arguments)
        if admission.refusal:
            with self._lock:
                self._refusals[caller, tool] = number
                if len(self._refusals) > _REMEMBERED:
                    del self._refusals[next(iter(self._refusals))]
        return admission


def checked_retries(max_retries: int) -> int:
    if max_retries < 0:
        raise ValueError(f"max_retries is {max_retries}; it cannot be negative")
    return max_retries
