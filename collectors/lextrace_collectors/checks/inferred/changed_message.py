"""Messages that come back changed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from lextrace_collectors.checks.context import Context
from lextrace_collectors.checks.inferred.changed_copy import changed_copies
from lextrace_collectors.checks.inferred.message_index import (
    Change,
    Entry,
    MessageIndex,
    Transcript,
)
from lextrace_collectors.checks.inferred.recorded_edits import RecordedEdits
from lextrace_collectors.checks.readers import describe_readers
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.trace import Step, Trace

RULES = {
    "user": Rule("changed_statement", "mutation", "warning", "inferred"),
    "assistant": Rule("changed_reply", "mutation", "warning", "inferred"),
    "call": Rule("changed_tool_request", "mutation", "warning", "inferred"),
    "tool": Rule("changed_tool_result", "mutation", "warning", "inferred"),
}

# How far back to look for the turn that this one continues, and for the original of a change.
_TURNS_TO_FIND, _TURNS_TO_CONFIRM = 3, 10
_HEADING = re.compile(r" *\n\s*[\[【][^\]】\n]{1,40}[\]】]")


def changed_message(trace: Trace, context: Context) -> Iterator[Finding]:
    """A replayed history shows a change most surely, so it is asked before the prompts' copies."""
    replayed = list(_changed_in_a_replay(trace, context))
    yield from replayed
    yield from changed_copies(trace, context, [found.evidence["after"] for found in replayed])


def _changed_in_a_replay(trace: Trace, context: Context) -> Iterator[Finding]:
    """A message that one call had, and a later call was sent with other content."""
    edits = RecordedEdits(trace)
    for lane, steps in _lanes(trace).items():
        calls = [Transcript.of(step, trace.id) for step in steps]
        changes = _changes(calls, trace, context) if lane is None else _compare(calls, trace, [])
        readers = _readers(calls, [change for change, _ in changes])
        for (before, after, source), step in changes:
            call = trace.by_id[step.duplicate_of or step.id]
            if edits.explain(after.role, after.text, call) or _is_noted_copy(before, after, call):
                continue
            evidence = {
                "role": "assistant" if before.role == "call" else before.role,
                "before": before.text,
                "after": after.text,
                "sent_by": source.step.id,
                "sent_in": source.trace_id,
                "read_by": [reader.id for reader in readers[after]],
                "readers": describe_readers(readers[after]),
            }
            if source.trace_id != trace.id and not any(
                turn.id == source.trace_id for turn in context.earlier()
            ):
                del evidence["before"]  # Only a reply links the turns, which proves no one client.
            subject = f"text:{before.role}:{before.text}"
            reader = step.agent or step.name
            yield RULES[before.role].found(trace, step, subject, evidence=evidence, reader=reader)


def _is_noted_copy(before: Entry, after: Entry, call: Step) -> bool:
    """A new message with the old one's words, and a note under a heading of its own.

    The recorder follows LangChain's message objects, so it would have seen an edit of the old one.
    """
    followed = call.recorded is not None and call.recorded.watched and "langchain" in call.library
    is_whole = after.text.startswith(before.text)
    return followed and is_whole and _HEADING.match(after.text, len(before.text)) is not None


def _lanes(trace: Trace) -> dict[str | None, list[Step]]:
    """The calls, and apart from them each second instrumentation's own record of them."""
    lanes: dict[str | None, list[Step]] = defaultdict(list)
    for step in trace.steps:
        if step.kind == "llm":
            lanes[None].append(step)
        # The recorder's record is whole, so a second one, such as a proxy's, adds nothing.
        elif step.duplicate_of and step.inputs and not trace.by_id[step.duplicate_of].recorded:
            lanes[step.library].append(step)
    return lanes


def _changes(
    calls: Sequence[Transcript], trace: Trace, context: Context
) -> list[tuple[Change, Step]]:
    own: set[Entry] = set()
    sent: set[Entry] = set()
    for call in calls:
        sent.update(entry for entry in call.sent if entry not in own)
        own.update(call.produced)
    if all(entry.role in ("user", "tool") for entry in sent):
        return _compare(calls, trace, [])  # It replays no other turn, so none is loaded.
    turns = _turns(context)
    earlier: list[tuple[Trace, list[Transcript]]] = []
    for turn in islice(turns, _TURNS_TO_FIND):
        earlier.append((turn, _calls(turn)))
        if any(not sent.isdisjoint(call.entries) for call in earlier[-1][1]):
            break
    changes = _compare(calls, trace, earlier)
    if any(change.source.trace_id != trace.id for change, _ in changes):
        # The previous turn may be the one at fault, and this one may have the original back.
        earlier += [(turn, _calls(turn)) for turn in islice(turns, _TURNS_TO_CONFIRM)]
        changes = _compare(calls, trace, earlier)
    return changes


def _turns(context: Context) -> Iterator[Trace]:
    has_turns = False
    for turn in context.earlier():
        has_turns = True
        yield turn
    yield from () if has_turns else context.continued()


def _calls(trace: Trace) -> list[Transcript]:
    return [Transcript.of(step, trace.id) for step in trace.steps if step.kind == "llm"]


def _compare(
    calls: Sequence[Transcript], trace: Trace, earlier: Sequence[tuple[Trace, list[Transcript]]]
) -> list[tuple[Change, Step]]:
    history = MessageIndex()
    for turn, turn_calls in reversed(earlier):
        history.add_exchange(turn.question, turn.answer)
        for call in turn_calls:
            history.add(call)
    changes = []
    for call in calls:
        changes += [(change, call.step) for change in history.changes(call)]
        history.add(call)
    return changes


def _readers(calls: Sequence[Transcript], changes: Sequence[Change]) -> dict[Entry, list[Step]]:
    """A call that read a later version of a changed message read the change too."""
    earlier = {change.after: change.before for change in changes}
    readers = defaultdict(list)
    for call in calls if changes else ():
        read: set[Entry] = set()
        for entry in call.sent:
            while entry in earlier and entry not in read:
                read.add(entry)
                readers[entry].append(call.step)
                entry = earlier[entry]
    return readers
