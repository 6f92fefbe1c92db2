"""Each report that is a program of its own exits with 0 when lextrace is right."""

import json

import pytest

from tests.support.recording import run_bare


@pytest.mark.parametrize("name", ["content-as-blocks", "file-kept-in-evidence"])
def test_a_reported_fault_is_gone(data, name):
    folder = data / "reports" / name
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["expect"]
    assert run_bare(folder / "app.py").printed == expected
