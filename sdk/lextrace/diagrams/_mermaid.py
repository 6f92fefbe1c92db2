"""Text in Mermaid's two syntaxes. Some of this rests on behaviour that Mermaid does not document,
so the browser tests must pass again at each Mermaid or Streamlit upgrade."""

import re

from lextrace.diagrams._text import lines

MAX_TEXT_SIZE = 50_000
MAX_EDGES = 500
SHORT_LABEL = 200  # What a label is cut to when a diagram would not fit otherwise.

_ZERO_WIDTH = "\u200b"
# Mermaid acts on these even when they are written as entities: mathematics, line breaks, icons,
# its own entity placeholders and surrounding quotes.
_ACTIVE = re.compile(r"\$(?=\$)|\\(?=[nN\\])|:(?=fa-)|ﬂ(?=°)|¶(?=ß)")
# Punctuation is left as it is only where it means nothing to Mermaid, Markdown or HTML.
_SPECIAL = re.compile(
    r"""
      ["#$&*;<>@\[\\\]^`|~]
    | (?<![^\W_])_ | _(?![^\W_])            # emphasis, unless inside a word
    | ^[-+=:] | (?<=-)-                     # lists, rules and headings
    | (?<=www)\.                            # links
    | :(?![ ]) | (?<=wrap):                 # links, styles and the wrap switch
    | %(?=%) | (?<=%)%                      # comments and directives
    | (?<=direction)\s
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")
_LONG_RUN = re.compile(r"[^ ]{6,}")
_BEFORE_ENTITY = re.compile(r"(?<=.)(?=[&<>])")


def flowchart_text(text: str) -> str:
    """A quoted label. Entities lack their semicolon, because Mermaid would rewrite `#N;`."""
    # In SVG labels Mermaid wraps a long word in the middle of `&amp;`, so it is wrapped first.
    broken = _LONG_RUN.sub(lambda run: _BEFORE_ENTITY.sub("\n", run[0]), "\n".join(lines(text)))
    encoded = "<br/>".join(_encode(line, "&#{}\0") for line in _defused(lines(broken)))
    if "\0" in encoded:  # The empty comment makes Mermaid parse the label as HTML.
        encoded = re.sub(r"\0(?=\d)", "<!---->", encoded).replace("\0", "") + "<!---->"
    return f'"{encoded}"'


def sequence_text(text: str) -> str:
    return "<br/>".join(_encode(line, "#{};") for line in _defused(lines(text, width=48)))


def fits(source: str) -> bool:
    """Mermaid counts UTF-16 code units, as JavaScript does."""
    return len(source.encode("utf-16-le")) // 2 <= MAX_TEXT_SIZE


def _defused(parts: list[str]) -> list[str]:
    defused = [_ACTIVE.sub(rf"\g<0>{_ZERO_WIDTH}", part) for part in parts] or [""]
    if defused[0][:1] in ('"', "", "\ufeff"):
        defused[0] = _ZERO_WIDTH + defused[0]
    return defused


def _encode(line: str, entity: str) -> str:
    encoded = _SPECIAL.sub(lambda match: _entity(match[0], entity), line)
    return _LIST_NUMBER.sub(lambda match: match[1] + _entity(match[2], entity), encoded)


def _entity(character: str, entity: str) -> str:
    return entity.format(ord(character))
