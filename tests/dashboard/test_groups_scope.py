import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.dashboard import running
from tests.support.server import wait_until


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.asked += parse_qs(url.query).get("scope", [])
        about = {
            "issuer": self.server.url,
            "authorization_endpoint": f"{self.server.url}/authorize",
        }
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({**about, "scopes_supported": self.server.scopes}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider():
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_groups_are_asked_for_only_from_a_provider_that_has_that_scope(provider, browser, tmp_path):
    flags = [
        "--oidc-issuer",
        provider.url,
        "--oidc-client-id",
        "lextrace",
        "--viewers",
        "group:law",
    ]
    with running(tmp_path / "db", *flags, env={"LEXTRACE_OIDC_CLIENT_SECRET": "unused"}) as site:
        for scopes in (["openid", "groups"], ["openid"]):
            provider.scopes, provider.asked = scopes, []
            with browser.new_context(locale="en") as context:
                page = context.new_page()
                page.set_default_timeout(120_000)
                page.goto(site.dashboard_url)
                page.get_by_role("button", name="Sign in").click()
                page.wait_for_url(f"{provider.url}/**")
            [asked] = wait_until(lambda: provider.asked, "the request")
            assert ("groups" in asked.split()) == ("groups" in scopes)
