"""Where a batch goes: a file, or an OTLP/HTTP collector."""

import json
import os
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit

from opentelemetry.util.re import parse_env_headers

from lextrace.recorder._settings import Settings

_TIMEOUT = 5.0
_RETRIED = (429, 502, 503, 504)
_LONGEST_REPLY = 1 << 16
_LONGEST_EXPLANATION = 200


class Unreachable(Exception):
    """The batch may be taken later."""


class Refused(Exception):
    """The batch will never be taken."""


class File:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = str(path)

    def send(self, batch: bytes) -> None:
        try:
            self._path.touch(mode=0o600)
            # One unbuffered append, so that the lines of several processes never interleave.
            with self._path.open("ab", buffering=0) as file:
                written = file.write(batch)
        except OSError as error:
            raise Refused(error.strerror) from error
        if written < len(batch):
            raise Refused("the disk is full")


class Collector:
    """Speaks through `http.client`: it follows no redirect and shares nothing with the app."""

    def __init__(self, url: str) -> None:
        self._url = urlsplit(url)
        self.name = f"{self._url.scheme}://{self._url.netloc.rpartition('@')[2]}"
        env = os.environ.get
        given = env("OTEL_EXPORTER_OTLP_TRACES_HEADERS") or env("OTEL_EXPORTER_OTLP_HEADERS") or ""
        self._headers = {
            **parse_env_headers(given, liberal=True),
            "content-type": "application/json",
        }

    def send(self, batch: bytes) -> None:
        connect = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        connection = connect(self._url.hostname or "", self._url.port, timeout=_TIMEOUT)
        try:
            connection.request("POST", self._url.path or "/", batch, self._headers)
            with connection.getresponse() as response:
                if response.status >= 300:
                    failure = Unreachable if response.status in _RETRIED else Refused
                    raise failure(_cause(response))
        except (OSError, HTTPException) as error:
            raise Unreachable(str(error) or type(error).__name__) from error
        finally:
            connection.close()


def _cause(response: HTTPResponse) -> str:
    status, message = f"HTTP {response.status}", _explanation(response)
    line = " ".join("".join(each if each.isprintable() else " " for each in message).split())
    if len(line) > _LONGEST_EXPLANATION:
        line = line[: _LONGEST_EXPLANATION - 3] + "..."
    return f"{status}: {line}" if line else status


def _explanation(response: HTTPResponse) -> str:
    """OTLP answers JSON with a google.rpc.Status in JSON. A proxy may answer with anything."""
    try:
        status = json.loads(response.read(_LONGEST_REPLY))
    except (OSError, HTTPException, ValueError, RecursionError):
        return ""
    message = status.get("message") if isinstance(status, dict) else None
    return message if isinstance(message, str) else ""


def destination(settings: Settings) -> File | Collector:
    return File(settings.out) if settings.out else Collector(settings.url)
