"""Gathers the words in which courts speak of each article, and the names they give to laws.

It reads only plain forms of citation, since it runs over a gigabyte of decisions.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from lextrace.legal._names import LawNames, name_key
from lextrace.legal.korea._library.archive import Entries, entry
from lextrace.legal.korea._library.decision_file import DecisionFile

KEPT = 150
"""Of each kind of passage, an article keeps this many of the newest."""

_BEFORE, _AFTER, _LONGEST_HEADNOTE = 90, 70, 300
_PARENTHESIS = re.compile(r"\([^()]*\)")
_ISSUE = re.compile(r"\[(\d{1,2})\]|(?<![가-힣])([가나다라마바사아자차카타파하])\.")
_REFERENCE = re.compile(r"([^,/\]\n]*?)제\s?(\d+)조(?:의\s?(\d+))?")
_MENTION = re.compile(r" 제(?<=[법률령칙」] 제)(\d+)조(의\d+)?")
_SENTENCE_END = re.compile(r"다\.|【[^】]*】")
_SHORT_NAME = re.compile(r"\(이하 [‘'\"“]([가-힣ㆍ·]{3,16}법)[’'\"”]")
_WORD = re.compile("[가-힣0-9ㆍ·]+|[).,]")
_SAME_LAW = re.compile("^(?:같은|동)법률?")
_LAW = re.compile("[가-힣0-9ㆍ]{1,60}(?:법|법률|령|규칙)")

Passage = tuple[int, int, str]
"""The day of the decision as an ordinal, the number of articles that share it, and its words."""


class CourtWords:
    def __init__(self, names: LawNames) -> None:
        self._names = names
        self._passages: dict[str, tuple[list[Passage], list[Passage]]] = {}
        self._laws: Counter[str] = Counter()
        self._short: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, decision: DecisionFile) -> None:
        day = decision.decided.toordinal() if decision.decided else 0
        for kind, passages in enumerate((self._headnotes(decision), self._sentences(decision))):
            for articles, words in passages:
                passage = day, len(articles), words
                for article in articles:
                    kept = self._passages.setdefault(article, ([], []))[kind]
                    (heapq.heappush if len(kept) < KEPT else heapq.heappushpop)(kept, passage)
        for match in _SHORT_NAME.finditer(decision.text):
            if law := self._law_before(decision.text, match.start()):
                self._short[match[1]][law] += 1

    def entries(self) -> Entries:
        """For each `law/article`, its headnotes and its sentences."""
        return (entry(article, passages) for article, passages in self._passages.items())

    def laws(self) -> list[str]:
        """Those of which courts have said something."""
        return sorted({article.partition("/")[0] for article in self._passages})

    def unheld_laws(self) -> list[str]:
        """Laws that decisions rest on and the statute folder lacks: most have been repealed."""
        return [name for name, count in self._laws.items() if count >= 2]

    def abbreviations(self) -> dict[str, str]:
        """Those that several decisions define, and nearly always for the same law."""
        return {
            short: law
            for short, laws in self._short.items()
            for law, count in laws.most_common(1)
            if count >= max(3, 0.9 * laws.total()) and not self._names.official(short)
        }

    def _headnotes(self, decision: DecisionFile) -> Iterator[tuple[set[str], str]]:
        """Each issue, with the articles that 참조조문 lists under the same [1] or 가."""
        listed = self._references(decision.sections.get("참조조문", ""))
        parts = _ISSUE.split(decision.sections.get("판시사항", ""))
        labels = [number or letter for number, letter in zip(parts[1::3], parts[2::3], strict=True)]
        for label, words in zip(["", *labels], parts[::3], strict=True):
            articles = listed.get(label) or listed.get("")
            if articles and words.strip():
                yield articles, f"{decision.title[:40]} {words.strip()[:_LONGEST_HEADNOTE]}"

    def _references(self, section: str) -> dict[str, set[str]]:
        listed: dict[str, set[str]] = defaultdict(set)
        law, former, unheld = "", False, set()
        for group in _PARENTHESIS.sub("", _PARENTHESIS.sub("", section)).split("/"):
            labels = [number or letter for number, letter in _ISSUE.findall(group)] or [""]
            for written, number, branch in _REFERENCE.findall(_ISSUE.sub("", group)):
                if name := written.strip():
                    former = name.startswith("구 ")
                    act = re.sub("시행(?:령|규칙)$", "", law)
                    *same, rest = _SAME_LAW.split(name_key(name.removeprefix("구 ")))
                    law = act + rest if same else rest
                official = self._names.official(law)
                if official and not former:
                    article = f"{name_key(official)}/{number}{branch and f'의{branch}'}"
                    for label in labels:
                        listed[label].add(article)
                elif not official and _LAW.fullmatch(law):
                    unheld.add(law)
        self._laws.update(unheld)
        return listed

    def _sentences(self, decision: DecisionFile) -> Iterator[tuple[set[str], str]]:
        """The words around an article's first mention in the court's reasons."""
        text, seen = decision.sections.get("판례내용", ""), set()
        for match in _MENTION.finditer(text):
            start = match.start()
            law = self._law_before(text, start)
            article = law and f"{name_key(law)}/{match[1]}{match[2] or ''}"
            if article and article not in seen:
                seen.add(article)
                before = _SENTENCE_END.split(text[max(0, start - _BEFORE) : start])[-1]
                after = _SENTENCE_END.split(text[start : start + _AFTER], maxsplit=1)[0]
                words = " ".join((before + after).split())
                if len(words) >= 30 and words.count("조") <= 4:  # More is a list of provisions.
                    yield {article}, words

    def _law_before(self, text: str, end: int) -> str | None:
        """The longest name that ends here, unless it is a former (구) law's."""
        key, law = "", None
        for word in reversed(_WORD.findall(text, max(0, end - 50), end)):
            if word == "구" and law:
                return None
            key = word + key
            law = self._names.by_key.get(key.replace("·", "ㆍ"), law)
        return law
