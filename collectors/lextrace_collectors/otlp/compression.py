"""Decompression that stops at a limit."""

import gzip
import io
import zlib
from typing import IO, cast

import zstandard

from lextrace_collectors.otlp.protocol import MAX_REQUEST_BYTES, MIB, Malformed, TooLarge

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


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    """A seekable file's content, by its first bytes: names lie, as browsers unpack downloads."""
    magic = stream.read(4)
    stream.seek(-len(magic), io.SEEK_CUR)
    if magic.startswith(b"\x1f\x8b"):
        return _gunzip(stream)
    return _unzstd(stream) if magic == zstandard.FRAME_HEADER else stream


def _gunzip(stream: IO[bytes]) -> IO[bytes]:
    return cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb"))


def _unzstd(stream: IO[bytes]) -> IO[bytes]:
    reader = zstandard.ZstdDecompressor().stream_reader(
        stream, read_across_frames=True, closefd=False
    )
    return io.BufferedReader(cast(io.RawIOBase, reader))


def _inflate(body: bytes) -> bytes:
    # HTTP's deflate has a zlib header, which some clients leave out.
    has_header = body[0] & 0x0F == zlib.DEFLATED and int.from_bytes(body[:2]) % 31 == 0
    inflater = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    plain = inflater.decompress(body, MAX_REQUEST_BYTES + 1)
    if not inflater.eof and len(plain) <= MAX_REQUEST_BYTES:
        raise EOFError("it ends early")
    return plain
