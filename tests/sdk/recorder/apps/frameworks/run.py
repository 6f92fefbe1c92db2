"""Runs the cases of the modules named in CASES, in one process."""

import os
from importlib import import_module

from tests.support.cases import run_cases

for name in os.environ["CASES"].split():
    import_module(f"tests.sdk.recorder.apps.frameworks.{name}_cases")
run_cases()
