"""Finds credentials in text, by the name in front of them or by their shape.

The text may be JSON inside JSON, to any depth. A credential is located so that putting plain
letters in its place leaves each level valid. Every span passes through here, so the text is
searched as bytes for fixed words, and patterns run only where one occurs.
"""

import json
import re
import string
from collections.abc import Iterator
from typing import Literal, NamedTuple

Certainty = Literal["always", "if_random"]


class Found(NamedTuple):
    start: int
    end: int
    certain: bool = True
    quote: bytes = b""  # For a JSON number, whose replacement needs quotation marks.


_KOREAN = ("비밀번호", "비번", "패스워드", "인증키", "API 키", "API키")
_ALWAYS = re.compile(
    rf"(?:pass_?(?:word|wd|phrase|code)|pwd?|{'|'.join(_KOREAN).lower()}"
    r"|(?:^|_)(?:cookie|(?:api|access|secret|private|service|auth|account|subscription)_?key"
    r"|(?:access|refresh|id|auth|api|session|bearer|bot|csrf)_?token|(?:client|api|app)_?secret)"
    r"|jsessionid|phpsessid|^otp|(?:^|_)pin(?:_?(?:code|number|no))?"
    r"|^oc)$"  # law.go.kr's name for its key.
)
# These name ordinary things too: a trade secret, a lawyer's credentials, a key into a table.
_IF_RANDOM = re.compile(
    r"(?:^|_)(?:key|token|secret|credentials?|auth|authorization|pass|sig|signature|jwt|암호)$"
)
_NO_CREDENTIAL = re.compile(
    r"(?:(?:page|next|cache|idempotency|public|thought|trade)_[a-z]+"
    r"|(?:^|_)(?:case|doc|document|law|statute|article|matter|file|chunk)_key)$"
)
_SUFFIX = r"(?:[_-]?(?:\d|confirm(?:ation)?|again|value|string))?"
_ENDING = re.compile(f"{_SUFFIX}$")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[-.]")
_NAME_BYTES = f"{string.ascii_letters}{string.digits}_-.".encode()


def _written(*words: str) -> bytes:
    """A pattern for these words, in lower case, as they are or as JSON escapes them."""
    plain = [word.lower().encode() for word in words]
    escaped = [json.dumps(word.lower())[1:-1].encode().replace(b"\\", rb"\\+") for word in words]
    return b"(?:%s)" % b"|".join([*plain, *escaped])


_BETWEEN = (
    rb"(?![a-z])"  # Gives up at once inside a word, such as "opinion".
    rb"""(?P<quote>\\*["']|)(?P<sign>"""
    rb""" {0,8}[:=] {0,8}(?![ `(\r\n]|\\+[rn]|\*\*)|>|%%3d"""
    rb"""|(?P<pair>, ?)(?=b?\\*["'])(?!\\*"value)"""
    rb"""|(?P<field>, ?\\*["']value\\*["']: ?| value=)"""
    # As people write: in Markdown, in a table or in a sentence.
    rb"""|(?P<prose>[*`]{0,2} ?(?:[:=|]|%s)[*` (]{0,4}(?:(?:[\r\n]|\\+[rn]){1,2} {0,8})?"""
    rb"""| ?\(| is |%s? |%s|\t|\\+t))"""
) % (_written("\uff1a"), _written("는", "은", "가", "를"), _written("는", "은"))
_NAMED = {
    word: re.compile(word + rest + _SUFFIX.encode() + _BETWEEN)
    for word, rest in {
        b"pass": rb"(?:_?(?:word|wd|phrase|code))?",
        b"pw": rb"d?",
        b"auth": rb"(?:orization)?",
        b"credential": rb"s?",
        b"sig": rb"(?:nature)?",
        b"pin": rb"(?:_?(?:code|number|no))?",
        b"sess": rb"(?:ion)?id",
        **dict.fromkeys((b"key", b"token", b"secret", b"cookie", b"jwt", b"otp"), b""),
    }.items()
}
_NAMED[b"oc"] = re.compile(rb"""oc(?![a-z])(?P<quote>\\*["']|)(?P<sign>=|: ?)""")
# Each pattern with what must be in the text, plain or escaped, for it to be worth running.
_KOREAN_NAMED = {
    re.compile(b"(?P<word>%s)" % _written(word) + _BETWEEN): (
        word.lower().encode(),
        b"u%04x" % ord(word[-1]),
    )
    for word in (*_KOREAN, "암호")
}
_KOREAN_CLUES = [clue for clues in _KOREAN_NAMED.values() for clue in clues]
# A PIN that ends its clause, unlike a year or a count of digits.
_PIN = re.compile(
    rb"\d{4,8}(?= ?%s)" % _written("입니", "이에", "예요", "이고", "이라", "인데", "였")
)
_PIN_DIGITS = re.compile(rb"\d{4,8}")
# "The password is on the iPhone13" names a place.
_PLACE = re.compile(b"%s(?!%s)" % (_written("에"), _written("요")))
_SENTENCE = re.compile(rb"\S+ \S+ .*(?:%s|\.)" % _written("다", "요", "음", "함"))
_ESCAPE = re.compile(rb"\\+u[0-9a-f]{4}")
_CODE = re.compile(rb"[A-Za-z][!-~]?\d|\d[A-Za-z]|\d{4}|[!#$%*@^]")
_DATED_TITLE = re.compile(rb"(?:[A-Z][a-z]+-)+(?:19|20)\d\d")
_LONGEST_VALUE = 16_384
_OPENING = re.compile(rb"""b?(\\*)(["'])""")
_QUOTE = re.compile(rb"""(?<!\\)(\\*)(["'])""")
_WORD = re.compile(rb"[\w!#$%*+./:=?@^|~-]*[\w!#$%*+/=?@^|~-]")
# The `&` of a query is followed by a name and `=`, and that of HTML by a name and `;`.
_REST = re.compile(
    rb"(?:&[\w!#$%*+@^~-]+(?![\w!#$%*+@^~=;\[-]|\.\w)"
    rb"|\([\w!#$%*+@^~-]+\)[\w!#$%*+@^~-]*)*"
)
_NUMBER = re.compile(rb"\d+(?=\s*[,}\\])")
_COOKIES = re.compile(rb"""[\w.-]{1,99}=[^\s;"'\\]*(?:; ?[\w.-]{1,99}=[^\s;"'\\]*)*""")
_SCHEME = re.compile(rb"(?i:bearer|basic|token|digest|kakaoak) +")
_LINE_END = re.compile(rb"""[\n\r\\"']|\Z""")
# A long run of letters and digits, or capitals and digits together: unlike `k8s.pod.name`.
_GENERATED = re.compile(rb"(?=[A-Za-z]{0,12}\d)[A-Za-z\d]{12}|^(?=[^.]*[A-Z])(?=[^.]*\d)[^.]*$")
_NOTHING = re.compile(rb"(?i:|none|null|true|false|string|str|required|\*+|\[credential.*)")

_SHAPES = {
    start: re.compile(re.escape(start) + rest)
    for start, rest in {
        b"sk-": rb"(?=[\w-]{0,40}[A-Z\d])[\w-]{20,}",
        b"sk_live_": rb"\w{16,}",
        b"AIza": rb"[\w-]{30,}",
        b"AKIA": rb"[A-Z\d]{16}",
        b"ya29.": rb"[\w.-]{20,}",
        **dict.fromkeys((b"ghp_", b"gho_", b"ghs_", b"lsv2_"), rb"\w{30,}"),
        **dict.fromkeys((b"hf_", b"gsk_", b"xai-", b"pplx-"), rb"[A-Za-z\d]{30,}"),
        **dict.fromkeys((b"tvly-", b"glpat-"), rb"[\w-]{20,}"),
        b"hooks.slack.com/services/": rb"\w+/\w+/(\w{20,})",
        b"telegram.org/bot": rb"\d+:([\w-]{30,})",
        b"jdbc:oracle:": rb"\w+:\w+/([\w!#$%*+.-]+)@",
        b"curl ": rb"[^\n]{0,200}?(?:-u|--user) [\w.@-]+:([\w!#$%*+./=?@^~-]+)",
        b"github_pat_": rb"\w{30,}",
        b"xox": rb"[abprs]-[\w-]{10,}",
        b"lxt_": rb"[0-9a-f]{8}_[0-9a-f]{64}",
        b"eyJ": rb"[\w-]{8,400}\.[\w-]{8,}\.[\w-]*",
        b"-----BEGIN ": rb"[A-Z ]{0,20}PRIVATE KEY-----(?:[\w+/=\s]|\\+[nr])*(?:-+END[A-Z ]+-+)?",
    }.items()
}
# A list or dict under a credential's name. A schema's, which has a type or a title, holds none.
_COLLECTION = re.compile(
    rb"""(?:password|api_?key|secret|token|credential|auth)s?\\*["']: ?[\[{(]"""
    rb"""(?![^\]})]{0,200}["'](?:type|title|\$ref|anyof)\\*["'])([^\]})]{1,2000})"""
)
_MEMBER = re.compile(rb"""["']([\w!#$%*+/=?@^~-]{8,})\\*["'](?!:)""")
_BEARER = re.compile(rb"bearer +((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{11,}[\w=]+)")
_URL_PASSWORD = re.compile(
    rb"""://[^\s/:"'\\\[]{0,200}:(?!\d+[/?#])([^\s/"\\]{1,500}|[\w+/=]{1,200})@(?=[\w\[])"""
)
_URL_TOKEN = re.compile(rb"://([\w-]{12,200})(?::|:x-oauth-basic)?@(?=[\w\[])")
_WORDS = re.compile(rb"[A-Za-z]+(?:[-/.][A-Za-z]+)+")  # As in "the password is case-sensitive".
# A case's or a document's number, such as 2019da12345 or CIVIL-750-2024.
_REFERENCE = re.compile(rb"(?:19|20)\d\d[A-Za-z]{1,6}\d{1,7}|[A-Z]+(?:-[A-Z]+)*(?:-?\d{1,10}){1,3}")
_INSIDE_A_WORD = re.compile(rb"(?<!\\[nrt])(?<=[A-Za-z0-9])")
_SHORT = 200
_ANY_CLUE = re.compile(
    b"|".join(re.escape(w.lower()) for w in (*_NAMED, *_KOREAN_CLUES, *_SHAPES, b"bearer", b"@"))
)
_NOT_ASCII = bytes(range(128, 256))


def certainty(name: str) -> Certainty | None:
    """Whether a value with this name, in any spelling, is a credential."""
    words = _ENDING.sub("", _HUMP.sub("_", name).lower())
    if _ALWAYS.search(words):
        return "always"
    return "if_random" if _IF_RANDOM.search(words) and not _NO_CREDENTIAL.search(words) else None


def looks_random(value: bytes, shortest: int = 8) -> bool:
    """Unlike a word, a sentence, a number, a date or a path."""
    if len(value) < shortest or not _WORD.fullmatch(value) or value.startswith((b"/", b"http")):
        return False
    has_letter = value.lower() != value.upper()
    return has_letter and (len(value) >= 16 or not value.isalpha())


def is_credential(name: str, value: bytes) -> bool:
    """For a name that `certainty` doubts. Any table has keys, so a key must look the most so."""
    if _REFERENCE.fullmatch(value):
        return False
    if name.lower().endswith(("key", "signature", "auth", "pass")):
        return looks_random(value, 12) and _is_generated(value)
    is_long_word = len(value) >= 12 and value.isalpha() and name.lower().endswith("token")
    return is_long_word or looks_random(value)


def credentials_in(data: bytes) -> Iterator[Found]:
    """They may overlap."""
    lowered = data.lower()
    if len(data) < _SHORT and not _ANY_CLUE.search(lowered):
        return
    latin = data.translate(None, _NOT_ASCII)  # Of Korean text, this leaves little to search.
    is_ascii = len(latin) == len(data)
    latin = b'"'.join(set(latin.split(b'"')))  # JSON repeats its keys, and no clue has a quote.
    small = latin.lower()
    for word, pattern in _NAMED.items():
        if word in small:
            yield from _all_named(data, pattern.finditer(lowered))
    if not is_ascii or b"\\u" in latin:
        for pattern, clues in _KOREAN_NAMED.items():
            if any(clue in (small if clue.isascii() else lowered) for clue in clues):
                yield from _all_named(data, pattern.finditer(lowered))
    for start, pattern in _SHAPES.items():
        if start in latin:
            matches = (
                m for m in pattern.finditer(data) if not _INSIDE_A_WORD.match(data, m.start())
            )
            yield from (
                Found(*match.span(match.lastindex or 0), certain=False) for match in matches
            )
    for inside in _COLLECTION.finditer(lowered) if _may_have_a_collection(small) else ():
        members = _MEMBER.finditer(data, *inside.span(1))
        yield from (Found(*m.span(1), certain=False) for m in members if _is_generated(m[1]))
    if b"bearer " in small:
        yield from (Found(*match.span(1)) for match in _BEARER.finditer(lowered))
    if b"@" in latin:
        matches = (m for m in _URL_PASSWORD.finditer(data) if not _NOTHING.fullmatch(m[1]))
        yield from (Found(*match.span(1)) for match in matches)
        users = (m for m in _URL_TOKEN.finditer(data) if _is_generated(m[1]))
        yield from (Found(*match.span(1), certain=False) for match in users)


def _may_have_a_collection(text: bytes) -> bool:
    names = (b"pass", b"key", b"secret", b"token", b"cred", b"auth")
    return any(mark in text for mark in b"[{(") and any(name in text for name in names)


def _is_generated(value: bytes) -> bool:
    return bool(_GENERATED.search(value[:200])) and not _REFERENCE.fullmatch(value)


def _all_named(data: bytes, matches: Iterator[re.Match[bytes]]) -> Iterator[Found]:
    done = 0
    for match in matches:
        if match.start() < done:
            continue
        if found := _named(data, match):
            done = found.end
            if not _NOTHING.fullmatch(data, found.start, found.end):
                yield found
        elif (word := _WORD.match(data, match.end())) and len(word[0]) > _SHORT:
            done = word.end()  # Or each name inside it would read it again.


def _named(data: bytes, match: re.Match[bytes]) -> Found | None:
    before = data[max(match.start() - 48, 0) : match.start()]
    lead = before.rstrip(_NAME_BYTES)
    head = before[len(lead) + lead.endswith(b"\\") :]  # The `n` of `\n` is no part of the name.
    sign, at = match["sign"].strip(), match.end()
    parts = match.groupdict()
    if korean := parts.get("word"):
        name = json.loads(b'"%s"' % re.sub(rb"\\+", rb"\\", korean))
    else:
        name = (head + data[match.start() : match.start("quote")]).decode()
    is_flag = head.startswith(b"--")
    if match["sign"] == b" " and not (is_flag or korean):
        return None
    if sign == b">" and not lead.endswith(b"<"):
        return None
    if parts.get("pair") and not lead.rstrip(b"\\\"'b").endswith((b"(", b"[")):
        return None
    if (sure := certainty(name)) is None:
        return None
    in_url = sign == b"=" and lead.endswith((b"?", b"&"))
    found = _value(data, at, match["quote"], name.lower(), sure)
    if found is None:
        return None
    value = data[found.start : found.end]
    if name.lower().endswith("authorization") and (scheme := _SCHEME.match(data, found.start)):
        token = _WORD.match(data, scheme.end())
        return (
            Found(*token.span())
            if token and not (token[0].isalpha() and token[0].islower())
            else None
        )
    if match[0].startswith(b"pin"):  # Also a pin cite, or a pin on a map.
        return found._replace(certain=False) if _PIN_DIGITS.fullmatch(value) else None
    if (korean or name.lower() == "pw") and _is_sentence(value):
        return None
    if parts.get("pair"):  # A header's name and value, or just a list of two names.
        return found if is_credential("key", value) else None
    if name.lower().endswith(("oc", "cookie")) and b" " in value and b"=" not in value:
        return None
    if sure == "if_random":
        if sign == b":" and found.start == at and _DATED_TITLE.fullmatch(value):
            return None
        is_one = is_credential("token" if in_url else name, value)
        return found._replace(certain=False) if is_one else None
    if parts.get("prose") and not is_flag:
        is_one = looks_random(value, 6) and not _WORDS.fullmatch(value)
        is_one = is_one and not _PLACE.match(data, found.end)
        return found if is_one or _PIN.match(data, at) else None
    # "Password: the client does not recall" has a word where a value would be.
    is_prose = sign == b":" and found.start == at and (value.isalpha() or _WORDS.fullmatch(value))
    return None if is_prose and not _LINE_END.match(data, found.end) else found


def _is_sentence(value: bytes) -> bool:
    """One in which nothing could be a password."""
    return bool(_SENTENCE.fullmatch(value)) and not _CODE.search(_ESCAPE.sub(b" ", value))


def _value(data: bytes, at: int, name_quote: bytes, name: str, sure: Certainty) -> Found | None:
    if opening := _OPENING.match(data, at):
        # In `"Enter a password:", ...` the quotation mark ends a string and begins none.
        if not name_quote and data[opening.end() : opening.end() + 1] in b",:]}\\ \n":
            return None
        if sure == "always":
            return Found(opening.end(), _closing(data, opening))
        word = _WORD.match(data, opening.end())
        is_whole = word and (_QUOTE.match(data, word.end()) or name.endswith("authorization"))
        return Found(*word.span()) if word and is_whole else None
    if name_quote:
        number = _NUMBER.match(data, at)
        return Found(*number.span(), quote=name_quote) if number else None
    word = (_COOKIES if name.endswith("cookie") else _WORD).match(data, at)
    if word and sure == "always" and data[at - 1 : at] == b"=":
        return Found(at, (_REST.match(data, word.end()) or word).end())
    return Found(*word.span()) if word else None


def _closing(data: bytes, opening: re.Match[bytes]) -> int:
    """Where a quoted value ends. Each level of JSON doubles a quotation mark's backslashes."""
    depth, end = len(opening[1]), min(opening.end() + _LONGEST_VALUE, len(data))
    for quote in _QUOTE.finditer(data, opening.end(), end):
        slashes = len(quote[1])
        if opening[2] == b"'":
            # No letter follows the quotation mark that ends an outer string of JSON.
            if quote[2] == b"'" or not data[quote.end() : quote.end() + 1].isalnum():
                return quote.start()
        elif quote[2] == b'"':
            if slashes % (2 * depth + 2) == depth:
                return quote.end() - 1 - depth
            if slashes % (depth + 1) != depth:  # The value was cut, and an outer string ends.
                return quote.start()
    return end if end == len(data) else opening.end()
