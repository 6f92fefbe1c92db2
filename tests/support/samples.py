"""The sample recordings, as tests use them."""

from pathlib import Path

from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.ingest.importing import import_file
from lextrace_collectors.settings.store import AnalysisSettings

FOLDER = Path(__file__).parents[2] / "sample_traces"
ANALYSIS = AnalysisSettings(statutes=FOLDER / "statutes", precedents=FOLDER / "precedents")


def sample(name, folder=FOLDER):
    return next(folder.glob(f"*-{name}.otlp.jsonl.gz"))


def load(store, path, analysis=ANALYSIS, redaction=None):
    """Returns the ids of its traces that have a question, oldest first."""
    with path.open("rb") as file:
        ids = import_file(store, file, redaction=redaction).trace_ids
    Analyst(store, analysis).drain()
    summaries = sorted(store.traces.get_many(list(ids)).values(), key=lambda s: s.start_ns)
    return [summary.trace_id for summary in summaries if summary.question]
