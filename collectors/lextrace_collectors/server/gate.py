"""Who may call the collector. Every request, over HTTP or gRPC, passes `Gate.admit` first."""

from collections.abc import Mapping

from lextrace_collectors.server.refusal import Cause, Refusal
from lextrace_collectors.settings.server import ServerSettings, is_loopback

# How containers on a laptop reach its loopback. No web site can own these names.
CONTAINER_HOSTS = ("host.docker.internal", "host.containers.internal", "0.0.0.0")


class Gate:
    def __init__(self, settings: ServerSettings) -> None:
        self._on_loopback = is_loopback(settings.host)
        self._hosts = {*CONTAINER_HOSTS, *map(_name, settings.allowed_hosts)}

    def admit(self, path: str, headers: Mapping[str, str]) -> None:
        """Raise a `Refusal` or return. A gRPC call has the path of its HTTP twin."""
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
