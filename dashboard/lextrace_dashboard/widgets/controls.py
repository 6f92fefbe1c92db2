"""Controls whose value lives in the URL.

Streamlit's own binding writes an option's label there, so a link would work in one language only.
Labels come from the catalogue; the options of `choice` may come from traces.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import TypeVar

import streamlit as st
from markupsafe import Markup

from lextrace_dashboard.state import address, period, viewer
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import safe

Item = TypeVar("Item")
REFRESH_SECONDS = 2


def follow(name: str, value: object) -> str:
    """The key for a widget whose default is the URL's value.

    When a link changes that value, a new widget takes the old one's place. Setting the old one
    would race with the browser, which sends its last value with every request.
    """
    if st.session_state.get(_key(name), value) != value:
        st.session_state[f"generation-{name}"] = st.session_state.get(f"generation-{name}", 0) + 1
    return _key(name)


def publish(name: str, default: object = None) -> None:
    """Write a widget's new value to the URL. A changed filter starts again at the first page."""
    value = st.session_state[_key(name)]
    written = None if value in (None, False, default) else "1" if value is True else str(value)
    address.change(**dict.fromkeys(("after", "page", "group", "case")) | {name: written})


def choice(
    name: str, label: str, options: Mapping[str, str], default: str | None = None
) -> str | None:
    """A drop-down list of `{value: label}`. Without a default, its first option is "any"."""
    options = options if default else {"": say("control.any"), **options}
    value = address.get(name) or ""
    value = value if value in options else default or ""
    st.selectbox(
        label,
        list(options),
        index=list(options).index(value),
        format_func=options.__getitem__,
        key=follow(name, value),
        on_change=publish,
        args=(name, default),
    )
    return value or None


def choices(name: str, label: str, options: Sequence[str]) -> tuple[str, ...]:
    values = [value for value in (address.get(name) or "").split("\n") if value in options]
    key = follow(name, values)
    st.multiselect(
        label,
        options,
        default=values,
        placeholder=say("control.none"),
        key=key,
        on_change=lambda: address.change(**{name: "\n".join(st.session_state[key])}),
    )
    return tuple(values)


def text(name: str, label: str, placeholder: str | None = None) -> str | None:
    value = address.get(name) or ""
    key = follow(name, value)
    st.text_input(label, value, placeholder=placeholder, key=key, on_change=publish, args=(name,))
    return value.strip() or None


def day(name: str, label: str, value: date) -> None:
    st.date_input(
        label,
        value,
        key=follow(name, value),
        min_value=period.FIRST_DAY,
        max_value=period.LAST_DAY,
        format="YYYY-MM-DD",
        on_change=publish,
        args=(name,),
    )


def switch(name: str, label: str) -> bool:
    value = address.get(name) == "1"
    st.toggle(label, value, key=follow(name, value), on_change=publish, args=(name,))
    return value


def tabs(name: str, options: Mapping[str, safe.Content], *, small: bool = False) -> str:
    """Show a row of tabs and return the open one, so that only its content need be built."""
    chosen = address.get(name) or ""
    if chosen not in options:
        chosen = next(iter(options))
    links = (
        safe.link(
            address.here(**{"page": None, name: value}), label, cls="lx-on" * (value == chosen)
        )
        for value, label in options.items()
    )
    safe.show(safe.tag("nav", *links, cls="lx-pills" if small else "lx-tabs"))
    return chosen


def paged(
    items: Sequence[Item], size: int, name: str = "page", default: int = 1
) -> tuple[Sequence[Item], Markup]:
    """The page of `items` that the URL asks for, and links to its neighbours."""
    pages = -(-len(items) // size)
    if pages <= 1:
        return items, Markup()
    page = min(max(address.number(name, default), 1), pages)
    first, last = (page - 1) * size, min(page * size, len(items))

    def to(target: int, key: str) -> Markup | None:
        if target == page or not 1 <= target <= pages:
            return None
        return safe.link(address.here(**{name: target}), say(key), cls="lx-button")

    position = safe.muted(say("control.position", first=first + 1, last=last, total=len(items)))
    back = to(1, "control.first"), to(page - 1, "control.previous")
    on = to(page + 1, "control.next"), to(pages, "control.last")
    return items[first:last], safe.tag("nav", position, *back, *on, cls="lx-pager")


def refresh_when_changed(probe: Callable[[], object]) -> None:
    """Redraw the page whenever a cheap query gives a new answer. Call it before reading."""
    seen = probe()
    fresh = True

    @st.fragment(run_every=REFRESH_SECONDS)
    def watch() -> None:
        nonlocal fresh
        if not fresh and probe() != seen:
            st.rerun()
        fresh = False

    with st.container(key="lx-hidden-watch"):
        watch()


def _key(name: str) -> str:
    # A widget remembers its option by label, and would take a new language for a new choice.
    generation = st.session_state.get(f"generation-{name}", 0)
    return f"url-{viewer.current().language}-{name}-{generation}"
