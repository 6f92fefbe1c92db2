"""Every figure on a page equals the one worked out from the traces and their findings."""

import json
import math
import random
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import parse_qsl
from xml.etree import ElementTree

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from lextrace_collectors.store import FindingFilter
from lextrace_collectors.wording import say
from lextrace_dashboard import display
from tests.dashboard.consultations import MS, said
from tests.dashboard.headless import draw, html, pages_store, send
from tests.support.otlp import START_NS, span, trace_id, traces

MINUTE, HOUR, DAY = 60_000 * MS, 3_600_000 * MS, 86_400_000 * MS
MIDNIGHT = START_NS // DAY * DAY
PRICES = {"gpt-4o": (2.5, 10), "gpt-4o-mini": (0.15, 0.6), "house-model": None}  # A million tokens.


@dataclass
class Call:
    id: int
    model: str
    tokens: tuple[int, int] | None
    is_orphan: bool
    is_refused: bool

    @property
    def cost(self):
        price = PRICES[self.model]
        return (
            price and self.tokens and (price[0] * self.tokens[0] + price[1] * self.tokens[1]) / 1e6
        )


@dataclass
class Run:
    number: int
    service: str
    start: int
    ms: int
    is_changed: bool
    calls: list[Call]
    findings: list = field(default_factory=list)

    @property
    def failed(self):
        return self.calls[0].is_refused

    @property
    def alarms(self):
        return [found for found in self.findings if found.severity != "info"]


def invent(draws, number, now):
    """Most runs begin at the edge of a time range, or within a quarter of an hour of one."""
    edge = draws.choice([now - HOUR, now - HOUR, now - DAY, MIDNIGHT, now - 20 * MINUTE])
    start = edge + draws.choice([0, -MS, MS, draws.randrange(-15 * MINUTE, 15 * MINUTE, MS)])
    refused = draws.random() < 0.2
    calls = [
        Call(
            id,
            draws.choice(list(PRICES)),
            None if refused or draws.random() < 0.2 else (draws.randrange(900, 9000), 100),
            not refused and draws.random() < 0.3,
            refused,
        )
        for id in range(2, draws.randint(3, 6))
    ]
    service, ms = draws.choice(["intake", "research"]), draws.randrange(20, 9000)
    return Run(number, service, start, ms, draws.random() < 0.3, calls)


def as_request(run):
    at = run.start - START_NS
    top = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "counsel"}
    spans = [span("counsel", run.number, 1, None, at, at + run.ms * MS, **top)]
    for call in run.calls:
        asked = f"{run.number}번 임대차 보증금을 돌려받고 싶습니다."
        asked += " 합의하겠습니다." * (run.is_changed and call.id > 2)
        content = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": call.model,
            "gen_ai.input.messages": json.dumps([said("user", asked)]),
        }
        if not call.is_refused:
            content["gen_ai.output.messages"] = json.dumps([said("assistant", "민법 제618조")])
        if call.tokens:
            content["gen_ai.usage.input_tokens"], content["gen_ai.usage.output_tokens"] = (
                call.tokens
            )
        times = at + call.id * MS, at + (call.id + 1) * MS
        spans.append(
            span("chat", run.number, call.id, 99 if call.is_orphan else 1, *times, **content)
        )
    for each in spans if run.failed else ():
        each.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message="Error code: 429"))
    return traces(*spans, service=run.service)


@pytest.fixture(autouse=True)
def units(monkeypatch):
    """Lets the tests write a duration as a page does, though they have no viewer."""
    monkeypatch.setattr(display, "say", lambda key, **params: say(key, "en", **params))


@pytest.fixture(
    scope="module", params=["", "range=1h", "range=24h&service=intake", "range=yesterday"]
)
def view(request, tmp_path_factory):
    """The runs that the filters should select, and a way to draw a page under those filters."""
    draws = random.Random(request.param)
    now = MIDNIGHT + 5 * HOUR + draws.randrange(0, HOUR, MS)
    runs = [invent(draws, number, now) for number in range(1, 26)]
    filters = dict(parse_qsl(request.param))
    since, until = {
        None: (0, math.inf),
        "1h": (now - HOUR, math.inf),
        "24h": (now - DAY, math.inf),
        "yesterday": (MIDNIGHT - DAY, MIDNIGHT),
    }[filters.get("range")]
    with pages_store(tmp_path_factory.mktemp("store") / "traces.db") as store:
        send(store, *map(as_request, runs))
        runs = [
            r for r in runs if since <= r.start < until and filters.get("service", "") in r.service
        ]
        for run in runs:
            run.findings = store.findings.find(FindingFilter(trace_id=trace_id(run.number)))
        yield runs, lambda name, **more: Page(draw(name, now, **filters, **more))


class Page:
    def __init__(self, app):
        self.app, self.tree = app, ElementTree.fromstring(f"<body>{html(app)}</body>")
        self.text = "".join(self.tree.itertext())

    def figure(self, label):
        tiles = self.tree.iterfind(".//div[@class='lx-figures']/div")
        return next([words(part) for part in t[1:]] for t in tiles if words(t[0]) == label)

    def table(self, heading):
        tables = (t for t in self.tree.iter("table") if heading in map(words, t.iter("th")))
        return [[words(cell) for cell in row] for t in tables for row in t.iterfind("tbody/tr")]

    def bars(self):
        specs = (json.loads(chart.proto.spec) for chart in self.app.get("plotly_chart"))
        return {
            bar["name"]: sum(bar["y"]) for s in specs for bar in s["data"] if bar["type"] == "bar"
        }


def words(element):
    return "".join(element.itertext())


def cost(calls):
    priced = [call.cost for call in calls if call.cost]
    partial = any(not call.cost and not call.is_refused for call in calls)
    return "≥ " * partial + display.money(sum(priced) + 1e-12) if priced else "–"


def tokens(calls):
    total = sum(sum(call.tokens) for call in calls if call.tokens)
    partial = any(not call.tokens and not call.is_refused for call in calls)
    return "–" if partial and not total else f"{'≥ ' * partial}{total:,}"


def test_overview(view):
    runs, page = view
    page, calls = page("overview"), [call for run in runs for call in run.calls]
    failed = sum(run.failed for run in runs)
    troubled = sum(bool(run.failed or run.alarms) for run in runs)
    durations = sorted(run.ms for run in runs)
    slow = next(ms for ms in durations if sum(d <= ms for d in durations) >= 0.95 * len(runs))
    assert f"{troubled} of {len(runs)} " in page.text
    assert page.figure("Traces") == [str(len(runs)), f"{failed} ended in failure"]
    assert page.figure("Need attention")[0] == display.share(troubled, len(runs))
    assert page.figure("Average duration") == [
        display.duration(sum(durations) / len(runs)),
        f"95% within {display.duration(slow)}",
    ]
    assert (page.figure("Tokens")[0], page.figure("Cost")[0]) == (tokens(calls), cost(calls))

    models = {row[0]: (row[1], row[-1]) for row in page.table("Model")}
    for model in {call.model for call in calls}:
        own = [call for call in calls if call.model == model]
        assert models.pop(model) in {(str(len(own)), cost(own)), (str(len(own)), "No price")}
    assert not models

    groups = Counter(found.group_id for run in runs for found in run.alarms)
    counts = [int(row[3]) for row in page.table("Problem")]
    assert sorted(counts) == sorted([*groups.values(), *filter(None, [failed])])

    bars, levels = page.bars(), Counter(found.severity for run in runs for found in run.findings)
    assert [bars[name] for name in ("Error", "Warning", "Note")] == [
        levels[level] for level in ("error", "warning", "info")
    ]
    assert [bars["Failed"], bars["Error or warning"], bars["Others"]] == [
        failed,
        troubled - failed,
        len(runs) - troubled,
    ]


def test_the_list_of_traces(view):
    runs, page = view
    rows = {row[1].partition("번")[0]: row for row in page("traces").table("Findings")}
    assert sorted(map(int, rows)) == [run.number for run in runs]
    for run in runs:
        *_, status, duration, _, price = rows[str(run.number)]
        assert (duration, price) == (display.duration(run.ms), cost(run.calls))
        assert ("Run failed" in status) == run.failed
    troubled = page("traces", severity="warning").table("Findings")
    assert len(troubled) == sum(bool(run.failed or run.alarms) for run in runs)


def test_the_loss_rates_and_their_problems(view):
    runs, page = view
    losses = [(run, f) for run in runs for f in run.alarms if f.kind == "metadata_loss"]
    lossy = {(run.number, int(step, 16)) for run, f in losses for step in f.evidence["steps"]}
    calls = [(call.model, (run.number, call.id) in lossy) for run in runs for call in run.calls]
    made, lost = Counter(model for model, _ in calls), Counter(model for model, hit in calls if hit)
    page = page("metadata", by="model")
    assert sorted(page.table("Loss rate")) == sorted(
        [model, str(lost[model]), str(count), display.share(lost[model], count)]
        for model, count in made.items()
        if lossy
    )
    groups = sorted(Counter(found.group_id for _, found in losses).values(), reverse=True)
    assert [int(row[4]) for row in page.table("Problem")] == groups
    assert f"Open ({len(groups)})" in page.text
    assert not groups or f"Case 1 of {groups[0]}" in page.text
