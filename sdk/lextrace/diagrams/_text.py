"""Labels as lines that any viewer can draw."""

import re
from collections.abc import Iterator
from unicodedata import east_asian_width

# XML cannot hold these, so each is shown as its control picture or the replacement character.
_UNDRAWABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_WORD = re.compile(r"\s*\S{1,80}")
_EMS = {
    character: width
    for characters, width in (
        (" ijlIJ.,:;'|/", 0.33),
        ("frt-()[]!", 0.42),
        ("cksvxyz_", 0.57),
        ("ABCDGHKNOQRUVXZw&#+<=>^~", 0.8),
        ("mMW@%", 1.0),
    )
    for character in characters
}


def lines(text: str, width: int | None = None) -> list[str]:
    """The lines that are not blank, wrapped between words to `width` columns."""
    text = text.replace("\xa0", " ")  # Mermaid would write `&nbsp;`, which XML does not know.
    drawable = (_UNDRAWABLE.sub(_picture, line).expandtabs(4) for line in text.splitlines())
    kept = [stripped for line in drawable if (stripped := line.strip())]
    return kept if width is None else [part for line in kept for part in _wrap(line, width)]


def columns(text: str) -> int:
    """Hangul and other wide characters take two."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def ems(text: str) -> float:
    """The width of a text in a wide sans-serif font, such as Verdana or DejaVu Sans."""
    return sum(_EMS.get(character, 0.64) if character.isascii() else 1.0 for character in text)


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def _wrap(line: str, width: int) -> Iterator[str]:
    current, used = "", 0
    for word in _WORD.findall(line):
        if current and used + columns(word) > width:
            yield current
            current, used, word = "", 0, word.lstrip()
        current += word
        used += columns(word)
    yield current
