"""Failures that a user can act on. Each message names the cause."""

from lextrace_collectors.wording import Language, say


class UserError(Exception):
    """Bad input or usage: the command line prints the message and exits with status 2."""


class WordedError(UserError):
    """One that pages can meet. They show the catalogue's entry, which names no path."""

    def __init__(self, message: str, key: str, **params: object) -> None:
        super().__init__(message)
        self._key, self._params = key, params

    def reason(self, language: Language) -> str:
        return say(self._key, language, fallback=None, **self._params)


class StoreUnavailable(UserError):
    """The store is busy, full or unreachable. Nothing was written, and a retry may succeed."""


class StoreBusy(StoreUnavailable):
    """Another process holds a lock that was waited for too long."""


class StoreUpgraded(StoreUnavailable):
    """A newer lextrace has changed the store's format since this process opened it."""
