"""The MCP server that looks up statutes and cases. It runs in a process of its own, on stdio."""

import sys
from datetime import UTC, datetime
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider

import lextrace
from lextrace.envelope import from_meta
from lextrace.legal import Law, StatuteFolder
from lextrace.legal.korea._marks import numbered
from lextrace.tools.mcp import guard_server

# Real decisions, each summed up in one line for this example.
CASES = {
    "2011므2997": "대법원 2014. 11. 20. 선고 2011므2997 전원합의체 판결: 제3자가 부부의 일방과 "
    "부정행위를 하면 원칙적으로 불법행위가 되나, 혼인이 이미 파탄된 뒤에는 그렇지 않다.",
    "2013므568": "대법원 2015. 9. 15. 선고 2013므568 전원합의체 판결: 혼인 파탄에 주된 책임이 있는 "
    "배우자는 원칙적으로 이혼을 청구할 수 없다.",
}


def build(folder: StatuteFolder) -> MCPServer:
    server = MCPServer("law", log_level="WARNING")

    @server.tool()
    def get_article(law: str, article: int, ctx: Context, branch: int = 0) -> str:
        """법령의 한 조문을 돌려줍니다. 제6조의2는 article=6, branch=2입니다."""
        _note_correlation(ctx)
        number = f"{article}의{branch}" if branch else str(article)
        held = folder.law(law, datetime.now(UTC).date())
        found = held.articles.get(number) if isinstance(held, Law) else None
        if found is None:
            return "해당 조문을 찾을 수 없습니다."
        title = f"({found.title})" if found.title else ""
        return f"{law} {numbered(number, '조')}{title}\n{found.body}"

    @server.tool()
    def find_case(number: str, ctx: Context) -> str:
        """사건번호로 판례의 요지를 돌려줍니다."""
        _note_correlation(ctx)
        return CASES.get(number, "해당 판례를 찾을 수 없습니다.")

    return server


def _note_correlation(ctx: Any) -> None:
    if correlation_id := from_meta(ctx.request_context.meta).correlation_id:
        trace.get_current_span().set_attribute("correlation_id", correlation_id)


if __name__ == "__main__":
    provider = TracerProvider(resource=Resource({"service.name": "law-mcp"}))
    trace.set_tracer_provider(provider)
    lextrace.instrument(tracer_provider=provider)
    law_server = build(StatuteFolder(sys.argv[1]))
    if "--guards" in sys.argv:
        guard_server(law_server)
    law_server.run()
