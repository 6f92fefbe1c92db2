"""What the pages say when something is missing, capped or broken. No browser is needed."""

import time
from unittest.mock import patch

import pytest

from lextrace.diagrams import DiagramError
from lextrace_collectors import dialects
from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.ingest.importing import import_file
from lextrace_collectors.ingest.intake import Intake
from lextrace_collectors.store import PERIOD_NS
from lextrace_dashboard.widgets import diagram
from tests.dashboard.consultations import consultation
from tests.dashboard.headless import pages_store, send, shown
from tests.support.otlp import key_values, trace_id


@pytest.fixture
def store(tmp_path):
    with pages_store(tmp_path / "traces.db") as store:
        yield store


def test_a_failing_diagram_stays_in_its_own_box(store):
    send(store, consultation(1))
    with patch.object(diagram, "_svg", side_effect=DiagramError("layout took too long")):
        page = shown("trace", id=trace_id(1))
    assert "This diagram could not be drawn</strong><div>layout took too long" in page
    assert "sent to the model" in page


def test_a_capped_trace_says_so_and_is_not_called_clean(store, monkeypatch):
    monkeypatch.setattr(dialects, "MAX_STEPS", 4)
    send(store, consultation(2))
    page = shown("trace", id=trace_id(2))
    assert "4 of its 6 steps were checked" in page
    assert "No error or warning" not in page


def test_overview_warns_of_dropped_spans(store):
    request = consultation(1)
    send(store, consultation(2))
    assert "may be missing" not in shown("overview")
    request.resource_spans[0].resource.attributes.extend(key_values({"lextrace.dropped_spans": 7}))
    send(store, request)
    assert "Gaps in reception: 0. Steps dropped by recorders: 7." in shown("overview")


@pytest.mark.parametrize(
    ("rate", "live", "silent", "gaps"),
    [(10, True, (6, 5), 1), (10, True, (), 0), (2, True, (6, 5), 0), (10, False, (6, 5), 0)],
    ids=["outage", "steady", "too quiet to tell", "imported"],
)
def test_overview_shows_a_gap_only_where_a_busy_service_fell_silent(
    store, rate, live, silent, gaps
):
    now = time.time_ns()
    for back in set(range(-1, 12)) - set(silent):
        at = now - back * PERIOD_NS
        with patch("time.time_ns", return_value=min(at, now) if live else now):
            for number in range(rate):
                Intake(store).accept(consultation(1000 + 20 * back + number, at=at), complete=True)
    Analyst(store).drain()
    page = shown("overview")
    assert f"Gaps in reception</span><strong>{gaps}</strong>" in page
    assert ("may be missing" in page) == bool(gaps)


def test_a_run_without_content_is_shown_as_not_checked(store, data):
    with (data / "traces/recorded/openai-otelv2-nocontent.otlp.json").open("rb") as file:
        ids = import_file(store, file).trace_ids
    Analyst(store).drain()
    assert "Changes to messages: their text was not recorded." in shown("trace", id=min(ids))
    assert "messages were not checked" in shown("overview")


def test_every_recorded_run_shows_its_timeline_and_messages(store, data):
    for path in sorted((data / "traces/recorded").glob("*.otlp.json")):
        with path.open("rb") as file:
            import_file(store, file)
    Analyst(store).drain()
    summaries = store.traces.find()
    assert len(summaries) > 15
    for summary in summaries:
        for tab in ("timeline", "messages"):
            page = shown("trace", id=summary.trace_id, tab=tab, part="raw", lang="ko")
            assert "소요 시간" in page
