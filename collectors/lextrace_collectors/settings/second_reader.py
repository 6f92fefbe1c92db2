"""The model that may be asked whether a provision supports what an answer says of it."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit


@dataclass(frozen=True, kw_only=True)
class ReaderSettings:
    reader_url: str | None = None
    """An OpenAI-compatible endpoint for the second reader, such as http://localhost:11434/v1."""

    reader_model: str | None = None
    """The second reader's model."""

    reader_key: str | None = field(default=None, repr=False)
    """The endpoint's API key, if it needs one."""

    reader_timeout: float = 120.0
    """How many seconds to wait for each of the second reader's replies."""

    @property
    def host(self) -> str:
        """For showing: the address without any password or path."""
        return urlsplit(self.reader_url or "").netloc.rpartition("@")[2]
