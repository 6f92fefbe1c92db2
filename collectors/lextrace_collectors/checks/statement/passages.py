"""A copy of the statement in its place: what the prompt around it says that it is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lextrace_collectors.checks.statement.copies import Copy
from lextrace_collectors.checks.statement.differences import HARMLESS
from lextrace_collectors.checks.statement.grammar import stem
from lextrace_collectors.checks.statement.words import Words
from lextrace_collectors.model.trace import Message

APART = 12  # Words between two sentences of one copy, such as a template's bullets and labels.
# The heading under which a prompt holds other people's words.
_EXAMPLE = re.compile(
    r"예시|예제|예문|(?<!\w)예 ?\d?[:)]|유사|다른 (?:의뢰인|상담|고객)"
    r"|\b(?:example|e\.g|similar|faq)",
    re.I,
)
_REFERENCE = re.compile(
    r"(?<![본이당번] )사례|판례|표준(?!화)|검색|번역|참고|문서|자료|규칙|지침"
    r"|search|translation|retriev|context|\bdoc|source|reference|rule|instruction",
    re.I,
)
# And that under which it gives the facts of this case.
_FACTS = re.compile(r"사실|정리|요약|진술|의뢰인|질문|fact|summary|statement|client|question", re.I)
_OWN = re.compile(r"\n\s*\n|\n\W*(?:현재|이번|실제|current|now)", re.I)
_LABEL = 24  # Letters.
_IS_LABEL = re.compile(r"^\W*[\w ]{1,24}[\]>:)]\W*$|^#|^\W*예 ?\d?[:)]|[:=]\W*$")
_SPEAKER = re.compile(
    r"\W*(?:의뢰인|사용자|고객|입력|질문|q|user|human|client|input) ?\d*:\W*", re.I
)
_SPEAKS_NEXT = re.compile(
    r"\W*\n\W*(?:상담사|변호사|답변?|분류|assistant|ai|a|answer|output)\s*:\s*\S", re.I
)
_EARLIER = re.compile(r"이전|지난|과거|대화 ?(?:기록|내역|이력)|history|previous|earlier", re.I)
_CORRECTS = re.compile(
    r"정정|사실은|잘못 말|착각|다시 보니|아니[요,]|actually|correction|i meant", re.I
)


class Passage(NamedTuple):
    """Sentences of the statement that stand together in one message."""

    message: Message
    prompt: Words
    copies: list[Copy]
    is_history: bool  # A reply from another turn, or an example's, comes after it.

    @property
    def span(self) -> range:
        return range(self.copies[0].span.start, self.copies[-1].span.stop)

    @property
    def altered(self) -> set[int]:
        """The sentences that may mean something else here."""
        return {copy.sentences.start for copy in self.copies if copy.differences - HARMLESS}

    def unmatched_stems(self, margin: int) -> set[str]:
        """Of the words in and around the passage that belong to none of its sentences."""
        around = range(
            max(self.span.start - margin, 0), min(self.span.stop + margin, len(self.prompt))
        )
        matched = {at for copy in self.copies for at in copy.span}
        return {stem(self.prompt.words[at]) for at in around if at not in matched}

    @property
    def heading(self) -> str:
        start = self.prompt.spans[self.span.start][0]
        above = _OWN.split(self.prompt.text[max(start - 200, 0) : start].rstrip())[-1]
        labels = [line[-_LABEL:] for line in above.splitlines() if _IS_LABEL.search(line)]
        # A speaker's name says nothing of the section that it stands in.
        headings = [label for label in labels if not _SPEAKER.fullmatch(label)]
        return headings[-1] if headings else ""

    @property
    def is_an_example(self) -> bool:
        return bool(_EXAMPLE.search(self.heading))

    @property
    def is_someone_elses(self) -> bool:
        return self.is_an_example or bool(_REFERENCE.search(self.heading))

    @property
    def is_labelled_facts(self) -> bool:
        return bool(_FACTS.search(self.heading))

    @property
    def is_labelled_earlier(self) -> bool:
        return bool(_EARLIER.search(self.heading))

    def corrects(self, statement: str) -> bool:
        """An "actually" that the statement has itself is only part of the copy."""
        end = self.prompt.spans[self.span[:3][-1]][1]
        marks = _CORRECTS.findall(self.prompt.text, max(end - 50, 0), end)
        return any(mark not in statement for mark in marks)

    @property
    def is_answered(self) -> bool:
        return bool(_SPEAKS_NEXT.match(self.prompt.text, self.prompt.spans[self.span[-1]][1]))


def together(copies: list[Copy]) -> Iterator[list[Copy]]:
    """A sentence that comes a second time begins another passage."""
    passage: list[Copy] = []
    held: set[int] = set()
    for copy in copies:
        if passage and (
            copy.span.start - passage[-1].span.stop > APART or not held.isdisjoint(copy.sentences)
        ):
            yield passage
            passage, held = [], set()
        passage.append(copy)
        held.update(copy.sentences)
    if passage:
        yield passage
