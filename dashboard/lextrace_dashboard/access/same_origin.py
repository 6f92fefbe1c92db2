"""Keep the page from contacting other hosts, and other hosts' pages from reading this one."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

POLICY = (
    "default-src 'self' data: blob:; "
    "script-src 'self' blob: 'unsafe-inline' 'wasm-unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


class SameOrigin:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Streamlit would admit any port of localhost, and for any other origin would ask an
        # outside host for this machine's address.
        if scope["type"] == "websocket" and _is_foreign(Headers(scope=scope)):
            await send({"type": "websocket.close", "code": 1008})
            return

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = POLICY
                headers["Referrer-Policy"] = "same-origin"  # URLs hold search terms.
            await send(message)

        await self.app(scope, receive, send_with_policy)


def _is_foreign(headers: Headers) -> bool:
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")
