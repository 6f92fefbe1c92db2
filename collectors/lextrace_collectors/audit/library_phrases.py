"""In plain words: what the library holds, and what it knows of a citation's later history."""

from collections.abc import Iterator
from datetime import date, datetime

from lextrace.legal import KOREA, Amendment, Holdings, Status, StatuteFolder, Verdict
from lextrace_collectors.wording import Language, say

OLD_DAYS = 60


def today() -> date:
    return datetime.now(KOREA.zone).date()


def remarks(verdict: Verdict, language: Language) -> Iterator[str]:
    if verdict.cited_as:
        own = verdict.court if verdict.status is Status.COURT_MISMATCH else verdict.effective
        yield say("library.cited_as", language, given=verdict.cited_as, own=own)
    if verdict.status is Status.UNKNOWN_CASE:
        yield say("library.unknown_case", language)
    if by := verdict.overruled_by:
        when = "later" if by.decided > verdict.on else "by_then"
        yield say(f"library.overruled.{when}", language, number=by.number, day=by.decided)
    if verdict.caveat:
        yield say(f"library.caveat.{verdict.caveat}", language)
    if amendment := verdict.amendment:
        when = "since" if amendment.effective <= today() else "soon"
        if [side for side, _ in amendment.changes] == ["new"]:
            when = f"added_{when}"
        said = [say(f"library.amended.{when}", language, day=amendment.effective)]
        said += [say("library.amended.again", language)] * amendment.again
        said += [say("library.amended.unseen", language)] * (not amendment.changes)
        yield " ".join(said)


def change(amendment: Amendment | None) -> str:
    """The amendment as plain text: `[-removed-]` and `{+added+}`."""
    marks = {"same": "{}", "old": "[-{}-]", "new": "{{+{}+}}"}
    runs = amendment.changes if amendment else ()
    return " ".join(marks[side].format(words) for side, words in runs)


def holdings(library: StatuteFolder | None, language: Language) -> list[str]:
    """What there is to compare with, how old it is, and how to get what is lacking."""
    return held_in(library.holdings() if library else None, language)


def held_in(held: Holdings | None, language: Language) -> list[str]:
    if held is None:
        return [say("library.none", language)]
    said = []
    if held.laws:
        key = "library.laws_with_history" if held.versions else "library.laws"
        said.append(say(key, language, count=held.laws, versions=held.versions))
    if held.newest_law:
        said.append(say("library.newest_law", language, day=held.newest_law))
    if held.decisions:
        said.append(say("library.decisions", language, count=held.decisions))
    if held.newest_decision:
        said.append(say("library.newest_decision", language, day=held.newest_decision))
    if held.needs_index:
        said.append(say("library.needs_index", language))
    elif not (held.versions and held.decisions):
        said.append(say("library.partial", language))
    elif held.newest_law and (age := (today() - held.newest_law).days) > OLD_DAYS:
        said.append(say("library.old", language, days=age))
    return said
