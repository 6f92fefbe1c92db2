"""How to start the dashboard, which runs in a process of its own."""

import os
import sys
from dataclasses import dataclass
from functools import cache

import msgspec

from lextrace_collectors.settings.server import ServerSettings
from lextrace_collectors.settings.store import AnalysisSettings, StoreSettings

# Not an argument: a database URL may hold a password, and arguments show in `ps`.
HANDOVER = "_LEXTRACE_DASHBOARD"


@dataclass(frozen=True)
class Settings:
    store: StoreSettings
    analysis: AnalysisSettings
    server: ServerSettings


def command(
    store: StoreSettings, analysis: AnalysisSettings, server: ServerSettings
) -> tuple[list[str], dict[str, str]]:
    """Return the arguments and the whole environment of the dashboard's process."""
    handover = msgspec.json.encode(Settings(store, analysis, server), enc_hook=str).decode()
    # -P: a file such as plotly.py in the user's working folder must not be imported.
    return [sys.executable, "-P", "-m", "lextrace_dashboard"], {**os.environ, HANDOVER: handover}


@cache
def settings() -> Settings:
    """In the dashboard's process, the settings that `command` was given."""
    return msgspec.json.decode(
        os.environ[HANDOVER], type=Settings, dec_hook=lambda kind, value: kind(value)
    )
