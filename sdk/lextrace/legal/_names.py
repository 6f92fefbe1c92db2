"""Names of laws, and the abbreviations that stand for them."""

import re
from collections.abc import Iterable, Mapping

_DOTS = re.compile("[·・･‧∙•⋅]")
_BRACKETED = re.compile("[「『｢]([^「」『』｢｣]*)[」』｣]")


def name_key(name: str) -> str:
    """Writers space a law's name as they please, and type its middle dot in several ways."""
    joined = "".join(name.split())
    return joined if joined.isalnum() else _DOTS.sub("ㆍ", joined)


def unbracketed(name: str) -> str:
    """Lawyers write a law's name as 「민법」."""
    match = _BRACKETED.fullmatch(name)
    return match[1].strip() if match else name


class LawNames:
    """Looks up official names. A listed name wins over an abbreviation, and both over `base`."""

    def __init__(
        self,
        names: Iterable[str] = (),
        abbreviations: Mapping[str, str] | None = None,
        base: "LawNames | None" = None,
    ) -> None:
        listed = {name_key(name): name for name in names}
        short = {name_key(key): name for key, name in (abbreviations or {}).items()}
        self.by_key: dict[str, str] = (base.by_key if base else {}) | short | listed

    def official(self, name: str) -> str | None:
        return self.by_key.get(name_key(name))
