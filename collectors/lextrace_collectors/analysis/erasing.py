"""Erasure on request: of one trace, or of all that is a user's, a matter's or a conversation's."""

from collections.abc import Sequence
from typing import NamedTuple

from lextrace_collectors.analysis import replays
from lextrace_collectors.analysis.custody import read_all_owners
from lextrace_collectors.analysis.replays import ClientTraces
from lextrace_collectors.errors import UserError
from lextrace_collectors.model.owner import Owner, composed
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
        found = ClientTraces(list(values), {}, [])
    elif not (found := replays.traces_of(store, scope, values)).trace_ids:
        raise UserError(f"no trace has this {scope}. {HOW_TO_FIND}")
    held = store.erasure.held(found.trace_ids) | _held_by_their_words(store, found)
    doomed = [key for key in found.trace_ids if key not in held]
    holding = found.still_holding
    if scope == "trace_id" and doomed:
        holding = replays.still_holding(store, values[0])
    if dry_run:
        return ErasureReport(sorted(doomed), sorted(held), holding)
    if scope != "trace_id" and held:
        # After the hold, a later turn must be found without the one that named the client.
        named = {turn.trace_id for turn in store.ownership.naming(scope, values)}
        store.ownership.attach(held - named, Owner(scope, composed(values[-1])))
    done = erase_traces(store, doomed, actor, reason)
    return ErasureReport(sorted(done.erased), sorted({*held, *done.held}), holding)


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
    replays.hand_down_mixed_owners(store, trace_ids)
    return store.erasure.erase(trace_ids, actor, reason)
