"""Where a batch goes: a file, or an OTLP collector."""

import os
from pathlib import Path
from typing import Protocol

from lextrace.recorder._export.failures import Misconfigured
from lextrace.recorder._export.targets import target
from lextrace.recorder._installation import pip_install
from lextrace.recorder._settings import Settings


class Destination(Protocol):
    name: str

    def send(self, batch: bytes) -> None:
        """Takes one line of OTLP/JSON, or raises one of `failures`."""


class File:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = str(path)

    def send(self, batch: bytes) -> None:
        try:
            self._path.touch(mode=0o600)
            line = b"\n" + batch if self._ends_inside_a_line() else batch
            # One unbuffered append, so that the lines of several processes never interleave.
            with self._path.open("ab", buffering=0) as file:
                written = file.write(line)
        except OSError as error:
            raise Misconfigured(error.strerror) from error
        if written < len(line):
            raise Misconfigured("the disk is full")

    def _ends_inside_a_line(self) -> bool:
        """As after a write that was cut short, by this process or another."""
        if not self._path.is_file() or not self._path.stat().st_size:
            return False
        with self._path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read(1) != b"\n"


class Unusable:
    """Stands for a collector whose settings cannot work, so that the app still starts."""

    name = "the collector"

    def __init__(self, cause: str) -> None:
        self._cause = cause

    def send(self, batch: bytes) -> None:
        raise Misconfigured(self._cause)


def destination(settings: Settings) -> Destination:
    if settings.out:
        return File(settings.out)
    try:
        wanted = target(settings)
        if wanted.protocol != "grpc":
            from lextrace.recorder._export.otlp_http import HttpCollector

            return HttpCollector(wanted)
    except ValueError as error:
        return Unusable(str(error))
    try:
        from lextrace.recorder._export.otlp_grpc import GrpcCollector
    except ImportError:
        return Unusable(f"gRPC needs grpcio. To mend it: {pip_install('grpcio')}")
    return GrpcCollector(wanted)
