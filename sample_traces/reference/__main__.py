"""Ask the reference system one question, and send its trace to a running `lextrace serve`."""

import os
from contextlib import nullcontext
from pathlib import Path

import cyclopts

import lextrace
from sample_traces.reference.faults import Fault
from sample_traces.reference.gateway import Upstream
from sample_traces.reference.scripted import QUESTIONS, scripted_model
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
    lextrace.instrument(tracer_provider=tracer_provider("legal-assistant"))
    text = QUESTIONS.get(question, {}).get("text", question)
    real = base_url and Upstream(base_url, model, os.environ.get("OPENAI_API_KEY", ""))
    with nullcontext(real) if real else scripted_model() as upstream:
        async with started(upstream, guards=guards, statutes=statutes.absolute()) as system:
            print(await system.consult(text, fault=fault))


if __name__ == "__main__":
    cyclopts.run(ask)
