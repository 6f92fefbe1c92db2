"""The dashboard's two scripts: links that open without a reload, and the clickable graph."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from lextrace_dashboard.state import viewer
from lextrace_dashboard.state.viewer import say

ASSETS = Path(__file__).parents[1] / "assets"


def links() -> None:
    looking = viewer.current()
    data = {"language": looking.language, "signed_out": not (looking.role or looking.name)}
    with st.container(key="lx-hidden-links"):
        _component("links")(key="links", data=data)


def graph(svg: str, targets: Mapping[str, str], selected: str | None, key: str = "graph") -> None:
    """Show an SVG from `lextrace.diagrams`. `targets` gives the address for each node's id."""
    labels = {name: say(f"graph.{name}") for name in ("larger", "smaller", "fit", "failed")}
    data = {"svg": svg, "targets": dict(targets), "selected": selected, "labels": labels}
    _component("graph")(key=key, data=data)


@cache
def _component(name: str) -> ComponentRenderer:
    script = (ASSETS / f"{name}.js").read_text(encoding="utf-8")
    return st.components.v2.component(f"lextrace_{name}", js=script, isolate_styles=False)
