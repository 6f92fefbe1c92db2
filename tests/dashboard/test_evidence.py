import re
from datetime import UTC

import pytest

from lextrace_dashboard.state import viewer
from lextrace_dashboard.widgets import evidence


@pytest.mark.parametrize(
    "pieces",
    [
        {"guard": "protect", "action": "contained", "node": "병합", "field": "content"},
        {"guard": "metadata", "action": "conflict", "field": "origin", "resolution": "ours"},
        {"parents": ["01"], "lost_at": "wire", "hops": {"request": "값", "wire": None}},
        {
            "problems": [{"rule": "required", "field": "조", "message": "missing"}],
            "retry": "failed",
        },
        {"role": "user", "basis": "alone", "excuse": "draft", "verdict": "refuse"},
    ],
)
def test_evidence_shows_no_english_key_or_code_in_korean(monkeypatch, pieces):
    monkeypatch.setattr(viewer, "current", lambda: viewer.Viewer("ko", UTC))
    text = evidence.table(pieces).striptags()
    assert re.search("[가-힣]", text)
    assert re.findall("[a-z]+", text) == []
