"""What may leave the process: never a credential and, if so asked, no client text."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from lextrace.recorder._settings import CREDENTIAL_NAME, Settings

REDACTED = "[credential]"
_CREDENTIAL_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_SHORTEST_SECRET = 12  # Placeholders such as "ollama" or "not-needed" are ordinary words.
_MOST_SECRETS = 32


def _unserialisable(value: object) -> object:
    if isinstance(value, bytes):
        return f"{len(value)} bytes, {hashlib.blake2b(value, digest_size=8).hexdigest()}"
    return str(value)


to_json = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=_unserialisable, skipkeys=True
).encode


class Privacy:
    def __init__(self, settings: Settings) -> None:
        self._secrets: tuple[str, ...] = ()
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self.digests_only = settings.digests_only
        self._key = hashlib.blake2b(settings.digest_key).digest() if settings.digest_key else b""

    def digest(self, text: str) -> str:
        data = text.encode(errors="surrogatepass")
        return hashlib.blake2b(data, key=self._key, digest_size=8).hexdigest()

    def text(self, text: str | None) -> str | None:
        """Client text, or None where it must stay in the process."""
        return None if self.digests_only else text

    def label(self, value: Any) -> Any:
        """An identifier, or a digest that still tells equal from unequal."""
        if self.digests_only and value is not None:
            return self.digest(to_json(value))
        return without_credentials(value)

    def learn_credentials(self, headers: Mapping[str, str]) -> list[str]:
        """Note a request's keys, as providers quote them in errors. Returns those it carried."""
        found = [v.rpartition(" ")[2] for name in _CREDENTIAL_HEADERS if (v := headers.get(name))]
        for secret in found:
            if len(secret) >= _SHORTEST_SECRET and secret not in self._secrets:
                self._secrets = (secret, *self._secrets[: _MOST_SECRETS - 1])
        return found

    def scrub(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        # One lone surrogate would make an exporter refuse the whole batch.
        return text if text.isascii() else text.encode(errors="replace").decode()


def without_credentials(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: REDACTED if CREDENTIAL_NAME.search(str(key)) else without_credentials(inner)
            for key, inner in value.items()
        }
    return [without_credentials(item) for item in value] if isinstance(value, list) else value
