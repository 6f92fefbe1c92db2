"""An answer's Markdown as HTML, with its citations marked.

HTML, links and images stay as they were written, so nothing is fetched or hidden. The parser
reports no positions, so each citation is fenced beforehand with two of Unicode's noncharacters,
which no entity can produce, and the fences become marks once the text is parsed.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from lextrace_collectors.audit.model import Cited, marked

# Given some words of a citation, and whether they are its last.
Mark = Callable[[str, Cited, bool], Markup]

_OPEN, _CLOSE, _GLUE = "\ufdd0", "\ufdd1", "\ufdd2"
_RESERVED = dict.fromkeys(map(ord, (_OPEN, _CLOSE, _GLUE)), "\ufffd")
_FENCES = re.compile(f"([{_OPEN}{_CLOSE}])")
# CommonMark would not end the bold type in "**제750조(불법행위)**는", where a particle follows.
_BOLD = re.compile(r"(?<![*\\])\*\*([^\s*](?:[^*\n]{0,500}[^\s*\\])?)\*\*")
# It would also read a line that starts "2019. 3. 14." as three lists, one inside another.
_DATE = re.compile(r"(?<![\d.])(?=\d{4}\. ?\d{1,2}\.)")
_BLOCK_EDGE = re.compile(r"<br>|</(?:p|h4|li|td|th|pre)>")
_RULES = (
    *("blockquote", "fence", "heading", "hr", "list", "table"),
    *("backticks", "emphasis", "entity", "escape", "newline", "strikethrough"),
)


def to_html(text: str, cited: Sequence[Cited], mark: Mark) -> Markup:
    pieces = [(piece.translate(_RESERVED), c) for piece, c in marked(text, cited) if piece]
    source = "".join(f"{_OPEN}{piece}{_CLOSE}" if c else piece for piece, c in pieces)
    marker = _Marker((c for _, c in pieces if c), mark)
    tokens = _parser().parse(_DATE.sub(_GLUE, _BOLD.sub(rf"**{_GLUE}\1{_GLUE}**", source)))
    if _words("".join(map(_source_of, tokens))) != _words(source):
        # The parser drops a table's surplus cells and what is nested too deeply.
        return Markup("<p>{}</p>").format(marker.html(source).replace("\n", Markup("<br>")))
    return Markup("".join(_render(tokens, marker)))


def to_text(text: str) -> str:
    """Its words on one line, without the signs that format them."""
    html = to_html(text, (), lambda words, cited, is_last: escape(words))
    return Markup(_BLOCK_EDGE.sub(" ", html)).striptags()


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("zero").enable(_RULES)


def _source_of(token: Token) -> str:
    return token.info + token.content


def _words(text: str) -> str:
    return re.sub(rf"[^\w{_OPEN}{_CLOSE}]+|_+", "", text)


class _Marker:
    """Marks each run of text by itself, since a citation may cross the end of bold type."""

    def __init__(self, mentions: Iterator[Cited], mark: Mark) -> None:
        self._mentions, self._mark = mentions, mark
        self._within: Cited | None = None

    def html(self, text: str) -> Markup:
        parts, written = _FENCES.split(text.replace(_GLUE, "")), []
        for words, fence in zip(parts[::2], [*parts[1::2], ""], strict=True):
            if self._within and (words or fence == _CLOSE):
                written.append(self._mark(words, self._within, fence == _CLOSE))
            else:
                written.append(escape(words))
            if fence:
                self._within = next(self._mentions) if fence == _OPEN else None
        return Markup().join(written)


def _render(tokens: Sequence[Token], marker: _Marker) -> Iterator[str]:
    for token in tokens:
        match token.type:
            case "inline":
                yield from _render(token.children or (), marker)
            case "text":
                yield marker.html(token.content)
            case "code_inline":
                yield f"<code>{marker.html(token.content)}</code>"
            case "fence":
                lines = "\n".join(filter(None, [token.info, token.content]))
                yield f"<pre>{marker.html(lines)}</pre>"
            case "softbreak" | "hardbreak":
                yield "<br>"
            case "list_item_open" if token.info:  # Items 1, 3 and 7 of a law keep their numbers.
                yield f'<li value="{int(token.info)}">'
            case _ if not token.hidden:
                # The page around the answer has its own headings.
                tag = "h4" if token.type.startswith("heading") else token.tag
                yield f"</{tag}>" if token.nesting < 0 else f"<{tag}>"
