"""Sends a batch over OTLP/gRPC. Importing this needs `grpcio`."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc

from lextrace.recorder._export import otlp_protobuf
from lextrace.recorder._export.failures import (
    Misconfigured,
    Refused,
    Unreachable,
    explained,
    raise_if_rejected,
)
from lextrace.recorder._export.targets import Target
from lextrace.recorder._settings import is_loopback

_EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
_RETRIED = ("CANCELLED", "DEADLINE_EXCEEDED", "ABORTED", "OUT_OF_RANGE", "UNAVAILABLE", "DATA_LOSS")
_ABOUT_THE_BATCH = ("INVALID_ARGUMENT", "RESOURCE_EXHAUSTED")
_COMPRESSIONS = {"gzip": grpc.Compression.Gzip, "deflate": grpc.Compression.Deflate}


class GrpcCollector:
    """Opens a channel for each batch, since an open one does not survive a fork."""

    def __init__(self, target: Target) -> None:
        self.name = target.name
        self._target, self._url = target, urlsplit(target.url)

    def send(self, batch: bytes) -> None:
        try:
            with self._channel() as channel:
                export: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(_EXPORT)
                reply = export(
                    otlp_protobuf.from_json(batch),
                    timeout=self._target.timeout,
                    metadata=tuple(self._target.headers().items()),
                    compression=_COMPRESSIONS.get(self._target.compression),
                )
        except grpc.RpcError as error:
            raise _failure(error) from error
        except OSError as error:
            raise Misconfigured(f"a certificate or its key cannot be read: {error}") from error
        except ValueError as error:  # Its text would quote the header, which may be a key.
            raise Misconfigured("a header holds a character that gRPC does not allow") from error
        raise_if_rejected(*otlp_protobuf.partial_success(reply))

    def _channel(self) -> grpc.Channel:
        address, target = self._url.netloc.rpartition("@")[2], self._target
        options = [("grpc.enable_http_proxy", 0)] if is_loopback(self._url.hostname or "") else []
        if self._url.scheme == "http":
            return grpc.insecure_channel(address, options)
        files = target.certificate, target.client_key, target.client_certificate
        pems = [Path(file).read_bytes() if file else None for file in files]
        return grpc.secure_channel(address, grpc.ssl_channel_credentials(*pems), options)


def _failure(error: grpc.RpcError) -> Exception:
    code = error.code().name
    cause = explained(f"gRPC {code}", error.details() or "")
    trailers: Any = error.trailing_metadata() or ()
    status = dict(trailers).get("grpc-status-details-bin")
    delay = otlp_protobuf.retry_delay(status) if isinstance(status, bytes) else None
    if code in _RETRIED or delay is not None:
        return Unreachable(cause, delay)
    return Refused(cause) if code in _ABOUT_THE_BATCH else Misconfigured(cause)
