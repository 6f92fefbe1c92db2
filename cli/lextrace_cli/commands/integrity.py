"""`lextrace integrity`"""

from lextrace_cli.moments import Since, Until, time_range
from lextrace_cli.opening import existing_store
from lextrace_cli.options import DEFAULT_STORE, JsonFlag, StoreFlags
from lextrace_cli.output import print_json, print_table
from lextrace_collectors.reports.integrity import measure
from lextrace_collectors.store import Scope
from lextrace_collectors.wording import say


def integrity(
    *,
    since: Since = None,
    until: Until = None,
    json: JsonFlag = False,
    store: StoreFlags = DEFAULT_STORE,
) -> None:
    """Test whether agents' inputs and trace ids stayed intact."""
    since_ns, until_ns = time_range(since, until)
    with existing_store(store.location) as opened:
        result = measure(opened, Scope(since_ns=since_ns, until_ns=until_ns))
    if json:
        print_json(result.as_json())
        return
    print(f"Verdict: {result.verdict}.", say("integrity.test", "en"), sep="\n", end="\n\n")
    measures = (
        ("mutated", result.mutated_inputs, result.judged, result.mutation_bounds),
        ("lost", result.trace_ids_lost, result.traces, result.loss_bounds),
    )
    print_table(
        ("", "Traces", "Of", "Rate", "95% bounds"),
        [
            (
                say(f"integrity.{name}", "en"),
                f"{hits:,}",
                f"{total:,}",
                f"{hits / total:.4%}" if total else "-",
                f"{low:.4%} to {high:.4%}",
            )
            for name, hits, total, (low, high) in measures
        ],
        empty="",
    )
