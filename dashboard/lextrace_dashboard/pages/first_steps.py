"""What an empty store shows: how to send the first trace."""

import shlex
from urllib.parse import urlsplit

import streamlit as st

from lextrace_collectors.settings.store import StoreSettings
from lextrace_dashboard.state import address, source
from lextrace_dashboard.state.launch import settings
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import controls, safe


def show() -> None:
    controls.refresh_when_changed(source.store().traces.any)
    # The name by which the viewer reached us, since a collector may listen on 0.0.0.0.
    host = urlsplit(st.context.url or "").hostname or "localhost"
    endpoint = f"http://{f'[{host}]' if ':' in host else host}:{settings().server.otlp_port}"
    commands = {
        "recorder": f"lextrace run --endpoint {endpoint} -- python your_agent.py",
        "exporter": (
            f"export OTEL_EXPORTER_OTLP_ENDPOINT={endpoint}\n"
            "export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"
        ),
        "file": shlex.join(["lextrace", "import", *_store_flags(), "traces.otlp.json"]),
    }
    safe.show(
        safe.title(say("first.title"), say("first.subtitle")),
        safe.notice("info", say("first.waiting"), say("first.listening", endpoint=endpoint)),
    )
    for name, command in commands.items():
        with st.container(border=True, key=f"lx-panel-{name}"):
            upload = (
                safe.link(address.to("upload"), say("first.upload")) if name == "file" else None
            )
            body = safe.tag("p", safe.join([say(f"first.{name}.body"), upload], " "))
            safe.show(safe.tag("h2", say(f"first.{name}.title")), body)
            st.code(command, language=None, wrap_lines=True)
    safe.show(safe.muted(say("first.demo")))


def _store_flags() -> list[str]:
    """`import` writes to a store itself, so it must be told this server's store and rules."""
    serving, store = settings(), source.store()
    flags = []
    if serving.store.location != StoreSettings().location:
        # The name of a PostgreSQL store leaves out its password.
        flags += ["--db", str(store.path.absolute()) if store.path else store.name]
    if serving.analysis.statutes:
        flags += ["--statutes", str(serving.analysis.statutes.absolute())]
    if serving.analysis.prices:
        flags += ["--prices", str(serving.analysis.prices.absolute())]
    if serving.redaction.redact:
        flags.append("--redact")
    for pattern in serving.redaction.redact_pattern:
        flags += ["--redact-pattern", pattern]
    return flags
