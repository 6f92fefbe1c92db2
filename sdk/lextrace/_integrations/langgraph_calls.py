"""Extends a node's guard to the graphs, chat models and SDKs that the node's own code calls.

Nothing in a graph names those, so those libraries' entry points are wrapped, once.
Outside a guarded node, the wrappers only pass the call on.
"""

import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from copy import copy
from functools import cache, partial, wraps
from inspect import iscoroutinefunction
from typing import Any, NamedTuple, Protocol

import wrapt
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.prompt_values import ChatPromptValue
from langgraph.pregel import Pregel

from lextrace._integrations.private_names import missing
from lextrace.envelope._copies import parts_of
from lextrace.envelope._edits import Edit

_SHORTEST = 4  # A shorter text is in a prompt by chance.


class RunningNode(Protocol):
    def has_ended(self) -> bool: ...

    def guard(self, graph: Any) -> Any: ...

    def edits_to_undo(self) -> list[Edit]: ...


class _UntilItEnds(NamedTuple):
    """A thread that outlives the node which started it may go on to serve other runs."""

    node: RunningNode

    def has_ended(self) -> bool:
        return self.node.has_ended()

    def guard(self, graph: Any) -> Any:
        return graph if self.has_ended() else self.node.guard(graph)

    def edits_to_undo(self) -> list[Edit]:
        return [] if self.has_ended() else self.node.edits_to_undo()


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
    for name in ("generate", "agenerate"):
        setattr(BaseChatModel, name, _generating_from_originals(getattr(BaseChatModel, name)))
    ThreadPoolExecutor.submit = _within_the_node(ThreadPoolExecutor.submit)  # type: ignore[method-assign]
    threading.Thread.start = _starting_within_the_node(threading.Thread.start)  # type: ignore[method-assign]
    for distribution, module, client, wrap in (
        ("openai", "openai._base_client", "BaseClient", _with_original_options),
        ("anthropic", "anthropic._base_client", "BaseClient", _with_original_options),
        ("google-genai", "google.genai._api_client", "BaseApiClient", _with_original_body),
    ):
        wrapt.register_post_import_hook(partial(_wrap_sdk, distribution, client, wrap), module)


def _run_in(node: RunningNode | None, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    token = running_node.set(node)
    try:
        return job(*args, **kwargs)
    finally:
        running_node.reset(token)


def _within_the_node(submit: Callable[..., Any]) -> Callable[..., Any]:
    """A pool's thread does not inherit the context that says which node is running."""

    @wraps(submit)
    def submitted(pool: Any, job: Any, /, *args: Any, **kwargs: Any) -> Any:
        if (node := running_node.get()) is None:
            return submit(pool, job, *args, **kwargs)
        # The job is the node's. A thread that the pool starts for it is not.
        return _run_in(None, submit, pool, partial(_run_in, node, job), *args, **kwargs)

    return submitted


def _starting_within_the_node(start: Callable[..., None]) -> Callable[..., None]:
    def run(thread: threading.Thread, node: RunningNode, job: Callable[[], None]) -> None:
        vars(thread).pop("run", None)
        _run_in(_UntilItEnds(node), job)

    @wraps(start)
    def started(thread: threading.Thread) -> None:
        if node := running_node.get():
            vars(thread)["run"] = partial(run, thread, node, thread.run)
        start(thread)

    return started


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
        if not (edits := _edits_so_far()):
            return prompt
        return ChatPromptValue(messages=[_undone(each, edits) for each in prompt.to_messages()])

    return converted


def _generating_from_originals(generate: Callable[..., Any]) -> Callable[..., Any]:
    def originals(batch: list[list[BaseMessage]]) -> list[list[BaseMessage]]:
        edits = _edits_so_far()
        return [[_undone(message, edits) for message in each] for each in batch] if edits else batch

    @wraps(generate)
    def call(model: Any, messages: Any, *args: Any, **kwargs: Any) -> Any:
        return generate(model, originals(messages), *args, **kwargs)

    @wraps(generate)
    async def awaited(model: Any, messages: Any, *args: Any, **kwargs: Any) -> Any:
        return await generate(model, originals(messages), *args, **kwargs)

    return awaited if iscoroutinefunction(generate) else call


def _wrap_sdk(distribution: str, client: str, wrap: Callable[..., Any], module: Any) -> None:
    owner = getattr(module, client, None)
    if not hasattr(owner, "_build_request"):
        raise missing(distribution, f"{client}._build_request")
    wrapt.wrap_function_wrapper(owner, "_build_request", wrap)


def _with_original_options(build: Any, client: Any, args: Any, kwargs: Any) -> Any:
    """OpenAI's and Anthropic's clients keep the body in the options, which they reuse to retry."""
    if edits := _edits_so_far():
        options = copy(args[0])
        options.json_data = _restored(options.json_data, edits)
        args = (options, *args[1:])
    return build(*args, **kwargs)


def _with_original_body(build: Any, client: Any, args: Any, kwargs: Any) -> Any:
    if edits := _edits_so_far():
        args, kwargs = _restored(args, edits), _restored(kwargs, edits)
    return build(*args, **kwargs)


def _edits_so_far() -> list[Edit]:
    node = running_node.get()
    return node.edits_to_undo() if node else []


def _undone(message: BaseMessage, edits: Sequence[Edit]) -> BaseMessage:
    """The message as it would be without the edits, whether it is one of them or quotes one."""
    for edit in edits:
        if message is edit.edited:
            message = edit.original  # It may be the copy that a calling node edited.
    content = _restored(message.content, edits)
    return (
        message if content == message.content else message.model_copy(update={"content": content})
    )


def _restored(value: Any, edits: Sequence[Edit]) -> Any:
    """Plain data, with the original words wherever it quotes edited ones, even as JSON."""
    for edit in edits:
        for old, new in zip(_texts(edit.original), _texts(edit.edited), strict=False):
            spellings = {_as_json(new, escape): _as_json(old, escape) for escape in (True, False)}
            for edited, original in (spellings | {new: old}).items() if old != new else ():
                value = _replaced(value, edited, original)
    return value


def _as_json(text: str, escape: bool) -> str:
    return json.dumps(text, ensure_ascii=escape)[1:-1]


def _texts(message: Any) -> list[str]:
    """Its whole text, and then that of each block if it has several."""
    fields = parts_of(message) or {}
    content = fields.get("content", fields.get("parts"))
    blocks = content if isinstance(content, list) else [content]
    texts = [(parts_of(block) or {"text": block}).get("text") for block in blocks]
    found = [text for text in texts if isinstance(text, str)]
    return ["".join(found), *found] if len(found) > 1 else found


def _replaced(content: Any, edited: str, original: str) -> Any:
    if type(content) in (list, tuple):
        return type(content)(_replaced(part, edited, original) for part in content)
    if isinstance(content, dict):
        return {key: _replaced(part, edited, original) for key, part in content.items()}
    if not isinstance(content, str) or not edited:
        return content
    if len(edited) < _SHORTEST and content != edited:
        return content
    if edited in original:  # The edit cut it short, and a whole copy must not grow.
        return original.join(part.replace(edited, original) for part in content.split(original))
    return content.replace(edited, original)
