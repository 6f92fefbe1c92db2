"""Which traces an erasure or a hold is about."""

import re
from dataclasses import asdict, dataclass

from cyclopts import Parameter

from lextrace_collectors.errors import UserError
from lextrace_collectors.ingest.redaction import stored_forms
from lextrace_collectors.settings.privacy import RedactionSettings
from lextrace_collectors.store import Store
from lextrace_collectors.store.ledger.holds import Scope


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Subject:
    trace: str | None = None
    """One trace, by its id."""

    conversation: str | None = None
    """Every turn of this conversation."""

    user: str | None = None
    """Every trace of this user."""

    matter: str | None = None
    """Every trace of this matter."""

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def resolve(self, store: Store, redaction: RedactionSettings) -> tuple[Scope, list[str]]:
        """The column that names it, and the values under which it may be stored."""
        if len(self.given) != 1 or not all(self.given.values()):
            raise UserError("name exactly one of --trace, --conversation, --user and --matter")
        if self.trace:
            whole = re.fullmatch("[0-9a-f]{32}", self.trace.lower())
            return "trace_id", [whole[0] if whole else store.traces.resolve(self.trace)]
        scope: Scope = "user" if self.user else "matter" if self.matter else "conversation"
        return scope, stored_forms(store, redaction, self.given[scope])


NOBODY = Subject()
