"""What a team has decided about each group of findings."""

from typing import Literal, NamedTuple

from lextrace_collectors.store import FindingFilter, Group, Record, Store

KIND = "triage"
Decision = Literal["open", "muted", "resolved"]
State = Literal["open", "reopened", "muted", "resolved"]


class Problem(NamedTuple):
    group: Group
    state: State
    decision: Record | None  # The latest.
    episode: str  # Changes each time that the group is resolved.

    @property
    def is_open(self) -> bool:
        return self.state in ("open", "reopened")


def decide(store: Store, group_id: str, decision: Decision, actor: str) -> None:
    store.records.add(Record("", KIND, {"group": group_id, "decision": decision}, actor))


def problems(store: Store, wanted: FindingFilter, *, limit: int = 200) -> list[Problem]:
    """A resolved group reopens with a trace that began later. A muted one stays muted."""
    decisions = store.records.find(KIND)[::-1]
    latest = {record.body["group"]: record for record in decisions}
    episodes = {r.body["group"]: r.id for r in decisions if r.body["decision"] == "resolved"}
    return [
        Problem(group, _state(group, made), made, episodes.get(group.id, ""))
        for group in store.findings.groups(wanted, limit=limit)
        for made in [latest.get(group.id)]
    ]


def _state(group: Group, decision: Record | None) -> State:
    if decision is None:
        return "open"
    state: Decision = decision.body["decision"]
    return "reopened" if state == "resolved" and group.last_ns > decision.created_ns else state
