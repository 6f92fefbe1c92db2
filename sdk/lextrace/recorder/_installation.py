"""The commands that mend an app's environment."""

import shlex
import sys


def pip_install(*requirements: str) -> str:
    """The command that installs into the environment of the running program."""
    return shlex.join([sys.executable, "-m", "pip", "install", *requirements])
