"""A guard that relies on a library's private name fails when the name is gone."""

from importlib.metadata import version


def missing(distribution: str, name: str) -> RuntimeError:
    return RuntimeError(
        f"lextrace cannot guard this run: {distribution} {version(distribution)} has no {name}. "
        f"Upgrade lextrace, or install a version of {distribution} that it is tested with"
    )
