"""Ed25519 signatures on JSON statements, for checkpoints and bundles."""

import json
import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from lextrace_collectors.crypto.secret_files import read_or_create
from lextrace_collectors.errors import UserError
from lextrace_collectors.settings.privacy import SigningSettings
from lextrace_collectors.wording import Language, say


class Unsound(Exception):
    """A signed document is damaged or was changed."""

    def __init__(self, damage: str, name: str = "") -> None:
        self._damage, self._name = damage, name
        super().__init__(self.reason("en"))

    def reason(self, language: Language) -> str:
        return say(f"bundle.damage.{self._damage}", language, name=self._name)


class Signed(NamedTuple):
    statement: dict[str, Any]
    public_key: str


def sign(settings: SigningSettings, kind: str, facts: dict[str, Any]) -> bytes:
    key = _private_key(settings)
    made = datetime.now(UTC).isoformat(timespec="seconds")
    statement = {"format": f"lextrace {kind} 1", "signed_at": made, **facts}
    document = {
        "statement": statement,
        "public_key": key.public_key().public_bytes_raw().hex(),
        "signature": key.sign(_canonical(statement)).hex(),
    }
    return json.dumps(document, indent=2).encode() + b"\n"


def read_signed(document: bytes, kind: str) -> Signed:
    """This shows that the key it names signed it, and nothing about whose key that is."""
    try:
        parsed = json.loads(document)
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(parsed["public_key"]))
        key.verify(bytes.fromhex(parsed["signature"]), _canonical(parsed["statement"]))
        if parsed["statement"]["format"] != f"lextrace {kind} 1":
            raise Unsound("foreign")
    except InvalidSignature:
        raise Unsound("signature") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Unsound("foreign") from None
    return Signed(parsed["statement"], key.public_bytes_raw().hex())


def own_public_key(settings: SigningSettings) -> str | None:
    """None if nothing has been signed here yet."""
    return ensure_public_key(settings) if settings.path.exists() else None


def ensure_public_key(settings: SigningSettings) -> str:
    """Makes the key pair if there is none yet."""
    return _private_key(settings).public_key().public_bytes_raw().hex()


def public_key(typed: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", key := "".join(typed.split()).lower()):
        raise UserError("a public key is 64 hexadecimal digits, as `lextrace checkpoint` prints it")
    return key


def _canonical(statement: object) -> bytes:
    return json.dumps(statement, sort_keys=True, separators=(",", ":")).encode()


def _private_key(settings: SigningSettings) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(read_or_create(settings.path, _new_key), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise UserError(f"{settings.path} is not an unencrypted Ed25519 private key in PEM")
    return key


def _new_key() -> bytes:
    return Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
