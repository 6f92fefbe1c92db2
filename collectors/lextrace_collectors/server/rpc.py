"""OTLP over gRPC."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import grpc
from google.protobuf.duration_pb2 import Duration
from google.rpc.error_details_pb2 import RetryInfo

from lextrace_collectors.errors import UserError
from lextrace_collectors.ingest.otlp.protocol import MAX_REQUEST_BYTES
from lextrace_collectors.server.gate import Gate
from lextrace_collectors.server.receiver import Receiver
from lextrace_collectors.server.refusal import RETRY_SECONDS, Refusal

SERVICES = {
    "traces": "opentelemetry.proto.collector.trace.v1.TraceService",
    "logs": "opentelemetry.proto.collector.logs.v1.LogsService",
    "metrics": "opentelemetry.proto.collector.metrics.v1.MetricsService",
}
OPTIONS = (
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    ("grpc.max_concurrent_streams", 16),
    ("grpc.so_reuseport", 0),  # Otherwise a second server would silently share the port.
)
CODES = {code.value[0]: code for code in grpc.StatusCode}


@asynccontextmanager
async def serving(
    address: str, receiver: Receiver, gate: Gate, grace: float
) -> AsyncIterator[None]:
    # With no deserialiser a handler gets bytes, so that one bad span does not fail the call.
    handlers = [
        grpc.method_handlers_generic_handler(
            service,
            {
                "Export": grpc.unary_unary_rpc_method_handler(
                    partial(_export, receiver, gate, signal)
                )
            },
        )
        for signal, service in SERVICES.items()
    ]
    server = grpc.aio.server(handlers=handlers, options=OPTIONS)
    try:
        server.add_insecure_port(address)
    except RuntimeError:
        raise UserError(f"cannot listen on {address}; choose another --grpc-port") from None
    await server.start()
    try:
        yield
    finally:
        await server.stop(grace)


async def _export(
    receiver: Receiver,
    gate: Gate,
    signal: str,
    body: bytes,
    context: "grpc.aio.ServicerContext[bytes, bytes]",
) -> bytes:
    metadata = context.invocation_metadata() or ()
    try:
        with receiver.exchange("grpc", signal) as hold:
            hold(len(body))
            await gate.admit(f"/v1/{signal}", {key: str(value) for key, value in metadata})
            return (await receiver.receive(signal, body)).SerializeToString()
    except Refusal as refusal:
        status, trailers = refusal.status, []
        if refusal.retryable:
            retry = RetryInfo(retry_delay=Duration(seconds=RETRY_SECONDS))
            status.details.add().Pack(retry)
            # Python's exporter looks for the delay here, and the others in the status.
            trailers.append(("google.rpc.retryinfo-bin", retry.SerializeToString()))
        trailers.append(("grpc-status-details-bin", status.SerializeToString()))
    del body  # gRPC keeps this frame, with the error that `abort` raises and any that led to it.
    return await context.abort(CODES[status.code], status.message, tuple(trailers))
