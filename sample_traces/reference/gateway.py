"""The gateway through which every model call streams. It notes each chunk's metadata."""

import json
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.request import Request, urlopen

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
    url = f"{upstream.url.rstrip('/')}/chat/completions"
    with urlopen(Request(url, json.dumps(body).encode(), headers), timeout=120) as response:
        for line in response:
            if line.startswith(b"data:") and (data := line[5:].strip()) != b"[DONE]":
                yield json.loads(data)
