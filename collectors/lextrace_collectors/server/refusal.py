"""Why a request was turned away, in terms that both transports can send."""

from enum import Enum

from google.rpc import code_pb2, status_pb2
from google.rpc.error_details_pb2 import BadRequest

RETRY_SECONDS = 2
UNFORESEEN = "the collector failed unexpectedly; its log says why"


class Cause(Enum):
    """An HTTP status and a gRPC code."""

    MALFORMED = (400, code_pb2.INVALID_ARGUMENT)
    UNAUTHENTICATED = (401, code_pb2.UNAUTHENTICATED)
    FORBIDDEN = (403, code_pb2.PERMISSION_DENIED)
    NOT_FOUND = (404, code_pb2.NOT_FOUND)
    WRONG_METHOD = (405, code_pb2.UNIMPLEMENTED)
    TOO_SLOW = (408, code_pb2.DEADLINE_EXCEEDED)
    TOO_LARGE = (413, code_pb2.RESOURCE_EXHAUSTED)
    UNSUPPORTED = (415, code_pb2.INVALID_ARGUMENT)
    # Every gRPC exporter retries UNAVAILABLE; not all of them retry RESOURCE_EXHAUSTED.
    OVERLOADED = (429, code_pb2.UNAVAILABLE)
    UNAVAILABLE = (503, code_pb2.UNAVAILABLE)


class Refusal(Exception):
    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause
        self.http_status, code = cause.value
        self.status = status_pb2.Status(code=code, message=message)
        if cause is Cause.MALFORMED:
            violation = BadRequest.FieldViolation(description=message)
            self.status.details.add().Pack(BadRequest(field_violations=[violation]))
        self.retryable: bool = code == code_pb2.UNAVAILABLE
