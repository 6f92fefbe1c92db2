"""Progress bars for the library's long jobs, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID

from lextrace_collectors.wording import say

_PAUSE = 0.1  # Seconds between updates, since a stage reports each of 120,000 files.


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function of a stage's name, the amount done and the total."""
    tasks: dict[str, TaskID] = {}
    shown = 0.0
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bars:

        def report(stage: str, done: int, total: int) -> None:
            nonlocal shown
            if stage not in tasks:
                tasks[stage] = bars.add_task(say(f"library.stage.{stage}", "en"), total=total)
            if done == total or time.monotonic() - shown > _PAUSE:
                shown = time.monotonic()
                bars.update(tasks[stage], completed=done, total=total)

        yield report
