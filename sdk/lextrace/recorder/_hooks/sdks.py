"""Notes which of the app's own objects a provider's SDK is about to copy into a request."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import wraps
from types import ModuleType
from typing import Any

from opentelemetry import trace

from lextrace.recorder._boundary import quietly
from lextrace.recorder._calls.bare_calls import about_to_send
from lextrace.recorder._calls.model_calls import awaiting_request
from lextrace.recorder._context import current
from lextrace.recorder._pipeline import Pipeline

_RESOURCES = ("Completions", "Responses", "Messages", "Models")
_CALLS = ("create", "parse", "generate_content")
_LAZY_CALLS = ("stream", "generate_content_stream")  # They send the request later.


def attach(pipeline: Pipeline, module: ModuleType) -> None:
    for name in (*_RESOURCES, *(f"Async{name}" for name in _RESOURCES)):
        resource = getattr(module, name, None)
        for method in (*_CALLS, *_LAZY_CALLS):
            if original := getattr(resource, method, None):
                awaited = name.startswith("Async") and method != "stream"
                wrap = _wrap_async if awaited else _wrap
                setattr(resource, method, wraps(original)(wrap(pipeline, original)))


def _wrap(pipeline: Pipeline, original: Any) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        with _announce(pipeline, kwargs) or nullcontext():
            return original(*args, **kwargs)

    return call


def _wrap_async(pipeline: Pipeline, original: Any) -> Any:
    async def call(*args: Any, **kwargs: Any) -> Any:
        with _announce(pipeline, kwargs) or nullcontext():
            return await original(*args, **kwargs)

    return call


@quietly
def _announce(pipeline: Pipeline, arguments: dict[str, Any]) -> AbstractContextManager[None] | None:
    call = awaiting_request.get()
    if call is not None and call.takes_request:
        step = call.step
    else:
        history = arguments.get("messages") or arguments.get("input") or arguments.get("contents")
        listed = history if isinstance(history, list | tuple) else [history]
        about_to_send.set([item for item in listed if _has_fields(item)])
        if (found := current()) is None:
            return None
        step = found
    # So that another instrumentor's span for this request falls in the same trace.
    if pipeline.joined and not step.encloses(trace.get_current_span()):
        return _as_current(step.anchor)
    return None


def _has_fields(item: Any) -> bool:
    return isinstance(item, dict) or hasattr(type(item), "__pydantic_fields__")


@contextmanager
def _as_current(span: trace.Span) -> Iterator[None]:
    with trace.use_span(span, record_exception=False, set_status_on_exception=False):
        yield
