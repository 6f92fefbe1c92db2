"""Carrying the context to another process: HTTP headers and MCP `_meta`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from opentelemetry import context, trace
from opentelemetry.baggage import get_all, set_baggage
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from lextrace.envelope import _baggage
from lextrace.envelope._gateway import Gateway
from lextrace.envelope.metadata import Metadata, MetadataError, attached, current_metadata

Headers = Mapping[str, str] | Iterable[tuple[str | bytes, str | bytes]]
_CORRELATION = "x-correlation-id"
_FITS_A_HEADER = re.compile(r"[!-+\--~]{1,256}")  # Visible ASCII; a comma would make it a list.
_META_KEY = "lextrace/metadata"
_TRACE_CONTEXT = TraceContextTextMapPropagator()


def to_headers(metadata: Mapping[str, Any] | None = None) -> dict[str, str]:
    """Headers that carry the current span and a context (the current one by default).

    Raises `MetadataError`, and sends no part of it, if the context does not fit.
    """
    fields = current_metadata() if metadata is None else Metadata.of(metadata)
    headers: dict[str, str] = {}
    _TRACE_CONTEXT.inject(headers)
    if members := _baggage.write(fields, get_all()):
        headers["baggage"] = members
    if isinstance(fields.correlation_id, str) and _FITS_A_HEADER.fullmatch(fields.correlation_id):
        headers[_CORRELATION] = fields.correlation_id
    return headers


def from_headers(headers: Headers) -> Metadata:
    """The context that a request's headers carry: a mapping, or pairs such as ASGI's."""
    return _read_headers(headers)[0]


def use_headers(
    headers: Headers, *, gateway: Gateway | None = None
) -> AbstractContextManager[Metadata]:
    """Serve a request in its caller's trace and context, once `gateway` has admitted it."""
    return _received(*_read_headers(headers), gateway)


def to_meta(metadata: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The `_meta` of an MCP request, with the current span and a context."""
    meta: dict[str, Any] = {}
    _TRACE_CONTEXT.inject(meta)
    # Not as baggage, which the MCP SDK overwrites and which has limits that `_meta` has not.
    if fields := current_metadata() if metadata is None else Metadata.of(metadata):
        meta[_META_KEY] = _baggage.as_json(fields)
    return meta


def from_meta(meta: Mapping[str, Any] | None) -> Metadata:
    """The context that an MCP request's `_meta` carries."""
    return _read_meta(meta or {})[0]


def use_meta(
    meta: Mapping[str, Any] | None, *, gateway: Gateway | None = None
) -> AbstractContextManager[Metadata]:
    """Serve an MCP request in its caller's trace and context, once `gateway` has admitted it."""
    return _received(*_read_meta(meta or {}), gateway)


def _read_meta(meta: Mapping[str, Any]) -> tuple[Metadata, context.Context]:
    fields = meta.get(_META_KEY, {})
    if not isinstance(fields, Mapping):
        raise MetadataError({_META_KEY: "is not an object"})
    carried, parent = _read_headers({k: v for k, v in meta.items() if isinstance(v, str)})
    return carried.merge(fields), parent


def _read_headers(headers: Headers) -> tuple[Metadata, context.Context]:
    found: dict[str, list[str]] = {}
    # Not every class of headers is a Mapping: `http.server` gives an email message.
    for name, value in headers.items() if hasattr(headers, "items") else headers:
        found.setdefault(_text(name).lower(), []).append(_text(value))
    metadata, others = _baggage.read(",".join(found.get("baggage", ())))
    # Proxies stamp ids of their own on this header, so the sender's baggage comes first.
    if metadata.correlation_id is None and (ids := found.get(_CORRELATION)) and ids[0].strip():
        metadata = metadata.merge({"correlation_id": ids[0].strip()})
    here = context.get_current()
    parent = _TRACE_CONTEXT.extract(found, here)
    if _trace_id(parent) == _trace_id(here):  # An instrumented server has joined the trace already.
        parent = here
    for key, member in list(others.items())[: _baggage.MAX_MEMBERS]:
        parent = set_baggage(key, member, parent)
    return metadata, parent


def _text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value


def _trace_id(within: context.Context) -> int:
    return trace.get_current_span(within).get_span_context().trace_id


@contextmanager
def _received(
    metadata: Metadata, parent: context.Context, gateway: Gateway | None
) -> Iterator[Metadata]:
    with attached(metadata, parent):
        if gateway:  # Inside the caller's trace, so that the verdict is reported there.
            gateway.admit(metadata)
        yield metadata
