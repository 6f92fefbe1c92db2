"""The audit of one answer: what is wrong with it, what was not checked, and who reviewed it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lextrace_collectors.audit.assembly import audit_of
    from lextrace_collectors.audit.model import Audit, Cited

__all__ = ["Audit", "Cited", "audit_of"]


def __getattr__(name: str) -> Any:
    """These load the store and every check, which `cite` does not need."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.assembly"), name)
