"""One answer's evidence as a signed ZIP file, which can be checked with no store or network."""

import hashlib
import io
import lzma
import re
import zipfile
import zlib
from datetime import date
from typing import IO

import msgspec

from lextrace_collectors.audit.as_json import record_json
from lextrace_collectors.audit.assembly import audit_now
from lextrace_collectors.audit.report import report
from lextrace_collectors.crypto import signing
from lextrace_collectors.crypto.signing import Signed, Unsound
from lextrace_collectors.errors import UserError
from lextrace_collectors.ingest.otlp.to_json import to_json
from lextrace_collectors.settings.privacy import SigningSettings
from lextrace_collectors.settings.store import AnalysisSettings
from lextrace_collectors.store import Store
from lextrace_collectors.wording import Language

MANIFEST = "manifest.json"
MOST_BYTES = 2 << 30
LONGEST_MANIFEST = 1 << 20
# The folder is not signed, so it must not lead out of the place where the bundle is unpacked.
_MANIFEST_PATH = re.compile(r"(?:[^./\\:][^/\\:]*/)?" + re.escape(MANIFEST))
_DS_STORE = b"\0\0\0\1Bud1"
_APPLE_DOUBLE = b"\0\5\x16\7\0\2\0\0"
_LONGEST_APPLE_DOUBLE = 8 << 10
# A tag, as against a `<` that falls by chance among binary attributes.
_TAG = re.compile(rb"<[a-z](?:[a-z]{3}|\w*+>|[^>]*[\s/][a-z]{3,}+\s*+=)", re.IGNORECASE)
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
)


def bundle(
    store: Store,
    trace_id: str,
    analysis: AnalysisSettings,
    settings: SigningSettings,
    language: Language,
    as_of: date | None = None,
) -> bytes:
    """Every file is written from one reading of the store, so none contradicts another."""
    audit, segments = audit_now(store, trace_id, analysis, as_of)
    if not audit.intact:
        raise UserError("this trace's record was altered, so it is not signed; run lextrace verify")
    audit = audit.alone()
    records = [*audit.records, *store.records.shared(audit.texts)]
    files = {
        "report.html": report(audit, language),
        "spans.otlp.jsonl": b"".join(to_json(segment) + b"\n" for segment in segments),
        "findings.json": _json([finding.as_json(language) for finding in audit.findings]),
        "records.json": _json(list(map(record_json, records))),
    }
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    files[MANIFEST] = signing.sign(settings, "bundle", {"trace_id": trace_id, "files": digests})
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def check_bundle(file: IO[bytes]) -> Signed:
    """Raises `Unsound` unless it holds just the files that were signed."""
    try:
        with zipfile.ZipFile(file) as archive:
            return _check(archive)
    except _DAMAGE:
        raise Unsound("unreadable") from None


def _check(archive: zipfile.ZipFile) -> Signed:
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise UserError(f"a bundle may hold at most {MOST_BYTES >> 30} GiB")
    paths = archive.namelist()
    folder = _folder(paths)
    if (
        folder + MANIFEST not in paths
        or archive.getinfo(folder + MANIFEST).file_size > LONGEST_MANIFEST
    ):
        raise Unsound("foreign")
    signed = signing.read_signed(archive.read(folder + MANIFEST), "bundle")
    digests = signed.statement.get("files")
    if not isinstance(digests, dict) or not isinstance(signed.statement.get("trace_id"), str):
        raise Unsound("foreign")
    paths = _without_packaging(archive, folder, [MANIFEST, *digests])
    names = {path.removeprefix(folder) for path in paths}
    if len(names) < len(paths):
        raise Unsound("doubled")
    if outside := [path for path in paths if not path.startswith(folder)]:
        raise Unsound("added", f"{outside[0]!r:.80}")
    for name in sorted({*names, *digests} - {MANIFEST}):
        if (name in names) != (name in digests):
            raise Unsound("added" if name in names else "removed", f"{name!r:.80}")
        with archive.open(folder + name) as member:
            if hashlib.file_digest(member, "sha256").hexdigest() != digests[name]:  # type: ignore[call-overload]
                raise Unsound("changed", f"{name!r:.80}")
    return signed


def _without_packaging(archive: zipfile.ZipFile, folder: str, signed: list[str]) -> list[str]:
    """Every path but the folders' own entries and macOS Finder's, known by place and content."""
    folders = {folder, "__MACOSX/", f"__MACOSX/{folder}"}
    magic = {f"__MACOSX/{folder}._{name}": _APPLE_DOUBLE for name in (*signed, ".DS_Store")}
    magic |= {f"{folder}.DS_Store": _DS_STORE, ".DS_Store": _DS_STORE}
    if folder:
        magic[f"__MACOSX/._{folder[:-1]}"] = _APPLE_DOUBLE

    def is_packaging(member: zipfile.ZipInfo) -> bool:
        if member.filename not in magic:
            return member.filename in folders and not member.file_size
        with archive.open(member) as file:
            head = file.read(_LONGEST_APPLE_DOUBLE)
        if not head.startswith(magic[member.filename]):
            return False
        # Windows shows ._report.html, and a browser would render a page that follows the header.
        is_page = member.filename.lower().endswith(".html") and _TAG.search(head)
        return head.startswith(_DS_STORE) or (member.file_size == len(head) and not is_page)

    return [member.filename for member in archive.infolist() if not is_packaging(member)]


def _folder(names: list[str]) -> str:
    """A browser may unpack a download, and packing it again puts its files in a folder."""
    return min(filter(_MANIFEST_PATH.fullmatch, names), key=len, default="").removesuffix(MANIFEST)


def _json(document: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"
