"""What is wrong with a call, as data and as the message that the model reads."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

Path = tuple[str | int, ...]

OPENING = "Invalid call to "
RETRY = "Send the whole call again, corrected."
MAX_LISTED = 50
_SHOWN = 120
_REPORTED = 2000


@dataclass(frozen=True, slots=True)
class Problem:
    """One wrong field: the `rule` that it breaks, what was `expected` and what it `got`.

    `rule` is a JSON Schema keyword, or `unknown`, `json`, `depth` or `custom`.
    """

    path: Path
    rule: str
    expected: str
    got: Any = None
    suggestion: str | None = None

    @property
    def field(self) -> str:
        """The path as in `filters.dates[0]`; empty for the arguments as a whole."""
        return field_name(self.path)

    def __str__(self) -> str:
        field = excerpt(self.field, _SHOWN) or "arguments"
        if self.rule == "required":
            text = f"missing; expected {self.expected}."
        elif self.rule == "unknown":
            text = f"no such argument (got {show(self.got)}); expected {self.expected}."
        elif self.rule == "custom":
            text = self.expected.rstrip(".") + (f"; got {show(self.got)}." if self.path else ".")
        else:
            text = f"expected {self.expected}; got {show(self.got)}."
        hint = f" Did you mean {show(self.suggestion)}?" if self.suggestion else ""
        return f"{field}: {text}{hint}"


def field_name(path: Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".").replace("\n", "\\n")


def excerpt(text: str, limit: int = _REPORTED) -> str:
    """Short enough to send, and free of the half characters that no encoder accepts."""
    return (text if len(text) <= limit else f"{text[:limit]}…").encode(errors="replace").decode()


def show(value: Any, limit: int = _SHOWN) -> str:
    return excerpt(json.dumps(value, ensure_ascii=False, default=str), limit)


def choices(values: Sequence[Any]) -> str:
    """Every allowed value, for as long as a model can still use the list."""
    more = f" and {len(values) - 300} more" if len(values) > 300 else ""
    return ", ".join(map(show, values[:300])) + more


def nearest(word: Any, candidates: Iterable[Any]) -> str | None:
    """The candidate that `word` most looks like, if any does. Only ever a hint."""
    if not isinstance(word, str) or len(word) > _SHOWN or not (wanted := _words(word)):
        return None
    names = {_words(name): name for name in candidates if isinstance(name, str)}
    if close := get_close_matches(wanted, names, n=1, cutoff=0.65):
        return names[close[0]]
    words = set(wanted.split())
    for name, written in names.items():  # Or all the words of one are in the other.
        if name and (words <= set(name.split()) or words >= set(name.split())):
            return written
    return None


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name).strip().lower()


def refusal(tool: str | None, causes: Sequence[Problem | str]) -> str:
    lines = [f"- {cause}" for cause in causes[:MAX_LISTED]]
    if len(causes) > MAX_LISTED:
        lines.append(f"- and {len(causes) - MAX_LISTED} more problems.")
    head = f"{OPENING}{excerpt(tool, _SHOWN) if tool else 'the tool'}. It was not run."
    return "\n".join([head, *lines, RETRY])


def unknown_tool(name: str, known: Sequence[str]) -> str:
    hint = f" Did you mean {show(near)}?" if (near := nearest(name, known)) else ""
    return refusal(
        name, [f"There is no such tool. The tools are: {choices(known) or 'none'}.{hint}"]
    )
