"""Reads Bedrock's model calls as boto3 and aiobotocore make them."""

import json
from collections.abc import AsyncIterator, Iterator
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

import wrapt

from lextrace._providers.anthropic.replies import ANTHROPIC_ON_BEDROCK
from lextrace._providers.bedrock.replies import CONVERSE
from lextrace.recorder._boundary import quietly
from lextrace.recorder._calls.bare_calls import begin_exchange
from lextrace.recorder._gaps import cannot_record
from lextrace.recorder._hooks.http import Tap
from lextrace.recorder._hooks.patching import patch
from lextrace.recorder._pipeline import Pipeline

_CONVERSE = ("Converse", "ConverseStream")
_INVOKE = ("InvokeModel", "InvokeModelWithResponseStream")
_EMBEDDING = ("embed", "rerank")


def attach(pipeline: Pipeline, module: ModuleType) -> None:
    def tapped(make_call: Any) -> Any:
        def call(client: Any, operation_name: str, api_params: Any) -> Any:
            tap = None
            if operation_name in _CONVERSE + _INVOKE:
                tap = _begin(pipeline, client, operation_name, api_params)
            if tap is None:
                return make_call(client, operation_name, api_params)
            try:
                response = make_call(client, operation_name, api_params)
            except BaseException as error:
                tap.finish(error)
                raise
            _follow(tap, operation_name, response, _Body)
            return response

        return call

    patch("botocore.client:BaseClient._make_api_call", tapped, "model_calls")


def attach_to_aiobotocore(pipeline: Pipeline, module: ModuleType) -> None:
    def tapped(make_call: Any) -> Any:
        async def call(client: Any, operation_name: str, api_params: Any) -> Any:
            tap = None
            if operation_name in _CONVERSE + _INVOKE and not _sends_with_httpx(client):
                tap = _begin(pipeline, client, operation_name, api_params)
            if tap is None:
                return await make_call(client, operation_name, api_params)
            try:
                response = await make_call(client, operation_name, api_params)
            except BaseException as error:
                tap.finish(error)
                raise
            _follow(tap, operation_name, response, _AsyncBody)
            return response

        return call

    patch("aiobotocore.client:AioBaseClient._make_api_call", tapped, "model_calls")


@quietly
def _sends_with_httpx(client: Any) -> bool:
    """The hook on httpx then records the call."""
    return "Httpx" in type(client._endpoint.http_session).__name__


@quietly
def _begin(pipeline: Pipeline, client: Any, operation: str, params: dict[str, Any]) -> Tap | None:
    protocol, body, model = CONVERSE, params, str(params.get("modelId"))
    if operation in _INVOKE:
        protocol, body = ANTHROPIC_ON_BEDROCK, _parsed(params.get("body"))
        if not protocol.is_request(body):
            if not any(word in model for word in _EMBEDDING):
                cause = "of InvokeModel it reads only Anthropic's format, unlike Converse"
                cannot_record("model_calls", cause, lasting=False)
            return None
    tap = Tap(*begin_exchange(pipeline, protocol, body, model))
    tap.exchange.sent(urlsplit(client.meta.endpoint_url).hostname, {})
    return tap


def _parsed(body: Any) -> dict[str, Any]:
    """A body may also be a file, which must not be read, or an image."""
    try:
        parsed = json.loads(body) if isinstance(body, str | bytes | bytearray) else None
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


@quietly
def _follow(tap: Tap, operation: str, response: dict[str, Any], body: type["_Tapped"]) -> None:
    exchange = tap.exchange
    exchange.answered(200, response["ResponseMetadata"].get("HTTPHeaders", {}))
    if operation == "Converse":
        exchange.add_whole(response, None)
        tap.finish(None)
    elif operation == "InvokeModel":
        response["body"] = body(response["body"], tap)
    else:
        exchange.streamed = True
        key = "stream" if operation == "ConverseStream" else "body"
        response[key] = _Events(response[key], tap)


class _Tapped(wrapt.ObjectProxy):  # type: ignore[type-arg]
    def __init__(self, wrapped: Any, tap: Tap) -> None:
        super().__init__(wrapped)
        self._self_tap = tap

    def close(self) -> Any:
        self._self_tap.finish(GeneratorExit())
        return self.__wrapped__.close()


class _Events(_Tapped):
    def __iter__(self) -> Iterator[Any]:
        """The app may leave one loop over the events and go on in another."""
        tap = self._self_tap
        try:
            for event in self.__wrapped__:
                _add_event(tap, event)
                yield event
        except Exception as error:
            tap.finish(error)
            raise
        tap.finish(None)

    async def __aiter__(self) -> AsyncIterator[Any]:
        tap = self._self_tap
        try:
            async for event in self.__wrapped__:
                _add_event(tap, event)
                yield event
        except Exception as error:
            tap.finish(error)
            raise
        tap.finish(None)


@quietly
def _add_event(tap: Tap, event: dict[str, Any]) -> None:
    tap.exchange.add(json.loads(event["chunk"]["bytes"]) if "chunk" in event else event, None)


class _TappedBody(_Tapped):
    """The library builds its ways of iterating on `read`, so they are run on this proxy."""

    def iter_chunks(self, *args: Any, **kwargs: Any) -> Any:
        return type(self.__wrapped__).iter_chunks(self, *args, **kwargs)

    def iter_lines(self, *args: Any, **kwargs: Any) -> Any:
        return type(self.__wrapped__).iter_lines(self, *args, **kwargs)

    def _passed(self, data: bytes, amt: int | None) -> bytes:
        self._self_tap.receive(data)
        if amt is None or amt < 0 or (amt and not data):
            self._self_tap.finish(None)
        return data


class _Body(_TappedBody):
    def read(self, amt: int | None = None) -> bytes:
        return self._passed(self.__wrapped__.read(amt), amt)

    def __iter__(self) -> Any:
        return self.iter_chunks()


class _AsyncBody(_TappedBody):
    async def read(self, amt: int | None = None) -> bytes:
        return self._passed(await self.__wrapped__.read(amt), amt)

    def __aiter__(self) -> Any:
        return self.iter_chunks()

    async def __aenter__(self) -> Any:
        entered = await self.__wrapped__.__aenter__()
        return self if entered is self.__wrapped__ else entered

    async def __aexit__(self, *raised: Any) -> Any:
        return await self.__wrapped__.__aexit__(*raised)
