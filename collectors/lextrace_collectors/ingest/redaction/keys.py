"""The key behind a store's pseudonyms, and how a real name is found among them.

The store notes each key and set of patterns that it was redacted with. A pattern may itself name a
client, so the note is encrypted with that key.
"""

import base64
import hmac
import json
import secrets
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lextrace_collectors.crypto.secret_files import read_or_create
from lextrace_collectors.errors import UserError
from lextrace_collectors.ingest.redaction.text import Redactor
from lextrace_collectors.settings.privacy import RedactionSettings
from lextrace_collectors.store import Record, Store, TraceFilter

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

KIND = "redaction"


def key_file(store: Store) -> Path | None:
    path = store.path
    return path.with_name(f"{path.name}.redaction-key") if path else None


def redactor(store: Store, settings: RedactionSettings) -> Redactor:
    spellings = _spellings(store, settings) or _new_key(store)
    if not spellings[0]:
        raise UserError(
            f"the redaction key in {key_file(store)} is empty; restore it or set --redaction-key"
        )
    key = next((key for key, _ in _used(store, spellings)), spellings[0])
    patterns = json.dumps(settings.redact_pattern).encode()
    body = {"patterns": _cipher(key).encrypt(patterns).decode()}
    store.records.add(Record("", KIND, body, id=hmac.digest(key, b"\0" + patterns, "sha256").hex()))
    return Redactor(key, settings.redact_pattern)


def stored_forms(store: Store, settings: RedactionSettings, name: str) -> list[str]:
    """A name as typed, and as redaction has stored it: a user's may be an e-mail address."""
    if not store.records.find(KIND, limit=1):
        return [name]
    used = _used(store, _spellings(store, settings))
    forms = [Redactor(key, patterns).text(name) for key, patterns in used]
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


def _used(store: Store, keys: list[bytes]) -> Iterator[tuple[bytes, list[str]]]:
    """Those of the keys that the store was redacted with, and their patterns, latest first."""
    from cryptography.fernet import InvalidToken

    for note, key in product(store.records.find(KIND), keys):
        with suppress(InvalidToken):
            yield key, json.loads(_cipher(key).decrypt(note.body["patterns"]))


def _new_key(store: Store) -> list[bytes]:
    if (path := key_file(store)) is None:
        raise UserError(
            "redaction on PostgreSQL needs --redaction-key, the same on every collector, "
            "so that they all give one number the same pseudonym"
        )
    if store.records.find(KIND, limit=1) and not path.exists():
        raise UserError(f"this store's redaction key is not in {path}; set --redaction-key")
    return _spellings_in(path)


def _spellings(store: Store, settings: RedactionSettings) -> list[bytes]:
    """What the key may be. Empty if there is none."""
    if settings.redaction_key:
        return [settings.redaction_key.encode()]
    path = key_file(store)
    return _spellings_in(path) if path and path.exists() else []


def _spellings_in(path: Path) -> list[bytes]:
    """An editor's BOM is no part of a key, unless the store was redacted with it."""
    saved = read_or_create(path, lambda: secrets.token_hex(32).encode()).strip()
    return list(dict.fromkeys([saved.removeprefix(BOM_UTF8).strip(), saved]))


def _cipher(key: bytes) -> "Fernet":
    from cryptography.fernet import Fernet  # A collector that does not redact never loads it.

    return Fernet(base64.urlsafe_b64encode(hmac.digest(key, b"\0cipher", "sha256")))
