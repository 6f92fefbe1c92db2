"""What the library holds, and how an amendment changes a provision."""

from markupsafe import Markup

from lextrace.legal import Amendment
from lextrace_collectors.audit import library_phrases
from lextrace_dashboard.state import source, viewer
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import safe

_TAGS = {"old": "del", "new": "ins", "same": "span"}


def holdings() -> Markup:
    library = source.library()
    said = library_phrases.holdings(library, viewer.current().language)
    return safe.notice("info" if library else "warning", say("library.title"), " ".join(said))


def change(amendment: Amendment | None) -> Markup | None:
    if not amendment or not amendment.changes:
        return None
    runs = (safe.tag(_TAGS[side], words) for side, words in amendment.changes)
    words = safe.tag("div", safe.join(runs, " "), cls="lx-text")
    return safe.tag("div", safe.muted(say("library.change_key")), words, cls="lx-diff")
