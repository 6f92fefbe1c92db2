"""Requests to law.go.kr: paced, retried and timed out, with the key kept out of every message."""

import logging
import re
import threading
import time
from typing import Any

import httpx

from lextrace.legal.korea._payloads import parsed

_RETRIED = {404, 429, 500, 502, 503, 504}  # Valid requests get a 404 in bursts.
_WEB_PAGE = re.compile("<!doctype html|<html", re.IGNORECASE)
_ATTEMPTS = 3
_LARGEST_REPLY = 32 * 2**20
_REST_SECONDS = 30.0
# Without these a valid key is refused.
_HEADERS = {"Referer": "https://www.law.go.kr/", "User-Agent": "Mozilla/5.0 (compatible; lextrace)"}


class Unavailable(Exception):
    """The service gave no usable reply. The message holds nothing of the request or the reply."""


def _hide_key(record: logging.LogRecord) -> bool:
    """httpx logs each URL, and the key travels in it."""
    message = record.getMessage()
    if "OC=" in message:
        record.msg, record.args = re.sub(r"\bOC=[^&\s]*", "OC=hidden", message), ()
    return True


def _is_passing_fault(text: str) -> bool:
    """Under load the service sends these with HTTP 200. A page that refuses the key is final."""
    is_refusal = "사용자 정보 검증" in text or "미신청" in text
    return not text.strip() or (bool(_WEB_PAGE.search(text[:500])) and not is_refusal)


class Client:
    def __init__(self, key: str, url: str, timeout: float, interval: float) -> None:
        logging.getLogger("httpx").addFilter(_hide_key)
        self._key = key
        self._url = url.rstrip("/")
        self._http = httpx.Client(headers=_HEADERS, timeout=timeout)
        self._timeout = timeout
        self._interval = interval
        self._lock = threading.Lock()
        self._next_request = 0.0
        self._resting_until = 0.0

    def close(self) -> None:
        self._http.close()

    def get(self, endpoint: str, root: str, **params: str | int) -> dict[str, Any]:
        """The contents of the reply's `root` element."""
        text = self._fetch(endpoint, params)
        reply = parsed(text)
        contents = reply.get(root) if isinstance(reply, dict) else None
        if isinstance(contents, dict) and contents.get("resultCode", "00") == "00":
            return contents
        # Errors come as HTTP 200.
        if "사용자 정보 검증" in text:
            raise self._rest("it refused the key, or this machine's address is not registered")
        if "미신청" in text:
            raise Unavailable("the key is not subscribed to this kind of document")
        raise Unavailable("its reply held no document")

    def _fetch(self, endpoint: str, params: dict[str, str | int]) -> str:
        if time.monotonic() < self._resting_until:
            raise Unavailable("it failed a moment ago")
        url = f"{self._url}/{endpoint}"
        query = {"OC": self._key, "type": "XML", **params}
        for attempt in range(_ATTEMPTS):
            self._wait(self._interval * 2**attempt)
            try:
                with self._http.stream("GET", url, params=query) as response:
                    if response.status_code == 200:
                        if not _is_passing_fault(text := self._body(response)):
                            return text
                        problem = "it answered with an empty page or a web page"
                        continue
                    problem = f"it answered HTTP {response.status_code}"
                    if response.status_code not in _RETRIED:
                        break
            except httpx.TimeoutException:
                problem = "it did not answer in time"
                break
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                problem = f"the connection failed ({type(error).__name__})"
        raise self._rest(problem)

    def _body(self, response: httpx.Response) -> str:
        body, deadline = bytearray(), time.monotonic() + self._timeout
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > _LARGEST_REPLY or time.monotonic() > deadline:
                raise self._rest("its reply was too long or too slow")
        return body.decode(errors="replace")

    def _wait(self, gap: float) -> None:
        with self._lock:
            time.sleep(max(0.0, self._next_request - time.monotonic()))
            self._next_request = time.monotonic() + gap

    def _rest(self, problem: str) -> Unavailable:
        """So that an answer with many citations waits out an outage once, not for each."""
        self._resting_until = time.monotonic() + _REST_SECONDS
        return Unavailable(problem)
