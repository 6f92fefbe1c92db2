"""Downloads single laws from the public legalize-kr repository, with no need of git."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from lextrace.legal._names import name_key
from lextrace.legal._provisions import Law
from lextrace.legal._sources import SourceError
from lextrace.legal.korea._library.file_names import likely_paths, namesake_paths
from lextrace.legal.korea._library.statute_file import read_header, read_law
from lextrace.legal.korea._library.statutes import Statutes, folder_name

if TYPE_CHECKING:
    import httpx

_NAME = re.compile(r"[\wㆍ「][^/\\:*?\"<>|\0-\x1f]{0,119}")
_LARGEST_FILE = 32 * 2**20
_AT_ONCE = 4


def sync_law(name: str, path: Path, repository: str, timeout: float = 30.0) -> Law:
    """Download one law into the folder. On any failure the folder keeps what it had."""
    import httpx

    try:
        (path / "kr").mkdir(parents=True, exist_ok=True)
        key = name_key(Statutes(path, None).names.official(name) or name)
        if not _NAME.fullmatch(key) or not folder_name(key):
            raise SourceError("that is not the name of a law")
        with httpx.Client(base_url=repository, timeout=timeout, follow_redirects=True) as http:
            law, text = _live_version(key, http)
        # It is filed under its present name, where a folder with no index looks for it.
        folder, file = law.source.split("/")[1:]
        target = path / "kr" / (folder if folder == key else folder_name(key)) / file
        target.parent.mkdir(exist_ok=True)
        unfinished = target.with_suffix(".part")
        unfinished.write_bytes(text.encode())
        unfinished.replace(target)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SourceError(f"cannot download {name}: {error}") from error
    except (OSError, UnicodeError, SourceError) as error:
        raise SourceError(f"cannot save {name}: {error}") from error
    return law


def _live_version(key: str, http: "httpx.Client") -> tuple[Law, str]:
    """Of namesakes, the latest that has articles: the others are repeal stubs or long obsolete."""
    for paths in likely_paths(key):
        texts = _download(paths, http)
        texts |= _download([other for path in texts for other in namesake_paths(path, key)], http)
        laws = ((read_law(text, path), text) for path, text in texts.items())
        found = [
            (law, text)
            for law, text in laws
            if law.articles and name_key(law.name) == key and not read_header(text).repealed
        ]
        if found:
            return max(found, key=lambda each: each[0].effective or date.min)
    raise SourceError("the repository has no such law in force; give its full official name")


def _download(paths: list[str], http: "httpx.Client") -> dict[str, str]:
    """The files that exist."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        texts = zip(paths, pool.map(partial(_file, http), paths), strict=True)
        return {path: text for path, text in texts if text is not None}


def _file(http: "httpx.Client", path: str) -> str | None:
    with http.stream("GET", quote(path)) as response:
        if response.status_code == 404:
            response.read()  # So that the connection is used again.
            return None
        if response.status_code != 200:
            raise SourceError(f"the repository answered HTTP {response.status_code}")
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > _LARGEST_FILE:
                raise SourceError("the file is over 32 MB")
    return body.decode("utf-8-sig")
