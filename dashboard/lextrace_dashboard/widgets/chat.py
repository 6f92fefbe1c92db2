"""Messages as a conversation that reads from top to bottom."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import orjson
from markupsafe import Markup

from lextrace_collectors.model.trace import Message, Step
from lextrace_dashboard import display
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import citations, safe

MOST_CALLS = 50
LONGEST_FORMATTED = 10_000

Writer = Callable[[str], Markup]


def transcript(steps: Iterable[Step]) -> Iterator[tuple[Step, Message]]:
    """Each message once, with the call that first had it.

    Every call replays the history. A message that came back changed therefore shows again.
    """
    shown: Counter[object] = Counter()
    for step in steps:
        if step.kind != "llm":
            continue
        replayed: Counter[object] = Counter()
        for message in step.inputs:
            content = _content(message)
            replayed[content] += 1
            if replayed[content] > shown[content]:
                shown[content] += 1
                yield step, message
        for message in step.outputs:
            shown[_content(message)] += 1
            yield step, message


def answer(text: str) -> Markup:
    """As the client read it, with its Markdown applied. A very long one unfolds as plain text."""
    return citations.marked_answer(text, ()) if len(text) <= LONGEST_FORMATTED else safe.text(text)


def bubble(message: Message, *notes: safe.Content, written: Writer = safe.text) -> Markup:
    speaker = safe.tag("b", say(f"role.{message.role}"))
    name = safe.tag("span", display.excerpt(message.name)) if message.name else None
    body = payload(message.text) if message.role == "tool" else written(message.text)
    if message.role == "system" and len(message.text) > 300:
        body = safe.folded(display.excerpt(message.text, 90), body)
    calls = [
        safe.tag(
            "div",
            safe.tag("b", say("chat.calls", tool=display.excerpt(call.name))),
            payload(call.arguments),
            cls="lx-call",
        )
        for call in message.tool_calls[:MOST_CALLS]
    ]
    more = len(message.tool_calls) - len(calls)
    return safe.tag(
        "div",
        safe.tag("div", speaker, name, *notes, cls="lx-line"),
        body if message.text or calls else safe.muted(say("chat.no_text")),
        *calls,
        safe.muted(say("chat.more_calls", count=more)) if more else None,
        cls=f"lx-message lx-from-{message.role}",
    )


def payload(text: str) -> Markup:
    """Arguments or a result. JSON is rewritten only to make `\\u`-escaped Korean readable."""
    is_json = text[:100].lstrip().startswith(("{", "["))
    return safe.text(unescaped(text) if is_json and "\\u" in text else text, code=is_json)


def unescaped(text: str) -> str:
    try:
        return display.value(orjson.loads(text))
    except orjson.JSONDecodeError:
        return text


def _content(message: Message) -> object:
    calls = tuple(
        (call.name, "".join(unescaped(call.arguments).split())) for call in message.tool_calls
    )
    return message.role, message.text, calls
