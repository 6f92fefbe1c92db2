"""LangChain and LangGraph apps, healthy and faulty."""

from tests.sdk.recorder.apps.graph_cases import metadata, mutations, tool_calls  # noqa: F401
from tests.support.cases import run_cases

run_cases()
