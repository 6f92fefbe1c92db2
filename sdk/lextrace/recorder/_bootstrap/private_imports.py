"""Imports the recorder into a program whose environment lacks it, without the program seeing it.

The recorder and the packages that it needs are loaded from the environment of `lextrace run`, under
names that begin with `_lextrace.`. Their `import` statements lead to those names. Every other
import in the process gives what it would give without lextrace.
"""

import builtins
import os
import re
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder, SourceFileLoader
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

PRIVATE = "_lextrace"
_OLDEST_OPENTELEMETRY = (1, 20)
_PURE = (
    *("lextrace", "wrapt", "typing_extensions"),
    *("jsonschema", "jsonschema_specifications", "referencing", "attr", "attrs"),
)
# Only for checking a tool's input. Under another Python the program's own are used if it has them,
# and otherwise the collector makes that check.
_COMPILED = ("regex", "rpds")


def import_recorder() -> ModuleType:
    own = find_spec("lextrace")
    if own is not None and own.origin is not None:  # The program's guards report to this one.
        return import_module("lextrace.recorder")
    theirs = _opentelemetry_sdk()
    joinable = theirs is not None and theirs >= _OLDEST_OPENTELEMETRY and _imports_opentelemetry()
    names = set(_PURE)
    if os.environ.get("LEXTRACE_LENT_ABI") == EXTENSION_SUFFIXES[0]:
        names.update(_COMPILED)
    if not joinable:  # Spans can be shared only with the very modules that the program uses.
        names.update(("opentelemetry", "importlib_metadata", "zipp"))
    _PrivateFinder(names).install(os.environ["LEXTRACE_LENT_PATH"].split(os.pathsep))
    recorder = import_module(f"{PRIVATE}.lextrace.recorder")
    if theirs is not None and not joinable:
        import_module(f"{recorder.__name__}._gaps").cannot_record(
            "steps",
            "the program's OpenTelemetry is too old or broken, so its own spans are left out",
            shlex.join([sys.executable, "-m", "pip", "install", "-U", "opentelemetry-sdk"]),
        )
    return recorder


def _opentelemetry_sdk() -> tuple[int, ...] | None:
    try:
        return tuple(map(int, re.findall(r"\d+", version("opentelemetry-sdk"))[:2]))
    except PackageNotFoundError:
        return None


def _imports_opentelemetry() -> bool:
    """Not so if its API and its SDK are of different releases."""
    try:
        import_module("opentelemetry.sdk.trace")
    except (ImportError, AttributeError):
        return False
    return True


class _PrivateFinder:
    def __init__(self, names: set[str]) -> None:
        self._names = names
        self._builtins = {**vars(builtins), "__import__": self._import}

    def install(self, folders: list[str]) -> None:
        package = ModuleSpec(PRIVATE, None, is_package=True)
        package.submodule_search_locations = folders
        sys.modules[PRIVATE] = module_from_spec(package)
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(f"{PRIVATE}.") else None
        if spec is not None and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _PrivateLoader(name, spec.loader.path, self._builtins)
        return spec

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or top not in self._names:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{PRIVATE}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{PRIVATE}.{top}"]


class _PrivateLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, own_builtins: dict[str, Any]) -> None:
        super().__init__(name, path)
        self._builtins = own_builtins

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)


def free_the_programs_names(imported: set[str]) -> None:
    """Forget those of these modules that the program has a file of its own for.

    Python puts the program's folder on the path only after the recorder has started. Without
    this, a program with a `calendar.py` or a `queue.py` would get the standard library's.
    """
    folder = [_programs_folder()]
    specs = (PathFinder.find_spec(name, folder) for name in imported if "." not in name)
    taken = {spec.name for spec in specs if spec and spec.origin}
    for name in imported:
        if name.partition(".")[0] in taken:
            del sys.modules[name]


def _programs_folder() -> str:
    script = Path(sys.argv[0]).resolve()
    if sys.argv[0] in ("", "-", "-c", "-m"):
        return str(Path.cwd())
    return str(script if script.is_dir() else script.parent)
