"""Names that no list has: whether they name a law, and where they begin."""

import re
from collections.abc import Sequence

_COUNTRIES = (
    "독일|일본|프랑스|미국|미합중국|영국|중국|중화인민공화국|중화민국|스위스|대만|북한|베트남|오스트리아|이탈리아|스페인"
    "|네덜란드|벨기에|러시아|캐나다|호주|뉴질랜드|싱가포르|홍콩|필리핀|태국|인도네시아|말레이시아|몽골|브라질|멕시코|스웨덴"
    "|노르웨이|덴마크|핀란드|폴란드|우즈베키스탄|카자흐스탄|캄보디아|파나마|유럽연합|EU|뉴욕|캘리포니아|델라웨어|하와이|텍사스"
)
_COUNTRY = re.compile(rf"(?:{_COUNTRIES})(?:국|주|연방|연방공화국)?의?|연방|수정")
ABROAD = re.compile(
    rf"(?<![가-힣])(?:{_COUNTRIES})(?:에서?[는도]|[은는도]\s|의\s|법|\s(?:법원|최고|연방))"
)
"""A sentence with this speaks of another country's law."""
_CHURCH = re.compile(r".*(?:총회|교단|중앙회|노회|교회|장로회|감리회|종단)의?")

_DOCUMENT = re.compile(
    r"(?:계약|약정|합의|협약|협정|확약|서약|동의|정산|계획|설명|시방|안내|협의|확인|규약)서$|(?:계약|약정|특약|각서|약관"
    r"|정관|규약|단협|방침|정책|내규|사규|회칙|학칙|조건|조항|별첨|별지|합의|초안|법안|개정안)$"
    r"|(?:단체|임금|보충|공동|업무|실시)협[약정]$|(?:취업|인사|복무|사내|근무|회사)규칙$"
)
_UNNAMED_DECREE = re.compile(r"(?:부령|총리령|대통령령)$")
_INTERNAL = re.compile(r"(?:규정|지침|세칙|요령|내칙|준칙|강령|매뉴얼|가이드라인)$")
_PUBLIC = re.compile(r"공무원|에관한규정|감독|업무처리")
_LAW = re.compile(r"(?:법|법률|[가-힣]{2}령|규칙|조례|조약|협약|협정|고시|예규|직제)$")
_ORDINARY_NOUN = re.compile(
    r"(?:[위불적입편해문수기합탈용사공준무]|개별|실정|관련|관계|(?:.*[^예소])?방|.*[계산정]산)법|.*(?:법|명|수|횡)령"
    r"|(?:서울|부산|대구|광주|대전|수원|인천|울산|창원|청주|전주|춘천|제주|의정부).{0,2}[고지행가]법"
)
# Endings that many names share, so that the words before them belong to the name.
_ENDING = re.compile(
    r"법률|규칙|규정|조례|협약|조약|협정|고시|지침|예규|임용령|직제|(?:특례|특별|(?:특별|임시)?조치|기본|보호|보장"
    r"|관리|촉진|지원|방지|제한|금지|처벌|진흥|육성|규제|보상|배상|구제|예방|책임|단속|사업|정비|안전"
    r"|거래|운영|설치|조정|증진|개선|활성화|특례제한|운수사업|증여세|분쟁조정|피해구제|복지|보험)법"
)
_LINKS = frozenset({"관한", "대한", "위한", "인한"})
_JOINERS = _LINKS | {"및", "등"}
_OUTSIDE = re.compile(
    r"[구위이그본동각즉또신전후때시중데바]|현행|개정|종전|당시|경우|또한|한편|다만|특히|먼저|우선|결국|역시|해당|외|개별"
    r"|이른바|소위|이후|현재|최근|관련|근거|참고|참조|한국|우리|우리나라|모두|바로|이미|대신|위반|\d+"
    r"|.*(?:[은는을를에며면고서로도만이가나다여라해된던한할른요죠께게든]|부터|까지|보다|처럼|법상?|법률|령|[법률령][과와의]"
    r"|\d[조항호][과와의]?)"
)
_NOUN = re.compile(
    r".*(?:국가|평가|허가|상가|물가|농가|휴가|어린이|놀이|도로|근로|통로|제도|양도|철도|수도|용도|신고|광고|해고"
    r"|사고|문서|질서|도서|프리랜서|피해|재해|손해|침해|공해|급여|참여|증여|대여|제한|기한|권한|분할|마을|수면)"
)
_LONGEST = 14


def is_document(words: Sequence[str]) -> bool:
    """A contract, a company's rules or the like: it has articles, but is no statute."""
    tail = "".join(words[-2:])
    return bool(
        _DOCUMENT.search(tail)
        or _UNNAMED_DECREE.search(tail)
        or (_INTERNAL.search(tail) and not _PUBLIC.search("".join(words[-4:])))
    )


def is_country(word: str) -> bool:
    return bool(_COUNTRY.fullmatch(word))


def is_foreign(name: str) -> bool:
    return is_country(name.partition(" ")[0])


def is_church(word: str) -> bool:
    """Churches call their rules 헌법."""
    return bool(_CHURCH.fullmatch(word))


def is_law(word: str) -> bool:
    return bool(_LAW.search(word) or _INTERNAL.search(word)) and not _ORDINARY_NOUN.fullmatch(word)


def is_ending(word: str) -> bool:
    return bool(_ENDING.fullmatch(word))


def may_be_a_name(word: str) -> bool:
    """A noun with no particle: just before an article, it may say whose article that is."""
    return len(word) > 1 and _inside(word, phrase=False)


def name_length(words: Sequence[str]) -> int:
    """How many of the last words make up the name that ends with the last."""
    if not (is_ending(words[-1]) or words[-1].startswith(("관한", "위한"))):
        return 1
    count, phrase = 1, words[-1].startswith(("관한", "위한"))
    while count < min(len(words), _LONGEST if phrase else 5):
        word, following = words[-count - 1], words[-count]
        if word in _LINKS or word.endswith(("에관한", "을위한", "를위한")):
            phrase = True
        elif not (following.startswith(tuple(_LINKS)) or word in _JOINERS or _inside(word, phrase)):
            break
        count += 1
    while words[-count] in _JOINERS:
        count -= 1
    return count


def _inside(word: str, phrase: bool) -> bool:
    if _OUTSIDE.fullmatch(word) and not _NOUN.fullmatch(word):
        return False
    return phrase or not word.endswith(("의", "와", "과"))
