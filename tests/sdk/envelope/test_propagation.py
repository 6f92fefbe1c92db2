import asyncio
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client
from mcp.server.mcpserver import Context, MCPServer
from opentelemetry import baggage, trace
from opentelemetry.baggage.propagation import W3CBaggagePropagator

from lextrace import Metadata, current_metadata, use_metadata
from lextrace.envelope import (
    CarryingExecutor,
    Gateway,
    MetadataConflictError,
    MetadataError,
    carry,
    from_headers,
    from_meta,
    to_headers,
    to_meta,
    use_headers,
    use_meta,
)

CONTEXT = Metadata(correlation_id="2026가합1, 2;=%+", origin="접수", gateway={"hops": ["서울", 1]})


def here():
    return current_metadata(), trace.get_current_span().get_span_context().trace_id


def test_blocks_nest_and_end():
    with use_metadata(correlation_id="c1"):
        with use_metadata(origin="intake") as inner:
            assert inner == {"correlation_id": "c1", "origin": "intake"}
        with pytest.raises(MetadataConflictError), use_metadata(correlation_id="c2"):
            pass
        assert current_metadata() == {"correlation_id": "c1"}
    assert current_metadata() == {}


def test_threads_get_the_same_object_and_keep_nothing(span):
    both = threading.Barrier(2)

    def meet():
        both.wait(60)
        return here()

    with CarryingExecutor(2) as pool:
        with use_metadata(CONTEXT):
            expected, carried = here(), carry(meet)
            assert pool.submit(current_metadata).result() is CONTEXT
        assert [job.result() for job in [pool.submit(carried), pool.submit(carried)]] == [
            expected
        ] * 2
        assert pool.submit(current_metadata).result() == {}


def test_tasks_each_keep_their_own_context():
    async def read():
        await asyncio.sleep(0)
        return current_metadata().origin

    async def specialist(name):
        with use_metadata(origin=name):
            return await asyncio.create_task(read())

    async def main():
        with use_metadata(origin="queued"):
            carried = carry(read)
        return await asyncio.gather(specialist("civil"), specialist("criminal"), carried(), read())

    assert asyncio.run(main()) == ["civil", "criminal", "queued", None]


def test_a_context_crosses_a_real_http_hop(span):
    served = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with use_headers(self.headers, gateway=Gateway(["origin"])):
                served.append(here())
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server, use_metadata(CONTEXT):
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        httpx.get(url, headers=to_headers(), timeout=60, trust_env=False)
        assert served == [here()]


VALUES = st.text(max_size=5) | st.none() | st.booleans() | st.integers()


@given(
    st.dictionaries(
        st.text(max_size=3) | st.just("origin"), VALUES | st.lists(VALUES, max_size=3), max_size=5
    )
)
def test_any_json_context_survives_a_hop_that_runs_opentelemetry(fields):
    hop, forwarded = W3CBaggagePropagator(), {}
    hop.inject(forwarded, hop.extract(to_headers(fields)))
    assert from_headers(forwarded) == fields


def test_the_headers_are_plain_for_other_tools():
    assert to_headers({"correlation_id": "c1", "origin": "접수", "try": 2}) == {
        "baggage": "lextrace.correlation_id=c1,lextrace.origin=%EC%A0%91%EC%88%98,"
        "lextrace=%7B%22try%22%3A2%7D",
        "x-correlation-id": "c1",
    }
    assert list(to_headers({"correlation_id": "c1\r\nx: y"})) == ["baggage"]
    assert to_headers() == {}


def test_headers_are_read_as_others_write_them():
    pairs = [
        (b"Baggage", b"tenant=a , lextrace.origin = a+b;ttl=1,junk"),
        (b"baggage", b"lextrace.gateway=kr"),
        (b"X-Correlation-ID", b"c1"),
        (b"traceparent", b"damaged"),
    ]
    with use_headers(pairs) as received:
        assert received == {"origin": "a+b", "gateway": "kr", "correlation_id": "c1"}
        assert baggage.get_all() == {"tenant": "a"}
        assert to_headers()["baggage"].startswith("tenant=a,")


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"note": "가" * 454}, "note takes 4100 bytes"),
        (dict.fromkeys("abc", "가" * 400), "baggage has 3 members in 10835 bytes"),
        ({f"f{n}": "x" for n in range(65)}, "baggage has 65 members"),
        ({"due": date(2026, 3, 2)}, "due is not JSON"),
        ({"by": {1: "a"}}, "by is not JSON"),
        ({"cut": "\ud800"}, "cut is not JSON"),
    ],
)
def test_a_context_that_would_not_arrive_whole_is_not_sent(fields, problem):
    with pytest.raises(MetadataError, match=problem):
        to_headers(fields)


@pytest.mark.parametrize(
    "header",
    ["lextrace.a=%EC%A0", "lextrace=%7B", "lextrace=1", "lextrace.a=1,lextrace.a=2"]
    + [pytest.param(text, id="long") for text in ("lextrace=" + "[" * 9000, "a=b," * 20000)],
)
def test_damaged_baggage_is_refused(header):
    with pytest.raises(MetadataError):
        from_headers({"baggage": header})


def test_a_refused_request_is_never_served():
    served = []
    with pytest.raises(MetadataError), use_headers({}, gateway=Gateway(["origin"])):
        served.append(True)
    assert served == []


def test_a_context_crosses_a_real_mcp_call(span):
    server, served = MCPServer("statutes"), []

    @server.tool()
    def lookup(ctx: Context) -> str:
        with use_meta(ctx.request_context.meta):
            served.append(here())
        return "제750조"

    async def call(meta):
        async with Client(server) as client:
            await client.call_tool("lookup", meta=meta)

    large = CONTEXT.merge({"note": "가" * 5000})
    asyncio.run(call(to_meta(large)))
    assert served == [(large, here()[1])]
    assert from_meta(None) == {}
    with pytest.raises(MetadataError, match="not an object"):
        from_meta({"lextrace/metadata": "x"})
