import asyncio
import socket
import sys
from typing import Literal

import pytest
import uvicorn
from fastmcp import FastMCP
from mcp import Client, StdioServerParameters
from mcp.server import MCPServer, Server
from mcp.types import CallToolResult, ListToolsResult, TextContent, Tool

from lextrace.tools import ToolInputValidator, corrections
from lextrace.tools.mcp import guard_server
from tests.support.streams import ARTICLE

TORT = {"law": "민법", "article": 750}


def statutes(kind, ran, **options):
    server = kind("statutes")
    guard_server(server, **options)

    @server.tool()
    def get_article(law: Literal["민법", "형법"], article: int) -> str:
        ran.append({"law": law, "article": article})
        return "불법행위의 내용"

    return server


def call(server, *attempts, tool="get_article"):
    async def session():
        async with Client(getattr(server, "_mcp_server", server)) as client:
            results = [await client.call_tool(tool, arguments) for arguments in attempts]
        return [(result.is_error, result.content[0].text) for result in results]

    return asyncio.run(session())


@pytest.mark.parametrize("kind", [MCPServer, FastMCP])
class TestServer:
    def test_a_refusal_is_an_error_result_and_the_retry_runs(self, kind):
        ran = []
        wrong = {"law": "민법전", "article": "750", "as_of": "2010"}
        (failed, message), success = call(statutes(kind, ran), wrong, TORT)
        assert failed
        assert all(part in message for part in ('"민법", "형법"', "an integer", "as_of"))
        assert (success, ran) == ((False, "불법행위의 내용"), [TORT])

    def test_the_model_is_told_to_stop_when_the_retries_are_spent(self, kind):
        ran = []
        results = call(statutes(kind, ran, max_retries=1), None, {}, TORT)
        assert ["Do not try again" in text for _, text in results] == [False, True, False]
        assert ran == [TORT]

    def test_declared_corrections_reach_the_tool(self, kind):
        ran = []
        fixes = {"law": corrections.aliases({"Civil Act": "민법"})}
        validators = {"get_article": ToolInputValidator(ARTICLE, corrections=fixes)}
        call(statutes(kind, ran, validators=validators), {**TORT, "law": "Civil Act"})
        assert ran == [TORT]

    def test_an_unknown_tool_gets_the_servers_own_answer(self, kind):
        [(failed, message)] = call(statutes(kind, []), {}, tool="get_case")
        assert failed
        assert "Unknown tool" in message


def test_a_low_level_server_needs_its_validators():
    async def list_tools(_ctx, _params):
        return ListToolsResult(tools=[Tool(name="get_article", input_schema=ARTICLE)])

    async def call_tool(_ctx, _params):
        return CallToolResult(content=[TextContent(type="text", text="ran")])

    server = Server("statutes", on_list_tools=list_tools, on_call_tool=call_tool)
    with pytest.raises(ValueError, match="validators"):
        guard_server(server)
    guard_server(server, {"get_article": ToolInputValidator(ARTICLE)})
    assert [failed for failed, _ in call(server, {}, TORT)] == [True, False]


def test_refusal_and_retry_cross_a_real_pipe():
    program = """
from mcp.server import MCPServer
from lextrace.tools.mcp import guard_server
server = MCPServer("statutes")
@server.tool()
def get_article(law: str, article: int) -> str:
    return f"{law} {article}"
guard_server(server)
server.run()
"""
    server = StdioServerParameters(command=sys.executable, args=["-c", program])
    (failed, message), success = call(server, {"law": "민법", "articel": 750}, TORT)
    assert failed
    assert 'Did you mean "article"?' in message
    assert success == (False, "민법 750")


@pytest.mark.parametrize("kind", [MCPServer, FastMCP])
def test_http_clients_without_sessions_have_their_own_retries(kind):
    server = statutes(kind, [], max_retries=1)
    app = server.http_app() if kind is FastMCP else server.streamable_http_app()

    async def clients():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            web = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
            serving = asyncio.create_task(web.serve([listener]))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            async with Client(url) as first, Client(url) as newcomer:
                results = [await c.call_tool("get_article", {}) for c in (first, newcomer, first)]
            web.should_exit = True
            await serving
        return ["Do not try again" in result.content[0].text for result in results]

    assert asyncio.run(clients()) == [False, False, True]
