"""What a diagram says, apart from any syntax. Every string here is plain text."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

NodeKind = Literal[
    "agent", "model", "tool", "retriever", "step", "terminal", "citation", "source", "folded"
]
EdgeKind = Literal["flow", "call", "loop"]
Mark = Literal["error", "warning", "affected", "info", "unchecked", "ok"]
Direction = Literal["down", "right"]

MARKS: tuple[Mark, ...] = get_args(Mark)  # The gravest comes first.
MAX_GROUP_DEPTH = 32


class DiagramError(ValueError):
    """A diagram is inconsistent, or could not be laid out. The message names the cause."""


@dataclass(frozen=True, slots=True)
class Wording:
    """The sentences that encoders add. Replace them to draw in another language."""

    more: str = "{count} more"
    folded: str = "Folded to fit: {shown} of {total} items are shown."
    thinned: str = "{count} less important arrows are left out."
    shortened: str = "Long labels are shortened."
    failed: str = "This diagram could not be drawn."


@dataclass(frozen=True, slots=True)
class Node:
    """A box. `details` are smaller lines under the label; `refs` name what it stands for."""

    id: str
    label: str
    details: tuple[str, ...] = ()
    kind: NodeKind = "step"
    mark: Mark | None = None
    refs: tuple[str, ...] = ()
    group: str | None = None


@dataclass(frozen=True, slots=True)
class Edge:
    """An arrow: `flow` goes on, `call` uses, `loop` goes back. Folding drops light ones first."""

    source: str
    target: str
    label: str = ""
    kind: EdgeKind = "flow"
    mark: Mark | None = None
    weight: int = 1


@dataclass(frozen=True, slots=True)
class Group:
    """A titled frame around nodes. Its parent must be listed before it."""

    id: str
    label: str
    parent: str | None = None


@dataclass(frozen=True, slots=True)
class Graph:
    """Boxes and arrows. `notes` are drawn with them; `title` names the picture in HTML and SVG."""

    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...] = ()
    groups: tuple[Group, ...] = ()
    direction: Direction = "down"
    title: str = ""
    notes: tuple[str, ...] = ()
    wording: Wording = Wording()

    def __post_init__(self) -> None:
        nodes = _unique("node", (node.id for node in self.nodes))
        groups = _unique("group", (group.id for group in self.groups))
        _known("node", nodes, (end for edge in self.edges for end in (edge.source, edge.target)))
        _known("group", groups, (node.group for node in self.nodes if node.group is not None))
        _known("kind", set(get_args(NodeKind)), (node.kind for node in self.nodes))
        _known("kind", set(get_args(EdgeKind)), (edge.kind for edge in self.edges))
        marks = [node.mark for node in self.nodes] + [edge.mark for edge in self.edges]
        _known("mark", set(MARKS), filter(None, marks))
        _known("direction", set(get_args(Direction)), [self.direction])
        depths: dict[str | None, int] = {None: 0}
        for group in self.groups:
            if group.parent not in depths:
                raise DiagramError(f"group {group.id!r} is not listed after its parent")
            depths[group.id] = depths[group.parent] + 1
        if max(depths.values()) > MAX_GROUP_DEPTH:
            raise DiagramError(f"groups are nested more than {MAX_GROUP_DEPTH} deep")


@dataclass(frozen=True, slots=True)
class Participant:
    """A column of a sequence diagram."""

    id: str
    label: str
    person: bool = False


@dataclass(frozen=True, slots=True)
class Message:
    """An arrow from one participant to another."""

    source: str
    target: str
    label: str = ""
    kind: Literal["call", "reply", "failure"] = "call"


@dataclass(frozen=True, slots=True)
class Note:
    """A remark over one participant. Folding keeps marked notes."""

    over: str
    label: str
    mark: Mark | None = None


@dataclass(frozen=True, slots=True)
class Sequence:
    """Who said what to whom, in order."""

    participants: tuple[Participant, ...]
    events: tuple[Message | Note, ...] = ()
    wording: Wording = Wording()

    def __post_init__(self) -> None:
        if not self.participants:
            raise DiagramError("a sequence needs a participant")
        known = _unique("participant", (participant.id for participant in self.participants))
        _known("participant", known, (name for event in self.events for name in involved(event)))


def involved(event: Message | Note) -> tuple[str, ...]:
    return (event.over,) if isinstance(event, Note) else (event.source, event.target)


def gravity(mark: Mark | None) -> int:
    """A sort key that puts the gravest mark first and no mark last."""
    return MARKS.index(mark) if mark else len(MARKS)


def _unique(what: str, ids: Iterable[str]) -> set[str]:
    counts = Counter(ids)
    for name, count in counts.items():
        if count > 1:
            raise DiagramError(f"the {what} id {name!r} is used {count} times")
    return set(counts)


def _known(what: str, known: set[str], used: Iterable[str]) -> None:
    for name in used:
        if name not in known:
            raise DiagramError(f"there is no {what} {name!r}")
