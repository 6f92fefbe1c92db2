"""A schema's patterns are JavaScript's. This rewrites what Python would read otherwise.

`\\w` and `\\b` keep their Unicode meaning: Pydantic, which writes most schemas, gives them that,
and `^\\w+$` in a Korean tool's schema is meant to take Korean.
"""

import re
from functools import lru_cache

_TOKEN = re.compile(r"\\u\{[0-9a-fA-F]{1,6}\}|\\c[A-Za-z]|\\k<|\\.|\[:\w+:\]|\[\^\]|\[\^?|.", re.S)
# No range is written out, since a hyphen beside it, as in `[.-\d]`, would join it.
_IN_A_CLASS = {r"\d": r"\p{posix_digit}", r"\D": r"\P{posix_digit}", r"\s": r"\s\ufeff\s"}
_OUTSIDE = {
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\s": r"[\s\ufeff]",
    r"\S": r"[^\s\ufeff]",
    r"\k<": r"\g<",
    "[^]": r"[\s\S]",
    "$": r"\Z",  # Python's `$` also matches before a last newline.
}


@lru_cache(maxsize=1024)
def for_python(pattern: str) -> str:
    multiline = re.match(r"\(\?[a-z]*m", pattern) is not None
    pieces, in_class = [], False
    for token in _TOKEN.findall(pattern):
        if token.startswith("\\u{"):
            pieces.append(f"\\U{int(token[3:-1], 16):08x}")
        elif token.startswith("\\c") and len(token) == 3:
            pieces.append(f"\\x{ord(token[2]) % 32:02x}")
        elif token == "$" and multiline:
            pieces.append(token)
        else:
            pieces.append((_IN_A_CLASS if in_class else _OUTSIDE).get(token, token))
        in_class = token != "]" if in_class else token in ("[", "[^")
    return "".join(pieces)
