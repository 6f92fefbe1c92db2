import doctest
import subprocess
import sys

import pytest

import lextrace
from lextrace.envelope import _gateway, history, message, metadata

USE_THE_GUARDS = """
import sys
before = set(sys.modules)
import lextrace
lextrace.Envelope("user", "a").merge("b").to_openai()
print(*set(sys.modules) - before)
"""


def test_importing_loads_nothing_but_the_opentelemetry_api():
    loaded = subprocess.check_output([sys.executable, "-c", USE_THE_GUARDS], text=True).split()
    packages = {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names
    api_needs = {"importlib_metadata", "typing_extensions", "zipp"}
    assert packages - api_needs == {"lextrace", "opentelemetry"}
    assert not [name for name in loaded if name.startswith(("opentelemetry.sdk", "lextrace.rec"))]


@pytest.mark.parametrize("name", lextrace.__all__)
def test_every_public_name_is_there_and_documented(name):
    assert getattr(lextrace, name).__doc__
    assert name in dir(lextrace)


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(lextrace, "instrumnet")


@pytest.mark.parametrize("module", [_gateway, history, message, metadata])
def test_the_docstrings_examples_hold(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
