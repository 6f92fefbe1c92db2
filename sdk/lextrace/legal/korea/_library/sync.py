"""Fills a statute folder from the public legalize-kr repository."""

import re
from pathlib import Path
from urllib.parse import quote

import httpx

from lextrace.legal._names import name_key
from lextrace.legal._provisions import Law
from lextrace.legal._sources import SourceError
from lextrace.legal.korea._library.folder import StatuteFolder, folder_name, live_version
from lextrace.legal.korea._library.statute_file import read_law

_NAME = re.compile(r"[\wㆍ][\wㆍ(),.-]{0,79}")
_LARGEST_FILE = 32 * 2**20
# A file is named for its kind of law. Where a namesake had the name first, the kind is repeated.
_FILES = (
    ("시행령", ("시행령", "시행령(대통령령)")),
    ("시행규칙", ("시행규칙", "시행규칙(총리령)", "시행규칙(부령)")),
    ("대한민국헌법", ("헌법",)),
    ("규칙", ("대법원규칙", "헌법재판소규칙", "총리령", "부령")),
    (("령", "규정", "직제"), ("대통령령", "대통령령(대통령령)")),
    ("", ("법률", "법률(법률)")),
)


def sync(name: str, path: Path, repository: str, timeout: float = 30.0) -> Law:
    """Download one law into the folder. On any failure the folder keeps what it had."""
    try:
        (path / "kr").mkdir(parents=True, exist_ok=True)
        key = name_key(StatuteFolder(path).names.official(name) or name)
        if not _NAME.fullmatch(key) or not folder_name(key):
            raise SourceError("that is not the name of a law")
        texts = _download_all(key, repository, timeout)
        laws = (read_law(text, source) for source, text in texts.items())
        law = live_version(law for law in laws if name_key(law.name) == key)
        if law is None:
            raise SourceError("the repository has no such law; give its full official name")
        target = path / law.source
        target.parent.mkdir(exist_ok=True)
        partial = target.with_suffix(".part")
        partial.write_bytes(texts[law.source].encode())
        partial.replace(target)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SourceError(f"cannot download {name}: {error}") from error
    except (OSError, UnicodeError, SourceError) as error:
        raise SourceError(f"cannot save {name}: {error}") from error
    return law


def _download_all(key: str, repository: str, timeout: float) -> dict[str, str]:
    stems = next(stems for ending, stems in _FILES if key.endswith(ending))
    texts = {}
    with httpx.Client(timeout=timeout, follow_redirects=True) as http:
        for source in (f"kr/{folder_name(key)}/{stem}.md" for stem in stems):
            with http.stream("GET", f"{repository.rstrip('/')}/{quote(source)}") as response:
                if response.status_code != 404:
                    texts[source] = _body(response)
    return texts


def _body(response: httpx.Response) -> str:
    if response.status_code != 200:
        raise httpx.HTTPError(f"the repository answered HTTP {response.status_code}")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > _LARGEST_FILE:
            raise SourceError("the file is over 32 MB")
    return body.decode("utf-8-sig")
