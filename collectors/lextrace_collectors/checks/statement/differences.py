"""How a sentence differs from a near copy of it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein

from lextrace_collectors.checks.placeholders import PLACEHOLDER
from lextrace_collectors.checks.statement import grammar
from lextrace_collectors.checks.statement.figures import is_figure, with_values
from lextrace_collectors.checks.statement.grammar import MASK, term
from lextrace_collectors.checks.statement.words import Words

# The first three change the meaning whoever wrote them, and the last two never do.
Difference = Literal["negation", "party", "figure", "words", "omission", "masked", "reworded"]

CERTAIN: frozenset[Difference] = frozenset(("negation", "party", "figure"))
HARMLESS: frozenset[Difference] = frozenset(("masked", "reworded"))

_ASIDE = re.compile(r"\([^()]{1,80}\)")
# Brackets that hold a provision, an amount or a sentence are no placeholder.
_QUOTED = re.compile(r"(?<![_A-Z])\d+ ?[조항호원만년월일]|[니했었았]다")


class Edit(NamedTuple):
    old: list[str]
    new: list[str]


def differences(sentence: str, copy: str) -> set[Difference] | None:
    """None if the copy is a list of keywords, which says nothing."""
    if "(" not in sentence:  # Such as the date that an app puts after "yesterday".
        copy = _ASIDE.sub(lambda aside: aside[0] if PLACEHOLDER.match(aside[0]) else "", copy)
    old, new = _read(sentence), _read(copy)
    if grammar.is_keywords_of(new, old):
        return None
    if "".join(old) == "".join(new) and _figures(old) == _figures(new):
        return {"reworded"}
    if [w for w in old if not is_figure(w)] == [w for w in new if not is_figure(w)]:
        return {"figure" if len(old) == len(new) else "words"}
    found: set[Difference] = set()
    swapped = _swaps_parties(old, new)
    if swapped:
        found.add("party")
    counts = Counter(new)
    moved = {word for word, count in Counter(old).items() if counts[word] == count}
    for edit in _edits(old, new):
        difference = _judge(edit, moved)
        if not (swapped and difference == "words"):
            found.add(difference)
    return found or {"reworded"}


def _read(text: str) -> list[str]:
    """Its words, with each number as its value and each placeholder as one mask."""
    masked = PLACEHOLDER.sub(lambda mark: mark[0] if _QUOTED.search(mark[0]) else MASK, text)
    return with_values(" ".join(Words(masked).words)).split()


def _edits(old: list[str], new: list[str]) -> Iterator[Edit]:
    """Each run of words that differ."""
    edit = Edit([], [])
    for step in Levenshtein.opcodes(old, new):
        if step.tag != "equal":
            edit.old.extend(old[step.src_start : step.src_end])
            edit.new.extend(new[step.dest_start : step.dest_end])
        elif edit.old or edit.new:
            yield edit
            edit = Edit([], [])
    if edit.old or edit.new:
        yield edit


def _figures(words: list[str]) -> list[str]:
    return [word for word in words if is_figure(word)]


def _judge(edit: Edit, moved: set[str]) -> Difference:
    old, new = edit
    figures = _figures(old), _figures(new)
    if "".join(old) == "".join(new) and figures[0] == figures[1]:
        return "reworded"
    denials = grammar.negations(old, new), grammar.negations(new, old)
    if "".join(old).count(MASK) != "".join(new).count(MASK):
        return _judge_masked(edit, denials)
    if denials[0] != denials[1] and (new or len(old) < 3):  # More words gone are an omission.
        return "words" if grammar.has_refusal(edit[denials[0] > denials[1]]) else "negation"
    if figures[0] and figures[1] and figures[0] != figures[1]:
        return "figure"
    if denials[0] and denials[0] == denials[1] and _share_a_stem(old, new):
        return "reworded"  # "안 갚았다" and "갚지 않았다".
    gone, added = _content(old, new, moved), _content(new, old, moved)
    if gone and not added:
        return "omission" if len(gone) > 1 or denials[0] else "words"
    if added:
        return "party" if _makes_the_client_act(old, new) else "words"
    return "party" if _changes_a_role(old, new) else "reworded"


def _judge_masked(edit: Edit, denials: tuple[int, int]) -> Difference:
    """A mask accounts for the words that are gone, but not for words that came with it."""
    hidden, shown = edit if any(MASK in word for word in edit.new) else edit[::-1]
    digits = "".join(_figures(hidden))
    # What a mask leaves of "1억 3,000만" is 100000000, and of "010-1234" it is 1234.
    if any(not _is_part(figure, digits) for figure in _figures(shown)):
        return "figure"
    if denials[0] != denials[1] and _share_a_stem(hidden, [w for w in shown if MASK not in w]):
        return "negation"
    return "masked"


def _is_part(figure: str, digits: str) -> bool:
    return figure in digits or (figure.endswith("0" * 8) and figure[:-8] in digits)


def _share_a_stem(old: list[str], new: list[str]) -> bool:
    return not {word[0] for word in old}.isdisjoint(word[0] for word in new)


def _content(words: list[str], others: list[str], moved: set[str]) -> list[str]:
    """The words that say something which the other side does not."""
    roots = {term(other).root for other in others}
    joined = "".join(others)
    return [
        word
        for word in words
        if term(word).root not in roots
        and not (word in moved and not others and not is_figure(word))
        and not grammar.is_filler(word)
        and not (len(word) > 1 and word in joined and word not in others and not word.isascii())
        and not any(grammar.is_respelling(word, other) for other in others)
    ]


def _makes_the_client_act(old: list[str], new: list[str]) -> bool:
    """As in 집주인이 and 제가. The reverse proves nothing: a summary calls the client 원고."""
    subjects = [{t.root for w in words if (t := term(w)).role == "subject"} for words in (old, new)]
    return len(old) == len(new) == len(subjects[0]) == 1 and subjects[1] == {grammar.CLIENT}


def _changes_a_role(old: list[str], new: list[str]) -> bool:
    """As in 친구에게 and 친구에게서. 은 and 는 may stand for an object, so they prove nothing."""
    before, after = (
        {t.root: t.role for word in words if (t := term(word)).role and word[-1] not in "은는"}
        for words in (old, new)
    )
    return any(
        before[root] != after[root] and not {before[root], after[root]} & {"place", "with"}
        for root in before.keys() & after.keys()
    )


def _swaps_parties(old: list[str], new: list[str]) -> bool:
    if grammar.is_passive(old) != grammar.is_passive(new):
        return False
    # "My manager hit me" names the client twice, and only the second is a party.
    parties = ([word for word in words if word != "my"] for words in (old, new))
    return _swaps_places(old, new) or _swaps_places(*parties) or _swaps_particles(old, new)


def _swaps_places(old: list[str], new: list[str]) -> bool:
    """Two words changed sides around a third, which moving one phrase elsewhere never does."""
    before, after = (
        [term(w) for w in words if not (grammar.is_filler(w) or is_figure(w))]
        for words in (old, new)
    )
    places = {root: at for at, root in enumerate(dict.fromkeys(t.root for t in before))}
    order = [places[root] for root in dict.fromkeys(t.root for t in after) if root in places]
    if order == sorted(order):
        return False
    owners = [{t.root for t in terms if t.role == "owner"} for terms in (before, after)]
    return owners[0] != owners[1] or any(
        max(order[:at]) > order[at] > min(order[at + 1 :]) for at in range(1, len(order) - 1)
    )


def _swaps_particles(old: list[str], new: list[str]) -> bool:
    before, after = (Counter(t for word in words if (t := term(word)).role) for words in (old, new))
    lost, gained = before - after, after - before
    return any(
        one.root != other.root
        and one.role != other.role
        and (other.root, one.role) in gained
        and any(each.root == one.root for each in gained)
        for one in lost
        for other in lost
    )
