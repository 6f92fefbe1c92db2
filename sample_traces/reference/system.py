"""Wires the agents to the gateway and the MCP server, under one trace and one correlation id."""

import os
import secrets
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_openai import ChatOpenAI
from mcp import Client, StdioServerParameters
from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from pydantic import SecretStr

import lextrace
from lextrace.envelope import to_headers, to_meta
from lextrace.legal import StatuteFolder
from sample_traces.reference import faults
from sample_traces.reference.faults import Fault, RebuildingChat
from sample_traces.reference.gateway import Upstream, gateway
from sample_traces.reference.graph import Firm, conversation

SAMPLES = Path(__file__).parents[1]
EFFORT = "low"
# LangChain reads the gateway's metadata header only if the key looks like LangSmith's.
GATEWAY_KEY = "lsv2_reference"

History = Sequence[tuple[str, str]]


def tracer_provider(service: str) -> TracerProvider:
    """For the spans of the gateway and the MCP SDK. The recorder joins it."""
    described = {"service.name": service, "service.version": "1.4.0"}
    provider = TracerProvider(
        resource=Resource({**described, "deployment.environment.name": "demo"})
    )
    trace.set_tracer_provider(provider)
    return provider


@dataclass
class System:
    gateway_url: str
    upstream: Upstream
    tools: Sequence[BaseTool]
    statutes: StatuteFolder
    guards: bool

    async def consult(
        self, question: str, history: History = (), fault: Fault | None = None, **labels: Any
    ) -> str:
        """`labels` are the user, matter and conversation."""
        with lextrace.consultation(question, **labels) as consultation:
            return consultation.answer(await self.answer(question, history, fault))

    async def answer(self, question: str, history: History, fault: Fault | None) -> str:
        graph = Firm(self._model, self.tools, self.statutes, self.guards, fault).graph()
        correlation_id = f"req-{secrets.token_hex(4)}"
        trace.get_current_span().set_attribute("correlation_id", correlation_id)
        with lextrace.use_metadata(
            correlation_id=correlation_id, origin="web-intake", reasoning_effort=EFFORT
        ):
            result = await graph.ainvoke(conversation(history, question))
        return str(result["messages"][-1].text)

    def _model(self, role: str, fault: Fault | None) -> ChatOpenAI:
        kind = Rebuilding if fault is Fault.REBUILT_CHUNKS else Chat
        return kind(
            model=self.upstream.role_models.get(role, self.upstream.model),
            base_url=self.gateway_url,
            api_key=SecretStr(GATEWAY_KEY),
            streaming=True,
            stream_usage=True,
            use_responses_api=False,
            max_retries=0,
            default_headers={faults.HEADER: fault} if fault else None,
        )


class Chat(ChatOpenAI):
    """Sends the trace and the metadata that are current when each request is made."""

    def _get_request_payload(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {**super()._get_request_payload(*args, **kwargs), "extra_headers": to_headers()}


class Rebuilding(RebuildingChat, Chat):
    pass


@asynccontextmanager
async def started(
    upstream: Upstream, *, guards: bool, statutes: Path = SAMPLES / "statutes"
) -> AsyncIterator[System]:
    module = ["-m", "sample_traces.reference.law_server", str(statutes)]
    server = StdioServerParameters(
        command=sys.executable,
        args=[*module, "--guards"] if guards else module,
        env={k: v for k, v in os.environ.items() if k.startswith(("LEXTRACE_", "OTEL_"))},
        cwd=SAMPLES.parent,
    )
    with gateway(upstream, guards=guards) as url:
        async with Client(server) as client:
            tools = [_tool(client, listed) for listed in (await client.list_tools()).tools]
            yield System(url, upstream, tools, StatuteFolder(statutes), guards)


def _tool(client: Client, listed: Any) -> BaseTool:
    async def call(**arguments: Any) -> str:
        result: Any = await client.call_tool(listed.name, arguments, meta=to_meta())  # type: ignore[arg-type]
        text = "".join(block.text for block in result.content)
        if result.is_error:
            raise ToolException(text)
        return text

    return StructuredTool(
        name=listed.name,
        description=listed.description,
        args_schema=listed.input_schema,
        coroutine=call,
        handle_tool_error=True,
    )
