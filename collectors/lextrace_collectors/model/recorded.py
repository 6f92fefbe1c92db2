"""What lextrace's own recorder and guards saw of a step."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from msgspec import Struct

from lextrace_collectors.model.code import Code

Hop = Literal["earlier", "request", "wire", "chunks", "message", "record"]
HOPS: tuple[Hop, ...] = get_args(Hop)

Verdict = Literal["clean", "recoverable", "refuse"]

# What a recorder can say that it did not see. Any other word counts as the last.
NOT_RECORDED = (
    "messages",
    "model_calls",
    "tool_inputs",
    "requests",
    "lookups",
    "steps",
    "own_requests",
    "other",
)


class Mutation(Struct, frozen=True):
    """One message object that took on a new meaning."""

    message: str  # Names the object, whatever it says.
    before_digest: str
    after_digest: str
    role: str = ""
    path: str = ""  # Inside the message, such as `tool_calls[0].args.courts`.
    before: str | None = None  # None where only digests were recorded.
    after: str | None = None
    culprit: str | None = None
    candidates: tuple[str, ...] = ()  # Steps that ran side by side, if the culprit is unknown.
    basis: str = "unknown"  # How the culprit is known: assignment, alone or access.
    excuse: str | None = None  # Why it is no alarm: draft, reused, replaced or reviewed.
    time_ns: int = 0
    code: Code | None = None  # The line that made the change, where the recorder saw it.


class BrokenRule(Struct, frozen=True):
    """A rule that a tool call broke."""

    rule: str
    field: str = ""
    message: str = ""


class Call(Struct, frozen=True):
    """A tool call as the model sent it, before any framework repaired it."""

    name: str
    id: str | None = None
    slot: int | None = None
    arguments: str | None = None  # The joined deltas; None where only digests were recorded.
    problems: tuple[BrokenRule, ...] = ()
    validated: bool = True  # False where the recorder left the schema to the collector.


class GuardEvent(Struct, frozen=True):
    guard: str
    action: str
    time_ns: int
    details: Mapping[str, Any] = {}


class Recorded(Struct, frozen=True):
    watched: bool = False  # The recorder compared this step's messages before and after.
    digests_only: bool = False
    not_recorded: tuple[str, ...] = ()  # Those of NOT_RECORDED that applied while the step ran.
    read: tuple[str, ...] = ()  # Digests of the messages that the step was given.
    wrote: tuple[str, ...] = ()
    mutations: tuple[Mutation, ...] = ()
    continues: str | None = None  # The trace that gave the latest reply in this call's history.
    # Field, then hop, then the value there. None is missing; a hop left out does not apply.
    hops: Mapping[str, Mapping[Hop, Any]] = {}
    verdict: Verdict | None = None  # The assembler's, on a reply that held tool calls.
    calls: tuple[Call, ...] = ()
    received: str | None = None  # JSON text of the arguments that a tool's function really got.
    dropped: tuple[str, ...] = ()  # Arguments that were asked for and never reached it.
    guards: tuple[GuardEvent, ...] = ()


def lost_at(hops: Mapping[Hop, Any]) -> Hop | None:
    """The hop at which a field went missing for good, if it did."""
    lost = None
    for hop in reversed(HOPS):
        if hops.get(hop) is not None:
            return lost
        if hop in hops:
            lost = hop
    return None
