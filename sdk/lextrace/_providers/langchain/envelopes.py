"""LangChain messages and chunks. LangChain is imported only when one is converted."""

from typing import TYPE_CHECKING, Any

from lextrace._providers.envelopes import Fields

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

_RIDER = "lextrace"  # In `response_metadata`, which no integration sends to a provider.
_KINDS = {"user": "Human", "assistant": "AI", "system": "System", "tool": "Tool"}
_ROLES = {
    **{kind: role for role, kind in _KINDS.items()},
    "Function": "function",
    "Remove": "remove",
}


def _usual_class(role: str) -> str:
    return f"{_KINDS.get(role, 'Chat')}Message"


def read(message: "BaseMessage") -> Fields:
    from langchain_core import messages

    if not isinstance(message, messages.BaseMessage):
        raise TypeError(f"expected a LangChain message, not a {type(message).__name__}")
    stock = next(c for c in type(message).__mro__ if getattr(messages, c.__name__, None) is c)
    kind = stock.__name__.removesuffix("Chunk").removesuffix("Message")
    rest = dict(message)
    role = _ROLES.get(kind) or rest.pop("role", message.type)
    fields = {key: rest.pop(key, None) for key in ("content", "id", "name", "tool_call_id")}
    rest["response_metadata"] = dict(message.response_metadata)
    rider = rest["response_metadata"].pop(_RIDER, {})
    if rider.get("no_content") and fields["content"] == "":
        fields["content"] = None
    calls = [_without_type(call) for call in rest.pop("tool_calls", ())]
    if unparsed := rider.get("unparsed"):
        for at, call in zip(unparsed, rest.pop("invalid_tool_calls", ()), strict=False):
            calls.insert(at, {key: call[key] for key in ("id", "name", "args")})
    defaults = {
        name: field.get_default(call_default_factory=True)
        for name, field in stock.model_fields.items()
        if name in rest
    }
    kept = {key: value for key, value in rest.items() if defaults.get(key, ...) != value}
    if _failed(rider.get("extras", {})) and kept.get("status") == "error":
        del kept["status"]
    if stock.__name__ != _usual_class(role):
        kept["__class__"] = stock.__name__
    extras = {**rider.get("extras", {}), **({"langchain": kept} if kept else {})}
    metadata = rider.get("metadata")
    return {**fields, "role": role, "tool_calls": calls, "metadata": metadata, "extras": extras}


def _failed(extras: Fields) -> bool:
    return bool(extras.get("anthropic", {}).get("result", {}).get("is_error"))


def _without_type(call: Fields) -> Fields:
    return {key: value for key, value in call.items() if key != "type"}


def write(fields: Fields) -> "BaseMessage":
    from langchain_core import messages

    values: dict[str, Any] = fields["extras"].pop("langchain", {})
    stock = getattr(messages, values.pop("__class__", _usual_class(fields["role"])))
    calls = fields["tool_calls"]
    unparsed = [at for at, call in enumerate(calls) if not isinstance(call["args"], dict)]
    rider = {
        "metadata": fields["metadata"],
        "extras": fields["extras"],
        "no_content": fields["content"] is None,
        "unparsed": unparsed,
    }
    if rider := {key: value for key, value in rider.items() if value}:
        values.setdefault("response_metadata", {})[_RIDER] = rider
    if "role" in stock.model_fields:
        values["role"] = fields["role"]
    if fields["tool_call_id"] is not None:
        values["tool_call_id"] = fields["tool_call_id"]
    if _failed(fields["extras"]):
        values["status"] = "error"
    if calls:
        values["tool_calls"] = [{"id": None, **c} for c in calls if isinstance(c["args"], dict)]
    if unparsed:
        broken = [{"id": None, "error": None, **calls[at]} for at in unparsed]
        values["invalid_tool_calls"] = broken + values.get("invalid_tool_calls", [])
    content = "" if fields["content"] is None else fields["content"]
    message: BaseMessage = stock(content=content, id=fields["id"], name=fields["name"], **values)
    return message
