"""Finds the trace that a history goes on from, where no object or id links the two."""

from collections.abc import Sequence

from lextrace._providers.parts import Json
from lextrace.recorder._mutations import watch

_MOST = 20_000
_SHORTEST = 12  # "네." is said to everyone.

_traces: dict[int, int | None] = {}  # By a reply's hash. None once two traces have given it.


def remember(reply: str, trace_id: int) -> None:
    if (key := _key(reply)) is None:
        return
    with watch.lock:
        _traces[key] = trace_id if _traces.pop(key, trace_id) == trace_id else None
        if len(_traces) > _MOST:
            del _traces[next(iter(_traces))]


def continued(history: Sequence[Json], trace_id: int) -> str | None:
    """The other trace that gave the history's latest reply."""
    latest = next((m for m in reversed(history) if m["role"] == "assistant"), None)
    texts = (str(p["content"]) for p in (latest["parts"] if latest else ()) if p["type"] == "text")
    earlier = _traces.get(_key(next(texts, "")) or 0)
    return f"{earlier:032x}" if earlier and earlier != trace_id else None


def _key(reply: str) -> int | None:
    """Of its first paragraph, since apps add a disclaimer to what they keep."""
    opening = reply.strip().partition("\n\n")[0]
    return hash(opening) if len(opening) >= _SHORTEST else None
