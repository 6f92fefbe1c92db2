"""Where alerts go. With no URL, nothing is sent."""

import re
from dataclasses import dataclass, field
from typing import Literal

from lextrace_collectors.errors import UserError
from lextrace_collectors.model.finding import Kind
from lextrace_collectors.settings.access import require_url

_BASE64 = r"(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2,3}={0,2})?"


@dataclass(frozen=True, kw_only=True)
class WebhookSettings:
    webhook_url: str | None = field(default=None, repr=False)
    """Post an alert to this URL for each new group of findings, as signed JSON."""

    webhook_secret: str | None = field(default=None, repr=False)
    """The secret that signs those alerts."""

    slack_url: str | None = field(default=None, repr=False)
    """Post the alerts to this Slack incoming webhook."""

    alert_severity: Literal["error", "warning", "info"] = "warning"
    """Alert on findings of this severity or worse."""

    alert_kind: tuple[Kind, ...] = ()
    """Alert only on this kind of finding; `failure` is a failed run. May be repeated."""

    alert_text: bool = False
    """Add a finding's sentence, which can quote a client, to its alert."""

    alert_language: Literal["en", "ko"] = "en"
    """The language of alerts."""

    def __post_init__(self) -> None:
        for flag, url in (("--webhook-url", self.webhook_url), ("--slack-url", self.slack_url)):
            if url:
                require_url(flag, url)
        secret = self.webhook_secret or ""
        if secret.startswith("whsec_") and not re.fullmatch(_BASE64, secret[6:]):
            raise UserError("a --webhook-secret that begins with whsec_ must go on in base64")
        if self.webhook_url and not self.webhook_secret:
            raise UserError("--webhook-url needs --webhook-secret, with which alerts are signed")
