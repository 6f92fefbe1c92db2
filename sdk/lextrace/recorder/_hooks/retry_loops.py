"""Marks where each SDK's retry loop begins and ends."""

from types import ModuleType
from typing import Any

from lextrace.recorder._calls.retries import retrying
from lextrace.recorder._hooks.patching import patch
from lextrace.recorder._pipeline import Pipeline

_STAINLESS = ("._base_client:SyncAPIClient.request", "._base_client:AsyncAPIClient.request")
_LOOPS = {  # Within the module: the blocking one, then the asynchronous one.
    "openai": _STAINLESS,
    "anthropic": _STAINLESS,
    "google.genai": (
        "._api_client:BaseApiClient._request",
        "._api_client:BaseApiClient._async_request",
    ),
    "google.genai._gaos.basesdk": (":BaseSDK.do_request", ":BaseSDK.do_request_async"),
}


def attach(pipeline: Pipeline, module: ModuleType) -> None:
    for path, wrap in zip(_LOOPS[module.__name__], (_wrap, _wrap_async), strict=True):
        patch(module.__name__ + path, wrap, None)


def _wrap(original: Any) -> Any:
    def request(*args: Any, **kwargs: Any) -> Any:
        with retrying():
            return original(*args, **kwargs)

    return request


def _wrap_async(original: Any) -> Any:
    async def request(*args: Any, **kwargs: Any) -> Any:
        with retrying():
            return await original(*args, **kwargs)

    return request
