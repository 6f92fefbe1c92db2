from zoneinfo import ZoneInfo

import pytest

from lextrace_dashboard.state import viewer


@pytest.fixture
def english(monkeypatch):
    """A viewer for widgets that are built outside a page."""
    monkeypatch.setattr(
        viewer, "current", lambda: viewer.Viewer("en", ZoneInfo("America/New_York"))
    )
