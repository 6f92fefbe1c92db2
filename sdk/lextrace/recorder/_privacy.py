"""What may leave the process: never a credential or a file and, if so asked, no client text."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from lextrace._report import declared_names
from lextrace.recorder._credentials import certainty
from lextrace.recorder._scrubbing import REDACTED, Scrubber
from lextrace.recorder._settings import Settings

_CREDENTIAL_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_DIGESTS = ("lextrace.messages.read", "lextrace.messages.wrote")
_MESSAGE_PARTS = frozenset(
    (
        *("messages", "role", "content", "parts", "text", "name", "type", "status", "output", "id"),
        *("tool_calls", "tool_call_id", "function", "function_call", "function_response"),
        *("args", "arguments", "input", "response", "source", "data", "url", "image_url"),
        *("metadata", "additional_kwargs", "response_metadata", "gateway"),
    )
)
_KEY_IN_A_PATH = re.compile(r"""\[\d{1,4}\]|(?P<key>[^.,\[\]'"]+)""")
_PARAMETER = re.compile(r"(?:^|(?<=,))[a-z][a-zA-Z_]{0,39}(?=\Z|,[a-z]|\[\d)")


def _unserialisable(value: object) -> object:
    if isinstance(value, bytes):
        return f"{len(value)} bytes, {hashlib.blake2b(value, digest_size=8).hexdigest()}"
    return str(value)


to_json = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=_unserialisable, skipkeys=True
).encode


class Privacy:
    def __init__(self, settings: Settings) -> None:
        self._scrubber = Scrubber()
        self.scrub = self._scrubber.scrub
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

    def path(self, path: str) -> str:
        """A path such as `parties.kim[0]`, or a list of them. A dict's key may be client text."""

        def withheld(match: re.Match[str]) -> str:
            key = match["key"]
            known = key is None or key in _MESSAGE_PARTS or key in declared_names
            return match[0] if known or _PARAMETER.match(path, match.start()) else self.digest(key)

        return _KEY_IN_A_PATH.sub(withheld, path) if self.digests_only else path

    def learn_credentials(self, headers: Mapping[str, str]) -> list[str]:
        """Note a request's keys, as providers quote them in errors. Returns those it carried."""
        found = [v.rpartition(" ")[2] for name in _CREDENTIAL_HEADERS if (v := headers.get(name))]
        for key in found:
            self._scrubber.learn_key(key)
        return found

    def attributes(self, attributes: Mapping[str, Any]) -> dict[str, Any]:
        """A span's or an event's attributes as they may leave."""
        lessons = self._scrubber.lessons
        safe = {key: self._attribute(key, value) for key, value in attributes.items()}
        if self._scrubber.lessons != lessons:  # An earlier attribute may quote what was learnt.
            safe = {key: self._attribute(key, value) for key, value in attributes.items()}
        return safe

    def foreign_attributes(self, attributes: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the app's own spans, where an attribute may itself be a credential."""
        named = [
            key for key in attributes if key.endswith("authorization") or certainty(key) == "always"
        ]
        return self.attributes(attributes) | dict.fromkeys(named, REDACTED)

    def _attribute(self, key: str, value: Any) -> Any:
        if not isinstance(value, str):
            is_list = isinstance(value, (list, tuple))
            return [self._attribute(key, item) for item in value] if is_list else value
        if key in _DIGESTS:
            return value
        if key == "lextrace.chunks" and value.startswith('{"shapes":'):
            return value if '"deltas":[]' in value else self._chunk_log(value)
        if self.digests_only:
            value = self._without_keys(key, value)
        return self.scrub(value)

    def _without_keys(self, key: str, value: str) -> str:
        if key in ("lextrace.mutations", "lextrace.calls"):
            return to_json(json.loads(value, object_hook=self._without_paths))
        is_path = key.endswith((".dropped", ".field", ".fields", ".location"))
        return self.path(value) if is_path and key.startswith("lextrace.") else value

    def _without_paths(self, record: dict[str, Any]) -> dict[str, Any]:
        return record | {
            key: self.path(record[key]) for key in ("path", "field") if record.get(key)
        }

    def _chunk_log(self, text: str) -> str:
        """A stream splits a credential across its chunks, where no one of them shows it."""
        log, calls = json.loads(text), defaultdict(list)
        for delta in log["deltas"]:
            calls[delta[1]].append(delta)
        for deltas in calls.values():
            whole = "".join(delta[2] for delta in deltas)
            if (rest := self.scrub(whole)) == whole:
                continue
            same = takewhile(lambda pair: pair[0] == pair[1], zip(whole, rest, strict=False))
            unchanged = sum(1 for _ in same)
            for delta in deltas:  # The chunk with the first change takes all that follows.
                unchanged -= len(delta[2])
                size = len(delta[2]) if unchanged >= 0 and delta is not deltas[-1] else len(rest)
                delta[2], rest = rest[:size], rest[size:]
        return to_json(log).encode(errors="replace").decode()


def without_credentials(value: Any) -> Any:
    """Takes out lists and dicts of credentials. `Privacy.scrub` finds single ones in the text."""
    if isinstance(value, dict):
        return {
            key: REDACTED if _holds_credentials(key, inner) else without_credentials(inner)
            for key, inner in value.items()
        }
    return [without_credentials(item) for item in value] if isinstance(value, list) else value


def _holds_credentials(key: object, value: object) -> bool:
    return isinstance(value, (dict, list)) and certainty(str(key).removesuffix("s")) == "always"
