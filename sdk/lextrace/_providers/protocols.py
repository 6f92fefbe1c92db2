"""One reader for each protocol, and how to tell which a chunk or a URL speaks."""

from collections.abc import Mapping
from typing import Any

from lextrace._providers.anthropic.replies import ANTHROPIC, ANTHROPIC_ON_BEDROCK, AnthropicReader
from lextrace._providers.bedrock.replies import CONVERSE, ConverseReader
from lextrace._providers.gemini.interactions import INTERACTIONS, InteractionsReader
from lextrace._providers.gemini.replies import GEMINI, GeminiReader
from lextrace._providers.langchain.replies import LangChainReader
from lextrace._providers.openai.chat import CHAT, ChatReader
from lextrace._providers.openai.responses import RESPONSES, ResponsesReader
from lextrace._providers.protocol import Protocol
from lextrace._providers.reader import Reader

READERS: Mapping[str, type[Reader]] = {
    "openai-chat": ChatReader,
    "openai-responses": ResponsesReader,
    "anthropic-messages": AnthropicReader,
    "gemini": GeminiReader,
    "gemini-interactions": InteractionsReader,
    "bedrock-converse": ConverseReader,
    "langchain": LangChainReader,
}
PROTOCOLS = (CHAT, RESPONSES, ANTHROPIC, GEMINI, INTERACTIONS, ANTHROPIC_ON_BEDROCK, CONVERSE)


def protocol_of(chunk: Mapping[str, Any]) -> str | None:
    """None for what several protocols share, such as a ping or an error."""
    return next((name for name, reader in READERS.items() if reader.recognises(chunk)), None)


def protocol_at(path: str) -> tuple[Protocol, str | None] | None:
    """The protocol spoken at a URL's path, and the model if the path names it."""
    for protocol in PROTOCOLS:
        if match := protocol.path.search(path):
            return protocol, match.groupdict().get("model")
    return None


def reply_polled_at(path: str) -> str | None:
    """The id of the background reply that a GET of this path fetches."""
    for protocol in PROTOCOLS:
        if protocol.polled_at and (match := protocol.polled_at.search(path)):
            return match["id"]
    return None
