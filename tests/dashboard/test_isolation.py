import subprocess
import sys

import httpx
import pytest

from tests.support.dashboard import running, watched

HANDSHAKE = {
    "connection": "Upgrade",
    "upgrade": "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running(tmp_path_factory.mktemp("store") / "traces.db") as site:
        yield site


def handshake(site, **headers):
    url = f"{site.dashboard_url}/_stcore/stream"
    with httpx.stream(
        "GET", url, headers=HANDSHAKE | headers, trust_env=False, timeout=60
    ) as reply:
        return reply.status_code


def test_only_the_dashboards_own_page_may_connect(site):
    assert handshake(site, origin=site.dashboard_url) == 101
    assert handshake(site, origin=site.url) == 403  # Another port of the same machine.
    assert handshake(site, origin="http://elsewhere.invalid") == 403
    assert handshake(site, origin="http://elsewhere.invalid", host="elsewhere.invalid") == 403


def test_the_page_is_forbidden_to_load_anything_from_elsewhere(site):
    policy = httpx.get(site.dashboard_url, trust_env=False).headers["content-security-policy"]
    assert policy.startswith("default-src 'self' data: blob:;")


def test_the_watcher_of_these_tests_notices_a_contact():
    announce = "import sys; sys.audit('socket.getaddrinfo', 'elsewhere.invalid')"  # Sends nothing.
    with watched() as (env, contacts):
        subprocess.run([sys.executable, "-c", announce], env=env, capture_output=True)
        assert contacts.read_text() == "socket.getaddrinfo elsewhere.invalid\n"
