"""What the recorder was asked to do, from arguments and the environment."""

import ipaddress
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

DEFAULT_ENDPOINT = "http://127.0.0.1:4318/v1/traces"
DEFAULT_SPOOL_BYTES = 256 * 2**20
CREDENTIAL_NAME = re.compile(
    r"authorization|cookie|password|secret|credential|api[-_]?key|(^|[-_])(key|token)$", re.I
)
_INSECURE = ("OTEL_EXPORTER_OTLP_TRACES_INSECURE", "OTEL_EXPORTER_OTLP_INSECURE")

PathLike = str | os.PathLike[str]
Names = str | Sequence[str]  # A list, or one string with commas.


@dataclass(frozen=True)
class Settings:
    endpoint: str | None = None
    out: Path | None = None
    service: str | None = None
    spool: Path | None = None
    spool_bytes: int = DEFAULT_SPOOL_BYTES
    digests_only: bool = False
    digest_key: bytes = field(default=b"", repr=False)
    fields: Mapping[str, str] = field(default_factory=dict)
    lookups: tuple[str, ...] = ()
    question_fields: tuple[str, ...] = ()
    answer_fields: tuple[str, ...] = ()

    @classmethod
    def resolve(
        cls,
        endpoint: str | None = None,
        out: PathLike | None = None,
        service: str | None = None,
        spool: PathLike | None = None,
        spool_bytes: int | None = None,
        digests_only: bool = False,
        digest_key: str | bytes | None = None,
        fields: Mapping[str, str] | None = None,
        lookups: Names | None = None,
        question_field: Names | None = None,
        answer_field: Names | None = None,
    ) -> "Settings":
        """An argument wins over its environment variable."""
        env = os.environ.get
        endpoint = endpoint or env("LEXTRACE_ENDPOINT")
        out = out or env("LEXTRACE_OUT")
        spool = spool or env("LEXTRACE_SPOOL")
        digests_only = digests_only or _switched_on("LEXTRACE_DIGESTS_ONLY")
        key = digest_key or env("LEXTRACE_DIGEST_KEY") or (os.urandom(32) if digests_only else b"")
        fields = {**_pairs(env("LEXTRACE_FIELDS", "")), **(fields or {})}
        questions = _names(question_field or env("LEXTRACE_QUESTION_FIELD", ""))
        for source in (*fields.values(), *questions):
            if CREDENTIAL_NAME.search(source):
                raise ValueError(f"{source!r} names a credential, which lextrace never records")
        return cls(
            endpoint=traces_url(endpoint) if endpoint else None,
            out=Path(out).absolute() if out else None,
            service=service,
            spool=Path(spool).absolute() if spool else None,
            spool_bytes=spool_bytes or int(env("LEXTRACE_SPOOL_BYTES") or DEFAULT_SPOOL_BYTES),
            digests_only=digests_only,
            digest_key=key.encode() if isinstance(key, str) else key,
            fields=fields,
            lookups=_names(lookups or env("LEXTRACE_LOOKUPS", "")),
            question_fields=questions,
            answer_fields=_names(answer_field or env("LEXTRACE_ANSWER_FIELD", "")),
        )


def traces_url(endpoint: str) -> str:
    parts = urlsplit(with_scheme(endpoint))
    path = parts.path.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
    return parts._replace(path=path).geturl()


def with_scheme(endpoint: str) -> str:
    """`host:port` is plain HTTP on this machine or a private network, and HTTPS elsewhere."""
    endpoint = endpoint.strip()
    if "://" not in endpoint:
        insecure = any(map(_is_true, _INSECURE)) or _is_private(urlsplit(f"//{endpoint}").hostname)
        endpoint = f"{'http' if insecure else 'https'}://{endpoint}"
    parts = urlsplit(endpoint)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError(f"the endpoint must be an http:// or https:// URL, not {endpoint!r}")
    return endpoint


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _is_private(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_private
    except ValueError:
        return "." not in (host or "")


def _is_true(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() == "true"


def _switched_on(variable: str) -> bool:
    """Any doubt counts as on: a misspelt value must not let client text out."""
    return os.environ.get(variable, "").strip().lower() not in ("", "0", "false", "no", "off")


def _names(given: Names) -> tuple[str, ...]:
    names = given.split(",") if isinstance(given, str) else given
    return tuple(name.strip() for name in names if name.strip())


def _pairs(text: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in text.split(",") if pair.strip())
    return {name.strip(): (source or name).strip() for name, _, source in pairs}
