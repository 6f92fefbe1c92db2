"""LangChain's message chunks.

Only `tool_call_chunks` is read from a chunk: its `tool_calls` are already "repaired".
"""

from lextrace._providers.anthropic.replies import SCHEMA_FAILED
from lextrace._providers.fields import fields
from lextrace._providers.reader import Fields, Reader

_FINISH_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_CLOSING = ("tool_calls", "function_call", "stop", "tool_use", "end_turn", "completed")


class LangChainReader(Reader):
    @staticmethod
    def recognises(chunk: Fields) -> bool:
        return "tool_call_chunks" in chunk or chunk.get("type") in ("ai", "AIMessageChunk")

    def read(self, chunk: Fields) -> None:
        draft = self.draft
        metadata = fields(chunk.get("response_metadata"))
        draft.identify(chunk.get("id"), metadata.get("model_name") or metadata.get("model"))
        draft.add_metadata(metadata, frozenset())
        self.read_content(chunk.get("content"))
        self._read_usage(fields(chunk.get("usage_metadata")))
        if chunk.get("type") == "ai":  # A model that cannot stream yields one whole message.
            for call in (*chunk.get("tool_calls", ()), *chunk.get("invalid_tool_calls", ())):
                whole = draft.open(len(draft.calls))
                draft.extend(whole, call.get("id"), call.get("name"), call.get("args"))
        for piece in chunk.get("tool_call_chunks") or ():
            slot, id, name, arguments = map(piece.get, ("index", "id", "name", "args"))
            if name and slot is None and not id:  # How it passes on a whole call that has no id.
                draft.extend(draft.open(slot), id, name, arguments)
            else:
                draft.add_fragment(slot, id, name, arguments)
        # `chunk_position="last"` proves nothing: LangChain adds it to a cut stream too.
        reason = next(filter(None, map(metadata.get, _FINISH_KEYS)), None)
        if reason and reason not in ("in_progress", "queued"):
            draft.finish_reason = reason
            if str(reason).lower() in _CLOSING:
                draft.close_all()
            elif reason == SCHEMA_FAILED:
                draft.refuse_all("schema")

    def _read_usage(self, usage: Fields) -> None:
        """LangChain's chunks hold increments, but ChatOpenAI passes running totals on as such."""
        draft = self.draft
        if draft.provider_metadata.get("model_provider") != "openai":
            usage = _added(draft.provider_usage, usage)
        elif usage and draft.usage:
            draft.fault("repeated_usage")
        draft.add_usage(usage, "input_tokens", "output_tokens")


def _added(held: Fields, more: Fields) -> Fields:
    return {
        key: _added(held.get(key, {}), value)
        if isinstance(value, dict)
        else held.get(key, 0) + value
        for key, value in more.items()
        if isinstance(value, dict | int)
    }
