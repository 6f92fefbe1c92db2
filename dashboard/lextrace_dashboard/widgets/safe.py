"""The one way for text from a trace to reach the screen.

Streamlit reads labels, captions and headings as Markdown, and fetches the images they name. So
pages build `Markup` here, where every plain string is escaped, and pass it to `show`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import streamlit as st
from markupsafe import Markup, escape

from lextrace_dashboard.state.viewer import say

Content = str | int | None  # A plain string is text; `Markup` is a string too.
Tone = Literal["error", "warning", "info", "good", "plain"]

PREVIEW = 1_500
LONGEST = 20_000  # A browser takes seconds to lay out a megabyte of text.


def show(*parts: Content) -> None:
    # Streamlit dedents its input, which would change a text's white space, and sends it as UTF-8.
    page = str(tag("div", *parts, cls="lx")).replace("\n", "&#10;")
    st.html(page.encode(errors="replace").decode())


def tag(name: str, /, *children: Content, cls: str = "", **attributes: Content) -> Markup:
    """An element. Its name and its attributes' names come from code, never from a trace."""
    written = "".join(
        f' {key.replace("_", "-")}="{escape(value)}"'
        for key, value in {"class": cls or None, **attributes}.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{join(children)}</{name}>")


def join(parts: Iterable[Content], separator: str = "") -> Markup:
    return escape(separator).join(escape(part) for part in parts if part not in (None, ""))


def link(href: str, *children: Content, cls: str = "") -> Markup:
    """A link to a view, from `address`. It opens without reloading the page."""
    return tag("a", *children, cls=cls, href=href, data_view="")


def text(body: str, *, code: bool = False) -> Markup:
    """A text of any length, with its line breaks. A long one is folded, a huge one cut."""
    cls = "lx-text lx-code" if code else "lx-text"
    if len(body) <= PREVIEW * 1.2:
        return tag("div", body, cls=cls)
    rest: list[Content] = [body[PREVIEW:]]
    if len(body) > LONGEST:
        omitted = say("text.omitted", count=len(body) - LONGEST)
        rest = [body[PREVIEW : LONGEST - PREVIEW], muted(omitted, cls="lx-cut"), body[-PREVIEW:]]
    more = tag("summary", say("text.more", count=len(body)))
    return tag("div", body[:PREVIEW], tag("details", more, *rest, cls="lx-more"), cls=cls)


def muted(*children: Content, cls: str = "") -> Markup:
    return tag("span", *children, cls=f"lx-muted {cls}")


def badge(label: Content, tone: Tone = "plain", hint: str | None = None) -> Markup:
    return tag("span", label, cls=f"lx-badge lx-{tone}", title=hint)


def title(heading: Content, subtitle: Content = None) -> Markup:
    return tag("header", tag("h1", heading), tag("p", subtitle) if subtitle else None)


def section(heading: Content, hint: Content = None) -> Markup:
    return tag("div", tag("h2", heading), muted(hint) if hint else None, cls="lx-section")


def notice(tone: Tone, heading: Content, *body: Content) -> Markup:
    return tag("div", tag("strong", heading), tag("div", *body), cls=f"lx-notice lx-{tone}")


def card(*children: Content) -> Markup:
    return tag("div", *children, cls="lx-card")


def columns(*children: Content) -> Markup:
    return tag("div", *(tag("div", child) for child in children), cls="lx-columns")


def folded(label: Content, *children: Content, opened: bool = False) -> Markup:
    summary = tag("summary", label)
    return tag("details", summary, *children, cls="lx-folded", open="" if opened else None)


def figure(label: str, value: Content, hint: Content = None, tone: Tone = "plain") -> Markup:
    parts = muted(label), tag("strong", value), tag("small", hint)
    return tag("div", *parts, cls=f"lx-figure lx-{tone}")


def figures(*tiles: Markup) -> Markup:
    return tag("div", *tiles, cls="lx-figures")


def facts(pairs: Mapping[str, Content]) -> Markup:
    """Labelled values in a line, leaving out those that are unknown."""
    known = {label: value for label, value in pairs.items() if value not in (None, "")}
    items = (tag("div", tag("dt", label), tag("dd", value)) for label, value in known.items())
    return tag("dl", *items, cls="lx-facts")


def table(
    headings: Sequence[Content], rows: Iterable[Sequence[Content]], numeric: Sequence[int] = ()
) -> Markup:
    """`numeric` lists the columns to align right. A link of class `lx-row` covers its row."""

    def row(cell: str, values: Sequence[Content]) -> Markup:
        cells = (
            tag(cell, value, cls="lx-number", data_heading=headings[column] if headings else None)
            if column in numeric
            else tag(cell, value)
            for column, value in enumerate(values)
        )
        return tag("tr", *cells)

    head = tag("thead", row("th", headings)) if headings else None
    body = tag("tbody", *(row("td", values) for values in rows))
    return tag("div", tag("table", head, body), cls="lx-table")


def sparkline(counts: Sequence[int]) -> Markup:
    most = max(*counts, 1)
    bars = (
        tag(
            "i", cls="" if count else "lx-zero", style=f"height:{100 * count // most}%", title=count
        )
        for count in counts
    )
    return tag("div", *bars, cls="lx-spark")


def empty(heading: Content, *body: Content) -> Markup:
    return tag("div", tag("strong", heading), tag("div", *body), cls="lx-empty")


def plotly_text(label: str) -> str:
    """Plotly reads a subset of HTML, `%{name}` and `$…$` in its labels, and decodes entities."""
    return str(escape(label)).replace("$", "&#36;").replace("%", "&#37;")
