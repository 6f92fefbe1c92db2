"""Which tool result, retrieved document or system prompt supplied what an answer cites."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple

from lextrace.legal import CaseCitation, Citation, LawNames, Supply
from lextrace_collectors.checks.context import Context
from lextrace_collectors.model.trace import Step, Trace

_DIGITS = re.compile(r"[0-9]+")
_LONGEST_CACHED = 8_000


class Ground(NamedTuple):
    """A text that the agent was given, and the step in which it was."""

    trace_id: str
    step: Step
    kind: Literal["tool", "retriever", "prompt"]
    name: str
    text: str
    arguments: str = ""


def grounds(trace: Trace, citations: Iterable[Citation], context: Context) -> dict[str, Ground]:
    """The first source of each citation that has one, by key. This turn's come first."""
    wanted: dict[str, dict[str, Citation]] = defaultdict(dict)
    for citation in citations:
        wanted[_number(citation)][citation.key] = citation
    found: dict[str, Ground] = {}
    if not wanted:
        return found
    seen = set()
    for ground in chain(_given(trace), _given_earlier(context)):
        if (ground.text, ground.arguments) in seen:
            continue
        seen.add((ground.text, ground.arguments))
        read = _read_cached if len(ground.text) + len(ground.arguments) < _LONGEST_CACHED else _read
        numbers, supply = read(ground.text, ground.arguments, context.names)
        for number in list(wanted) if numbers is None else [n for n in numbers if n in wanted]:
            for key, citation in list(wanted[number].items()):
                if supply.supplies(citation):
                    found[key] = ground
                    del wanted[number][key]
            if not wanted[number]:
                del wanted[number]
        if not wanted:
            break
    return found


def results_recorded(trace: Trace) -> bool:
    """Where a tool's result was left out of the record, nobody can say what it supplied."""
    replies = any(m.role == "tool" and m.text for step in trace.steps for m in step.inputs)
    return not any(
        step.outcome == "ok"
        and step.output_text is None
        and not step.documents
        and (step.kind == "retriever" or not replies)
        for step in trace.steps
        if step.kind in ("tool", "retriever")
    )


def _given_earlier(context: Context) -> Iterator[Ground]:
    for turn in context.earlier():
        yield from _given(turn)


def _given(trace: Trace) -> Iterator[Ground]:
    author = trace.by_id.get(trace.answer_step_id or "")
    steps = [step for step in trace.steps if not (author and _follows(step, author))]
    # An agent that is called as a tool returns a model's words, which ground nothing.
    void = {m.text.strip() for step in steps if step.kind == "llm" for m in step.outputs}
    for step in steps:
        if step.kind == "retriever":
            for text in step.documents or filter(None, [step.output_text]):
                yield Ground(trace.id, step, "retriever", step.name, text)
        elif step.kind == "tool" and (text := (step.output_text or "").strip()):
            call = step.tool_call
            name = call.name if call else step.name
            if step.outcome != "ok" or name in ("final_answer", "final_result"):
                void.add(text)
            elif text not in void:
                arguments = step.input_text or (call.arguments if call else "")
                yield Ground(trace.id, step, "tool", name, text, arguments)
    for step in steps:
        yield from (g for g in _sent_to(trace, step) if g.text not in void)


def _sent_to(trace: Trace, step: Step) -> Iterator[Ground]:
    """Many traces have no step for a tool: its result shows only in the next model call."""
    calls = {call.id: call for message in step.inputs for call in message.tool_calls}
    for message in step.inputs:
        if message.role == "system":
            yield Ground(trace.id, step, "prompt", step.agent or step.name, message.text)
        elif message.role == "tool":
            call = calls.get(message.tool_call_id)
            name, arguments = (call.name, call.arguments) if call else (message.name or "", "")
            yield Ground(trace.id, step, "tool", name, message.text.strip(), arguments)


def _follows(step: Step, author: Step) -> bool:
    """A look-up made once the answer was written did not inform it. Hosts' clocks differ."""
    return author.kind == "llm" and step.service == author.service and step.start_ns > author.end_ns


def _number(citation: Citation) -> str:
    """The number that any text supplying it must hold."""
    if isinstance(citation, CaseCitation):
        return "".join(_DIGITS.findall(citation.number)[-1:]).lstrip("0")
    return citation.article.partition("의")[0].lstrip("0")


def _read(text: str, arguments: str, names: LawNames | None) -> tuple[set[str] | None, Supply]:
    """The numbers in a text, if they can be told: reading one that lacks a number is wasted."""
    supply = Supply(text, arguments, names)
    if "\\u" in text or "\\u" in arguments:
        return None, supply
    runs = set(_DIGITS.findall(f"{text} {arguments}"))
    runs |= {run[:4] for run in runs if len(run) == 6}  # law.go.kr writes 제750조 as 075000.
    return {run.lstrip("0") for run in runs}, supply


# Agents look up the same provisions, and send the same prompt, all day.
_read_cached = lru_cache(512)(_read)
