"""The gateway through which every model call streams. It notes each chunk's metadata."""

import json
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from opentelemetry import trace

from lextrace.envelope import FrozenError, Gateway, use_headers
from sample_traces.reference import faults
from sample_traces.reference.damage import damaged
from sample_traces.reference.faults import Fault
from sample_traces.reference.loopback import Chunk, streaming

ROUTE = {"x-langsmith-gateway-metadata": json.dumps({"route": "primary", "region": "seoul"})}
ADMISSION = Gateway(require=["correlation_id", "origin"])


@dataclass(frozen=True)
class Upstream:
    """Any endpoint that speaks OpenAI's Chat Completions."""

    url: str
    model: str
    key: str = field(default="", repr=False)
    role_models: Mapping[str, str] = field(default_factory=dict)  # For roles that use another.


def gateway(upstream: Upstream, *, guards: bool) -> AbstractContextManager[str]:
    return streaming(partial(_relay, upstream, guards), ROUTE)


def _relay(
    upstream: Upstream, guards: bool, headers: Mapping[str, str], body: dict[str, Any]
) -> Iterator[Chunk]:
    fault = headers.get(faults.HEADER)
    with (
        use_headers(headers, gateway=ADMISSION if guards else None) as context,
        trace.get_tracer(__name__).start_as_current_span("gateway") as span,
    ):
        # Every handler of this stream sees this one object: frozen, or else a plain dict.
        metadata: Any = context if guards else dict(context)
        for index, chunk in enumerate(damaged(_fetch(upstream, body), fault)):
            if fault == Fault.DROPPED_CHUNK_METADATA and index == 4:
                with suppress(FrozenError):  # A usage meter takes the field, and keeps it.
                    del metadata["reasoning_effort"]
            span.add_event("lextrace.chunk", {"index": index, **metadata})
            yield chunk


def _fetch(upstream: Upstream, body: dict[str, Any]) -> Iterator[Chunk]:
    headers = {"content-type": "application/json", "authorization": f"Bearer {upstream.key}"}
    url = urlsplit(upstream.url)
    # A real gateway is a service of its own. Through urllib, this process would record its calls.
    connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
    with closing(connect(url.netloc, timeout=120)) as connection:
        path = f"{url.path.rstrip('/')}/chat/completions"
        connection.request("POST", path, json.dumps(body).encode(), headers)
        if (response := connection.getresponse()).status != HTTPStatus.OK:
            raise OSError(f"HTTP Error {response.status}: {response.reason}")
        for line in response:
            if line.startswith(b"data:") and (data := line[5:].strip()) != b"[DONE]":
                yield json.loads(data)
