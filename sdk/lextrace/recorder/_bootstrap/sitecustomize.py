"""Starts the recorder in a program run by `lextrace run`, which puts this folder on PYTHONPATH.

Any Python 3 must be able to parse this file, so that an old one can say that it is too old.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

_HERE = os.path.dirname(__file__)  # noqa: PTH120 (pathlib would import a dozen modules)
_OLDEST_PYTHON = (3, 10)


def _start() -> None:
    if sys.version_info < _OLDEST_PYTHON:
        raise RuntimeError("the recorder needs Python 3.10 or later; run the program with one")
    imported = set(sys.modules)
    spec = PathFinder.find_spec("private_imports", [_HERE])
    assert spec and spec.loader
    private_imports = module_from_spec(spec)
    spec.loader.exec_module(private_imports)
    try:
        private_imports.import_recorder().instrument()
    finally:
        private_imports.free_the_programs_names(set(sys.modules) - imported)
    _stay_first_on_the_path()


def _stay_first_on_the_path() -> None:
    """A launcher such as `opentelemetry-instrument` puts its own `sitecustomize` before this."""
    execv = os.execv

    def execv_recorded(path: str, argv: "list[str]") -> None:
        first, *others = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        if _HERE in others:
            others.remove(_HERE)
            os.environ["PYTHONPATH"] = os.pathsep.join([_HERE, first, *others])
        execv(path, argv)

    os.execv = execv_recorded  # type: ignore[assignment]


def _run_the_programs_own() -> None:
    spec = PathFinder.find_spec("sitecustomize")
    if spec is None or spec.loader is None:
        # `site` passes over this error, and Python forgets this module.
        raise ModuleNotFoundError("No module named 'sitecustomize'", name="sitecustomize")
    sys.modules["sitecustomize"] = module = module_from_spec(spec)
    spec.loader.exec_module(module)


sys.path[:] = [folder for folder in sys.path if folder != _HERE]
try:
    _run_the_programs_own()  # First, since it may change what the program can import.
finally:
    try:
        _start()
    except Exception as error:  # noqa: BLE001 (the program must run, recorded or not)
        print(f"lextrace is not recording {sys.executable}: {error}", file=sys.stderr)
