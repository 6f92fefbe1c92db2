"""Anthropic Messages API turns, whose tool calls and results are content blocks."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from lextrace._providers.envelopes import Fields, as_blocks, message_as_sent, without_calls
from lextrace._providers.images import for_anthropic
from lextrace._providers.parts import kind_of

_EXPECTED = "an Anthropic message"


def read(message: object) -> Fields:
    return _read(message_as_sent(message, _EXPECTED), {})


def read_parts(message: object) -> Iterator[Fields]:
    """One part for each tool result of a turn, and one for each run of other blocks."""
    turn = message_as_sent(message, _EXPECTED)
    content = turn.get("content")
    if not isinstance(content, list) or not any(map(_is_result, content)):
        yield _read(turn, {})
        return
    parts = []
    for results, run in groupby(content, _is_result):
        blocks = list(run)
        parts.extend([[block] for block in blocks] if results else [blocks])
    for position, blocks in enumerate(parts):
        yield _read({**turn, "content": blocks}, {"continues": position > 0})


def _is_result(block: object) -> bool:
    return bool(kind_of(block) == "tool_result")


def _read(rest: Fields, kept: Fields) -> Fields:
    role, content = rest.pop("role"), rest.pop("content", None)
    fields = {"role": role, "content": content, "id": rest.pop("id", None)}
    blocks = content if isinstance(content, list) else []
    if role == "user" and len(blocks) == 1 and _is_result(blocks[0]):
        result = {key: value for key, value in blocks[0].items() if key != "type"}
        fields |= {"role": "tool", "tool_call_id": result.pop("tool_use_id", None)}
        fields["content"] = result.pop("content") if result.get("content") is not None else None
        if result:
            kept["result"] = result
    elif uses := [(at, use) for at, use in enumerate(blocks) if kind_of(use) == "tool_use"]:
        fields["content"] = [block for block in blocks if kind_of(block) != "tool_use"]
        fields["tool_calls"] = [
            {"id": use.pop("id", None), "name": use.pop("name", None), "args": use.pop("input", {})}
            for _, use in uses
        ]
        if uses[0][0] != len(fields["content"]) or any(len(use) > 1 for _, use in uses):
            kept["uses"] = [
                {"id": call["id"], "at": at, "block": use}
                for call, (at, use) in zip(fields["tool_calls"], uses, strict=True)
            ]
    if rest:
        kept["response"] = rest
    return {**fields, "extras": {"anthropic": kept} if kept else {}}


def write(fields: Fields, *, response: bool = False) -> Fields:
    kept = fields["extras"].get("anthropic", {})
    role, calls = fields["role"], fields["tool_calls"]
    content = without_calls(fields["content"], calls)
    if isinstance(content, list) or calls:
        content = for_anthropic(content)
    if role == "tool":
        result = {"type": "tool_result", "tool_use_id": fields["tool_call_id"]}
        if fields["extras"].get("langchain", {}).get("status") == "error":
            result["is_error"] = True
        result |= kept.get("result", {})
        role, content = "user", [result if content is None else {**result, "content": content}]
    uses = {use["id"]: use for use in kept.get("uses", ())}
    for call in calls:
        if not isinstance(call["args"], dict):
            raise ValueError(f"the arguments of {call['name']} are not a whole JSON object")
        use = uses.get(call.get("id"), {"at": len(content), "block": {"type": "tool_use"}})
        named = {"id": call.get("id"), "name": call["name"], "input": call["args"]}
        content.insert(use["at"], {**use["block"], **named})
    message = {"role": role, "content": "" if content is None else content}
    if response:
        message |= kept.get("response", {}) | ({"id": fields["id"]} if fields["id"] else {})
    return message


def write_turns(messages: Iterable[Fields]) -> list[Fields]:
    turns: list[Fields] = []
    after_result = False
    for fields in messages:
        is_result = fields["role"] == "tool"
        continues = (
            fields["extras"].get("anthropic", {}).get("continues", after_result and is_result)
        )
        turn = write(fields)
        if continues and turns and turns[-1]["role"] == "user":
            if isinstance(turns[-1]["content"], str):
                turns[-1]["content"] = as_blocks(turns[-1]["content"])
            turns[-1]["content"] += as_blocks(turn["content"])
        else:
            turns.append(turn)
        after_result = is_result
    return turns
