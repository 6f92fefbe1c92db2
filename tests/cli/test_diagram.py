import json

import pytest

from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.ingest.intake import Intake
from lextrace_collectors.settings.store import AnalysisSettings
from lextrace_collectors.store import Store
from tests.support import otlp
from tests.support.cli import lextrace
from tests.support.mermaid import rendered_texts, squeeze, svg_text

TRACE_ID = otlp.trace_id(1)
NAMES = ["상담 (1차)", 'say "end" --> <b>$$x$$</b> #35; \\N', "제750조 " * 60]


@pytest.fixture(scope="module")
def diagram(tmp_path_factory):
    db = tmp_path_factory.mktemp("store") / "traces.db"
    metadata = json.dumps({"gateway": {"route": "서울"}})
    spans = [
        otlp.span(name, id=index + 1, parent=index or None, metadata=metadata)
        for index, name in enumerate(NAMES)
    ]
    with Store(str(db)) as store:
        Intake(store).accept(otlp.traces(*spans), complete=True)
        Analyst(store, AnalysisSettings()).drain()

    def run(*flags, trace=TRACE_ID, **options):
        return lextrace("diagram", trace, "--db", db, *flags, **options)

    return run


@pytest.mark.parametrize("format", ["mermaid", "sequence"])
def test_mermaid_shows_every_whole_name_in_every_viewer(diagram, browser, format):
    source = diagram("--format", format, "--view", "spans").stdout
    for viewer, text in rendered_texts(browser, source).items():
        assert all(squeeze(name) in text for name in NAMES), viewer


def test_svg_needs_no_program_and_no_utf8_terminal(diagram):
    bare = {"PATH": "", "PYTHONIOENCODING": "ascii"}
    text = svg_text(diagram("--format", "svg", "--view", "spans", env=bare).stdout)
    assert all(squeeze(name) in text for name in NAMES)


@pytest.mark.parametrize(("format", "start"), [("dot", "digraph"), ("html", "<!doctype html>")])
def test_metadata_and_language_can_be_chosen(diagram, format, start):
    flags = ("--metadata", "metadata.gateway.route", "--language", "ko")
    printed = diagram("--format", format, *flags).stdout
    assert printed.startswith(start)
    assert "metadata.gateway.route: 서울" in printed
    assert "1.0ms" in printed


def test_an_unknown_trace_or_format_is_bad_usage(diagram):
    assert "f" * 32 in diagram(trace="f" * 32, status=2).stderr
    assert "png" in diagram("--format", "png", status=2).stderr
