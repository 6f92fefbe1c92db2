"""Ask the reference system one question, and send its trace to a running `lextrace serve`."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import cyclopts
import openai

import lextrace
from sample_traces.reference.faults import Fault
from sample_traces.reference.gateway import Upstream
from sample_traces.reference.scripted import ISSUES, QUESTIONS, scripted_model
from sample_traces.reference.system import SAMPLES, started, tracer_provider


async def ask(
    question: str = "crossing",
    *,
    guards: bool = True,
    fault: Fault | None = None,
    base_url: str | None = None,
    model: str = "gpt-4o-mini",
    statutes: Path = SAMPLES / "statutes",
) -> None:
    """Ask the reference system one question.

    Parameters
    ----------
    question
        Any text, or the name of a question in scripts.toml.
    guards
        Whether lextrace's guards are on.
    fault
        A fault to inject.
    base_url
        An OpenAI-compatible endpoint to use in place of the scripted model, with OPENAI_API_KEY.
    model
        The model to ask there.
    statutes
        The statute folder that the MCP server and the last step read.
    """
    if not base_url:
        _require_script(question, fault)
    lextrace.instrument(tracer_provider=tracer_provider("legal-assistant"))
    text = QUESTIONS.get(question, {}).get("text", question)
    real = base_url and Upstream(base_url, model, os.environ.get("OPENAI_API_KEY", ""))
    with nullcontext(real) if real else scripted_model() as upstream:
        async with started(upstream, guards=guards, statutes=statutes.absolute()) as system:
            try:
                print(await system.consult(text, fault=fault))
                return
            except openai.APIError as error:
                failure = error.message
    sys.exit(f"The model could not be asked: {failure}")


def _require_script(question: str, fault: Fault | None) -> None:
    def suits(script: dict[str, Any]) -> bool:
        issues = [ISSUES[name] for name in script["issues"]]
        if fault in (Fault.LOST_CONTEXT, Fault.WRONG_CITATION, Fault.IN_PLACE_MERGE):
            return len(issues) > 1  # Or there is no chair.
        return fault is not Fault.CROSSED_DELTAS or len(issues[0]["reads"]) > 1

    suitable = {name: script["text"] for name, script in QUESTIONS.items() if suits(script)}
    if question not in (*suitable, *suitable.values()):
        which = f"with {fault}, " if fault else ""
        sys.exit(f"Without --base-url, {which}the question is one of: {', '.join(suitable)}")


if __name__ == "__main__":
    cyclopts.run(ask)
