"""Who may call the collector. Every request, over HTTP or gRPC, passes `Gate.admit` first."""

import asyncio
from collections.abc import Mapping
from urllib.parse import unquote

from lextrace_collectors.errors import StoreUnavailable
from lextrace_collectors.server import keys
from lextrace_collectors.server.refusal import Cause, Refusal
from lextrace_collectors.settings.addresses import is_loopback
from lextrace_collectors.settings.serving import Serving
from lextrace_collectors.store import PATIENCE_SECONDS, Store

# How containers on a laptop reach its loopback. No web site can own these names.
CONTAINER_HOSTS = ("host.docker.internal", "host.containers.internal", "0.0.0.0")
OPEN_PATHS = ("/healthz", "/metrics", "/api/openapi.json")  # They show nothing of any trace.


class Gate:
    def __init__(self, store: Store, settings: Serving) -> None:
        self._store = store
        self._on_loopback = is_loopback(settings.server.host)
        self._hosts = {*CONTAINER_HOSTS, *map(_name, settings.host_names)}
        self._signs_in = bool(settings.access.oidc_issuer)

    async def admit(self, path: str, headers: Mapping[str, str]) -> keys.Key | None:
        """Raise a `Refusal`, or return the caller's key. A gRPC call has its HTTP twin's path."""
        self._check_origin(path, headers)
        if path in OPEN_PATHS:
            return None
        scope: keys.Scope = "ingest" if path.startswith("/v1/") else "read"
        known = await self._keys()
        if not known and not (scope == "read" and self._signs_in):
            return None
        # Some exporters leave the space of OTEL_EXPORTER_OTLP_HEADERS as %20.
        scheme, _, secret = unquote(headers.get("authorization", "")).strip().partition(" ")
        if scheme.lower() != "bearer":
            advice = "send an API key in the header `Authorization: Bearer KEY`"
            raise Refusal(Cause.UNAUTHENTICATED, advice)
        sha256 = keys.digest(secret.strip())
        key = next((key for key in known if key.sha256 == sha256), None)
        if key is None or key.revoked_ns:
            raise Refusal(
                Cause.UNAUTHENTICATED, f"the API key is {'revoked' if key else 'unknown'}"
            )
        if key.scope != scope:
            raise Refusal(Cause.FORBIDDEN, f"this needs a key for {scope}, not for {key.scope}")
        return key

    async def _keys(self) -> list[keys.Key]:
        """Read for each request, so that a revocation holds at once on every collector."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                return await asyncio.to_thread(keys.all_keys, self._store)
        except TimeoutError:
            raise StoreUnavailable(f"the store {self._store.name} does not answer") from None

    def _check_origin(self, path: str, headers: Mapping[str, str]) -> None:
        host = headers.get("host", "")
        if self._on_loopback and host and not self._known(_name(host)):
            # A web site that points its own name at 127.0.0.1 is its own origin to the browser.
            raise Refusal(
                Cause.FORBIDDEN,
                f"this collector does not answer to the name {host[:80]!r}; "
                "use localhost, or add the name with --allowed-hosts",
            )
        if _from_another_site(host, headers):
            raise Refusal(
                Cause.FORBIDDEN, f"a web page from another origin may not call {path!r:.80}"
            )

    def _known(self, name: str) -> bool:
        return name in self._hosts or is_loopback(name)


def _name(host: str) -> str:
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower().removesuffix(".")


def _from_another_site(host: str, headers: Mapping[str, str]) -> bool:
    if (origin := headers.get("origin")) is not None:
        return origin.partition("://")[2].lower() != host.lower()
    # Images and scripts are fetched without an Origin. Following a link shows the page nothing.
    foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return foreign and headers.get("sec-fetch-dest") != "document"
