"""Most chunks of a chat stream differ only in their text, so only that needs parsing."""

import json
import re
from typing import NamedTuple

_TEXT = re.compile(rb'"content": ?"((?:[^"\\]|\\.)*)"')
_PADDING = re.compile(rb'(?:"obfuscation": ?"\w*"\})?\Z')  # OpenAI's, which is random.
_decode = json.JSONDecoder().decode


class ChunkTemplate(NamedTuple):
    """A chunk's bytes before and after its text."""

    head: bytes
    tail: bytes

    @classmethod
    def of(cls, chunk: bytes) -> "ChunkTemplate | None":
        if chunk.count(b'"content"') != 1 or not (found := _TEXT.search(chunk)):
            return None
        return cls(chunk[: found.start(1)], chunk[found.end(1) :].partition(b'"obfuscation"')[0])

    def text_in(self, chunk: bytes) -> str:
        """Empty for any chunk that must be parsed whole."""
        head, tail = self
        end = chunk.rfind(tail, len(head))
        if end < 0 or not chunk.startswith(head) or not _PADDING.match(chunk, end + len(tail)):
            return ""
        text = chunk[len(head) : end].decode(errors="replace")
        if "\\" in text or '"' in text:
            try:
                text = _decode(f'"{text}"')
            except ValueError:
                return ""
        return text if text.isprintable() else ""
