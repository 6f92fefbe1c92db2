"""Which collector spans go to and how, from lextrace's settings and OpenTelemetry's."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from urllib.parse import unquote, urlsplit

from lextrace.recorder._settings import (
    DEFAULT_ENDPOINT,
    Settings,
    is_loopback,
    traces_url,
    with_scheme,
)

_PROTOCOLS = ("http/json", "http/protobuf", "grpc")
_COMPRESSIONS = ("none", "gzip", "deflate")
_DEFAULT_GRPC_ENDPOINT = "http://127.0.0.1:4317"
_OWN_KEY = re.compile(r"(?i:bearer) lxt_\w+")
_APPS_EXPORTERS = (
    "opentelemetry.exporter.otlp.proto.http",
    "opentelemetry.exporter.otlp.proto.grpc",
)


@dataclass(frozen=True)
class Target:
    url: str
    protocol: str = "http/json"
    compression: str = "none"
    timeout: float = 5.0
    certificate: str | None = None
    client_certificate: str | None = None
    client_key: str | None = None
    own_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    # OTEL_EXPORTER_OTLP_HEADERS, where no variable says which endpoint they are for.
    unclaimed_headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    def headers(self) -> dict[str, str]:
        """An app with an exporter of its own has set the standard headers for that one."""
        theirs = any(module in sys.modules for module in _APPS_EXPORTERS)
        return {**({} if theirs else self.unclaimed_headers), **self.own_headers}


def target(settings: Settings) -> Target:
    """OpenTelemetry's settings belong to its endpoint. Raises ValueError for a wrong one."""
    headers, own = _headers(_standard("HEADERS")), _headers(os.environ.get("LEXTRACE_HEADERS", ""))
    own = {**{name: value for name, value in headers.items() if _OWN_KEY.fullmatch(value)}, **own}
    named = _standard("ENDPOINT")
    if settings.endpoint and named and not _same_server(named, settings.endpoint):
        return Target(settings.endpoint, own_headers=own)
    protocol = _choice("PROTOCOL", _PROTOCOLS)
    if settings.endpoint:  # It is an OTLP/HTTP address, whatever the app's own exporter speaks.
        url, protocol = (
            settings.endpoint,
            "http/json" if protocol == "grpc" and not named else protocol,
        )
    elif named:
        url = with_scheme(named)
        if protocol != "grpc" and not os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"):
            url = traces_url(url)
    elif protocol == "grpc" and find_spec("grpc"):
        url = _DEFAULT_GRPC_ENDPOINT
    else:
        url, protocol = DEFAULT_ENDPOINT, "http/json"
    found = Target(
        url,
        protocol,
        _choice("COMPRESSION", _COMPRESSIONS),
        _timeout(),
        _standard("CERTIFICATE") or None,
        _standard("CLIENT_CERTIFICATE") or None,
        _standard("CLIENT_KEY") or None,
        own_headers={**headers, **own} if named else own,
    )
    for_other_signals = any(
        os.environ.get(f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT") for signal in ("LOGS", "METRICS")
    )
    return found if named or for_other_signals else replace(found, unclaimed_headers=headers)


def _standard(setting: str) -> str:
    env = os.environ.get
    found = env(f"OTEL_EXPORTER_OTLP_TRACES_{setting}") or env(f"OTEL_EXPORTER_OTLP_{setting}", "")
    return (found or "").strip()


def _choice(setting: str, choices: tuple[str, ...]) -> str:
    chosen = _standard(setting).lower() or choices[0]
    if chosen not in choices:
        raise ValueError(f"OTEL_EXPORTER_OTLP_{setting} is {chosen!r}, not one of {choices}")
    return chosen


def _timeout() -> float:
    """The specification counts milliseconds and OpenTelemetry's Python exporter seconds."""
    given = _standard("TIMEOUT")
    number = float(given) if re.fullmatch(r"\d+(\.\d*)?", given) else 0
    return (number / 1000 if number >= 100 else number) or Target.timeout


def _headers(text: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in text.split(","))
    return {
        unquote(name).strip().lower(): unquote(value).strip()
        for name, is_pair, value in pairs
        if is_pair
    }


def _same_server(one: str, other: str) -> bool:
    try:
        return _server(one) == _server(other)
    except ValueError:
        return False


def _server(url: str) -> tuple[str, str, int]:
    parts = urlsplit(with_scheme(url))
    host = parts.hostname or ""
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return parts.scheme, "localhost" if is_loopback(host) else host, port
