"""The dashboard's scripts: links, drafts, the clickable graph, pinned addresses and translation."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from lextrace_collectors.wording import Language, catalogue
from lextrace_dashboard.state import address, viewer
from lextrace_dashboard.state.viewer import say

ASSETS = Path(__file__).parents[1] / "assets"


def links() -> None:
    looking = viewer.current()
    data = {"language": looking.language, "signed_out": not (looking.role or looking.name)}
    with st.container(key="lx-hidden-links"):
        _component("links")(key="links", data=data)
        _component("drafts")(key="drafts")
        if looking.language != "en":
            _component("translate")(key="translate", data=_phrases(looking.language))


def pin(path: str, **params: str) -> None:
    """Add to the address what the page at `path` chose by default, so that it stays chosen."""
    if any(address.get(name) != value for name, value in params.items()):
        data = {
            "path": path,
            "params": st.query_params.to_dict(),
            "pinned": address.here(**params),
        }
        with st.container(key="lx-hidden-pin"):
            _component("pin")(key="pin", data=data)


def graph(svg: str, targets: Mapping[str, str], selected: str | None, key: str = "graph") -> None:
    """Show an SVG from `lextrace.diagrams`. `targets` gives the address for each node's id."""
    labels = {name: say(f"graph.{name}") for name in ("larger", "smaller", "fit", "failed")}
    data = {"svg": svg, "targets": dict(targets), "selected": selected, "labels": labels}
    _component("graph")(key=key, data=data)


def _phrases(language: Language) -> list[tuple[str, str]]:
    own = (entry for key, entry in catalogue().items() if key.startswith("streamlit."))
    return [(entry["en"], entry[language]) for entry in own]


@cache
def _component(name: str) -> ComponentRenderer:
    script = (ASSETS / f"{name}.js").read_text(encoding="utf-8")
    return st.components.v2.component(f"lextrace_{name}", js=script, isolate_styles=False)
