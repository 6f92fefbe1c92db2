"""`lextrace serve`"""

import socket
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Group, Parameter

from lextrace_cli.options import FLAT
from lextrace_collectors.server import ports
from lextrace_collectors.settings.access import AccessSettings
from lextrace_collectors.settings.addresses import ListenSettings
from lextrace_collectors.settings.legal import LawApiSettings, open_folder
from lextrace_collectors.settings.prices import read_prices
from lextrace_collectors.settings.privacy import (
    RedactionSettings,
    RetentionSettings,
    SigningSettings,
)
from lextrace_collectors.settings.second_reader import ReaderSettings
from lextrace_collectors.settings.serving import Serving
from lextrace_collectors.settings.store import AnalysisSettings, StoreSettings
from lextrace_collectors.settings.webhooks import WebhookSettings

_BASICS, _LAW, _ACCESS, _ALERTS, _PRIVACY = (
    Parameter(name="*", group=Group.create_ordered(heading))
    for heading in ("Store and ports", "Analysis", "Access", "Alerts", "Privacy")
)
_NONE = Serving()


@dataclass(frozen=True, kw_only=True)
class _Flags(Serving):
    """Each field of each part is a flag, under a heading of `--help`."""

    store: Annotated[StoreSettings, _BASICS] = _NONE.store
    server: Annotated[ListenSettings, _BASICS] = _NONE.server
    analysis: Annotated[AnalysisSettings, _LAW] = _NONE.analysis
    law: Annotated[LawApiSettings, _LAW] = _NONE.law
    reader: Annotated[ReaderSettings, _LAW] = _NONE.reader
    access: Annotated[AccessSettings, _ACCESS] = _NONE.access
    webhooks: Annotated[WebhookSettings, _ALERTS] = _NONE.webhooks
    redaction: Annotated[RedactionSettings, _PRIVACY] = _NONE.redaction
    retention: Annotated[RetentionSettings, _PRIVACY] = _NONE.retention
    signing: Annotated[SigningSettings, _PRIVACY] = _NONE.signing
    tour: Annotated[tuple[tuple[str, str], ...], Parameter(parse=False)] = ()


ServingFlags = Annotated[_Flags, FLAT]
DEFAULT_SERVING = _Flags()


def serve(*, settings: ServingFlags = DEFAULT_SERVING) -> None:
    """Run the collector and the dashboard, until Ctrl-C."""
    with ports.listen(settings.server) as listener:
        serve_on(listener, settings)


def serve_on(listener: socket.socket, settings: Serving) -> None:
    # Loaded only now, so that spans sent during start-up wait and are not refused.
    from lextrace_collectors.server import supervisor

    # A wrong folder is told here, not in a log.
    open_folder(settings.analysis.statutes, settings.analysis.precedents)
    read_prices(settings.analysis.prices)
    supervisor.run(listener, settings, _announce)


def _announce(part: str, url: str) -> None:
    print(f"{part}  {url}", flush=True)
