"""What a step was given and what it answered. An agent also lists the calls that it made."""

from collections.abc import Callable, Sequence

from markupsafe import Markup

from lextrace_collectors.model.trace import Message, Step, Trace
from lextrace_dashboard import display
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import chat, controls, safe, timeline

MOST_DOCUMENTS = 30
MESSAGES_A_PAGE = 20
CALLS_A_PAGE = 20

Link = Callable[[Step], Markup]


def content(trace: Trace, step: Step, link: Link) -> Markup:
    if step.kind == "llm":
        parts = _model_call(step)
    else:
        below = timeline.outline(trace, lambda one: one.kind != "other", step.id)
        # A tool's own record is the whole of what it got; an agent's often holds no text at all.
        own = [row.step for row in below if row.step.kind == "llm" and step.kind != "tool"]
        parts = [*_given(trace, step, own), *_answered(step, own), *_calls(below, link)]
    return safe.tag("div", *parts or [safe.muted(say("step.no_content"))], cls="lx-scroll")


def _model_call(step: Step) -> list[Markup]:
    messages = [(m, "step.sent") for m in step.inputs] + [(m, "step.reply") for m in step.outputs]
    if not messages:
        return [*_text("step.input", step.input_text), *_text("step.output", step.output_text)]
    shown, pager = controls.paged(messages, MESSAGES_A_PAGE, "message")
    return [pager, *(chat.bubble(message, safe.tag("span", say(key))) for message, key in shown)]


def _given(trace: Trace, step: Step, model_calls: Sequence[Step]) -> list[Markup]:
    if step.inputs:
        return _messages("step.given", step.inputs)
    if step.input_text:
        return _text("step.given", step.input_text)
    if first := min(model_calls, key=lambda call: call.start_ns, default=None):
        return _messages("step.given", first.inputs, say("step.first_call"))
    # The recorder keeps a conversation's text once, and its digests with each step that read it.
    digests = step.recorded.read if step.recorded else ()
    alike = (one for one in trace.steps if one.recorded and one.recorded.read == digests)
    holder = next((one for one in alike if one.inputs), None) if digests else None
    return _messages("step.given", holder.inputs) if holder else []


def _answered(step: Step, model_calls: Sequence[Step]) -> list[Markup]:
    if step.documents:
        total = len(step.documents)
        return [
            _block(say("step.document", number=number, total=total), document)
            for number, document in enumerate(step.documents[:MOST_DOCUMENTS], 1)
        ]
    if step.outputs:
        return _messages("step.answered", step.outputs)
    if step.output_text:
        return _text("step.answered", step.output_text)
    if last := max(model_calls, key=lambda call: call.end_ns, default=None):
        return _messages("step.answered", last.outputs, say("step.last_call"))
    if step.kind == "agent" and step.recorded and step.recorded.watched and not step.recorded.wrote:
        return [_heading("step.answered"), safe.muted(say("step.no_message"))]
    return []


def _calls(rows: Sequence[timeline.Row], link: Link) -> list[Markup]:
    shown, pager = controls.paged(rows, CALLS_A_PAGE, "call")
    table = safe.table((), [_call(row.step, link) for row in shown], numeric=(1,))
    return [_heading("step.calls"), table, pager] if rows else []


def _call(step: Step, link: Link) -> list[safe.Content]:
    reply = step.outputs[-1] if step.outputs else Message("assistant")
    asked = (say("chat.calls", tool=call.name) for call in reply.tool_calls[: chat.MOST_CALLS])
    gist = step.error or (reply.text or ", ".join(asked) if step.kind == "llm" else step.input_text)
    failed = safe.badge(say("step.failed"), "error") if step.outcome == "failed" else None
    heading = safe.join([link(step), safe.badge(say(f"step.kind.{step.kind}")), failed], " ")
    described = safe.tag("div", display.excerpt(chat.unescaped(gist or ""), 90), cls="lx-muted")
    return [safe.join([heading, described]), display.duration(step.duration_ms)]


def _messages(key: str, messages: Sequence[Message], hint: str | None = None) -> list[Markup]:
    """The latest message is the point; the history before it is folded."""
    if not messages:
        return []
    *earlier, latest = messages
    label = say("step.earlier", count=len(earlier))
    kept = earlier[-MESSAGES_A_PAGE:]
    left_out = safe.muted(say("chat.more_calls", count=len(earlier) - len(kept)))
    history = safe.folded(label, left_out if kept != earlier else None, *map(chat.bubble, kept))
    return [_heading(key, hint), *[history] * bool(earlier), chat.bubble(latest)]


def _text(key: str, text: str | None) -> list[Markup]:
    return [_heading(key), safe.tag("div", chat.payload(text), cls="lx-message")] if text else []


def _block(label: str, text: str) -> Markup:
    return safe.tag("div", safe.muted(label), chat.payload(text), cls="lx-message")


def _heading(key: str, hint: str | None = None) -> Markup:
    return safe.tag("div", safe.tag("h3", say(key)), safe.muted(hint), cls="lx-line lx-part")
