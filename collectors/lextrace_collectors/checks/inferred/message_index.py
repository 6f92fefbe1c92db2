"""Recognises a message of an earlier call when a later call is sent another version of it.

Spans seldom say that two texts are one message. What says so is an id, or the message's place:
the same reply follows it, or it follows the same request. Indexing those neighbours, rather than
aligning whole histories, keeps the work linear and makes trimming and parallel branches harmless.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from lextrace_collectors.checks.inferred.harmless import arguments_changed, meaning_changed
from lextrace_collectors.model.trace import Message, Step

# Few-shot examples and primed openings repeat across unrelated calls, but not this many messages.
_SHARED_IN_A_REPLAY = 4
# Shorter ids are counters, which different conversations reuse.
_UNIQUE_ID_LENGTH = 16
_CANDIDATES = 6


class Entry(NamedTuple):
    """A message's text, or one of its tool calls: dialects group these differently."""

    role: str  # A tool call has the role "call", and its arguments for a text.
    text: str
    call_id: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Transcript:
    """One call: what it was sent, leaving out its instructions, and what it produced."""

    step: Step
    trace_id: str
    instructions: str
    sent: list[Entry]
    produced: list[Entry]
    entries: frozenset[Entry]
    names: dict[Entry, tuple[str, str]]  # The id of each entry that has one, after its role.

    @classmethod
    def of(cls, step: Step, trace_id: str) -> "Transcript":
        names: dict[Entry, tuple[str, str]] = {}
        sent = _entries(step.inputs, names)
        produced = _entries(step.outputs, names) if step.outcome == "ok" else []
        opening = step.inputs[0].text if step.inputs and step.inputs[0].role == "system" else ""
        return cls(step, trace_id, opening, sent, produced, frozenset(sent + produced), names)


class Change(NamedTuple):
    before: Entry
    after: Entry
    source: Transcript  # The last call that had `before`.


class MessageIndex:
    """All that earlier calls were sent and produced."""

    def __init__(self) -> None:
        self._calls = 0
        self._first_seen: dict[Entry, int] = {}
        self._produced: set[Entry] = set()
        self._preceding: dict[Entry, dict[Entry, Transcript]] = {}
        self._replies: dict[Entry, dict[Entry, Transcript]] = {}
        self._named: dict[tuple[str, str], tuple[Entry, Transcript]] = {}
        self._issued: dict[str, int] = {}

    def add_exchange(self, question: str | None, answer: str | None) -> None:
        """What the client wrote and was sent is never a changed version of a prompt or a draft."""
        if question:
            self._first_seen.setdefault(Entry("user", question), 0)
        if answer:
            self._produced.add(Entry("assistant", answer.strip()))

    def add(self, call: Transcript) -> None:
        self._calls += 1
        for entry in call.entries:
            self._first_seen.setdefault(entry, self._calls)
        for entry, following in pairwise(call.sent + call.produced):
            self._preceding.setdefault(following, {})[entry] = call
        for entry, name in call.names.items():
            self._named[name] = entry, call
        for entry in call.produced:
            self._produced.add(entry)
            if call.sent:
                self._replies.setdefault(call.sent[-1], {})[entry] = call
            if entry.call_id:
                self._issued[entry.call_id] = self._issued.get(entry.call_id, 0) + 1

    def changes(self, call: Transcript) -> Iterator[Change]:
        """The messages that the call was sent in a version which means something else."""
        replayed: dict[Transcript, bool] = {}
        following: Entry | None = None  # The next message, in the version that was seen before.
        for at in range(len(call.sent) - 1, -1, -1):
            entry = call.sent[at]
            if entry in self._produced or (
                following and entry in self._preceding.get(following, ())
            ):
                following = entry
                continue
            versions = [
                Change(before, entry, source)
                for before, source, certain in self._candidates(call, at, following)
                if self._may_have_become(before, source, entry, call)
                and (certain or _replays(call, source, replayed))
            ]
            changed = [version for version in versions if self._matters(version, call)]
            if changed and len(changed) == len(versions):
                yield changed[0]
            following = versions[0].before if versions else entry

    def _candidates(
        self, call: Transcript, at: int, following: Entry | None
    ) -> Iterator[tuple[Entry, Transcript, bool]]:
        """Earlier messages in this one's place, and whether the place alone proves a replay."""
        entry = call.sent[at]
        name = call.names.get(entry)
        if name and name in self._named and self._issued.get(name[1], 0) < 2:
            before, source = self._named[name]
            # A new text under an old id is also how LangGraph is told to correct a message.
            added_to = len(name[1]) >= _UNIQUE_ID_LENGTH and before.text in entry.text
            yield before, source, added_to or name[1] in self._issued
        if following:
            earlier = self._preceding.get(following, {})
            # A reply given to several requests, such as "네.", marks no one place.
            stock = len(earlier) > 1 and not following.call_id
            for before, source in islice(reversed(earlier.items()), _CANDIDATES):
                if not stock or not at or call.sent[at - 1] in self._preceding.get(before, ()):
                    yield before, source, following in self._produced
        if at and entry not in self._first_seen:
            previous = call.sent[at - 1]
            if previous not in self._first_seen and call.names.get(previous) in self._named:
                previous = self._named[call.names[previous]][0]
            replies = self._replies.get(previous, {})
            for before, source in islice(reversed(replies.items()), _CANDIDATES):
                yield before, source, True

    def _may_have_become(
        self, before: Entry, source: Transcript, after: Entry, call: Transcript
    ) -> bool:
        ids = before.call_id, after.call_id
        return (
            before.role == after.role
            and (ids[0] == ids[1] or None in ids)
            # Two texts that stand in one history are two messages.
            and before not in call.entries
            and after not in source.entries
            # An older text that returns is a repair.
            and self._first_seen.get(after, self._calls + 1) > self._first_seen[before]
        )

    def _matters(self, change: Change, call: Transcript) -> bool:
        before, after, source = change
        if before.role == "call":
            return bool(before.call_id and after.call_id) and arguments_changed(
                before.text, after.text
            )
        if source.step.truncated and before.role == "tool" and before in source.sent[-1:]:
            return False  # The limit may have cut the record of it anywhere.
        # Providers that want roles to alternate are sent two messages of one role as one.
        rest = Entry(before.role, after.text.replace(before.text, "", 1).strip())
        if rest != after and rest in source.entries and rest not in call.entries:
            return False
        own_prompt = call.instructions != source.instructions
        return meaning_changed(before.text, after.text, before.role, reframed=own_prompt)


def _replays(call: Transcript, source: Transcript, known: dict[Transcript, bool]) -> bool:
    if source not in known:
        known[source] = (
            any(entry in call.sent for entry in source.produced)
            or len(source.entries & call.entries) >= _SHARED_IN_A_REPLAY
        )
    return known[source]


def _entries(messages: Iterable[Message], names: dict[Entry, tuple[str, str]]) -> list[Entry]:
    entries = []
    for message in messages:
        if message.role != "system" and (words := message.text.strip()):
            entries.append(entry := Entry(message.role, words, message.tool_call_id))
            if own_id := message.tool_call_id or message.id:
                names[entry] = message.role, own_id
        for call in message.tool_calls:
            entries.append(entry := Entry("call", call.arguments, call.id))
            if call.id:
                names[entry] = "call", call.id
    return entries
