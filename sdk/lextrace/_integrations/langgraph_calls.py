"""Extends a node's guard to the graphs and chat models that the node's own code calls.

Nothing in a graph names those, so LangGraph's and LangChain's entry points are wrapped, once.
Outside a guarded node, the wrappers only pass the call on.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, Protocol

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.prompt_values import ChatPromptValue
from langgraph.pregel import Pregel

from lextrace._integrations.private_names import missing
from lextrace.envelope._copies import parts_of
from lextrace.envelope._edits import Edit

_SHORTEST = 4  # A shorter text is in a prompt by chance.


class RunningNode(Protocol):
    def guard(self, graph: Any) -> Any: ...

    def without_edits(self, messages: list[BaseMessage]) -> list[BaseMessage]: ...


running_node: ContextVar[RunningNode | None] = ContextVar("lextrace.guarded_node", default=None)


@cache
def wrap_entry_points() -> None:
    # Invoking and streaming both pass through it, before any tracer sees the messages.
    convert = getattr(BaseChatModel, "_convert_input", None)
    if convert is None:
        raise missing("langchain-core", "BaseChatModel._convert_input")
    BaseChatModel._convert_input = _with_original_messages(convert)  # type: ignore[method-assign]
    for name in ("stream", "astream"):
        setattr(Pregel, name, _on_a_guarded_graph(getattr(Pregel, name)))


def _on_a_guarded_graph(stream: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(stream)
    def guarded(graph: Any, *args: Any, **kwargs: Any) -> Any:
        node = running_node.get()
        return stream(node.guard(graph) if node else graph, *args, **kwargs)

    return guarded


def _with_original_messages(convert: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(convert)
    def converted(*args: Any, **kwargs: Any) -> Any:
        prompt = convert(*args, **kwargs)
        if (node := running_node.get()) is None:
            return prompt
        sent = prompt.to_messages()
        kept = node.without_edits(sent)
        return prompt if kept is sent else ChatPromptValue(messages=kept)

    return converted


def undone(message: BaseMessage, edits: Sequence[Edit]) -> BaseMessage:
    """The message as it would be without the edits, whether it is one of them or quotes one."""
    for edit in edits:
        if message is edit.edited:
            original: BaseMessage = edit.original
            return original
    for edit in edits:
        for old, new in zip(_texts(edit.original), _texts(edit.edited), strict=False):
            if old != new and (content := _replaced(message.content, new, old)) != message.content:
                message = message.model_copy(update={"content": content})
    return message


def _texts(message: Any) -> list[str]:
    """Its whole text, and then that of each block if it has several."""
    content = (parts_of(message) or {}).get("content")
    blocks = content if isinstance(content, list) else [content]
    texts = [block.get("text") if isinstance(block, dict) else block for block in blocks]
    found = [text for text in texts if isinstance(text, str)]
    return ["".join(found), *found] if len(found) > 1 else found


def _replaced(content: Any, edited: str, original: str) -> Any:
    if isinstance(content, list):
        return [_replaced(block, edited, original) for block in content]
    if isinstance(content, dict) and "text" in content:
        return {**content, "text": _replaced(content["text"], edited, original)}
    if not isinstance(content, str) or not edited:
        return content
    if len(edited) < _SHORTEST and content != edited:
        return content
    if edited in original:  # The edit cut it short, and a whole copy must not grow.
        return original.join(part.replace(edited, original) for part in content.split(original))
    return content.replace(edited, original)
