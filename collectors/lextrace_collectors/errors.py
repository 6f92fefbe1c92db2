"""Failures that a user can act on. Each message names the cause."""


class UserError(Exception):
    """Bad input or usage: the command line prints the message and exits with status 2."""


class StoreUnavailable(UserError):
    """The store is busy, full or unreachable. Nothing was written, and a retry may succeed."""


class StoreBusy(StoreUnavailable):
    """Another process holds a lock that was waited for too long."""


class StoreUpgraded(StoreUnavailable):
    """A newer lextrace has changed the store's format since this process opened it."""
