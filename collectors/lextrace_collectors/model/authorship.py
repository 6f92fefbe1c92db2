"""Which model calls wrote a run's answer. The last call is often a verifier's, and wrote none."""

import re
from itertools import pairwise

from lextrace_collectors.model.trace import Message, Step, Trace

_WORD = re.compile(r"\w+")
_ESCAPED_BLANK = re.compile(r"\\[nrt]")
_MOSTLY = 0.5
_A_SECTION = 0.1  # The share of an answer from which a further call is one of its writers.
_MOST_WRITERS = 16

Phrases = set[tuple[str, ...]]


def writers(trace: Trace) -> list[Step]:
    """The call that wrote most of the answer, then those that wrote its other sections."""
    if not trace.answer:
        return []
    calls = [s for s in trace.steps if s.kind == "llm" and s.outputs and s.outcome != "failed"]
    same = [call for call in calls if written(call).strip() == trace.answer.strip()]
    if len(same) == 1:
        return same
    answer = phrases(trace.answer)
    shares = {}
    for at, call in enumerate(calls):
        own = phrases(written(call))
        if (shared := own & answer) and len(shared) >= _MOSTLY * min(len(own), len(answer)):
            shares[at] = shared
    found: list[Step] = []
    left = set(answer)
    while shares and len(found) < _MOST_WRITERS:
        most = max(len(shared & left) for shared in shares.values())
        if most < (_A_SECTION * len(answer) if found else 1):
            break
        best = [at for at, shared in shares.items() if len(shared & left) == most]
        # A call that was handed the words and repeats them did not write them.
        at = next((at for at in best[:0:-1] if not shares[at] <= _given(calls[at])), best[0])
        found.append(calls[at])
        left -= shares.pop(at)
    return found


def written(call: Step) -> str:
    """Some frameworks take the answer from the arguments of a last tool call."""
    return "\n".join(map(_text, call.outputs))


def phrases(text: str) -> Phrases:
    words = _WORD.findall(_ESCAPED_BLANK.sub(" ", text))
    return set(pairwise(words)) if len(words) > 1 else {tuple(words)}


def _given(call: Step) -> Phrases:
    return phrases("\n".join(map(_text, call.inputs)))


def _text(message: Message) -> str:
    final = (call.arguments for call in message.tool_calls if call.name.startswith("final_"))
    return "\n".join([message.text, *final])
