"""The key behind a store's pseudonyms, and how a real name is found among them.

The store notes each key and set of patterns that it was redacted with. A pattern may itself name a
client, so the note is encrypted with that key.
"""

import base64
import hmac
import json
import secrets
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lextrace_collectors.errors import UserError
from lextrace_collectors.redaction.text import Redactor
from lextrace_collectors.secret_files import read_or_create
from lextrace_collectors.settings.privacy import RedactionSettings
from lextrace_collectors.store import Record, Store, TraceFilter

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

KIND = "redaction"


def key_file(store: Store) -> Path | None:
    path = store.db.path
    return path.with_name(f"{path.name}.redaction-key") if path else None


def redactor(store: Store, settings: RedactionSettings) -> Redactor:
    key = _key(store, settings) or _new_key(store)
    patterns = json.dumps(settings.redact_pattern).encode()
    body = {"patterns": _cipher(key).encrypt(patterns).decode()}
    store.records.add(Record("", KIND, body, id=hmac.digest(key, b"\0" + patterns, "sha256").hex()))
    return Redactor(key, settings.redact_pattern)


def stored_forms(store: Store, settings: RedactionSettings, name: str) -> list[str]:
    """A name as typed, and as redaction has stored it: a user's may be an e-mail address."""
    if not (notes := store.records.find(KIND)):
        return [name]
    from cryptography.fernet import InvalidToken

    key, forms = _key(store, settings), []
    for note in notes:
        with suppress(InvalidToken):
            patterns = json.loads(_cipher(key).decrypt(note.body["patterns"]))
            forms.append(Redactor(key, patterns).text(name))
    if not forms:
        raise UserError(
            "this store is redacted, and without its key a name may be missed behind its "
            "pseudonym; set LEXTRACE_REDACTION_KEY to the key that the collector uses"
        )
    return list(dict.fromkeys([name, *forms]))


def as_stored(store: Store, settings: RedactionSettings, wanted: TraceFilter) -> TraceFilter:
    """The filter, with the pseudonym of any name that is stored only so."""
    for scope in ("user", "matter", "conversation"):
        name = getattr(wanted, scope)
        if name and not _has(store, {scope: name}):
            forms: list[dict[str, Any]] = [{scope: f} for f in stored_forms(store, settings, name)]
            wanted = replace(wanted, **next((form for form in forms if _has(store, form)), {}))
    return wanted


def _has(store: Store, names: dict[str, Any]) -> bool:
    return bool(store.traces.find(TraceFilter(**names), limit=1))


def _new_key(store: Store) -> bytes:
    if (path := key_file(store)) is None:
        raise UserError(
            "redaction on PostgreSQL needs --redaction-key, the same on every collector, "
            "so that they all give one number the same pseudonym"
        )
    if store.records.find(KIND, limit=1) and not path.exists():
        raise UserError(f"this store's redaction key is not in {path}; set --redaction-key")
    return _key_in(path)


def _key(store: Store, settings: RedactionSettings) -> bytes:
    """Empty if there is none."""
    if settings.redaction_key:
        return settings.redaction_key.encode()
    path = key_file(store)
    return _key_in(path) if path and path.exists() else b""


def _key_in(path: Path) -> bytes:
    """One that was restored by hand has whatever its editor put around it."""
    saved = read_or_create(path, lambda: secrets.token_hex(32).encode())
    if not (key := saved.removeprefix(BOM_UTF8).strip()):
        raise UserError(f"the redaction key in {path} is empty; restore it or set --redaction-key")
    return key


def _cipher(key: bytes) -> "Fernet":
    from cryptography.fernet import Fernet  # A collector that does not redact never loads it.

    return Fernet(base64.urlsafe_b64encode(hmac.digest(key, b"\0cipher", "sha256")))
