"""Replaces a function of another library, or says what goes unseen because it is gone."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from lextrace.recorder._gaps import Topic, cannot_record, say_once

Wrap = Callable[[Any], Any]  # Takes the original function, and gives the one to stand in for it.

_MEND = "upgrade lextrace, or use a version of that library that it is tested with"


def find(path: str, unseen: Topic | None) -> Any:
    """What `module:Class.name` names in a module that is already imported, or None.

    `unseen` is what the recorder cannot see without it; None if the record is only less tidy.
    """
    module, _, names = path.partition(":")
    found: Any = sys.modules.get(module)
    for name in filter(None, names.split(".")):
        found = getattr(found, name, None)
    if found is None:
        cause = f"{path.replace(':', '.')} is missing from the installed version"
        if unseen is None:
            say_once(f"lextrace: {cause}", _MEND)
        else:
            cannot_record(unseen, cause, _MEND)
    return found


def patch(path: str, wrap: Wrap, unseen: Topic | None) -> None:
    if (original := find(path, unseen)) is not None:
        module, _, names = path.partition(":")
        owner, _, name = names.rpartition(".")
        setattr(find(f"{module}:{owner}", unseen), name, wraps(original)(wrap(original)))


def patch_overrides(path: str, wrap: Wrap, unseen: Topic | None) -> None:
    """Patch a method and every override of it, in subclasses that exist and in those to come."""
    if find(path, unseen) is None:
        return
    owner, _, name = path.rpartition(".")
    base = find(owner, unseen)
    inherited = vars(base).get("__init_subclass__")
    done: set[type] = set()

    def patch_own(kind: type) -> None:
        if callable(original := vars(kind).get(name)):
            setattr(kind, name, wraps(original)(wrap(original)))

    def init_subclass(kind: type, /, **options: Any) -> None:
        if inherited is None:
            super(base, kind).__init_subclass__(**options)
        else:
            inherited.__func__(kind, **options)
        patch_own(kind)

    waiting = [base]
    while waiting:
        if (kind := waiting.pop()) not in done:
            done.add(kind)
            patch_own(kind)
            waiting += kind.__subclasses__()
    base.__init_subclass__ = classmethod(init_subclass)
