"""A response while it is still arriving, in terms that no protocol owns."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from lextrace._json import SURROGATE, join_surrogates
from lextrace._providers.arguments import Reading, reconcile
from lextrace._providers.faults import Fault, Reason
from lextrace._providers.fields import fields, plain


@dataclass(frozen=True, slots=True)
class ToolCallDelta:
    """A piece of a call, to show or log but never to run.

    `call` counts calls in the order they opened; `slot` is the index that the provider gave.
    """

    call: int
    slot: int | None
    id: str | None
    name: str | None
    arguments: str


@dataclass(slots=True, eq=False)
class DraftCall:
    number: int
    slot: int | None
    id: str | None = None
    name: str = ""
    namespace: str | None = None
    fragments: list[str] = field(default_factory=list)
    done_texts: list[str] = field(default_factory=list)
    closed: bool = False
    withdrawn: bool = False
    refusal: Reason | None = None

    def read(self) -> Reading:
        if self.refusal:
            return Reading(refusal=self.refusal)
        return reconcile(self.fragments, self.done_texts, closed=self.closed)

    @property
    def raw(self) -> str:
        return join_surrogates("".join(self.fragments or self.done_texts[:1]))


class Draft:
    """Protocol readers write here; the assembler judges what they wrote."""

    def __init__(self, takes_no_arguments: Callable[[str], bool]) -> None:
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.declined: list[str] = []
        self.calls: list[DraftCall] = []
        # Calls that the app answers but that are not of functions, such as free-text ones.
        self.other_calls: list[dict[str, Any]] = []
        self.deltas: list[ToolCallDelta] = []
        self.faults: dict[Fault, None] = {}
        self.id: str | None = None
        self.model: str | None = None
        self.finish_reason: str | None = None
        self.ended = False  # By a mark other than a finish reason.
        self.error: str | None = None
        self.continuation: str | None = None
        self.usage: dict[str, int] = {}
        self.provider_usage: dict[str, Any] = {}
        self.provider_metadata: dict[str, Any] = {}
        self._takes_no_arguments = takes_no_arguments
        self._latest: dict[int | None, DraftCall] = {}
        self._by_id: dict[tuple[int | None, str | None], DraftCall] = {}
        self._unsettled: dict[int | None, set[DraftCall]] = {}
        self._in_doubt: set[int | None] = set()
        self._closed = 0

    def fault(self, fault: Fault) -> None:
        self.faults[fault] = None

    def read_calls(self) -> list[tuple[DraftCall, Reading]]:
        """The calls that stand, each with what its arguments amount to so far."""
        return [(call, call.read()) for call in self.calls if not call.withdrawn]

    def all_faults(self, readings: Iterable[Reading]) -> tuple[Fault, ...]:
        """What would be wrong with the stream if it ended here."""
        faults = self.faults | {each.recovery: None for each in readings if each.recovery}
        if not (self.finish_reason or self.ended):
            faults["no_finish"] = None
        return tuple(faults)

    def add_text(self, text: Any, *, reasoning: bool = False) -> None:
        if text and isinstance(text, str):
            (self.reasoning if reasoning else self.text).append(self._checked(text))

    def decline(self, text: Any) -> None:
        if text and isinstance(text, str):
            self.declined.append(self._checked(text))

    def open(self, slot: int | None) -> DraftCall:
        call = self._latest[slot] = DraftCall(len(self.calls), slot)
        self.calls.append(call)
        self._unsettled.setdefault(slot, set()).add(call)
        return call

    def withdraw(self, call: DraftCall) -> None:
        """The provider took the call out of its response, so it needs neither a run nor a reply."""
        call.withdrawn = True
        self._unsettled[call.slot].discard(call)
        self._by_id.pop((call.slot, call.id), None)
        if self.latest(call.slot) is call:
            del self._latest[call.slot]

    def latest(self, slot: int | None) -> DraftCall | None:
        return self._latest.get(slot)

    def known(self, slot: int | None, id: str | None) -> DraftCall | None:
        return self._by_id.get((slot, id))

    def know_as(self, call: DraftCall, id: str | None) -> None:
        if id:
            self._by_id[call.slot, id] = call

    def owner(self, slot: int | None, id: str | None, arguments: Any) -> DraftCall:
        """The call that a continuation belongs to. Calls that could each own it are refused."""
        if call := self.known(slot, id):
            return call
        if (call := self.latest(slot)) is None:
            return self.open(slot)
        unsettled = self._unsettled[slot]
        in_doubt = slot in self._in_doubt
        if arguments and len(unsettled) + in_doubt > 1:
            waiting = [each for each in unsettled if self._lacks_arguments(each)]
            unsettled.intersection_update(waiting)
            if len(waiting) + in_doubt > 1:
                self._in_doubt.add(slot)
                unsettled.clear()
                for each in waiting:
                    each.refusal = "unclear_owner"
        return call

    def extend(
        self, call: DraftCall, id: str | None = None, name: str | None = None, arguments: Any = None
    ) -> None:
        if id and not call.id:
            call.id = id
            self.know_as(call, id)
        if name and name != call.name:
            call.name += name
        if text := self.argument_text(arguments):
            call.fragments.append(text)
            if call.refusal != "unclear_owner":
                self._unsettled[call.slot].add(call)
        self.deltas.append(ToolCallDelta(call.number, call.slot, id or None, name or None, text))

    def add_fragment(
        self, slot: int | None, id: str | None, name: str | None, arguments: Any
    ) -> tuple[DraftCall, bool]:
        """For protocols with no opening event. Also says whether the fragment opened its call."""
        opens = self.latest(slot) is None or bool(name and id and not self.known(slot, id))
        call = self.open(slot) if opens else self.owner(slot, id, arguments)
        self.extend(call, id, name, arguments)
        return call, opens

    def argument_text(self, arguments: Any) -> str:
        if arguments is None or isinstance(arguments, str):
            return self._checked(arguments or "")
        return json.dumps(plain(arguments), ensure_ascii=False)

    def close_all(self) -> None:
        for call in self.calls[self._closed :]:
            call.closed = True
        self._closed = len(self.calls)

    def refuse_all(self, reason: Reason) -> None:
        for call in self.calls:
            call.refusal = call.refusal or reason

    def fail(self, error: Any) -> None:
        self.fault("error_event")
        message = error if isinstance(error, str) else fields(error).get("message")
        self.error = str(message or self.error or "the provider reported an error")

    def identify(self, id: str | None, model: str | None) -> None:
        self.id = self.id or id or None
        self.model = model or self.model

    def add_usage(self, usage: Any, input_key: str, output_key: str) -> None:
        _overlay(self.provider_usage, plain(usage) or {})
        for ours, theirs in (("input_tokens", input_key), ("output_tokens", output_key)):
            if theirs in self.provider_usage:
                self.usage[ours] = self.provider_usage[theirs]

    def add_metadata(self, source: Mapping[str, Any], without: frozenset[str]) -> None:
        for key, value in source.items():
            if key not in without and value is not None and value != "":
                _overlay(self.provider_metadata, {key: plain(value)})

    def _checked(self, text: str) -> str:
        if SURROGATE.search(text) and SURROGATE.search(join_surrogates(text)):
            self.fault("split_surrogate")
        return text

    def _lacks_arguments(self, call: DraftCall) -> bool:
        arguments = call.read().arguments
        # An empty object is a placeholder, unless the tool can really be called with it.
        return not arguments and (arguments is None or not self._takes_no_arguments(call.name))


def _overlay(held: dict[str, Any], new: Mapping[str, Any]) -> None:
    """The last reported value of each field stands; null reports nothing."""
    for key, value in new.items():
        if isinstance(value, dict):
            if not isinstance(held.get(key), dict):
                held[key] = {}
            _overlay(held[key], value)
        elif value is not None:
            held[key] = value
