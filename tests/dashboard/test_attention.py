"""Failed runs, triage and browsing, in a real browser. Each test has a service of its own."""

import re
import time

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Status
from playwright.sync_api import expect

from tests.dashboard.consultations import ANSWER, QUESTION, consultation
from tests.support.dashboard import main, running, settle, visit
from tests.support.otlp import START_NS, as_json, trace_id, traces
from tests.support.turns import MINUTE, turn

CHANGED = f"{QUESTION} 합의하겠습니다."


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running(tmp_path_factory.mktemp("store") / "traces.db", "--quiet-seconds", "0") as site:
        yield site


@pytest.fixture(scope="module")
def tab(browser, site):
    with visit(browser, site, viewport={"width": 1366, "height": 768}) as page:
        yield page


@pytest.fixture
def go(tab, site):
    """Sends traces, then opens a view as a link would, which is quicker than a reload."""

    def go(path, *requests):
        for request in requests:
            site.post(request)
        site.settle()
        move = "to => { history.pushState(null, '', to); dispatchEvent(new Event('popstate')) }"
        tab.evaluate(move, f"/{path}")
        settle(tab)
        return tab

    return go


def ago(minutes):
    return time.time_ns() - minutes * MINUTE


def refused(number):
    agent, call = turn(number, at=ago(5) - START_NS)
    del call.attributes[-1]  # The reply.
    for step in (agent, call):
        step.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message="Error code: 429"))
    return traces(agent, call, service="limited")


def follow(page, name):
    main(page).get_by_role("link", name=name).first.click()
    settle(page)


def rows(page):
    return page.locator(".lx-traces .lx-row")


def test_failed_runs_lead_the_overview_and_no_page_is_green(go):
    page = go("?range=1h&service=limited", *map(refused, range(1, 7)))
    verdict = page.locator(".lx-notice").first
    expect(verdict).to_have_class(re.compile("lx-error"))
    expect(verdict).to_contain_text("6 of 6 runs failed")
    follow(page, "The run failed: too many requests")
    expect(page.locator("tr", has_text="HTTP 429")).to_have_count(1)
    expect(main(page)).to_contain_text("Case 1 of 6")
    follow(page, "List all failed runs")
    expect(rows(page)).to_have_count(6)
    rows(page).first.click()
    expect(page.locator(".lx-findings")).to_contain_text("too many requests")
    expect(page.locator(".lx-good")).to_have_count(0)


def test_a_service_that_sent_nothing_matches_nothing(go):
    page = go("traces?service=nope", consultation(10))
    expect(main(page)).to_contain_text("No trace matches")
    follow(page, "Service: nope")
    expect(rows(page).first).to_be_visible()


def test_an_agents_box_shows_its_work_and_the_graph_starts_on_the_first_screen(go):
    page = go(f"trace?id={trace_id(11)}", consultation(11, replayed=CHANGED, model="house-model"))
    assert page.locator("g.node").first.bounding_box()["y"] < 500
    page.locator("g.node", has_text="research").click()
    panel = page.locator(".st-key-lx-panel-step")
    expect(panel).to_contain_text(
        re.compile(f"It was given.*{QUESTION[:20]}.*It answered.*Its calls")
    )
    panel.get_by_role("link", name="search_statutes").click()
    expect(panel).to_contain_text("제27조(해고사유")
    follow(page, "Every step")
    lines = page.locator("g.node text").evaluate_all(
        """texts => texts.map(text => {
            const box = text.closest("g.node").querySelector("path");
            const [inner, outer] = [text, box].map(part => part.getBoundingClientRect());
            const size = text.getAttribute("font-size") * text.getScreenCTM().a;
            return inner.left >= outer.left && inner.right <= outer.right && size >= 10;
        })"""
    )
    assert lines and all(lines)


def test_a_double_click_resolves_one_problem_and_arrivals_swap_no_case(go, site):
    def lost(number, question, minutes, what):
        request = consultation(number, question, at=ago(minutes), service="triage")
        steps = request.resource_spans[0].scope_spans[0].spans
        if what == "agent":
            del steps[1]
        else:
            del steps[-1].attributes[-2:]
        return request

    first = lost(20, "첫째", 9, "agent"), lost(21, "둘째", 8, "agent"), lost(22, "셋째", 7, "usage")
    page = go("metadata?service=triage", *first)
    case = page.locator("article.lx-finding")
    expect(case).to_contain_text("Case 1 of 2")
    expect(page).to_have_url(re.compile(f"case={trace_id(21)}"))
    link = page.url
    site.post(lost(23, "넷째", 1, "agent"))
    expect(case).to_contain_text("Case 2 of 3")
    expect(case).to_contain_text("둘째")

    page.get_by_role("button", name="Resolve").dblclick(delay=400)
    expect(main(page)).to_contain_text("Muted or resolved (1)")
    expect(page.get_by_role("button", name="Resolve")).to_be_disabled()
    expect(main(page)).to_contain_text("Open (1)")
    follow(page, "Next problem")
    expect(case).to_contain_text("셋째")
    go(f"{link.rpartition('/')[2]}&range=yesterday")
    expect(case).to_contain_text(re.compile("둘째.*Outside the current filters"))


def test_a_conversation_is_whole_and_the_way_back_keeps_the_search(go):
    talk = {"gen_ai.conversation.id": "long", "service": "talk"}
    turns = (consultation(100 + n, f"문답 {n}번", at=ago(300 - 10 * n), **talk) for n in range(30))
    page = go("traces?range=1h&service=talk&q=문답", *turns)
    expect(rows(page)).to_have_count(5)
    rows(page).first.click()
    follow(page, "← Traces")
    expect(page.get_by_role("textbox", name="Search")).to_have_value("문답")
    follow(page, "Whole conversation")
    expect(page.locator(".lx-from-user .lx-text")).to_have_text([f"문답 {n}번" for n in range(30)])


def test_an_upload_leads_to_just_its_traces(go):
    page = go("upload?range=today&service=talk", consultation(30))
    lines = b"\n".join(as_json(consultation(n, f"올린 {n}", ANSWER)).strip() for n in (31, 32))
    file = {"name": "two.jsonl", "mimeType": "text/plain", "buffer": lines}
    page.locator("input[type=file]").set_input_files(file)
    follow(page, "See these 2 traces")
    expect(rows(page)).to_have_count(2)


def test_streamlits_own_words_and_a_bad_link_are_in_korean_and_name_no_path(go, site):
    page = go("upload?lang=ko", consultation(40))
    box = page.get_by_test_id("stFileUploaderDropzone")
    expect(box).to_contain_text(re.compile("파일 선택.*파일당 최대 200MB"))
    go("upload?lang=en")
    expect(box).to_contain_text("200MB per file")
    for link, reason in (("ffffffff", "실행 기록이 없습니다"), ("xyz", "실행 기록 ID가 아닙니다")):
        go(f"trace?lang=ko&id={link}")
        expect(main(page)).to_contain_text(reason)
        expect(main(page)).not_to_contain_text(site.db.name)


def test_on_a_phone_titles_have_room_and_nothing_is_wider_than_the_screen(go, tab):
    tab.set_viewport_size({"width": 390, "height": 800})
    try:
        for path in ("?lang=ko", "traces?lang=ko", "mutations?lang=ko"):
            page = go(path, consultation(50, replayed=CHANGED))
            cells = page.locator("td:has(.lx-row)")
            widths = cells.evaluate_all("cells => cells.map(cell => cell.offsetWidth)")
            assert widths and min(widths) > 250, path
            assert main(page).evaluate("box => box.scrollWidth <= box.clientWidth"), path
    finally:
        tab.set_viewport_size({"width": 1366, "height": 768})
