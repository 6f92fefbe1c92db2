"""Anthropic Messages, where every content block is opened and closed by an event."""

from lextrace.streams.fields import fields
from lextrace.streams.protocols.reader import Fields, Reader

_NOT_METADATA = frozenset({"id", "model", "type", "role", "content", "usage", "stop_reason"})


class AnthropicReader(Reader):
    @staticmethod
    def recognises(chunk: Fields) -> bool:
        return str(chunk.get("type")).startswith(("message_", "content_block_"))

    def read(self, chunk: Fields) -> None:
        draft = self.draft
        slot = chunk.get("index")
        delta = fields(chunk.get("delta"))
        match chunk.get("type"), delta.get("type"):
            case "message_start", _:
                message = fields(chunk.get("message"))
                draft.identify(message.get("id"), message.get("model"))
                self._read_message(message, message)
                # A call made by the model's own code comes whole, inside the first event.
                for index, block in enumerate(message.get("content") or ()):
                    self._start(index, fields(block))
                draft.close_all()
            case "message_delta", _:
                self._read_message(delta, chunk)
            case "content_block_start", _:
                self._start(slot, fields(chunk.get("content_block")))
            case "content_block_delta", "text_delta":
                draft.add_text(delta.get("text"))
            case "content_block_delta", "thinking_delta":
                draft.add_text(delta.get("thinking"), reasoning=True)
            case "content_block_delta", "input_json_delta" if slot not in self.skipped_slots:
                text = delta.get("partial_json")
                draft.extend(draft.owner(slot, None, text), arguments=text)
            case "content_block_stop", _ if slot not in self.skipped_slots:
                if call := draft.latest(slot):
                    call.closed = True

    def _read_message(self, message: Fields, event: Fields) -> None:
        self.draft.add_metadata(message, _NOT_METADATA)
        self.draft.add_usage(event.get("usage"), "input_tokens", "output_tokens")
        self.draft.finish_reason = message.get("stop_reason") or self.draft.finish_reason

    def _start(self, slot: int | None, block: Fields) -> None:
        draft = self.draft
        kind = str(block.get("type"))
        if kind.endswith("_tool_use"):
            self.skipped_slots.add(slot)
        elif kind == "tool_use":
            self.skipped_slots.discard(slot)
            call = draft.known(slot, block.get("id")) or draft.open(slot)
            draft.extend(call, block.get("id"), block.get("name"), block.get("input") or None)
        else:
            self.read_content([block])
