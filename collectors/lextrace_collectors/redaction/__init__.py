"""Replaces personal numbers and addresses with keyed pseudonyms, before anything is stored."""

import secrets

from lextrace_collectors.errors import UserError
from lextrace_collectors.redaction.requests import redact_request
from lextrace_collectors.redaction.text import Redactor
from lextrace_collectors.secret_files import read_or_create
from lextrace_collectors.settings.privacy import RedactionSettings
from lextrace_collectors.store import Store

__all__ = ["Redactor", "redact_request", "redactor", "stored_forms"]

_KEY_SUFFIX = ".redaction-key"


def redactor(store: Store, settings: RedactionSettings) -> Redactor:
    if settings.redaction_key:
        return Redactor(settings.redaction_key.encode(), settings.redact_pattern)
    if store.db.path is None:
        raise UserError(
            "redaction on PostgreSQL needs --redaction-key, the same on every collector, "
            "so that they all give one number the same pseudonym"
        )
    path = store.db.path.with_name(store.db.path.name + _KEY_SUFFIX)
    key = read_or_create(path, lambda: secrets.token_hex(32).encode())
    return Redactor(key.strip(), settings.redact_pattern)


def stored_forms(store: Store, settings: RedactionSettings, name: str) -> list[str]:
    """A user's name may be an e-mail address, which redaction stored as a pseudonym."""
    path = store.db.path
    if settings.redaction_key or (path and path.with_name(path.name + _KEY_SUFFIX).exists()):
        return list(dict.fromkeys([name, redactor(store, settings).text(name)]))
    return [name]
