"""What counts as personal, in text whose escapes are already undone."""

import re
from collections.abc import Iterator

_GAP = r"(?:[ ]{0,2}[-./·][ ]{0,2}|[ ]{1,3})"
_BIRTH = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_AREA = r"(?:1[016789]|2|[3-6][1-5]|50\d|70|80)"
_NO_SUM = r"(?![ ]?(?:원(?!고|장|본)|달러|엔|유로|만[ ]?원))"
_MASK = r"[*xX●○#]"
# Digits with nothing between them are a number of their own only outside ids and fractions.
_ALONE, _END = r"(?<![A-Za-z_])(?<!\d\.)", rf"(?![A-Za-z_]|\.\d){_NO_SUM}"
_NO_PROVISION = r"(?![조항호])"

_NUMBERS = re.compile(
    rf"""
    (?P<spared>
        (?<![0-9A-Za-z])(?:
            [0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}
          | \d\d-[0-9a-f]{{32}}-[0-9a-f]{{16}}-\d\d
          | (?:19|20)\d\d-[01]\d-[0-3]\d(?!\d|-(?!(?:19|20)\d\d-))
        )
    )
    | (?<!\d)(?:
        (?P<card>
            \d{{4}}(?P<gap>[- .])\d{{4}}(?P=gap)\d{{4}}(?P=gap)\d{{4}}
          | 3\d{{3}}[- ]\d{{6}}[- ]\d{{4,5}}
          | {_ALONE}[2-69]\d{{14,15}}{_END}
        )
      | (?P<rrn>
            {_BIRTH}{_GAP}[1-8](?:\d{{6}}|(?=[\d*xX●○#]{{6}})\d{{0,5}}{_MASK}{{1,6}})
          | {_ALONE}{_BIRTH}[1-8]\d{{6}}{_END}
        )
      | (?P<phone>
            \+82{_GAP}?(?:\(0\)[ ]?|0)?{_AREA}{_GAP}?\d{{3,4}}{_GAP}?\d{{4}}
          | \(0{_AREA}\){_GAP}?\d{{3,4}}{_GAP}?\d{{4}}
          | 0{_AREA}(?:\)[ ]?|{_GAP})\d{{3,4}}{_GAP}?\d{{4}}(?!-\d)
          | 0{_AREA}\d{{3,4}}-\d{{4}}(?!-\d)
          | {_ALONE}0{_AREA}\d{{7,8}}{_END}
          | (?<![a-f])(?<!0\.)(?:82|0)10\d{{8}}{_END}
          | \+[1-9]\d{{0,2}}[- ]\(?\d{{2,4}}\)?[- ]\d{{3,4}}[- ]\d{{4}}
        )
      | (?<!\d-)(?P<account>\d{{2,6}}(?:-\d{{1,8}}){{2,4}}){_NO_PROVISION}
    )(?!\d)
    """,
    re.VERBOSE | re.ASCII,
)
# In any other form, an account number is known only by the words near it.
_BANK = r"계좌|통장|은행|뱅크|카뱅|케뱅|토스|농협|수협|신협|금고|우체국|신한|(?i:account|acct)"
_EVERYDAY_BANK = r"(?:국민|우리|하나|기업)"  # Also ordinary words, so only right beside the number.
_BANK_BEFORE = re.compile(
    rf'(?:(?:{_BANK})(?:(?!",)[^.!?]){{0,40}}|{_EVERYDAY_BANK}[ :)]{{0,3}})\Z'
)
_BANK_AFTER = re.compile(
    rf"[ (/,]{{0,3}}(?:[가-힣A-Z]{{0,5}}(?:{_BANK})|{_EVERYDAY_BANK}(?![가-힣]| [가-힣]))"
)
_LONG_NUMBER = re.compile(
    rf"(?<![\w.-])\d{{2,16}}(?:(?P<gap>[-. ])\d{{1,8}}(?:(?P=gap)\d{{1,8}}){{0,3}})?"
    rf"(?![\dA-Za-z]){_NO_SUM}",
    re.ASCII,
)
_EMAIL = re.compile(
    r"[\w%+-][\w.%+-]{0,63}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,8}\.[A-Za-z]{2,24}",
    re.ASCII,
)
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
            yield *match.span(), kind
    for match in _LONG_NUMBER.finditer(text):
        start, end = match.span()
        if start not in settled and 10 <= len(_digits(match[0])) <= 16:
            before = _BANK_BEFORE.search(text, max(start - 50, 0), start)
            if before or _BANK_AFTER.match(text, end):
                yield start, end, "account"


def _digits(written: str) -> str:
    return re.sub(r"\D", "", written)


def _is_plausible(kind: str, written: str) -> bool:
    digits = _digits(written)
    if kind == "account":  # A year first is a matter's or a document's number, if no bank is named.
        return 10 <= len(digits) <= 16 and not re.match(r"(?:19|20)\d\d-", written)
    if kind == "card" and (written.isdigit() or re.fullmatch(r"(?:(?:19|20)\d\d\D?){4}", written)):
        return _passes_luhn(digits)  # Or it is some other long number, or a list of years.
    return True


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(value, 10)) for value in weighted) % 10 == 0
