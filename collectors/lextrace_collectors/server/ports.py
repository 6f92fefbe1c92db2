"""Claims the server's ports before anything slow is loaded."""

import errno
import os
import socket
from contextlib import ExitStack

from lextrace_collectors.errors import UserError
from lextrace_collectors.settings.addresses import ListenSettings


def listen(settings: ListenSettings) -> socket.socket:
    """Return the OTLP/HTTP socket. From now on senders wait in its queue and are not refused.

    The other ports are only tried, since gRPC and Streamlit open their own.
    """
    with ExitStack() as tried:
        if settings.dashboard:
            tried.enter_context(_claim(settings.host, settings.port, "--port"))
        if settings.grpc_port:
            tried.enter_context(_claim(settings.host, settings.grpc_port, "--grpc-port"))
        return _claim(settings.host, settings.otlp_port, "--otlp-port")


def _claim(host: str, port: int, flag: str) -> socket.socket:
    if not 0 < port < 65536:
        raise UserError(f"{flag} must be between 1 and 65535, not {port}")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, port), family=family, backlog=2048, dualstack_ipv6=host == "::"
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(
                f"port {port} is already in use on {host}. Stop the program that holds it "
                f"(another lextrace?), or choose another port with {flag}."
            ) from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise UserError(
            f"cannot listen on {host}:{port}: {cause}. Check --host and {flag}."
        ) from None
    # Connections inherit this. Without it, a reply's body waits 40 ms for its head's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
