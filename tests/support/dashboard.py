"""Drive the real dashboard in a browser, watching for contact with other hosts."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from tests.support.server import PATIENCE, Server

expect.set_options(timeout=PATIENCE * 500)

# Its addresses are on the dashboard itself, so a failure of these tests contacts nobody.
HOSTILE = '![m](/leak.png) <img src="/leak.png"> <b>bold</b> $x^2$ **star** :red[r] %{y} &amp;'

# Loaded by each Python process of the server. It notes, and stops, any attempt to look up or
# reach an address other than loopback.
WATCHER = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in (None, "localhost", b"localhost", "127.0.0.1", "::1"):
        with open(os.path.join(os.path.dirname(__file__), "contacts"), "a") as log:
            print(event, host, file=log)
        raise OSError("tests stay on loopback")

sys.addaudithook(watch)
"""


@contextmanager
def watched():
    """An environment for Python processes, and the file that lists their outside contacts."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sitecustomize.py").write_text(WATCHER)
        contacts = Path(folder, "contacts")
        contacts.touch()
        paths = filter(None, [folder, os.environ.get("PYTHONPATH")])
        yield {"PYTHONPATH": os.pathsep.join(paths)}, contacts


@contextmanager
def running(db, *flags, env=None, **options):
    with watched() as (watching, contacts):
        env = {**watching, **(env or {})}
        with Server(db, *flags, dashboard=True, grpc=False, env=env, **options) as site:
            yield site
            assert "Traceback" not in site.output, site.output
        assert not contacts.read_text(), contacts.read_text()


@contextmanager
def visit(browser, site, path="", **options):
    """Open a view. `options` are those of Playwright's `new_context`."""
    options = {"viewport": {"width": 1440, "height": 1000}, "locale": "en-US", **options}
    strays = []

    def note(request):
        own = request.url.startswith((f"{site.dashboard_url}/", "blob:", "data:"))
        if not own or request.url.endswith("/leak.png"):
            strays.append(request.url)

    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE * 500)
        context.on("request", note)
        page = context.new_page()
        # What the page's policy blocks is never requested, but was still attempted.
        page.on("console", lambda m: "Content Security Policy" in m.text and strays.append(m.text))
        page.goto(f"{site.dashboard_url}/{path}")
        settle(page)
        yield page
        assert page.get_by_test_id("stException").count() == 0, site.output
    assert strays == [], strays


def settle(page):
    """Wait until the page has been drawn and has stayed so for a moment."""
    page.wait_for_function(
        """(mark) => {
            const drawn = document.querySelector('[data-test-script-state="notRunning"] .lx')
                && !document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]');
            if (!drawn || !window[mark]) window[mark] = performance.now();
            return performance.now() - window[mark] > 400;
        }""",
        arg=f"settling{os.urandom(4).hex()}",
    )
    assert page.get_by_test_id("stException").count() == 0, "the page raised an exception"


def main(page):
    return page.get_by_test_id("stMain")


def assert_stays_text(page):
    """HOSTILE is on the page as it was written, and nothing was made of it."""
    expect(main(page)).to_contain_text(HOSTILE)
    assert page.locator('img[src*="leak"], .katex, b:text-is("bold")').count() == 0
