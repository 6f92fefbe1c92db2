"""The colours that all encoders share, each for a light and a dark page."""

from typing import NamedTuple

from lextrace.diagrams._schema import Edge, Mark, Node, NodeKind


class Colour(NamedTuple):
    light: str
    dark: str


class Paint(NamedTuple):
    fill: Colour
    border: Colour


INK = Colour("#1b2433", "#eef1f6")
MUTED = Colour("#525d6f", "#b2bccb")
LINE = Colour("#7b8698", "#8792a5")
LOOP = Colour("#4c5fd0", "#97a5f7")
FRAME = Paint(Colour("#f7f8fb", "#161b24"), Colour("#d3d9e3", "#39424f"))

_PLAIN = Paint(Colour("#ffffff", "#1f2530"), Colour("#aab3c2", "#5b6678"))
_BLUE = Paint(Colour("#e8effd", "#1c2c4d"), Colour("#5b82d6", "#6d93e6"))
_VIOLET = Paint(Colour("#f2edfc", "#2c2447"), Colour("#957bd4", "#9d86dc"))
_TEAL = Paint(Colour("#e6f5f4", "#143534"), Colour("#459c96", "#4fb0a9"))
_GREY = Paint(Colour("#edf0f4", "#29303c"), _PLAIN.border)

KINDS: dict[NodeKind, Paint] = {
    "agent": _BLUE,
    "model": _VIOLET,
    "tool": _TEAL,
    "retriever": _TEAL,
    "step": _PLAIN,
    "terminal": _GREY,
    "citation": _BLUE,
    "source": _TEAL,
    "folded": _PLAIN,
}
MARKED: dict[Mark, Paint] = {
    "error": Paint(Colour("#fde9e7", "#481c1c"), Colour("#cf3a30", "#f27a70")),
    "warning": Paint(Colour("#fff3d9", "#40300e"), Colour("#c27c0a", "#e9ad3c")),
    "affected": Paint(Colour("#fff6f0", "#35251c"), Colour("#d2691e", "#ee9a5d")),
    "info": Paint(_BLUE.fill, Colour("#2f5fc4", "#8fb0f5")),
    "unchecked": Paint(_GREY.fill, LINE),
    "ok": Paint(Colour("#e7f6ea", "#173620"), Colour("#34924b", "#5cc176")),
}
DASHED = frozenset({"affected", "unchecked", "folded"})

COLOURS = (
    INK,
    MUTED,
    LINE,
    LOOP,
    *sorted({colour for paint in (FRAME, *KINDS.values(), *MARKED.values()) for colour in paint}),
)


def paint(node: Node) -> Paint:
    return MARKED[node.mark] if node.mark else KINDS[node.kind]


def line(edge: Edge) -> Colour:
    if edge.mark:
        return MARKED[edge.mark].border
    return LOOP if edge.kind == "loop" else LINE
