"""Walks a text once, carrying the law, article and paragraph from each mention to the next."""

from dataclasses import replace
from typing import NamedTuple

from lextrace._compat import re
from lextrace.legal._citations import StatuteCitation
from lextrace.legal._names import LawNames
from lextrace.legal.korea._extraction import doubts, subdivisions, unlisted
from lextrace.legal.korea._extraction.layout import layout
from lextrace.legal.korea._extraction.numbers import (
    DASHES,
    DOTS,
    MARKS,
    TILDES,
    Mention,
    read_mention,
)
from lextrace.legal.korea._extraction.quotations import quotes
from lextrace.legal.korea._extraction.referents import (
    NO_ANTECEDENT,
    REACH,
    Found,
    Referent,
    Referents,
)
from lextrace.legal.korea._extraction.repeals import notes_repeal

# A bracketed name is stepped over whole, since it may hold an article number of its own.
# Dates and amounts are most of a text's numbers, and what follows them rules them out.
_ANCHOR = re.compile(
    rf"(?=[「이약제전\d§①-⑳])(?:(?<![가-힣])전[조항]|「[^「」]{{1,120}}[법률령칙정]」|이하|약칭|제\s?{MARKS}[\d①-⑳]|[§①-⑳]"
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
_RANGE = re.compile(rf"내지|부터|[{TILDES}{DASHES}]")
# 전조 is also an omen, and is followed by other particles when it is.
_PRECEDING = re.compile(
    r"전(?:항(?=[의에과은을이 ,])|조(?=\s?제?\d+[항호]|\s각|의\s"
    r"|에서\s|에\s?(?:따|의[하한]|규정|정한)|[와를]\s(?:같|준용)))"
)
_ABOVE = re.compile(r"(?<![가-힣])(?:위|상기|앞의)\s(?:본문\s|단서\s)?$")
_PROVISO = re.compile(r"(?:본문|단서)\s$")
_AS_TOPIC = re.compile(
    r"[*_]*(?:\s?(?:본문|단서))?(?:[은는]|에서는?(?!\s(?:정|규정)[한하])|에\s?(?:따르면|의하면))[\s,]"
)
_SENTENCE_END = re.compile(r"[다요까죠음함][.?!]|\n")
_OWN_NOTE = re.compile(
    r"(?:\s?\(?[가-하]\)?목|\s?(?:본문|단서|전단|후단))?\s?\((?:[^()]|\([^()]*\))*\)"
)
_DATED = re.compile(r"\s?\(\d{4}\s?\.[^()]{0,60}(?:개정되기 전|삭제|폐지)")
_WORD_BEFORE = re.compile(r"([가-힣A-Za-z]+) ?$")
_AFTER_A_DASH = re.compile(rf"(?<=\d[{DASHES}])\d")
_ALTERNATIVES = 4
_TRAIL = 12
_LONGEST_COPY = 3000
_LONGEST_LABEL = 30  # A shorter quotation is a citation in quotation marks.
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
    uncertain: bool = False


def statute_citations(text: str, names: LawNames) -> list[StatuteCitation]:
    reader = _Reader(text, names)
    position = 0
    while anchor := _ANCHOR.search(text, position):
        start, position = anchor.span()
        if anchor[0] in ("이하", "약칭"):
            reader.referents.define(start)
        elif anchor[0] in ("전조", "전항"):
            position = reader.read_preceding(start)
        elif mention := read_mention(text, start):
            position = reader.read(mention, start)
    return reader.finish()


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
        self.page = layout(text)
        self.referents = Referents(text, names)
        self.citations: list[StatuteCitation] = []
        self.ends: list[int] = []
        """Where each citation ends, past its title."""
        self.place = Place(NO_ANTECEDENT, None, None, 0)
        self.trail: list[tuple[Place, str | None]] = []
        """The last few places outside quotations, each with its item."""
        self.outer: Place | None = None
        """The mention whose parenthesis is being read, ending where that closes."""
        self.quoting: tuple[Place, Referent | None] | None = None
        """The place and law from before the quotation being read, ending where that closes."""
        self.recent: list[str] = []
        self.foreign_end: int | None = None
        """The end of the last number that belonged to something else, such as a schedule."""
        self.copy_end = 0
        """How far the last copy of a law's own text may reach."""

    def read(self, mention: Mention, start: int) -> int:
        """Returns where to go on from."""
        self._change_scope(start)
        listed = self.place.article is not None and self._continues(self.place.end, start)
        if mention.article:
            digits = start
            place, start = self._article(mention, start, listed)
            if place and mention.grouped:
                mention, place = _settle_comma(mention, place, self.text.index(",", digits))
        else:
            place, start = self._subdivision(mention, start, listed)
        if place:
            self._note(place, mention, start, listed)
        return mention.end

    def read_preceding(self, start: int) -> int:
        """전조 and 전항. The article before 제4조 may be 제3조의2, so that is a guess."""
        self._change_scope(start)
        place, end = self.place, start + 2
        if not (place.article and _PRECEDING.match(self.text, start)) or start - place.end > REACH:
            return end
        mention = read_mention(self.text, end + self.text.startswith(" ", end))
        if not mention or mention.article:
            mention = Mention(None, None, None, None, True, end, end, end, False)
        if self.text[start + 1] == "조" and (article := _preceding(place.article)):
            place = place._replace(article=article, paragraph=mention.paragraph)
        elif self.text[start + 1] == "항" and place.paragraph and place.paragraph > 1:
            place = place._replace(paragraph=place.paragraph - 1)
        else:
            return mention.end
        self._note(place._replace(end=mention.after, uncertain=True), mention, start, False)
        return mention.end

    def finish(self) -> list[StatuteCitation]:
        """Add what the text says of each, which may stand anywhere up to the next citation."""
        cited, finished, limit = self.citations, [], len(self.text)
        gone = {
            (c.law, c.article, c.paragraph, c.item)
            for c, end in zip(cited, self.ends, strict=True)
            if notes_repeal(self.page, c.start, end)
        }
        for c, end in zip(reversed(cited), reversed(self.ends), strict=True):
            firm, loose = quotes(self.page, c.start, end, limit)
            if c.range_from:  # The words may be those of any provision in the range.
                firm, loose = (), firm + loose
            within = {(None, None), (c.paragraph, None), (c.paragraph, c.item)}
            noted = any((c.law, c.article, *part) in gone for part in within)
            said = firm or loose or noted
            finished.append(
                replace(c, quotes=firm, loose_quotes=loose, repeal_noted=noted) if said else c
            )
            if not self.page.quotation_at(c.start):
                limit = c.start
        return finished[::-1]

    def _note(self, place: Place, mention: Mention, start: int, listed: bool) -> None:
        if not place.article:
            return
        law, joint = place.referent, self.text[self.place.end : start] if listed else ""
        self.place = place
        self.referents.read_to = mention.after
        if not self.quoting:
            self.trail = [*self.trail[-_TRAIL:], (place, mention.item)]
        if law.name not in self.recent:
            self.recent = [*self.recent[-_ALTERNATIVES:], law.name]
        note = None if self.outer else _OWN_NOTE.match(self.text, place.end, place.end + 200)
        if note and "제" in note[0]:
            self.outer = place._replace(end=note.end())
        if law.document:
            return
        self.referents.law = law
        if law not in self.referents.cited[-1:]:
            self.referents.cited = [*self.referents.cited[-_ALTERNATIVES:], law]
        citation = StatuteCitation(
            law=f"{law.name} 부칙" if law.addendum else law.name,
            article=place.article,
            paragraph=place.paragraph,
            item=mention.item,
            start=start,
            end=mention.end,
            title=mention.title,
            former=law.former or bool(_DATED.match(self.text, mention.end)),
            alternatives=place.alternatives + place.as_list,
            uncertain=place.uncertain
            or mention.ambiguous
            or self.quoting is not None  # Quoted words refer to the law of their own day.
            or doubts.of_another_land_or_time(self.page, start, mention.end),
            listed=listed and bool(self.citations),
        )
        if self.citations and _RANGE.search(joint):
            citation = replace(citation, range_from=_range_start(self.citations[-1], citation))
        self.citations.append(citation)
        self.ends.append(mention.after)

    def _change_scope(self, start: int) -> None:
        """What is cited inside a quotation, or in a citation's parenthesis, stays there."""
        if self.quoting and start >= self.quoting[0].end:
            (outside, self.referents.law), self.quoting = self.quoting, None
            self.place = outside._replace(uncertain=outside.uncertain or self.place.uncertain)
            self.referents.read_to = self.place.end
        if (outer := self.outer) and start >= outer.end:
            self.outer = None
            # In `제8조(현행 제42조 참조), 제9조` the list goes on from 제8조.
            if outer.referent.former or self._continues(outer.end, start):
                self.place = outer
                if not outer.referent.document:
                    self.referents.law = outer.referent
        quotation = None if self.quoting else self.page.quotation_at(start)
        if quotation and self.place.article and quotation.end - quotation.start > _LONGEST_LABEL:
            self.quoting = self.place._replace(end=quotation.end - 1), self.referents.law

    def _continues(self, end: int, start: int) -> bool:
        if not 0 <= start - end <= 100 or self.text.find("\n", end, start) >= 0:
            return False
        return bool(_LIST.fullmatch(self.text, end, start))

    def _article(self, mention: Mention, start: int, listed: bool) -> tuple[Place | None, int]:
        if not mention.formal and _MONEY.match(self.text, max(mention.end, mention.closed)):
            return None, start
        alternatives: tuple[str, ...] = ()
        # A copy, such as a judgment's annex, is of some past version, and of a law named far above.
        uncertain = start < self.copy_end
        if listed:
            law, alternatives = self.place.referent, self.place.alternatives
            uncertain = self.place.uncertain
        elif found := self.referents.before(start):
            law, alternatives = found.referent, found.others or ()
            uncertain = uncertain and found.others is not None
            if not self.citations or found.start >= self.citations[-1].end:
                start = found.start
        elif _opens_a_draft(self.text, mention, start):
            law = NO_ANTECEDENT
        elif _AFTER_A_DASH.match(self.text, start) or (mention.grouped and not mention.formal):
            return None, start  # The end of a number such as 4-1, or an amount.
        elif mention.formal or mention.paragraph or _READS_AS_ARTICLE.match(self.text, mention.end):
            law, alternatives = self._implied(start)
            uncertain = uncertain or self._is_adrift(start)
            if doubts.heads_a_copy(self.text, start, mention.title):
                self.copy_end = start + _LONGEST_COPY
                uncertain = self._is_adrift(start) or bool(alternatives)
        else:
            return None, start
        place = Place(law, mention.article, mention.paragraph, mention.after, alternatives)
        return place._replace(uncertain=uncertain), start

    def _is_adrift(self, start: int) -> bool:
        """A bare 제N조 that is far from the last law, or past talk of a contract or a judgment."""
        since = max(self.place.end, self.page.sentence(start)[0])
        if any(not found.referent.document for found, _ in self.referents.named(since, start)):
            return False
        far = start - self.place.end > REACH
        return (
            far or self.place.uncertain or doubts.documents_near(self.text, self.place.end, start)
        )

    def _implied(self, start: int) -> tuple[Referent, tuple[str, ...]]:
        """The law of a bare 제N조, and the others that it could be."""
        law = self.place.referent._replace(addendum=False)
        candidates = [*self.place.alternatives[-_ALTERNATIVES:], *self.recent]
        sentence = self.page.sentence(start)[0]
        candidates += (found.referent.name for found, _ in self.referents.named(sentence, start))
        named = self.referents.last_named(self.place.end, start)
        adjoins = named and start - named.start <= len(named.referent.name) + 8
        topic = None if adjoins or self.quoting else self.referents.topic(start)
        # `형법은 …한다(제N조)` cites 형법, whatever else the sentence mentions on its way.
        if self.quoting and not adjoins:  # A law's text refers to its own articles by number alone.
            law = self.quoting[0].referent
        elif topic and (self.place.end <= sentence or self.text[start - 1 : start] in "(["):
            law = law if topic.name == law.name and not topic.addendum else topic
        elif named and named.referent.name != law.name:
            law = named.referent if not law.name or adjoins or self._governs(named, start) else law
        if named:
            candidates.append(named.referent.name)
        if self.place.referent.addendum or self.text.find("부칙", sentence, start) >= 0:
            candidates.append(f"{law.name} 부칙")
        word = _WORD_BEFORE.search(self.text, max(self.place.end, start - 12), start)
        if word and word[1] == "현행":
            law = law._replace(former=False)
        elif word and unlisted.may_be_a_name(word[1]):
            candidates.append(word[1])
        return law, tuple(name for name in dict.fromkeys(candidates) if name != law.name)

    def _governs(self, named: Found, start: int) -> bool:
        """A name takes over from the last citation if it opens a new sentence."""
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
            if mention.formal and mention.paragraph:
                self.foreign_end = mention.after
            return None, start
        same = _SAME_UNIT.search(text, max(place.end, start - 10), start)
        if listed and not mention.formal and text.startswith(" ", mention.end):
            listed = (
                text[start].isdigit() or text[mention.end - 1] == "항" or start - place.end <= 2
            )
        if not (same or listed or mention.formal):
            return None, start
        if not (same or listed) and self._is_foreign(mention, start):
            self.foreign_end = mention.after
            return None, start
        if mention.item and len(mention.item.partition("의")[0]) > 2 and not mention.paragraph:
            return None, start
        if not listed:
            place = self._antecedent(mention, start, explicit=bool(same and same[0][0] in "같동"))
        paragraph = mention.paragraph
        if paragraph is None and not (same and same[1] == "조"):
            paragraph = place.paragraph
        place = place._replace(paragraph=paragraph, end=mention.after)
        return place, same.start() if same else start

    def _is_foreign(self, mention: Mention, start: int) -> bool:
        if subdivisions.is_other_numbering(self.text, start, mention.end):
            return True
        if self.foreign_end is None:
            return False
        in_sentence = self.foreign_end > self.page.sentence(start)[0] and (
            self.foreign_end > self.place.end
            or not subdivisions.reads_as_provision(self.text, start, mention.end)
        )
        return in_sentence or self._continues(self.foreign_end, start)

    def _antecedent(self, mention: Mention, start: int, explicit: bool) -> Place:
        """The article that a 항 or 호 belongs to. It is certain only where no other is in play."""
        text, place, sentence = self.text, self.place, self.page.sentence(start)[0]
        if self.quoting:
            return place._replace(uncertain=True)
        above = _ABOVE.search(text, max(0, start - 8), start)
        here = [earlier for earlier, _ in self.trail if earlier.end > sentence]
        topic = next((p for p in reversed(here) if _AS_TOPIC.match(text, p.end)), None)
        for earlier, item in reversed(self.trail if mention.item and not explicit else []):
            # `위 제8호` repeats an item, and `(제2호)` goes on with a series of them.
            repeats = above and item == mention.item
            in_series = item and earlier.end > sentence and text[start - 1] == "("
            if repeats or (in_series and re.match(r"\s?(?:본문|단서)?\)", text[earlier.end :][:5])):
                return earlier._replace(uncertain=True)
        is_aside = mention.item and text[start - 1] == "("
        if topic and topic != place and (is_aside or topic.referent.name != place.referent.name):
            return topic._replace(uncertain=True)
        if explicit:
            rival = topic is not None and topic.article != place.article
            return place._replace(uncertain=place.uncertain or rival)
        near = [earlier for earlier, _ in self.trail if start - earlier.end < 2 * REACH]
        rivals = {(p.referent.name, p.article, mention.item and p.paragraph) for p in near}
        plain = not (above or _PROVISO.search(text, max(0, start - 3), start))
        sure = plain and subdivisions.reads_as_provision(text, start, mention.end)
        return place._replace(uncertain=place.uncertain or not sure or len(rivals) != 1)


def _preceding(article: str) -> str | None:
    main, _, branch = article.partition("의")
    if branch:
        return main if int(branch) <= 2 else f"{main}의{int(branch) - 1}"
    return str(int(main) - 1) if int(main) > 1 else None


def _range_start(first: StatuteCitation, last: StatuteCitation) -> str | None:
    """The first end's number, at the depth to which the last end is written."""
    if first.law != last.law:
        return None
    if first.article != last.article:
        return None if last.paragraph or last.item else first.article
    if first.paragraph != last.paragraph:
        return None if last.item or not first.paragraph else str(first.paragraph)
    return first.item if last.item else None
