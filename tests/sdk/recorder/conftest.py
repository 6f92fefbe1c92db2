import hashlib
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def python_with(pytestconfig):
    """An interpreter with only these packages, and so without lextrace. Kept between runs."""

    def build(*pins):
        key = hashlib.sha256(repr((sys.version, pins)).encode()).hexdigest()[:12]
        folder = pytestconfig.cache.mkdir("environments") / key
        python, ready = folder / "bin" / "python", folder / "ready"
        if not ready.exists():
            uv = Path(sys.executable).with_name("uv")
            subprocess.run([uv, "venv", "-q", "--clear", "-p", sys.executable, folder], check=True)
            subprocess.run(
                [uv, "pip", "install", "-q", "--compile-bytecode", "-p", python, *pins], check=True
            )
            ready.touch()
        return python

    return build
