"""Decompression that stops at a limit."""

import gzip
import io
import zlib
from typing import IO, Any, cast

import zstandard

from lextrace_collectors.ingest.otlp.protocol import (
    MAX_REQUEST_BYTES,
    MIB,
    Malformed,
    Report,
    TooLarge,
)

BUFFER_BYTES = 256 * 1024
ZSTD_STEP_BYTES = 512  # Which unpack to 16 MiB at most.
ENCODINGS = ("identity", "gzip", "x-gzip", "deflate", "zstd")
DAMAGED = (EOFError, gzip.BadGzipFile, zlib.error, zstandard.ZstdError)
TOO_LARGE = (
    f"the request is larger than {MAX_REQUEST_BYTES // MIB} MiB uncompressed; send smaller batches"
)


def decompress(body: bytes, encoding: str) -> bytes:
    """A request's body, by its Content-Encoding."""
    if encoding == "identity" or not body:
        return body
    try:
        if encoding == "deflate":
            plain = _inflate(body)
        else:
            reader = _unzstd if encoding == "zstd" else _gunzip
            plain = reader(io.BytesIO(body)).read(MAX_REQUEST_BYTES + 1)
    except DAMAGED as error:
        raise Malformed(f"the body is not valid {encoding}: {error}") from None
    if len(plain) > MAX_REQUEST_BYTES:
        raise TooLarge(TOO_LARGE)
    return plain


def content_of(stream: IO[bytes], report: Report) -> "io.BufferedReader[Any]":
    """A file's content, by its first bytes: names lie, as browsers unpack downloads."""
    file = io.BufferedReader(_Source(stream, report), BUFFER_BYTES)
    for magic, reader in ((b"\x1f\x8b", _gunzip), (zstandard.FRAME_HEADER, _unzstd)):
        if file.peek().startswith(magic):
            return io.BufferedReader(_Source(reader(file), report), BUFFER_BYTES)
    return file


class _Source(io.RawIOBase):
    """Fills each buffer, ends where the damage begins, and leaves the caller's stream open."""

    def __init__(self, stream: IO[bytes], report: Report) -> None:
        # What precedes the damage in a compressed file is lost to `read`, but not to `read1`.
        self._read = getattr(stream, "read1", stream.read)
        self._report = report
        self._damaged = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        filled = 0
        try:
            while (
                not self._damaged
                and filled < len(buffer)
                and (data := self._read(len(buffer) - filled))
            ):
                buffer[filled : filled + len(data)] = data
                filled += len(data)
        except DAMAGED as error:
            self._damaged = True
            self._report(Malformed(f"the compressed file is damaged or cut short: {error}", "cut"))
        return filled


def _gunzip(stream: IO[bytes]) -> IO[bytes]:
    return cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb"))


def _unzstd(stream: IO[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Zstd(stream))


class _Zstd(io.RawIOBase):
    """The library's own reader takes a frame that is cut short for the end of the file."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._decompressor = zstandard.ZstdDecompressor()
        self._frame: zstandard.ZstdDecompressionObj | None = None
        self._unused = b""
        self._plain = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._plain:
            packed, self._unused = self._unused or self._stream.read(ZSTD_STEP_BYTES), b""
            if not packed:
                if self._frame:
                    raise EOFError("it ends early")
                return 0
            self._frame = self._frame or self._decompressor.decompressobj()
            self._plain = memoryview(self._frame.decompress(packed))
            if self._frame.eof:
                self._unused, self._frame = self._frame.unused_data, None
        size = min(len(buffer), len(self._plain))
        buffer[:size], self._plain = self._plain[:size], self._plain[size:]
        return size


def _inflate(body: bytes) -> bytes:
    # HTTP's deflate has a zlib header, which some clients leave out.
    has_header = body[0] & 0x0F == zlib.DEFLATED and int.from_bytes(body[:2]) % 31 == 0
    inflater = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    plain = inflater.decompress(body, MAX_REQUEST_BYTES + 1)
    if not inflater.eof and len(plain) <= MAX_REQUEST_BYTES:
        raise EOFError("it ends early")
    return plain
