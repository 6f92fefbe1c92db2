"""`lextrace serve`"""

from typing import Annotated

from lextrace_cli.options import DEFAULT_ANALYSIS, DEFAULT_STORE, FLAT, AnalysisFlags, StoreFlags
from lextrace_collectors.server import ports
from lextrace_collectors.settings.server import ServerSettings
from lextrace_dashboard import launch

ServerFlags = Annotated[ServerSettings, FLAT]
DEFAULT_SERVER = ServerSettings()


def serve(
    *,
    store: StoreFlags = DEFAULT_STORE,
    analysis: AnalysisFlags = DEFAULT_ANALYSIS,
    server: ServerFlags = DEFAULT_SERVER,
) -> None:
    """Run the collector and the dashboard, until Ctrl-C."""
    with ports.listen(server) as listener:
        # Loaded only now, so that spans sent during start-up wait and are not refused.
        from lextrace_collectors.server import supervisor, worker

        dashboard = launch.command(store, analysis, server) if server.dashboard else None
        supervisor.run(listener, worker.Settings(store, analysis, server), dashboard, _announce)


def _announce(part: str, url: str) -> None:
    print(f"{part}  {url}", flush=True)
