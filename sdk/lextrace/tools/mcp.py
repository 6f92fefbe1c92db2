"""Guard every tool of an MCP server."""

from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.types import CallToolResult, TextContent

from lextrace.envelope import current_metadata
from lextrace.tools._errors import RetriesExhaustedError
from lextrace.tools._gate import MAX_RETRIES, Admission, CountingGate
from lextrace.tools._validator import ToolInputValidator

__all__ = ["guard_server"]

Admit = Callable[[str, Any, Any], Awaitable[Admission]]


def guard_server(
    server: Any,
    validators: Mapping[str, ToolInputValidator] | None = None,
    *,
    max_retries: int = MAX_RETRIES,
) -> None:
    """Answer invalid calls with an `isError` result that the model can read, and run nothing.

    `server` is an `MCPServer`, a `FastMCP` or a low-level `Server`. A tool is held to the schema
    that it lists, unless `validators` has one under its name.
    """
    own = dict(validators or {})
    gate = CountingGate(max_retries)
    if not own and not hasattr(server, "list_tools"):
        raise ValueError("a low-level Server cannot be asked for its schemas; pass `validators`")

    async def admit(name: str, arguments: Any, http_request: Any) -> Admission:
        validator = own.get(name) or await _listed(server, name)
        if validator is None:  # The server has its own answer for a tool that it lacks.
            return Admission(arguments, None)
        try:
            sent = {} if arguments is None else arguments
            return gate.admit(_caller(http_request), name, validator, sent)
        except RetriesExhaustedError as error:  # A server cannot stop its client's loop.
            return Admission(arguments, str(error))

    if hasattr(server, "add_middleware"):
        server.add_middleware(_fastmcp_middleware(admit))
    else:
        server.middleware.append(_sdk_middleware(admit))


async def _listed(server: Any, name: str) -> ToolInputValidator | None:
    """Asked on each call, since tools come and go while a server runs."""
    tools = await server.list_tools() if hasattr(server, "list_tools") else ()
    return next((ToolInputValidator.from_tool(tool) for tool in tools if tool.name == name), None)


def _caller(http_request: Any) -> Hashable:
    """Since the 2026-07-28 protocol, HTTP has no session: a client is its connection and login."""
    correlation_id = current_metadata().correlation_id
    if http_request is None:
        return (correlation_id,)
    headers = http_request.headers
    if correlation_id or "mcp-session-id" in headers:
        return correlation_id, headers.get("mcp-session-id")
    # A proxy sends many clients' requests over one connection.
    told = tuple(headers.get(name) for name in ("authorization", "x-forwarded-for", "forwarded"))
    return http_request.client, told


def _sdk_middleware(admit: Admit) -> Callable[..., Awaitable[HandlerResult]]:
    async def guard(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        params = ctx.params or {}
        if ctx.method != "tools/call" or not isinstance(params.get("name"), str):
            return await call_next(ctx)
        arguments, refusal = await admit(params["name"], params.get("arguments"), ctx.request)
        if refusal:
            return CallToolResult(content=[TextContent(type="text", text=refusal)], is_error=True)
        return await call_next(replace(ctx, params={**params, "arguments": arguments}))

    return guard


def _fastmcp_middleware(admit: Admit) -> Any:
    from fastmcp.server.middleware import Middleware
    from fastmcp.tools import ToolResult

    class Guard(Middleware):
        async def on_call_tool(self, context: Any, call_next: Any) -> Any:
            call = context.message
            request = getattr(context.fastmcp_context, "request_context", None)
            http_request = getattr(request, "request", None)
            arguments, refusal = await admit(call.name, call.arguments, http_request)
            if refusal:
                return ToolResult(content=refusal, is_error=True)
            corrected = call.model_copy(update={"arguments": arguments})
            return await call_next(context.copy(message=corrected))

    return Guard()
