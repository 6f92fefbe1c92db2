"""Sends a batch over OTLP/HTTP."""

import gzip
import json
import ssl
import time
import zlib
from base64 import b64encode
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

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

_RETRIED = (408, 429, 502, 503, 504)
_ABOUT_THE_BATCH = (400, 413, 422)
_NO_JSON = 415
_PROTOBUF = "application/x-protobuf"
_LONGEST_REPLY = 1 << 16


class HttpCollector:
    """Speaks through `http.client`: it follows no redirect and shares nothing with the app."""

    def __init__(self, target: Target) -> None:
        self.name = target.name
        self._target, self._url = target, urlsplit(target.url)
        self._binary = target.protocol == "http/protobuf"
        self._proxy = _proxy_for(self._url)

    def send(self, batch: bytes) -> None:
        try:
            response, reply = self._post(batch)
            if response.status == _NO_JSON and not self._binary:
                self._binary = True
                response, reply = self._post(batch)
        except ssl.SSLCertVerificationError as error:
            mend = "name its issuer's file in OTEL_EXPORTER_OTLP_CERTIFICATE"
            raise Misconfigured(f"{error.verify_message}; {mend}") from error
        except (OSError, HTTPException) as error:
            raise Unreachable(str(error) or type(error).__name__) from error
        except ValueError as error:  # Its text would quote the header, which may be a key.
            raise Misconfigured("a header holds a character that HTTP does not allow") from error
        _judge(response, reply)

    def _post(self, batch: bytes) -> tuple[HTTPResponse, bytes]:
        body = otlp_protobuf.from_json(batch) if self._binary else batch
        headers = _basic("authorization", self._url) | self._target.headers()
        headers["content-type"] = _PROTOBUF if self._binary else "application/json"
        if (compression := self._target.compression) != "none":
            body = gzip.compress(body, 1) if compression == "gzip" else zlib.compress(body, 1)
            headers["content-encoding"] = compression
        path = self._url._replace(scheme="", netloc="", fragment="").geturl() or "/"
        if self._proxy and self._url.scheme == "http":
            path = self.name + path
            headers |= _basic("proxy-authorization", self._proxy)
        connection = self._connection()
        try:
            connection.request("POST", path, body, headers)
            with connection.getresponse() as response:
                return response, _body(response)
        finally:
            connection.close()

    def _connection(self) -> HTTPConnection:
        first_hop, timeout = self._proxy or self._url, self._target.timeout
        host = first_hop.hostname or ""
        port = first_hop.port or (443 if first_hop.scheme == "https" else 80)
        if self._url.scheme == "http":
            return HTTPConnection(host, port, timeout=timeout)
        connection = HTTPSConnection(host, port, timeout=timeout, context=self._tls)
        if self._proxy:
            headers = _basic("proxy-authorization", self._proxy)
            connection.set_tunnel(self._url.hostname or "", self._url.port or 443, headers)
        return connection

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        target = self._target
        try:
            context = ssl.create_default_context(cafile=target.certificate)
            if target.client_certificate:
                context.load_cert_chain(target.client_certificate, target.client_key)
        except OSError as error:
            raise Misconfigured(f"a certificate or its key cannot be read: {error}") from error
        return context


def _proxy_for(url: SplitResult) -> SplitResult | None:
    """Spans for this machine never leave it."""
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or is_loopback(url.hostname or "") or proxy_bypass(url.netloc.rpartition("@")[2]):
        return None
    found = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    if found.scheme != "http":
        raise ValueError(f"a {found.scheme} proxy cannot be used; list {url.hostname} in NO_PROXY")
    return found


def _basic(header: str, url: SplitResult) -> dict[str, str]:
    if url.username is None:
        return {}
    pair = unquote(f"{url.username}:{url.password or ''}")
    return {header: f"Basic {b64encode(pair.encode()).decode()}"}


def _body(response: HTTPResponse) -> bytes:
    """The status decides what becomes of the batch, even if the rest never comes."""
    try:
        return response.read(_LONGEST_REPLY)
    except (OSError, HTTPException):
        return b""


def _judge(response: HTTPResponse, reply: bytes) -> None:
    binary = response.headers.get_content_type() == _PROTOBUF
    if response.status < 300:
        raise_if_rejected(*(otlp_protobuf.partial_success if binary else _partial_success)(reply))
        return
    message = otlp_protobuf.status_message(reply) if binary else _object(reply).get("message")
    cause = explained(f"HTTP {response.status}", message if isinstance(message, str) else "")
    if response.status in _RETRIED:
        raise Unreachable(cause, _seconds_until(response.headers.get("retry-after", "").strip()))
    raise Refused(cause) if response.status in _ABOUT_THE_BATCH else Misconfigured(cause)


def _partial_success(reply: bytes) -> tuple[int, str]:
    match _object(reply):
        case {"partialSuccess": dict(partial)} | {"partial_success": dict(partial)}:
            count = str(partial.get("rejectedSpans") or partial.get("rejected_spans"))
            message = partial.get("errorMessage") or partial.get("error_message") or ""
            return int(count[:18]) if count.isdecimal() else 0, str(message)
    return 0, ""


def _object(reply: bytes) -> dict[str, Any]:
    """A proxy may answer with anything."""
    try:
        found = json.loads(reply)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _seconds_until(retry_after: str) -> float | None:
    if retry_after.isdecimal():
        return float(retry_after)
    moment = parsedate_tz(retry_after)
    return max(mktime_tz(moment) - time.time(), 0) if moment else None
