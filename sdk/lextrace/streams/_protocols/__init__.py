"""One reader for each protocol, and how to tell which a chunk speaks."""

from collections.abc import Mapping
from typing import Any

from lextrace.streams._protocols.anthropic import AnthropicReader
from lextrace.streams._protocols.chat import ChatReader
from lextrace.streams._protocols.gemini import GeminiReader
from lextrace.streams._protocols.langchain import LangChainReader
from lextrace.streams._protocols.reader import Reader
from lextrace.streams._protocols.responses import ResponsesReader

READERS: Mapping[str, type[Reader]] = {
    "openai-chat": ChatReader,
    "openai-responses": ResponsesReader,
    "anthropic-messages": AnthropicReader,
    "gemini": GeminiReader,
    "langchain": LangChainReader,
}


def protocol_of(chunk: Mapping[str, Any]) -> str | None:
    """None for what several protocols share, such as a ping or an error."""
    return next((name for name, reader in READERS.items() if reader.recognises(chunk)), None)
