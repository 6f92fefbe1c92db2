"""The edits that the recorder saw for itself, which need not be inferred a second time."""

from lextrace_collectors.checks.statement.words import Words
from lextrace_collectors.model.recorded import Mutation
from lextrace_collectors.model.trace import Step, Trace


class RecordedEdits:
    def __init__(self, trace: Trace) -> None:
        mutations = (m for step in trace.steps if step.recorded for m in step.recorded.mutations)
        self._edits = [(mutation, Words(mutation.after or "").bare) for mutation in mutations]

    def that_wrote(self, bare: str) -> list[Mutation]:
        """Those whose new text holds these words."""
        return [mutation for mutation, after in self._edits if bare in after]

    def explain(self, role: str, text: str, reader: Step) -> bool:
        """Whether a message that the call was sent in a new version is one of the edited ones."""
        if not self._edits:
            return False
        bare, read = Words(text).bare, reader.recorded.read if reader.recorded else ()
        return any(
            (after and after in bare)
            or (bare and bare in after)
            # An edit deep inside a tool call has no text of its own to match.
            or (role == "call" and mutation.role == "assistant" and mutation.after_digest in read)
            for mutation, after in self._edits
        )
