"""Erasure on request: of one trace, or of all that is a user's, a matter's or a conversation's."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from lextrace_collectors.analysis import replays
from lextrace_collectors.analysis.custody import read_all_owners
from lextrace_collectors.analysis.replays import ClientTraces
from lextrace_collectors.errors import UserError
from lextrace_collectors.model.owner import AFTER, Owner, composed
from lextrace_collectors.store import Store
from lextrace_collectors.store.ledger.erasure import Erased
from lextrace_collectors.store.ledger.holds import Scope
from lextrace_collectors.store.ledger.ownership import spellings

HOW_TO_FIND = (
    "If the agent records digests only, set LEXTRACE_DIGEST_KEY to its key. "
    "Otherwise check the spelling: it must be typed exactly as the agent sent it."
)


class ErasureReport(NamedTuple):
    erased: list[str]
    held: list[str]
    still_holding_its_words: list[str]
    later_turns: list[str]  # Kept: they name nobody and replay nothing, so may be anyone's.


def erase(
    store: Store,
    scope: Scope,
    values: Sequence[str],
    actor: str,
    reason: str = "",
    *,
    dry_run: bool = False,
) -> ErasureReport:
    """`values` are the forms in which one name may be stored. Follow it with a scrub."""
    read_all_owners(store)
    if scope == "trace_id":
        if not store.evidence.size(values[0]) and not store.records.of(values):
            raise UserError(f"no trace {values[0]} is in {store.name}")
        found = ClientTraces(list(values), {}, [], [])
    else:
        found = replays.traces_of(store, scope, values)
    if not found.trace_ids and not found.later_turns:
        raise UserError(f"no trace has this {scope}. {HOW_TO_FIND}")
    held = held_among(store, found.trace_ids) | _held_by_their_words(store, found)
    doomed = [key for key in found.trace_ids if key not in held]
    holding = found.still_holding
    if scope == "trace_id" and doomed:
        holding = replays.still_holding(store, values[0])
    if dry_run:
        return ErasureReport(sorted(doomed), sorted(held), holding, found.later_turns)
    if scope != "trace_id" and held:
        # After the hold, a later turn must be found without the one that named the client.
        named = {turn.trace_id for turn in store.ownership.naming(scope, values)}
        store.ownership.attach(held - named, Owner(scope, composed(values[-1])))
    # A client who is erased leaves no name behind, but another in the same trace must.
    sources = [t for t in store.ownership.of(doomed) if scope not in AFTER or t.is_mixed]
    replays.hand_down_owners(store, sources, set(doomed))
    if scope in AFTER and not held:
        store.ownership.detach(AFTER[scope], values)
    done = store.erasure.erase(doomed, actor, reason)
    kept = sorted({*held, *done.held})
    return ErasureReport(sorted(done.erased), kept, holding, found.later_turns)


def held_among(store: Store, trace_ids: Sequence[str]) -> set[str]:
    """Those that a hold covers, by an owner or by replaying a held client's words."""
    found = _replays_of_the_held(store)
    return store.erasure.held(trace_ids) | {key for _, keys in found for key in keys} & {*trace_ids}


def _replays_of_the_held(
    store: Store, suspects: Collection[str] | None = None
) -> Iterator[tuple[Owner, Collection[str]]]:
    """Given `suspects`, the whole store is searched only for a client that one of them replays."""
    for hold in store.holds.standing():
        if hold.scope != "trace_id" and (
            suspects is None
            or replays.traces_of(store, hold.scope, hold.values, suspects).inherited
        ):
            replaying = replays.traces_of(store, hold.scope, hold.values).inherited
            yield Owner(hold.scope, composed(hold.values[-1])), replaying


def _held_by_their_words(store: Store, found: ClientTraces) -> set[str]:
    """A turn that replays a held client is kept, though it names nobody."""
    on_hold = {
        (hold.scope, name) for hold in store.holds.standing() for name in spellings(hold.values)
    }
    return {key for key, owners in found.inherited.items() if not on_hold.isdisjoint(owners)}


def place_hold(store: Store, scope: Scope, values: Sequence[str], actor: str, reason: str) -> str:
    """Returns its id. Stored turns that replay the client's words become the client's."""
    hold_id = store.holds.place(scope, values, reason, actor)
    read_all_owners(store)
    if scope != "trace_id":
        replaying = replays.traces_of(store, scope, values).inherited
        store.ownership.attach(replaying, Owner(scope, composed(values[-1])))
    return hold_id


def erase_traces(store: Store, trace_ids: Sequence[str], actor: str, reason: str) -> Erased:
    """Erase by age. A replay of a held client, which came after the hold, becomes theirs first."""
    for owner, replaying in _replays_of_the_held(store, trace_ids) if trace_ids else ():
        store.ownership.attach(replaying, owner)
    doomed = set(trace_ids) - store.erasure.held(trace_ids)
    replays.hand_down_owners(store, store.ownership.of(doomed), doomed)
    return store.erasure.erase(trace_ids, actor, reason)
