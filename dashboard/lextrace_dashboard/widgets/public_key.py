"""The key by which the receiver of a bundle can tell who signed it."""

import streamlit as st

from lextrace_collectors.crypto import signing
from lextrace_dashboard.state.launch import settings
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import safe


def show() -> None:
    """The key is read, or made, only once the fold is opened."""
    fold = st.expander(say("bundle.public_key"), key="public-key", on_change="rerun")
    if fold.open:
        key = signing.ensure_public_key(settings().signing)
        with fold:
            safe.show(safe.text(key, code=True), safe.muted(say("bundle.key_hint")))
