"""Text to citations, for every jurisdiction."""

from collections.abc import Callable, Iterable
from operator import attrgetter

from lextrace.legal import korea
from lextrace.legal._citations import Citation
from lextrace.legal._names import LawNames

JURISDICTIONS: tuple[Callable[[str, LawNames | None], Iterable[Citation]], ...] = (korea.citations,)


def extract(text: str, names: LawNames | None = None) -> list[Citation]:
    """Return each mention of a provision or a case, in the order of the text.

    `names`, from a statute source, knows more laws and abbreviations than the built-in list.

    >>> [citation.label for citation in extract("근기법 제23조 제1항, 같은 법 제28조")]
    ['근로기준법 제23조 제1항', '근로기준법 제28조']
    """
    found = [citation for read in JURISDICTIONS for citation in read(text, names)]
    return sorted(found, key=attrgetter("start"))
