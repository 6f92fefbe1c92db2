"""What google-genai does out of httpx's sight: it runs functions, and may use aiohttp."""

import json
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from lextrace._providers.protocols import protocol_at
from lextrace._signature import read_signature
from lextrace.recorder._boundary import quietly
from lextrace.recorder._calls.bare_calls import begin_exchange
from lextrace.recorder._calls.tool_runs import ToolRun
from lextrace.recorder._calls.turns import last_turn
from lextrace.recorder._context import current, entered
from lextrace.recorder._hooks.http import Tap
from lextrace.recorder._hooks.patching import find
from lextrace.recorder._pipeline import Pipeline


def attach_to_functions(pipeline: Pipeline, module: ModuleType) -> None:
    invoke = find("google.genai._extra_utils:invoke_function_from_dict_args", "tool_inputs")
    ainvoke = find("google.genai._extra_utils:invoke_function_from_dict_args_async", "tool_inputs")
    if invoke is None or ainvoke is None:
        return

    @wraps(invoke)
    def invoke_recorded(args: Any, function_to_invoke: Any) -> Any:
        with _running(pipeline, args, function_to_invoke) as returned:
            return returned(invoke(args, function_to_invoke))

    @wraps(ainvoke)
    async def ainvoke_recorded(args: Any, function_to_invoke: Any) -> Any:
        with _running(pipeline, args, function_to_invoke) as returned:
            return returned(await ainvoke(args, function_to_invoke))

    vars(module._extra_utils).update(
        invoke_function_from_dict_args=invoke_recorded,
        invoke_function_from_dict_args_async=ainvoke_recorded,
    )


@contextmanager
def _running(pipeline: Pipeline, arguments: Any, function: Any) -> Iterator[Callable[[Any], Any]]:
    run = _begin_run(pipeline, arguments, function)
    if run is None:
        yield lambda result: result
        return

    def returned(result: Any) -> Any:
        quietly(run.returned)(result)
        return result

    token = entered.set(run.step)
    try:
        yield returned
    except BaseException as error:
        quietly(run.step.end)(error)
        raise
    finally:
        entered.reset(token)
        quietly(run.step.end)()


@quietly
def _begin_run(pipeline: Pipeline, arguments: dict[str, Any], function: Any) -> ToolRun:
    turn = last_turn.get()
    trace_id = turn.trace_id if turn else 0
    run = ToolRun(pipeline, function.__name__, None, arguments, current(), trace_id=trace_id)
    declared = read_signature(function).parameters
    run.received({name: value for name, value in arguments.items() if name in declared}, declared)
    return run


def attach_to_aiohttp(pipeline: Pipeline, module: ModuleType) -> None:
    client = "google.genai._api_client:BaseApiClient"
    request_once = find(f"{client}._async_request_once", "model_calls")
    if request_once is None or find(f"{client}._use_aiohttp", "model_calls") is None:
        return

    @wraps(request_once)
    async def request_tapped(client: Any, http_request: Any, *args: Any, **kwargs: Any) -> Any:
        if (tap := _begin_request(pipeline, client, http_request)) is None:
            return await request_once(client, http_request, *args, **kwargs)
        try:
            response = await request_once(client, http_request, *args, **kwargs)
        except BaseException as error:
            tap.finish(error)
            raise
        _follow(tap, response)
        return response

    module._api_client.BaseApiClient._async_request_once = request_tapped


@quietly
def _begin_request(pipeline: Pipeline, client: Any, request: Any) -> Tap | None:
    url = urlsplit(request.url)
    found = protocol_at(url.path) if client._use_aiohttp() else None
    if found is None or not isinstance(request.data, dict):
        return None
    tap = Tap(*begin_exchange(pipeline, found[0], json.loads(json.dumps(request.data)), found[1]))
    tap.exchange.sent(url.hostname, request.headers)
    return tap


@quietly
def _follow(tap: Tap, response: Any) -> None:
    tap.exchange.answered(200, response.headers)
    if isinstance(response.response_stream, list):
        tap.receive("".join(response.response_stream).encode(errors="replace"))
        tap.finish(None)
        return
    tap.exchange.streamed = True
    events = response._aiter_response_stream

    async def tapped() -> AsyncIterator[str]:
        vars(response).pop("_aiter_response_stream")
        try:
            async for event in events():
                line = event.replace("\n", " ").encode(errors="replace")
                tap.receive(b"data: %s\n\n" % line)
                yield event
        except BaseException as error:
            tap.finish(error)
            raise
        tap.finish(None)

    response._aiter_response_stream = tapped
