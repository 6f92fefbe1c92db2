"""The form of what redaction leaves in the place of a personal value."""

import re

_LETTERS = "bcdfghjklmnpqrst"  # No digits, which a pattern could match, and no words.
PSEUDONYM = re.compile(rf"\[[a-z]+:[{_LETTERS}]{{12}}\]|(?<!\d)99\d{{15}}(?!\d)")


def as_tag(kind: str, digest: bytes) -> str:
    return f"[{kind}:{''.join(_LETTERS[byte % 16] for byte in digest[:12])}]"


def as_number(digest: bytes) -> str:
    """Seventeen digits: longer than any number that is redacted."""
    return f"99{int.from_bytes(digest) % 10**15:015}"
