"""Draws the experiment's figures.

python benchmarks/integrity/plot.py results.json > docs/images/integrity.svg
"""

import json
import math
import sys
from pathlib import Path

from markupsafe import Markup

LEFT, PANEL, GAP, ROW, TOP = 230, 270, 40, 28, 46
LOWEST = 1e-6  # The axes are logarithmic, so a rate of nothing is drawn at their left end.
PANELS = {"mutation_rate": "Changed inputs", "trace_id_loss_rate": "Lost trace ids"}


def place(panel, rate):
    share = 1 - math.log(max(rate, LOWEST)) / math.log(LOWEST)
    return round(LEFT + panel * (PANEL + GAP) + PANEL * share, 1)


def text(x, y, words, anchor="middle", weight="normal"):
    return Markup('<text x="{}" y="{}" text-anchor="{}" font-weight="{}">{}</text>').format(
        x, y, anchor, weight, words
    )


def shapes(arms):
    bottom = TOP + ROW * len(arms) - ROW // 2
    for row, name in enumerate(arms):
        yield text(LEFT - 20, TOP + ROW * row + 4, name, "end")
    for panel, (key, title) in enumerate(PANELS.items()):
        yield text(place(panel, 1e-3), 18, f"{title}, with 95% bounds", weight="bold")
        for rate, label in ((0, "0"), (1e-5, "0.001%"), (1e-3, "0.1%"), (0.1, "10%")):
            yield f'<path d="M{place(panel, rate)} {TOP - 16}V{bottom}" stroke="#dde1ea"/>'
            yield text(place(panel, rate), bottom + 16, label)
        for row, figures in enumerate(arms.values()):
            low, high = (place(panel, bound) for bound in figures[f"{key}_bounds"])
            y, colour = TOP + ROW * row, "#d6453f" if figures[key] else "#2c8f6b"
            yield f'<path d="M{low} {y}H{high}" stroke="{colour}" stroke-width="2"/>'
            yield f'<circle cx="{place(panel, figures[key])}" cy="{y}" r="4.5" fill="{colour}"/>'


if __name__ == "__main__":
    results = json.loads(Path(sys.argv[1]).read_text())
    size = f'width="{LEFT + 2 * PANEL + GAP + 20}" height="{TOP + ROW * len(results) + 14}"'
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    print('<rect width="100%" height="100%" fill="#fff"/>', *shapes(results), "</svg>", sep="\n")
