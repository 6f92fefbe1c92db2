"""Which model calls wrote a run's answer. The last call is often a verifier's, and wrote none."""

import re
from itertools import pairwise

from lextrace_collectors.model.trace import Message, Step, Trace

_WORD = re.compile(r"\w+")
_ESCAPED_BLANK = re.compile(r"\\[nrt]")
_ESCAPED_LETTER = re.compile(r"\\u([0-9a-fA-F]{4})")
_MOSTLY = 0.5
_A_POLISH = 0.7  # The share of its words that a call which only edits a draft was handed.
_A_SECTION = 0.1  # The share of an answer from which a further call is one of its writers.
_MOST_WRITERS = 16

Phrases = set[tuple[str, ...]]


def writers(trace: Trace) -> list[Step]:
    """The call that wrote most of the answer, then those that wrote its other sections."""
    if not trace.answer:
        return []
    calls = _replying(trace)
    same = [call for call in calls if written(call).strip() == trace.answer.strip()]
    if len(same) == 1:
        return same
    answer = phrases(trace.answer)
    shares = {}
    for at, call in enumerate(calls):
        own = phrases(written(call))
        shared = own & answer
        if shared and len(shared) >= _MOSTLY * min(len(own), len(answer)):
            # A verifier is handed the answer, and may quote a little of it.
            handed = answer & _given(call)
            if not (shared <= handed and len(shared) < _MOSTLY * len(answer) <= len(handed)):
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


def drafter(trace: Trace, writer: Step) -> Step | None:
    """The earlier call whose text a writer was handed, and only polished."""
    own = phrases(written(writer))
    handed = own & _given(writer)
    if len(handed) < _A_POLISH * len(own):
        return None
    earlier = (call for call in _replying(trace) if call.start_ns < writer.start_ns)
    drafts = (c for c in earlier if len(phrases(written(c)) & handed) >= _A_POLISH * len(own))
    return next(drafts, None)


def _replying(trace: Trace) -> list[Step]:
    return [s for s in trace.steps if s.kind == "llm" and s.outputs and s.outcome != "failed"]


def written(call: Step) -> str:
    """A structured answer comes as the arguments of a tool call."""
    return "\n".join(map(_text, call.outputs))


def phrases(text: str) -> Phrases:
    text = _ESCAPED_LETTER.sub(lambda letter: chr(int(letter[1], 16)), text)
    words = _WORD.findall(_ESCAPED_BLANK.sub(" ", text))
    return set(pairwise(words)) if len(words) > 1 else {tuple(words)}


def _given(call: Step) -> Phrases:
    return phrases("\n".join(map(_text, call.inputs)))


def _text(message: Message) -> str:
    return "\n".join([message.text, *(call.arguments for call in message.tool_calls)])
