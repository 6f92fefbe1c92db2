"""`lextrace demo`"""

import tempfile
from dataclasses import replace
from pathlib import Path

from lextrace_cli.commands.serve import DEFAULT_SERVING, ServingFlags, serve_on
from lextrace_collectors.server import ports
from lextrace_collectors.settings.store import StoreSettings


def demo(*, settings: ServingFlags = DEFAULT_SERVING) -> None:
    """Run `serve` on a throw-away store that holds the sample traces. --db does not apply."""
    with ports.listen(settings.server) as listener, tempfile.TemporaryDirectory() as folder:
        from lextrace_cli import samples

        statutes = settings.analysis.statutes or samples.FOLDER / "statutes"
        precedents = settings.analysis.precedents or samples.FOLDER / "precedents"
        settings = replace(
            settings,
            store=StoreSettings(db=str(Path(folder, "demo.db"))),
            analysis=replace(settings.analysis, statutes=statutes, precedents=precedents),
        )
        tour = samples.load(settings)
        print("Loaded scripted sample traces. This store is deleted when you stop with Ctrl-C.")
        serve_on(listener, replace(settings, tour=tour))
