"""Starts the recorder in a program run by `lextrace run`, which puts this folder on PYTHONPATH.

The program may use an environment without lextrace. It is then lent the packages that the
recorder needs, and no others, after its own have been searched.
"""

import os
import sys
from pathlib import Path

_HERE = str(Path(__file__).parent)
_LENT = (
    *("lextrace", "opentelemetry", "wrapt", "typing_extensions", "importlib_metadata", "zipp"),
    *("jsonschema", "jsonschema_specifications", "referencing", "rpds", "attr", "attrs"),
    *("regex", "rapidfuzz"),
)


def _lend(folders: list[str]) -> None:
    from importlib.machinery import ModuleSpec, PathFinder
    from importlib.metadata import Distribution, DistributionFinder, MetadataPathFinder

    class Lender(DistributionFinder):
        def find_spec(
            self, name: str, path: object = None, target: object = None
        ) -> ModuleSpec | None:
            if name in _LENT:
                spec = PathFinder.find_spec(name, folders)
                if spec and spec.submodule_search_locations is not None:
                    spec.submodule_search_locations = list(spec.submodule_search_locations)
                return spec
            if name.startswith("opentelemetry."):  # The program may have its API but not its SDK.
                inside = name.split(".")[:-1]
                return PathFinder.find_spec(name, [str(Path(f, *inside)) for f in folders])
            return None

        def find_distributions(
            self, context: DistributionFinder.Context | None = None
        ) -> list[Distribution]:
            """OpenTelemetry finds its own parts through entry points."""
            wanted = context.name if context else None
            return [
                found
                for name in ("lextrace", "opentelemetry-api", "opentelemetry-sdk")
                if wanted is None or wanted.replace("_", "-") == name
                for found in MetadataPathFinder.find_distributions(
                    DistributionFinder.Context(name=name, path=folders)
                )
            ]

    sys.meta_path.append(Lender())


def _start() -> None:
    lent = os.environ.get("LEXTRACE_LENT_PATH", "").split(os.pathsep)
    if folders := [folder for folder in lent if folder and folder not in sys.path]:
        _lend(folders)
    from lextrace.recorder import instrument

    instrument()


def _run_the_programs_own() -> None:
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    spec = PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


sys.path[:] = [folder for folder in sys.path if folder != _HERE]
try:
    _start()
except Exception as error:  # noqa: BLE001 (the program must run, recorded or not)
    print(f"lextrace: not recording: {error!r}", file=sys.stderr)
_run_the_programs_own()
