"""`lextrace statutes`: keep a folder of statutes."""

from pathlib import Path
from typing import Annotated

from cyclopts import App

from lextrace.legal import SourceError
from lextrace.legal.korea._library.sync import sync as sync_law
from lextrace_cli.options import FLAT
from lextrace_collectors.errors import UserError
from lextrace_collectors.settings.legal import SyncSettings

DEFAULT_SYNC = SyncSettings()

app = App(name="statutes", help="Keep a folder of statutes.")


@app.command
def sync(
    *laws: str, statutes: Path | None = None, settings: Annotated[SyncSettings, FLAT] = DEFAULT_SYNC
) -> None:
    """Download laws from the public legalize-kr repository. It needs no key.

    Parameters
    ----------
    laws
        Names or usual abbreviations, such as 민법 근기법 "근로기준법 시행령".
    statutes
        The folder to fill. It is created if need be.
    """
    if statutes is None:
        raise UserError("name the folder to fill with --statutes or LEXTRACE_STATUTES")
    if not laws:
        raise UserError("name the laws to download, as in: lextrace statutes sync 민법 형법")
    failures = []
    for name in laws:
        try:
            law = sync_law(name, statutes, settings.statutes_url)
        except SourceError as error:
            failures.append(str(error))
        else:
            print(f"{law.name}: {len(law.articles)} articles, effective {law.effective}")
    if failures:
        raise UserError("\n".join(failures))
