"""`lextrace verify`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter

from lextrace_cli.opening import existing_store
from lextrace_cli.options import (
    DEFAULT_SIGNING,
    DEFAULT_STORE,
    JsonFlag,
    SigningFlags,
    StoreFlags,
)
from lextrace_cli.output import one_line, print_json
from lextrace_collectors import signing
from lextrace_collectors.errors import UserError
from lextrace_collectors.signing import Signed, Unsound
from lextrace_collectors.store import verification
from lextrace_collectors.store.verification import Head, Verification

_BREAKS = {
    "altered": "was altered",
    "missing": "is missing",
    "rewritten": "is not the one that a checkpoint signed",
}


def verify(
    bundle: Path | None = None,
    /,
    *,
    checkpoint: Annotated[tuple[Path, ...], Parameter(negative=())] = (),
    public_key: str | None = None,
    json: JsonFlag = False,
    store: StoreFlags = DEFAULT_STORE,
    key: SigningFlags = DEFAULT_SIGNING,
) -> int:
    """Check the store's hash chains, or an evidence bundle. The exit status is 1 if it was altered.

    Parameters
    ----------
    bundle
        A bundle to check in place of the store.
    checkpoint
        A checkpoint made earlier, which the chains must still contain. May be repeated.
    public_key
        The key that must have signed the bundle or the checkpoints.
    """
    required = signing.public_key(public_key) if public_key else None
    try:
        if bundle:
            trusted = required or signing.own_public_key(key)
            facts, lines = _bundle(bundle, required, trusted)
        else:
            facts, lines = _store(store.location, checkpoint, required)
    except Unsound as error:
        facts, lines = {"intact": False, "problem": str(error)}, [f"Not verified: {error}."]
    except OSError as error:
        raise UserError(f"cannot read {error.filename}: {error.strerror}") from error
    if json:
        print_json(facts)
    else:
        print(*map(one_line, lines), sep="\n")
    return 0 if facts["intact"] else 1


def _bundle(path: Path, required: str | None, trusted: str | None) -> tuple[Any, list[str]]:
    from lextrace_collectors.bundles import check_bundle

    with path.open("rb") as file:
        statement, signer = _signed_by(check_bundle(file), required)
    trace_id, signed_at = statement["trace_id"], statement.get("signed_at")
    facts = {"intact": True, "trace_id": trace_id, "signed_at": signed_at, "public_key": signer}
    whose = (
        "This is the expected key."
        if signer == trusted
        else "Ask its sender if this key is theirs."
    )
    lines = [
        f"The bundle of trace {trace_id} is as it was signed at {signed_at}.",
        f"Key {signer}. {whose}",
    ]
    return facts | {"key_known": signer == trusted}, lines


def _store(
    location: str, checkpoints: tuple[Path, ...], required: str | None
) -> tuple[Any, list[str]]:
    witnessed = [head for path in checkpoints for head in _heads(path, required)]
    with existing_store(location) as opened:
        result = verification.verify(opened.db, witnessed)
    facts = {
        "intact": result.intact,
        "checked": result.checked,
        "erased": len(result.erased),
        "traces": [
            {"trace_id": one_line(key) or None, "changes": sorted(changes)}
            for key, changes in sorted(result.changed.items())
        ],
        "breaks": [each._replace(writer=one_line(each.writer))._asdict() for each in result.breaks],
    }
    return facts, list(_describe(result))


def _heads(path: Path, required: str | None) -> list[Head]:
    try:
        signed = _signed_by(signing.read_signed(path.read_bytes(), "checkpoint"), required)
        heads = signed.statement["heads"]
        return [msgspec.convert([head[name] for name in Head._fields], Head) for head in heads]
    except (Unsound, msgspec.ValidationError, KeyError, TypeError) as error:
        raise Unsound(f"{path}: {error}") from None


def _signed_by(signed: Signed, required: str | None) -> Signed:
    if required and signed.public_key != required:
        raise Unsound(f"it was signed with another key, {signed.public_key}")
    return signed


def _describe(result: Verification) -> Iterator[str]:
    for trace_id, changes in sorted(result.changed.items()):
        subject = f"Trace {trace_id}" if trace_id else "Keys, holds, logs or statute texts"
        yield f"{subject}: something was {' and '.join(sorted(changes))}."
    for writer, number, cause in result.breaks:
        yield f"Chain {writer}: link {number:,} {_BREAKS[cause]}."
    yield (
        f"{'Intact' if result.intact else 'Altered'}. Segments and records checked: "
        f"{result.checked:,}. Chains: {len(result.heads):,}. Traces erased: {len(result.erased):,}."
    )
