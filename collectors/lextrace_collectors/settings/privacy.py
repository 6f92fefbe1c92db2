"""What is kept of clients' data, for how long, and which key vouches for it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from lextrace_collectors.errors import UserError


@dataclass(frozen=True, kw_only=True)
class RedactionSettings:
    redact: bool = False
    """Replace resident, phone, card and account numbers and e-mail addresses before storing."""

    redact_pattern: tuple[str, ...] = ()
    """Also replace what this regular expression matches. May be repeated; implies --redact."""

    redaction_key: str | None = field(default=None, repr=False)
    """The secret from which pseudonyms are made. For SQLite, by default a file beside the store."""

    digest_key: str | None = field(default=None, repr=False)
    """The key of agents that record digests only, with which a name is found behind its digest."""

    def __post_init__(self) -> None:
        for pattern in self.redact_pattern:
            try:
                re.compile(pattern)
            except re.error as error:
                raise UserError(f"--redact-pattern {pattern!r} is not valid: {error}") from error
        if self.redaction_key is not None and len(self.redaction_key) < 16:
            raise UserError("--redaction-key needs 16 characters or more, or it could be guessed")

    @property
    def wanted(self) -> bool:
        return self.redact or bool(self.redact_pattern)


@dataclass(frozen=True, kw_only=True)
class RetentionSettings:
    keep_days: float | None = None
    """Erase traces that arrived more than this many days ago."""

    keep_other_days: float | None = None
    """The same for traces with no AI step. By default 7 days, or --keep-days if that is less."""

    def __post_init__(self) -> None:
        for flag, days in (("keep", self.keep_days), ("keep-other", self.keep_other_days)):
            if days is not None and not 0 < days <= 36_500:
                raise UserError(f"--{flag}-days must be more than 0 and at most 36500")

    @property
    def other_days(self) -> float | None:
        return self.keep_other_days or (self.keep_days and min(self.keep_days, 7))


@dataclass(frozen=True, kw_only=True)
class SigningSettings:
    signing_key: Path | None = None
    """The Ed25519 key file that signs bundles and checkpoints. It is made if it is missing."""

    @property
    def path(self) -> Path:
        return self.signing_key or platformdirs.user_data_path("lextrace") / "signing-key.pem"
