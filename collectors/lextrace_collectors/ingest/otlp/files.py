"""Reads trace files piece by piece, so that a bad piece loses no other."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count, islice, pairwise
from typing import IO

from lextrace_collectors.ingest.otlp import compression, counts, documents
from lextrace_collectors.ingest.otlp.from_json import json_errors
from lextrace_collectors.ingest.otlp.from_protobuf import from_protobuf
from lextrace_collectors.ingest.otlp.protocol import (
    MAX_DOCUMENT_BYTES,
    MIB,
    Malformed,
    Rejections,
    Report,
    Request,
    TooLarge,
    all_records,
)
from lextrace_collectors.ingest.otlp.wire import FIRST, SECOND

NOT_BLANK = re.compile(r"[^\s\ufeff]")
MOST_GAPS = 1000  # The parser counts lines from the top for each error.
TOO_LARGE = (
    f"one document is larger than {MAX_DOCUMENT_BYTES // MIB} MiB; "
    "write it as JSON Lines, one request a line"
)


def _refuse(problem: Malformed) -> None:
    raise problem


def read_file(stream: IO[bytes], report: Report = _refuse) -> Iterator[Request]:
    """The export requests in a file of any format that `documents` knows, compressed or not.

    `report` is told of each piece that cannot be read, and reading goes on. Without it, the first
    such piece raises `Malformed`.
    """
    content = compression.content_of(stream, report)
    head = content.peek()
    # JSON may start with a newline, which is protobuf's first tag, but never holds the second.
    if head.startswith(FIRST) and SECOND in head:
        yield from _protobuf(content.read(MAX_DOCUMENT_BYTES + 1), "", report)
    elif head[:1] < b"\x09" and head[4:5] == FIRST and SECOND in head:
        yield from _framed_protobuf(content, report)
    elif head.startswith(b"PK\x03\x04") or head[257:263] in (b"ustar\0", b"ustar "):
        advice = "unpack it and import the files in it"
        report(Malformed(f"this is a ZIP or tar archive; {advice}", "archive"))
    else:
        text = io.TextIOWrapper(content, json.detect_encoding(head), "surrogateescape")
        try:
            yield from _json(text, report)
        except UnicodeError:
            report(Malformed("the text is not UTF-8", "encoding"))


@contextmanager
def _piece(place: str, report: Report) -> Iterator[Rejections]:
    rejections = Rejections()
    try:
        yield rejections
    except Malformed as error:
        report(error.at(place))
    else:
        if rejections.count:
            left_out = f"{rejections.count} left out, the first being {rejections.reason}"
            report(Malformed(left_out, "left_out").at(place))


def _protobuf(body: bytes, place: str, report: Report) -> Iterator[Request]:
    """Protobuf does not name its type: only the right one finds trace ids where they belong."""
    with _piece(place, report) as rejections:
        if len(body) > MAX_DOCUMENT_BYTES:
            raise TooLarge(TOO_LARGE)
        counts.check_protobuf(body, "traces", counts.IMPORTED)
        request = from_protobuf(body, "traces", rejections)
        if not any(len(span.trace_id) == 16 for span in all_records(request)):
            counts.check_protobuf(body, "logs", counts.IMPORTED)
            with suppress(Malformed):
                logs = from_protobuf(body, "logs", of_logs := Rejections())
                if any(
                    log.time_unix_nano or log.observed_time_unix_nano or log.trace_id
                    for log in all_records(logs)
                ):
                    request = logs
                    rejections.count, rejections.reason = of_logs.count, of_logs.reason
        yield request


def _framed_protobuf(content: IO[bytes], report: Report) -> Iterator[Request]:
    """As the OpenTelemetry Collector's file exporter writes it: a length before each request."""
    for number in count(1):
        prefix = content.read(4)
        if not prefix:
            return
        length = int.from_bytes(prefix)
        if length > MAX_DOCUMENT_BYTES or len(body := content.read(length)) < length:
            report(Malformed(f"request {number}: the file is damaged or cut short", "cut"))
            return
        yield from _protobuf(body, f"request {number}: ", report)


def _json(text: IO[str], report: Report) -> Iterator[Request]:
    lines = _lines(text)
    first = list(islice(lines, 5))
    if not first:
        report(Malformed("the file is empty", "empty"))
    elif _one_document_a_line([line for _, line in first]):
        for number, line in chain(first, lines):
            yield from _documents(line.rstrip(), f"line {number}: ", report)
    else:
        # Blank lines are put back, so that the parser's line numbers are the file's.
        numbers = [0, *(number for number, _ in first)]
        start = "".join(
            "\n" * (n - m - 1) + line for m, (n, line) in zip(numbers, first, strict=False)
        )
        rest = text.read(max(0, MAX_DOCUMENT_BYTES + 1 - len(start)))
        yield from _documents(start + rest, "", report)


def _lines(text: IO[str]) -> Iterator[tuple[int, str]]:
    """Lines that are not blank. Of one past the limit, only enough to show that it is."""
    for number, line in enumerate(iter(lambda: text.readline(MAX_DOCUMENT_BYTES + 1), ""), 1):
        rest = line
        while len(line) > MAX_DOCUMENT_BYTES and rest and not rest.endswith("\n"):
            rest = text.readline(MIB)
        if NOT_BLANK.search(line):
            yield number, line


def _one_document_a_line(first: list[str]) -> bool:
    """Judged on several lines, because the first may be the broken one."""
    lines = [first[0].strip(), *(line.rstrip() for line in first[1:])]
    whole = [line[:1] + line[-1:] in ("{}", "[]") for line in lines]
    if whole[0] or any(map(all, pairwise(whole))):
        return True
    listed = any(line.lstrip().startswith(("]", "}", ",")) or line.endswith("},") for line in lines)
    return any(whole) and not listed


def _documents(text: str, place: str, report: Report) -> Iterator[Request]:
    """There may be several in a row, as `cat`, `jq` and the console exporter leave them."""
    decoder, position, failures = json.JSONDecoder(), 0, 0
    while found := NOT_BLANK.search(text, position):
        try:
            if not position:
                _check_size(text)
            with json_errors():
                document, position = decoder.raw_decode(text, found.start())
                text[found.start() : position].encode()  # Fails on bytes that were escaped.
        except Malformed as error:
            report(error.at(place))
            # What a program printed may stand between its spans, each of which starts a line.
            position, failures = text.find("\n{", found.start()), failures + 1
            if position < 0 or isinstance(error, TooLarge):
                return
            if failures == MOST_GAPS:
                report(Malformed(f"gave up after {MOST_GAPS} pieces that are not JSON", "not_json"))
                return
            continue
        for export in documents.unwrap(document):
            with _piece(place, report) as rejections:
                counts.check_document(export, counts.IMPORTED)
                yield from documents.read_export(export, rejections)


def _check_size(text: str) -> None:
    if len(text) > MAX_DOCUMENT_BYTES:
        raise TooLarge(TOO_LARGE)
    if len(text) > counts.IMPORTED.json_values:
        counts.check_json(text.encode("ascii", "ignore"), counts.IMPORTED)
