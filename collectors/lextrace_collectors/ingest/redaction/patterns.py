"""What counts as personal, in text whose escapes are already undone."""

import re
from collections.abc import Iterator

# Between two cells or lines. Such a number is replaced group by group, and its table is kept.
_CELL = (
    r"(?:[ -]{0,3}(?:[\t|]|\r?\n|<br ?/?>|</t[dh]>\s{0,20}<t[dh][^<>]{0,80}>|\" ?, ?\")"
    r" {0,8}){1,3}(?:- ?)?"
)
_HIDDEN = r"[\u200b-\u200d\ufeff\xad]"  # As text that was copied from a web page has.
_GAP = rf"(?:{_CELL}|\*\* ?- ?\*\*|-?{_HIDDEN}-?|[ ]{{0,2}}[-./·_][ ]{{0,2}}|[ ]{{1,3}})"
_GAP_OR_COMMA = rf"(?:{_GAP}|[,;] ?)"
_SPLITS = re.compile(r"[\t\n|<\",;]|\*\* ?-")
_MONTH, _DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_BIRTH = rf"\d\d{_MONTH}{_DAY}"
_LONG_BIRTH = rf"\d\d[-./]?{_MONTH}[-./]?{_DAY}"
_AREA = r"(?:1[016789]|2|[3-6][1-5]|50\d|70|80)"
# 원 also begins words, such as 원룸 and 원주. A currency has only a particle after it.
_NO_SUM = (
    r"(?![ ]?(?:(?:만[ ]?)?원|달러|엔|유로)"
    r"(?:(?:[을를이은는의에과와도만씩뿐쯤]|으?로|에서|까지|부터|보다|밖에){0,2}(?![가-힣])"
    r"|이[다었라고며나니면지상하내]|입니|짜리|상당|어치|가량|정도|미만|초과))"
)
_MASK = r"[*xX●○#]"
# Digits with nothing between them are a number of their own only outside ids and fractions.
_IN_A_FILE_NAME = r"(?=\d{9,16}(?:[_-]\w{1,20}){0,3}\.[A-Za-z]\w{2,3}\b)"
_ALONE = rf"(?:(?<![A-Za-z])|(?i:(?<=rrn)|(?<=jumin))|{_IN_A_FILE_NAME})(?<!\d\.)"
_END = r"(?![A-Za-z]|\.\d+(?![\dA-Za-z]))"
_NO_PROVISION = r"(?![조항호])"

_NUMBERS = re.compile(
    rf"""
    (?P<spared>
        (?<![0-9A-Za-z])(?:
            [0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}
          | \d\d-[0-9a-f]{{32}}-[0-9a-f]{{16}}-\d\d
          | (?:19|20)\d\d-[01]\d-[0-3]\d
            (?!\d|-(?!(?:19|20)\d\d-|010-?\d{{4}}-?\d{{4}}|\d{{6}}-?\d{{7}}))
        )
    )
    | (?<!\d)(?=[\d+(])(?:
        (?P<rrn>
            (?:{_BIRTH}|\d\d\.{_MONTH}\.{_DAY}(?=-))(?-x:{_GAP})
            [1-8](?:\d{{6}}|(?=[\d*xX●○#]{{6}})\d{{0,5}}{_MASK}{{1,6}})
          | (?<!\d{{5}},)(?<!\d{{5}},[ ])(?<!\[){_BIRTH}[,;][ ]?[1-8]\d{{6}}
          | {_ALONE}{_BIRTH}[1-8]\d{{6}}{_END}{_NO_SUM}
          # With the year in full, which the first digit of the second part must agree with.
          | (?:19{_LONG_BIRTH}(?-x:{_GAP})?[1256]|20{_LONG_BIRTH}(?-x:{_GAP})?[3478])
            (?:\d{{6}}{_NO_SUM}|{_MASK}{{6}})
        )
      | (?P<card>
            \d{{4}}(?P<gap>(?-x:{_GAP}))\d{{4}}(?P=gap)\d{{4}}(?P=gap)\d{{4}}
          | 3\d{{3}}(?-x:{_GAP}\d{{6}}{_GAP})\d{{4,5}}
          | {_ALONE}[2-69]\d{{14,15}}{_END}{_NO_SUM}
        )
      | (?P<phone>(?-x:\+82{_GAP}?(?:\(0\)[ ]?|0)?{_AREA}{_GAP}?\d{{3,4}}{_GAP}?\d{{4}})
          | (?-x:\(0{_AREA}\){_GAP}?\d{{3,4}}{_GAP}?\d{{4}})
          | (?-x:0{_AREA}(?:\)[ ]?|{_GAP_OR_COMMA})\d{{3,4}}{_GAP_OR_COMMA}?\d{{4}})(?!-\d{{1,5}}\b)
          | (?-x:0{_AREA}\d{{3,4}}{_GAP}\d{{4}})(?!-\d)
          | {_ALONE}0{_AREA}\d{{7,8}}{_END}
          | (?<![a-f])(?<!0\.)(?:82(?=\d{{10}}{_NO_SUM})|0)10\d{{8}}{_END}
          | \+[1-9]\d{{0,2}}[- ]\(?\d{{2,4}}\)?[- ]\d{{3,4}}[- ]\d{{4}}
        )
      | (?<!\d-)(?P<account>\d{{2,6}}(?:-\d{{1,8}}){{2,4}}){_NO_PROVISION}
    )(?!\d)
    """,
    re.VERBOSE | re.ASCII,
)
# Numbers that a line break may have cut anywhere, and card numbers with gaps of several kinds.
_WRAPPED = re.compile(r"(?<![\d-])(?=(\d[\d-]{0,18}) ?\r?\n ?(-?\d[\d-]{0,18})(?![\d-]))", re.ASCII)
_UNEVEN_CARD = re.compile(rf"(?<!\d)(?=([3-69]\d{{3}}(?:{_GAP}\d{{4}}){{3}})(?!\d))", re.ASCII)
_HALF_OF_AN_RRN = re.compile(
    rf"앞 ?(?:6|여섯)? ?(?:자리|번호)\D{{0,8}}({_BIRTH})(?!\d)"
    rf"|(?<!\d)({_BIRTH})(?=[^\d\n]{{0,20}}[뒤뒷])"
    rf"|[뒤뒷] ?(?:(?:7|일곱)? ?(?:자리|번호)\D{{0,8}}|[는에]? ?)([1-8]\d{{6}})(?!\d){_NO_SUM}",
    re.ASCII,
)
# In any other form, an account number is known only by the words near it.
_BANK = (
    r"계좌|통장|은행(?!법)|뱅크|카뱅|케뱅|토스|농협|수협|신협|금고|우체국|신한|예금주"
    r"|(?i:account|acct|bank\b|kookmin|shinhan|woori|nonghyup)"
)
_EVERYDAY_BANK = (
    r"(?:국민|우리|하나|기업|카카오)"  # Also ordinary words, so only right beside the number.
)
_SHORT_BANK = (
    r"(?<![A-Za-z])(?i:KB|NH|IBK|KEB|KDB|SC|MG|BNK|DGB|iM|hana|toss)|제일|씨티|새마을|증권"
)
_BANK_BEFORE = re.compile(
    rf'(?:(?:{_BANK})(?:(?!",)[^.!?]){{0,40}}|(?:{_EVERYDAY_BANK}|{_SHORT_BANK})[\s:)\]|_-]{{0,3}})\Z'
)
_BANK_AFTER = re.compile(
    rf"[ (/,]{{0,3}}(?:[가-힣A-Z]{{0,5}}(?:{_BANK})|{_EVERYDAY_BANK}(?![가-힣]| [가-힣]))"
)
# A payment's words stand beside a sum as often as beside an account.
_PAYMENT = r"입금|송금|이체"
_PAYMENT_BEFORE = re.compile(rf'(?:{_PAYMENT})(?!액)(?:(?!",|금액)[^.!?]){{0,12}}\Z')
_PAYMENT_AFTER = re.compile(rf" ?(?:으?로|에) ?(?:{_PAYMENT}|보내)")
_LONG_NUMBER = re.compile(
    r"(?:(?<![A-Za-z\d.])(?<![A-Za-z\d]-)|(?<=KB|NH|BK))\d{2,16}"
    rf"(?:(?P<gap> - |[-._ ]|{_CELL})\d{{1,8}}(?:(?P=gap)\d{{1,8}}){{0,3}})?"
    rf"(?![\dA-Za-z]){_NO_SUM}",
    re.ASCII,
)
_EMAIL = re.compile(
    r"[\w%+-][\w.%+-]{0,63}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,8}\.[A-Za-z]{2,24}",
    re.ASCII,
)
_GROUP = re.compile(r"<[^<>]*>|[0-9]+")
_YEARS = re.compile(r"(?:(?:19|20)\d\d)+")
_DIGITS = re.compile(r"[0-9]{3}")

Found = tuple[int, int, str]  # Start, end and kind.


def personal(text: str) -> Iterator[Found]:
    """Matches may overlap."""
    if "@" in text:
        yield from ((*match.span(), "email") for match in _EMAIL.finditer(text))
    if not _DIGITS.search(text):
        return
    settled = set()
    for match in _NUMBERS.finditer(text):
        kind = match.lastgroup or ""
        if kind == "spared":
            settled.add(match.start())
        elif _is_plausible(kind, match[0]):
            settled.add(match.start())
            yield from _parts(text, *match.span(), kind)
    for match in _HALF_OF_AN_RRN.finditer(text) if re.search("[앞뒤뒷]", text) else ():
        yield *match.span(match.lastindex or 0), "rrn"
    for match in _UNEVEN_CARD.finditer(text):
        if (
            match.start() not in settled
            and _SPLITS.search(match[1])
            and _is_plausible("card", match[1])
        ):
            yield from _parts(text, *match.span(1), "card")
    yield from _wrapped(text)
    for match in _LONG_NUMBER.finditer(text):
        if match.start() not in settled:
            yield from _account(text, match)


def _parts(text: str, start: int, end: int, kind: str) -> Iterator[Found]:
    if _SPLITS.search(text, start, end):
        groups = _GROUP.finditer(text, start, end)
        yield from ((*group.span(), kind) for group in groups if group[0][0] != "<")
    else:
        yield start, end, kind


def _wrapped(text: str) -> Iterator[Found]:
    for match in _WRAPPED.finditer(text) if "\n" in text else ():
        joined = _NUMBERS.fullmatch(match[1] + match[2])
        kind = joined and joined.lastgroup
        is_card = kind == "card" and "-" in match[1] + match[2]  # Not two rows of a column of sums.
        if kind and (kind in ("rrn", "phone") or is_card):
            yield from ((*match.span(group), kind) for group in (1, 2))


def _account(text: str, match: re.Match[str]) -> Iterator[Found]:
    start, end = match.span()
    if match["gap"] and len(first := match[0].partition(match["gap"])[0]) >= 10:
        end = start + len(first)  # Whole already: the next cell or word is another number.
    digits = _digits(text[start:end])
    if not 10 <= len(digits) <= 16 or _YEARS.fullmatch(digits):
        return
    window = max(start - 50, 0), start
    by_a_bank = _BANK_BEFORE.search(text, *window) or _BANK_AFTER.match(text, end)
    paid_into = _PAYMENT_BEFORE.search(text, *window) or _PAYMENT_AFTER.match(text, end)
    if by_a_bank or (paid_into and not digits.endswith("0000")):
        yield from _parts(text, start, end, "account")


def _digits(written: str) -> str:
    return re.sub(r"<[^<>]*>|\D", "", written)


def _is_plausible(kind: str, written: str) -> bool:
    digits = _digits(written)
    if kind == "account":  # A year first is a matter's or a document's number, if no bank is named.
        return 10 <= len(digits) <= 16 and not re.match(r"(?:19|20)\d\d-", written)
    if kind == "card" and (
        written.isdigit() or _YEARS.fullmatch(digits) or _SPLITS.search(written)
    ):
        return _passes_luhn(digits)  # Or it is another long number, years, or a table's row.
    return True


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(value, 10)) for value in weighted) % 10 == 0
