"""From an empty store to a full one, with the page open."""

import gzip
import time

from playwright.sync_api import expect

from tests.dashboard.consultations import QUESTION, consultation
from tests.support.dashboard import main, running, settle, visit
from tests.support.otlp import as_json, span, trace_id, traces


def test_the_empty_state_gives_way_and_new_runs_show_without_a_reload(browser, tmp_path):
    with running(tmp_path / "traces.db") as site, visit(browser, site) as page:
        expect(main(page)).to_contain_text(f"OTEL_EXPORTER_OTLP_ENDPOINT={site.url}")
        expect(main(page)).to_contain_text(f"lextrace import --db {site.db} traces")
        site.post(consultation(1, at=time.time_ns()))
        expect(main(page)).to_contain_text("No error or warning in 1 trace")
        site.post(consultation(2, at=time.time_ns(), replayed=f"{QUESTION} 합의하겠습니다."))
        expect(main(page)).to_contain_text("1 of 2 traces needs attention")

        page.get_by_role("link", name="Upload").click()
        settle(page)
        files = {
            "good.json.gz": gzip.compress(as_json(consultation(3, "올린 질문"))),
            "$b$.json": b"{no",
        }
        page.locator("input[type=file]").set_input_files(
            [
                {"name": name, "mimeType": "text/plain", "buffer": body}
                for name, body in files.items()
            ]
        )
        expect(page.locator(".lx-notice.lx-plain")).to_contain_text("1 trace. Steps: 6.")
        expect(page.locator(".lx-notice.lx-error")).to_contain_text("Could not read $b$.json")
        expect(page.locator(".lx-notice.lx-error")).to_contain_text("it is another kind of file")
        page.get_by_role("link", name="Open the trace").click()
        expect(page.locator("h1")).to_have_text("올린 질문")


def test_a_huge_trace_opens_as_a_small_page(browser, tmp_path):
    tool = {"gen_ai.operation.name": "execute_tool"}
    steps = (span(f"step {n}", 1, n, n // 2 or None, n, 10**6, **tool) for n in range(1, 10_001))
    with running(tmp_path / "traces.db") as site:
        site.post(traces(*steps))
        site.post(consultation(2, answer="판결문 " * 500_000 + "끝"))
        site.settle()
        with visit(browser, site, f"trace?id={trace_id(1)}&view=spans") as page:
            expect(page.locator(".lx-graph")).to_contain_text("Folded to fit")
            page.get_by_role("link", name="Timeline").click()
            page.locator("a[href*='page=']", has_text="Last").click()  # The timeline's own pager.
            expect(main(page)).to_contain_text("9,961–10,000 of 10,000")
            assert page.locator("*").count() < 5000
            page.goto(f"{site.dashboard_url}/trace?id={trace_id(2)}&tab=messages")
            expect(page.locator(".lx-transcript")).to_contain_text("2,000,001 characters in all")
            assert len(main(page).text_content()) < 100_000
