"""Every setting of `serve`, and how they reach the processes that it starts."""

import os
import sys
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import urlsplit

import msgspec

from lextrace_collectors.settings.access import AccessSettings
from lextrace_collectors.settings.addresses import ListenSettings
from lextrace_collectors.settings.legal import LawApiSettings
from lextrace_collectors.settings.privacy import (
    RedactionSettings,
    RetentionSettings,
    SigningSettings,
)
from lextrace_collectors.settings.second_reader import ReaderSettings
from lextrace_collectors.settings.store import AnalysisSettings, StoreSettings
from lextrace_collectors.settings.webhooks import WebhookSettings

# In the environment, because `ps` would show passwords among arguments.
HANDOVER = "_LEXTRACE_SERVING"


@dataclass(frozen=True, kw_only=True)
class Serving:
    store: StoreSettings = field(default_factory=StoreSettings)
    analysis: AnalysisSettings = field(default_factory=AnalysisSettings)
    server: ListenSettings = field(default_factory=ListenSettings)
    law: LawApiSettings = field(default_factory=LawApiSettings)
    reader: ReaderSettings = field(default_factory=ReaderSettings)
    access: AccessSettings = field(default_factory=AccessSettings)
    webhooks: WebhookSettings = field(default_factory=WebhookSettings)
    redaction: RedactionSettings = field(default_factory=RedactionSettings)
    retention: RetentionSettings = field(default_factory=RetentionSettings)
    signing: SigningSettings = field(default_factory=SigningSettings)
    tour: tuple[tuple[str, str], ...] = ()  # The demo's most telling traces: a rule and an id.

    @property
    def dashboard_url(self) -> str:
        if self.access.public_url:
            return self.access.public_url.rstrip("/")
        everywhere = self.server.host in ("0.0.0.0", "::")
        port = self.server.port
        return f"http://{f'localhost:{port}' if everywhere else self.server.address(port)}"

    @property
    def host_names(self) -> tuple[str, ...]:
        """The names, beyond loopback's own, under which the user says this server is reached."""
        public = urlsplit(self.access.public_url or "").hostname
        return (*self.server.allowed_hosts, *filter(None, [public]))

    def command(self, module: str) -> tuple[list[str], dict[str, str]]:
        """The arguments and the whole environment of a process that runs with these settings."""
        handover = msgspec.json.encode(self, enc_hook=str).decode()
        # -P: a file such as plotly.py in the user's working folder must not be imported.
        return [sys.executable, "-P", "-m", module], {**os.environ, HANDOVER: handover}


@cache
def handed_over() -> Serving:
    """In a process that `Serving.command` describes, its settings."""
    return msgspec.json.decode(
        os.environ[HANDOVER], type=Serving, dec_hook=lambda kind, value: kind(value)
    )
