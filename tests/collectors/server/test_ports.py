import socket

import pytest

from lextrace_collectors.errors import UserError
from lextrace_collectors.server import ports
from lextrace_collectors.settings.addresses import ListenSettings
from tests.support.server import free_ports


def test_a_sender_can_connect_before_anything_is_served_and_replies_are_not_delayed():
    [port] = free_ports(1)
    with (
        ports.listen(ListenSettings(otlp_port=port, grpc_port=0, dashboard=False)) as listener,
        socket.create_connection(("127.0.0.1", port)),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_an_impossible_port_is_named():
    with pytest.raises(UserError, match="--port must be between 1 and 65535, not 70000"):
        ports.listen(ListenSettings(port=70_000))
