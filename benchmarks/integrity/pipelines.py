"""Three ways for agents to hold messages and metadata. Everything else about them is the same."""

import copy
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.messages.base import merge_content
from langchain_core.runnables.config import var_child_runnable_config

import lextrace
from lextrace.envelope import CarryingExecutor

Content = str | list[Any]
Config = dict[str, Any] | None


class Lightweight:
    """Every step shares the message objects, and is handed a shallow copy of the metadata."""

    pool = ThreadPoolExecutor(3)

    def scope(self, metadata: dict[str, str]) -> AbstractContextManager[Any]:
        return nullcontext()

    def config(self, metadata: dict[str, str]) -> Config:
        return {"metadata": dict(metadata)}

    def statement(self, content: Content) -> Any:
        return HumanMessage(content)

    def for_step(self, history: list[Any]) -> list[Any]:
        return list(history)

    def with_memo(self, message: Any, memo: str) -> Any:
        return HumanMessage(merge_content(message.content, memo))

    def sent(self, message: Any) -> BaseMessage:
        return message

    def kept(self, reply: BaseMessage) -> Any:
        return reply


class Ambient(Lightweight):
    """As lightweight, but the metadata is set once and left for each step to find."""

    def scope(self, metadata: dict[str, str]) -> AbstractContextManager[Any]:
        var_child_runnable_config.set({"metadata": metadata})
        return nullcontext()

    def config(self, metadata: dict[str, str]) -> Config:
        return None


class DeepCopy(Lightweight):
    def config(self, metadata: dict[str, str]) -> Config:
        return {"metadata": copy.deepcopy(metadata)}

    def for_step(self, history: list[Any]) -> list[Any]:
        return copy.deepcopy(history)


class Enveloped(Lightweight):
    pool = CarryingExecutor(3)

    def scope(self, metadata: dict[str, str]) -> AbstractContextManager[Any]:
        return lextrace.use_metadata(**metadata)

    def config(self, metadata: dict[str, str]) -> Config:
        return {"metadata": dict(lextrace.current_metadata())}

    def statement(self, content: Content) -> Any:
        return lextrace.Envelope("user", content)

    def with_memo(self, message: Any, memo: str) -> Any:
        return message.merge(memo)

    def sent(self, message: Any) -> BaseMessage:
        return message.to_langchain()

    def kept(self, reply: BaseMessage) -> Any:
        return lextrace.Envelope.from_langchain(reply)


PIPELINES = {
    "lightweight": Lightweight,
    "ambient": Ambient,
    "deep-copy": DeepCopy,
    "envelope": Enveloped,
}
