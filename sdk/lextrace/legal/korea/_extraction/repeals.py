"""Whether a text itself says that a provision which it cites is gone."""

import re

from lextrace.legal.korea._extraction.layout import Layout

_GONE = re.compile(
    r"(?:삭제|폐지|실효)(?:[되됐된돼됨하한했함)]|\s?(?:조[항문]|규정|전[의에\s])|[.\s*]*$)|없어[졌진져]|사라[졌진져]"
    r"|효력[을이]\s?(?:잃|상실|없)|위헌\s?(?:결정|판결|선언|으로)|더\s?이상\s?(?:존재|적용|유효)"
    r"|(?:현재|지금)[은는]?\s?(?:없는|존재하지)"
)
_DENIED = re.compile(
    r"\S*\s?(?:(?:적|바|사실|일)[이은도가는]?\s?(?:전혀\s)?없|것[이은]\s?아[니닙])|지[는도]?\s?(?:않|아니)|면\s|어야|여야"
    r"|\S*\s수\s|[^.\n]{0,12}(?:받지|나지|내려지지)\s?않"
)
_BEFORE = re.compile(
    r"(?:(?:삭제|폐지|실효)(?:된|되었던|됐던)|없어진|사라진|효력을\s?(?:잃은|상실한)|위헌\s?결정[을이]\s?(?:받은|난|내려진))"
    r"\s(?:구\s|옛\s|[가-힣]{1,8}(?:죄|조항|규정)인?\s?\(?)?[*_「]*$"
)
_NOUN = re.compile(r"([가-힣]+)\)?[*_]*([은는이가을를])(?=[\s,])")
# Words before a particle that do not name another thing as the one that is gone.
_NO_OTHER_THING = re.compile(
    r".*(?:[조항호죄등]|조문|규정|제도|부분|내용|재판소|헌재|국회|결정|판결|효력|위헌|법률?|[하되있없받았었였]"
    r"|[에로서]|부터|현재|지금|이제|이후|과거|당시|예전)|[이그]|이것|해당"
)
_ANOTHER_CITATION = re.compile(r"제\s?\d+조")
_LIST_REST = re.compile(
    r"(?:\s?(?:[,·ㆍ~]|및|[와과]|내지|부터)\s?제?\d+[조항호](?:의\d+)?(?:까지)?)*"
)
_REACH = 160


def notes_repeal(page: Layout, start: int, end: int) -> bool:
    """In the citation's sentence or the next, with the provision as what was repealed."""
    text = page.text
    if _BEFORE.search(text, max(0, start - 30), start):
        return True
    rest = _LIST_REST.match(text, end, end + _REACH)
    end = rest.end() if rest else end
    gone = _GONE.search(text, end, end + _REACH)
    if not gone or gone.start() > page.sentence(page.sentence(start)[1] + 1)[1]:
        return False
    between = text[end : gone.start()]
    if _DENIED.match(text, gone.end()) or _ANOTHER_CITATION.search(between):
        return False
    nouns = _NOUN.findall(between)
    return not nouns or bool(_NO_OTHER_THING.fullmatch(nouns[-1][0]))
