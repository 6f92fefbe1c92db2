"""Where the collector and the dashboard listen."""

import ipaddress
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ListenSettings:
    host: str = "127.0.0.1"
    """The address to listen on. By default, only this machine can connect."""

    port: int = 8501
    """The dashboard's port."""

    otlp_port: int = 4318
    """The port for OTLP over HTTP, /healthz and /metrics."""

    grpc_port: int = 4317
    """The port for OTLP over gRPC. 0 switches it off."""

    dashboard: bool = True
    """Run the dashboard beside the collector."""

    allowed_hosts: tuple[str, ...] = ()
    """Further names under which a collector on loopback is reached, such as a proxy's."""

    max_backlog: int = 100_000
    """How many traces may wait for analysis before senders are asked to retry later."""

    def address(self, port: int) -> str:
        """As it is written in a URL."""
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost" or host.lower().endswith(".localhost")
