"""Makes each request to a Starlette, FastAPI, Flask or Django app the current request."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from types import ModuleType
from typing import Any

from lextrace.recorder._consultations import inside_consultation
from lextrace.recorder._context import Assignment, Carried, current_request, serving
from lextrace.recorder._pipeline import Pipeline
from lextrace.recorder._requests.web_request import Head, WebRequest, without_ids

Message = dict[str, Any]


def attach_to_starlette(pipeline: Pipeline, module: ModuleType) -> None:
    _record_asgi(pipeline, module.Starlette)


def attach_to_flask(pipeline: Pipeline, module: ModuleType) -> None:
    _record_wsgi(pipeline, module.Flask, _flask_route)


def attach_to_django_asgi(pipeline: Pipeline, module: ModuleType) -> None:
    _record_asgi(pipeline, module.ASGIHandler)


def attach_to_django_wsgi(pipeline: Pipeline, module: ModuleType) -> None:
    _record_wsgi(pipeline, module.WSGIHandler, lambda _app, _environ: None)


def attach_to_django_routes(pipeline: Pipeline, module: ModuleType) -> None:
    resolve = module.BaseHandler.resolve_request

    @wraps(resolve)
    def resolve_noted(handler: Any, request: Any) -> Any:
        match = resolve(handler, request)
        if isinstance(running := current_request(), AsgiRequest | WsgiRequest):
            running.route = f"/{match.route}", match.func
        return match

    module.BaseHandler.resolve_request = resolve_noted


Route = tuple[str, object]  # Its pattern and its function.


def _flask_route(app: Any, environ: Message) -> Route | None:
    rule = getattr(environ.get("werkzeug.request"), "url_rule", None)
    return None if rule is None else (rule.rule, app.view_functions.get(rule.endpoint))


def _is_inner_app() -> bool:
    """Whether this app is mounted in another, or the app's own middleware began a consultation.

    A request that has been answered is left over: a kept-alive connection hands on its context.
    """
    outer = current_request()
    if outer is None or outer.responded or outer.ended:
        return False
    return isinstance(outer, WebRequest) or inside_consultation(outer)


class AsgiRequest(WebRequest):
    route: Route | None = None
    _headers: Iterable[tuple[bytes, bytes]] = ()

    def __init__(self, pipeline: Pipeline, scope: Message, receive: Any, send: Any) -> None:
        WebRequest.__init__(self, pipeline)
        self._scope, self._receive, self._send = scope, receive, send

    async def receive(self) -> Message:
        message: Message = await self._receive()
        if body := message.get("body"):
            self.received(body)
        return message

    def send(self, message: Message) -> Any:
        """The caller awaits the server's own coroutine, which spares one for every message."""
        if message["type"] == "http.response.start":
            self.status, self._headers = message["status"], message.get("headers", ())
        elif not message.get("more_body") and message["type"] != "http.response.debug":
            self.responded = True  # First, since the server may start the next request in `send`.
        if body := message.get("body"):
            self.delivering(body)
        return self._send(message)

    def head(self) -> Head:
        scope = self._scope
        pattern, handler = self.route or (_starlette_route(scope), scope.get("endpoint"))
        return Head(
            scope["method"],
            scope["path"],
            scope.get("query_string", b"").decode(errors="replace"),
            _header(scope["headers"], "content-type"),
            pattern,
            handler,
        )

    def response_header(self, name: str) -> str:
        return _header(self._headers, name)


def _starlette_route(scope: Message) -> str | None:
    """A route knows its own pattern, but not the prefixes that it is mounted under."""
    pattern = getattr(scope.get("route"), "path", None)
    if not isinstance(pattern, str) or ":path}" in pattern:
        return pattern
    prefix = scope["path"].rsplit("/", pattern.count("/"))[0].split("/")
    names = {str(value): f"{{{name}}}" for name, value in scope.get("path_params", {}).items()}
    return "/".join(names.get(part) or without_ids(part) for part in prefix) + pattern


def _header(headers: Iterable[tuple[bytes, bytes]], name: str) -> str:
    wanted = name.encode()
    return next((value.decode("latin-1") for key, value in headers if key.lower() == wanted), "")


def _record_asgi(pipeline: Pipeline, application: Any) -> None:
    call = application.__call__

    @wraps(call)
    async def call_recorded(self: Any, scope: Message, receive: Any, send: Any) -> None:
        outer = serving.get()
        if scope["type"] != "http" or (outer is not None and _is_inner_app()):
            await call(self, scope, receive, send)
            return
        request = AsgiRequest(pipeline, scope, receive, send)
        serving.set(Assignment(request))
        try:
            await call(self, scope, request.receive, request.send)
        except BaseException as error:
            request.finish(error)
            raise
        finally:
            serving.set(outer)
        request.finish(None)

    application.__call__ = call_recorded


class WsgiRequest(WebRequest):
    route: Route | None = None
    _headers: Iterable[tuple[str, str]] = ()

    def __init__(
        self,
        pipeline: Pipeline,
        environ: Message,
        start_response: Callable[..., Any],
        find_route: Callable[[], Route | None],
    ) -> None:
        super().__init__(pipeline)
        self._environ, self._start, self._find_route = environ, start_response, find_route
        if "wsgi.input" in environ:
            environ["wsgi.input"] = _Input(environ["wsgi.input"], self.received)

    def start_response(self, status: str, headers: Any, *args: Any, **kwargs: Any) -> Any:
        self.status, self._headers = int(status[:3]), headers
        self.route = self.route or self._find_route()  # Flask forgets it before the body is sent.
        return self._start(status, headers, *args, **kwargs)

    def head(self) -> Head:
        get = self._environ.get
        query = get("QUERY_STRING", "").encode("latin-1", "replace").decode(errors="replace")
        pattern, handler = self.route or self._find_route() or (None, None)
        method, path = get("REQUEST_METHOD", ""), get("PATH_INFO", "")
        return Head(method, path, query, get("CONTENT_TYPE", ""), pattern, handler)

    def response_header(self, name: str) -> str:
        return next((value for key, value in self._headers if key.lower() == name), "")


class _Input:
    """A request's body, noted as the app reads it."""

    def __init__(self, stream: Any, note: Callable[[bytes], None]) -> None:
        self._stream, self._note = stream, note

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._stream, name)
        if name not in ("read", "read1", "readline", "readinto"):
            return found

        def read(*args: Any, **kwargs: Any) -> Any:
            got = found(*args, **kwargs)
            if got:
                self._note(bytes(args[0][:got] if name == "readinto" else got))
            return got

        return read

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.readline, b"")


class _Output:
    """A response's body. The app's code runs whenever the server asks for more of it."""

    def __init__(self, body: Iterable[bytes], request: WsgiRequest, carried: Carried) -> None:
        self._body, self._request, self._carried = body, request, carried
        self._chunks: Iterator[bytes] | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._body, name)

    def __iter__(self) -> "_Output":
        return self

    def __next__(self) -> bytes:
        try:
            with self._carried:
                if self._chunks is None:
                    self._chunks = iter(self._body)
                data = next(self._chunks)
        except StopIteration:
            self._request.responded = True
            self._request.finish(None)
            raise
        except BaseException as error:
            self._request.finish(error)
            raise
        if isinstance(data, bytes):
            self._request.delivering(data)
        return data

    def close(self) -> None:
        request = self._request
        # A server may stop asking once it has as many bytes as the response announced.
        request.responded |= request.response_header("content-length") == str(request.delivered)
        try:
            if close := getattr(self._body, "close", None):
                with self._carried:
                    close()
        finally:
            request.finish(None)


def _record_wsgi(
    pipeline: Pipeline, application: Any, find_route: Callable[[Any, Message], Route | None]
) -> None:
    call = application.__call__

    @wraps(call)
    def call_recorded(self: Any, environ: Message, start_response: Any) -> Any:
        if _is_inner_app():
            return call(self, environ, start_response)
        request = WsgiRequest(pipeline, environ, start_response, lambda: find_route(self, environ))
        carried = Carried(Assignment(request))
        try:
            with carried:
                body = call(self, environ, request.start_response)
        except BaseException as error:
            request.finish(error)
            raise
        # A server sends a file faster if it gets its own wrapper back.
        if type(body) is environ.get("wsgi.file_wrapper") or hasattr(body, "fileno"):
            request.responded = True
            request.finish(None)
            return body
        return _Output(body, request, carried)

    application.__call__ = call_recorded
