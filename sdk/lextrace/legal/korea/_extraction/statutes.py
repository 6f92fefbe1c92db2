"""Walks a text once, carrying the law, article and paragraph from each mention to the next."""

import re
from typing import NamedTuple

from lextrace.legal._citations import StatuteCitation
from lextrace.legal._names import LawNames
from lextrace.legal.korea._extraction import claims, unlisted
from lextrace.legal.korea._extraction.numbers import (
    DASHES,
    DOTS,
    MARKS,
    TILDES,
    Mention,
    read_mention,
)
from lextrace.legal.korea._extraction.referents import (
    NO_ANTECEDENT,
    REACH,
    Found,
    Referent,
    Referents,
)

# A bracketed name is stepped over whole, since it may hold an article number of its own.
# Dates and amounts are most of a text's numbers, and what follows them rules them out.
_ANCHOR = re.compile(
    rf"(?=[「이제\d§①-⑳])(?:「[^「」]{{1,120}}[법률령칙정]」|이하|제\s?{MARKS}[\d①-⑳]|[§①-⑳]"
    rf"|(?<!\d)\d++(?=의|{MARKS}\s?(?:[조항호및\\{DOTS}{TILDES}]|내지"
    rf"|,\s?{MARKS}제?{MARKS}\d{{1,4}}+{MARKS}\s?[조항호,및내\\{DOTS}{TILDES}{DASHES}]"
    rf"|[{DASHES}]\s?{MARKS}제?{MARKS}\d{{1,4}}+{MARKS}[조항호,{DOTS}])))"
)
_LIST = re.compile(
    r"(?:[\s*_`]|\(?[가-하]\)?\s?목|본문|단서|전단|후단|각\s?호|까지|\([^()]{0,60}\)|\[[^\[\]\d별]{0,30}\])*+"
    rf"(?:[\s*_`,/\\{DOTS}{TILDES}{DASHES}]|및|[와과]|또는|혹은|내지|부터|이?나|그리고|\(?[가-하]\)?\s?목)*+"
)
_SAME_UNIT = re.compile(
    r"(?<![가-힣])(?:같은\s?|동\s?|위\s?|본\s?|이\s|해당\s)(조|항)[문항]?의?[\s*]*$"
)
_MONEY = re.compile(
    r"\s?(?:원(?![칙인상문고심본용리])|달러|엔|위안|유로|규모|가량|\d[\d,]*\s?(?:[천백억만]|교대))|[대여]"
)
_READS_AS_ARTICLE = re.compile(
    r"에\s?(?:따[라르른]|의[하한해]|규정)|에서\s?(?:정|규정)|의\s?규정|\s?위반"
)
# Things other than an article that have numbered paragraphs or items.
_OTHER_NUMBERING = re.compile(
    r"(?:법률|령|고시|훈령|예규|규칙|조례|조약|공고|(?<![가-힣])[갑을병증]|주문|취지|원인|이유|사실|목록|안건|의안"
    r"|특약|특약사항|계약서?|약관|합의서|각서|판결|청구항|청구범위|태풍|관보|(?:별[표지첨]|서식)\s?[\d의]*\]?)"
    r"[의\s]*$"
)
_OTHER_NUMBERING_AFTER = re.compile(r"\s?(?:기재|발명|안건|의안|태풍|법정)")
_SENTENCE_END = re.compile(r"[다요까죠음함][.?!]|\n")
_OWN_NOTE = re.compile(
    r"(?:\s?\(?[가-하]\)?목|\s?(?:본문|단서|전단|후단))?\s?\((?:[^()]|\([^()]*\))*\)"
)
_DATED = re.compile(r"\s?\(\d{4}\s?\.[^()]{0,60}(?:개정되기 전|삭제|폐지)")
_WORD_BEFORE = re.compile(r"([가-힣A-Za-z]+) ?$")
_AFTER_A_DASH = re.compile(rf"(?<=\d[{DASHES}])\d")
_ALTERNATIVES = 4
_LAST_OF_CIVIL_ACT = 1118  # No other Korean act reaches a thousand articles.


class Place(NamedTuple):
    """Where the last mention pointed."""

    referent: Referent
    article: str | None
    paragraph: int | None
    end: int
    alternatives: tuple[str, ...] = ()
    as_list: tuple[str, ...] = ()
    """What 제1,112조 says if its comma parts two articles."""


def statute_citations(text: str, names: LawNames) -> list[StatuteCitation]:
    reader = _Reader(text, names)
    position = 0
    while anchor := _ANCHOR.search(text, position):
        start, position = anchor.span()
        if anchor[0] == "이하":
            reader.referents.define(start)
        elif mention := read_mention(text, start):
            position = reader.read(mention, start)
    return reader.citations


def _opens_a_draft(text: str, mention: Mention, start: int) -> bool:
    """A line that begins `제1조(목적)` starts a contract or rules that the writer is drafting."""
    if mention.article != "1" or not mention.title:
        return False
    return text[max(0, start - 8) : start].rstrip(" #*>").endswith("\n")


def _settle_comma(mention: Mention, place: Place, comma: int) -> tuple[Mention, Place]:
    """제1,112조 is one article in a law that is so long, and otherwise 제1조 and 제112조."""
    number, law = int((mention.article or "0").partition("의")[0]), place.referent.name
    if number % 1000 < 100 or law.endswith(" 민법"):  # 019 is no article; foreign codes are long.
        return mention, place
    if law == "민법" and number <= _LAST_OF_CIVIL_ACT:
        return mention, place._replace(as_list=(f"제1조, 제{number % 1000}조",))
    first = Mention("1", None, None, None, mention.formal, comma, comma, mention.closed, False)
    return first, place._replace(article="1", paragraph=None, end=comma)


class _Reader:
    def __init__(self, text: str, names: LawNames) -> None:
        self.text = text
        self.referents = Referents(text, names)
        self.citations: list[StatuteCitation] = []
        self.place = Place(NO_ANTECEDENT, None, None, 0)
        self.outer: Place | None = None
        """The mention whose parenthesis is being read, ending where that closes."""
        self.recent: list[str] = []
        self.foreign_end: int | None = None
        """The end of the last number that belonged to something else, such as a schedule."""

    def read(self, mention: Mention, start: int) -> int:
        """Returns where to go on from."""
        self._leave_parenthesis(start)
        listed = self.place.article is not None and self._continues(self.place.end, start)
        if mention.article:
            digits = start
            place, start = self._article(mention, start, listed)
            if place and mention.grouped:
                mention, place = _settle_comma(mention, place, self.text.index(",", digits))
        else:
            place, start = self._subdivision(mention, start, listed)
        if not place or not place.article:
            return mention.end
        law = place.referent
        self.place = place
        self.referents.read_to = mention.after
        if law.name and law.name not in self.recent:
            self.recent = [*self.recent[-_ALTERNATIVES:], law.name]
        note = None if self.outer else _OWN_NOTE.match(self.text, place.end, place.end + 200)
        if note and "제" in note[0]:
            self.outer = place._replace(end=note.end())
        if law.document:
            return mention.end
        self.referents.law = law
        self.citations.append(
            StatuteCitation(
                law=f"{law.name} 부칙" if law.addendum else law.name,
                article=place.article,
                paragraph=place.paragraph,
                item=mention.item,
                start=start,
                end=mention.end,
                title=mention.title,
                # After a list, the words may be those of any of its members.
                quotes=() if listed else claims.quotes(self.text, start, mention.after),
                former=law.former or bool(_DATED.match(self.text, mention.end)),
                repeal_noted=claims.notes_repeal(self.text, mention.end),
                alternatives=place.alternatives + place.as_list,
            )
        )
        return mention.end

    def _leave_parenthesis(self, start: int) -> None:
        """In `제8조(현행 제42조 참조), 제9조` the list goes on from 제8조."""
        outer = self.outer
        if not outer or start < outer.end:
            return
        self.outer = None
        if outer.referent.former or self._continues(outer.end, start):
            self.place = outer
            if not outer.referent.document:
                self.referents.law = outer.referent

    def _continues(self, end: int, start: int) -> bool:
        if not 0 <= start - end <= 100 or self.text.find("\n", end, start) >= 0:
            return False
        return bool(_LIST.fullmatch(self.text, end, start))

    def _article(self, mention: Mention, start: int, listed: bool) -> tuple[Place | None, int]:
        if not mention.formal and _MONEY.match(self.text, max(mention.end, mention.closed)):
            return None, start
        alternatives: tuple[str, ...] = ()
        if listed:
            law, alternatives = self.place.referent, self.place.alternatives
        elif found := self.referents.before(start):
            law = found.referent
            if not self.citations or found.start >= self.citations[-1].end:
                start = found.start
        elif _opens_a_draft(self.text, mention, start):
            law = NO_ANTECEDENT
        elif _AFTER_A_DASH.match(self.text, start) or (mention.grouped and not mention.formal):
            return None, start  # The end of 제839-2조, or an amount.
        elif mention.formal or mention.paragraph or _READS_AS_ARTICLE.match(self.text, mention.end):
            law, alternatives = self._implied(start)
        else:
            return None, start
        return Place(law, mention.article, mention.paragraph, mention.after, alternatives), start

    def _implied(self, start: int) -> tuple[Referent, tuple[str, ...]]:
        """The law of a bare 제N조, and the others that it could be."""
        law = self.place.referent._replace(addendum=False)
        candidates = [*self.place.alternatives[-_ALTERNATIVES:], *self.recent]
        if named := self.referents.last_named(self.place.end, start):
            candidates.append(named.referent.name)
            if not law.name or (named.referent.name != law.name and self._governs(named, start)):
                law = named.referent
        word = _WORD_BEFORE.search(self.text, max(self.place.end, start - 12), start)
        if word and word[1] == "현행":
            law = law._replace(former=False)
        elif word and unlisted.may_be_a_name(word[1]):
            candidates.append(word[1])
        return law, tuple(name for name in dict.fromkeys(candidates) if name != law.name)

    def _governs(self, named: Found, start: int) -> bool:
        """A name takes over from the last citation if it is close by, or opens a new sentence."""
        if start - named.start <= len(named.referent.name) + 8:
            return True
        if not _SENTENCE_END.search(
            self.text, max(self.place.end, named.start - REACH), named.start
        ):
            return False
        if named.referent.document:
            return False
        return not re.search(r"[다요][.?!]", self.text[named.start : start])

    def _subdivision(self, mention: Mention, start: int, listed: bool) -> tuple[Place | None, int]:
        """A 항 or 호 with no article of its own."""
        text, place = self.text, self.place
        if place.article is None:
            return None, start
        same = _SAME_UNIT.search(text, max(place.end, start - 10), start)
        if listed and not mention.formal and text.startswith(" ", mention.end):
            listed = (
                text[start].isdigit() or text[mention.end - 1] == "항" or start - place.end <= 2
            )
        if not (same or listed or mention.formal):
            return None, start
        if not (same or listed) and (
            _OTHER_NUMBERING.search(text, max(0, start - 12), start)
            or _OTHER_NUMBERING_AFTER.match(text, mention.end)
            or (self.foreign_end is not None and self._continues(self.foreign_end, start))
        ):
            self.foreign_end = mention.after
            return None, start
        if mention.item and len(mention.item.partition("의")[0]) > 2 and not mention.paragraph:
            return None, start
        paragraph = mention.paragraph
        if paragraph is None and not (same and same[1] == "조"):
            paragraph = place.paragraph
        return place._replace(
            paragraph=paragraph, end=mention.after
        ), same.start() if same else start
