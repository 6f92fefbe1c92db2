"""The commands that mend an app's environment."""

import shlex
import sys

TESTED_OPENTELEMETRY = "opentelemetry-sdk>=1.25,<1.47"


def pip_install(*requirements: str) -> str:
    """The command that installs into the environment of the running program."""
    return shlex.join([sys.executable, "-m", "pip", "install", *requirements])
