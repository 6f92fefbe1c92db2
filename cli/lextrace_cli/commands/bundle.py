"""`lextrace bundle`"""

from pathlib import Path

from lextrace_cli.opening import existing_store, named_trace
from lextrace_cli.options import (
    DEFAULT_ANALYSIS,
    DEFAULT_SIGNING,
    DEFAULT_STORE,
    AnalysisFlags,
    SigningFlags,
    StoreFlags,
)
from lextrace_cli.saving import save
from lextrace_collectors.audit import bundles
from lextrace_collectors.crypto import signing
from lextrace_collectors.wording import Language


def bundle(
    trace_id: str,
    /,
    *,
    out: Path | None = None,
    language: Language = "en",
    store: StoreFlags = DEFAULT_STORE,
    analysis: AnalysisFlags = DEFAULT_ANALYSIS,
    key: SigningFlags = DEFAULT_SIGNING,
) -> None:
    """Export one answer's spans, findings, statute texts, reviews and report, signed.

    Parameters
    ----------
    trace_id
        The trace. The start of its id is enough.
    out
        The ZIP file to write. By default, one named after the trace.
    language
        The language of the report.
    """
    with existing_store(store.location) as opened:
        trace = named_trace(opened, trace_id)
        packed = bundles.bundle(opened, trace.id, analysis, key, language)
        save(out := out or Path(f"trace-{trace.id[:8]}-bundle.zip"), [packed], opened)
    print(f"Wrote {out}, signed with the key {signing.own_public_key(key)}.")
