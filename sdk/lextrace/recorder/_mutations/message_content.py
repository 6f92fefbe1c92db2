"""What a message says, apart from the bookkeeping that frameworks add to it."""

import re
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from lextrace._providers.messages import BOOKKEEPING, MEANINGFUL, PAYLOADS
from lextrace.recorder._privacy import to_json

_FILE = re.compile(r"image|audio|video|screenshot|document|inline_?data|file", re.I)
_FILE_NOTE = re.compile(r"image|screenshot|omitted|removed|이미지|사진|화면|생략|삭제", re.I)
_SHORTEST_REPEAT = 8
_ATOMS = frozenset((str, int, float, bool, bytes, type(None)))
_ABSENT: tuple[object, ...] = (None, {}, [])


def _by_type(value: Any) -> str:
    """An iterator is never consumed, and a repr may change while the meaning does not."""
    return type(value).__name__


def copied(value: Any, describe: Callable[[Any], str] = _by_type) -> Any:
    """A copy in plain containers. Strings are shared, which makes comparing them free."""
    if type(value) in _ATOMS:
        return value
    if isinstance(value, dict | Mapping):
        return {
            key: inner if type(inner) in _ATOMS else copied(inner, describe)
            for key, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [copied(item, describe) for item in value]
    if hasattr(type(value), "__pydantic_fields__"):
        return {
            key: copied(inner, describe) for key, inner in vars(value).items() if inner is not None
        }
    if isinstance(value, Enum):
        return copied(value.value)
    return value if isinstance(value, str | int | float) else describe(value)


def essence(message: Mapping[str, Any]) -> dict[str, Any]:
    """A copied message without its bookkeeping."""
    stripped: dict[str, Any] = _stripped({k: v for k, v in message.items() if k in MEANINGFUL})
    return stripped


def canonical(message: Mapping[str, Any]) -> dict[str, Any]:
    """An essence in which a string and a single text block are the same."""
    content = message.get("content", "")
    blocks = content if isinstance(content, list) else [content]
    return {**message, "content": [_text_of(block) for block in blocks if block != ""]}


def spelling(message: Mapping[str, Any]) -> str:
    """Text that is equal for copied messages that say the same."""
    said = {k: v for k, v in message.items() if k in MEANINGFUL and v not in _ABSENT}
    said.pop("name", None)
    content = said.get("content")
    if not (isinstance(content, str) and content and len(said) == 2):
        said = canonical(essence(said))
        content = said["content"][0] if len(said["content"]) == 1 else None
    # Most messages are a role and plain text, which needs no walk and no escaping.
    if isinstance(content, str) and said.keys() == {"role", "content"}:
        return f"{said['role']}:{content}"
    return to_json(canonical(essence(said)))


def differ(before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    """Naming a message that had no name changes nothing that it says."""
    if "name" not in before:
        after = {key: value for key, value in after.items() if key != "name"}
    old, new = canonical(before), canonical(after)
    return old != new and to_json(before) != to_json(after) and not _only_lost_files(old, new)


def repeats_itself(before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    """Whether all that was added to a message is another copy of how it ended."""
    old, new = (_shown(canonical(each)["content"], "content") for each in (before, after))
    added = new[len(old) :].strip()
    return new.startswith(old) and len(added) >= _SHORTEST_REPEAT and added in old


def _only_lost_files(before: Any, after: Any) -> bool:
    """Agents drop old images from their history, or leave a short note in the place of each."""
    if isinstance(before, dict) and isinstance(after, dict):
        keys = before.keys() | after.keys()
        return all(_only_lost_files(before.get(key), after.get(key)) for key in keys)
    if not isinstance(before, list) or not isinstance(after, list | None):
        return bool(before == after)
    left = list(reversed(after or ()))
    for at, block in enumerate(before):
        if left and _only_lost_files(block, left[-1]):
            left.pop()
        elif not _is_file(block):
            return False
        elif left and left[-1] not in before[at:] and _is_note(_text_of(left[-1])):
            left.pop()
    return not left


def _is_file(block: Any) -> bool:
    return isinstance(block, dict) and bool(_FILE.search(str(block.get("type") or list(block))))


def _is_note(block: Any) -> bool:
    return isinstance(block, str) and len(block) < 80 and bool(_FILE_NOTE.search(block))


def difference(before: Any, after: Any) -> tuple[str, str, str]:
    """The path of the smallest part that holds the whole change, and its text on both sides."""
    path = ""
    while True:
        if isinstance(before, dict) and isinstance(after, dict):
            keys = [key for key in {**before, **after} if before.get(key) != after.get(key)]
            if len(keys) != 1:
                break
            path += f".{keys[0]}"
            before, after = before.get(keys[0]), after.get(keys[0])
        elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
            places = [place for place, item in enumerate(before) if item != after[place]]
            if len(places) != 1:
                break
            path += f"[{places[0]}]"
            before, after = before[places[0]], after[places[0]]
        else:
            break
    path = path.removeprefix(".")
    return path, _shown(before, path), _shown(after, path)


def _shown(value: Any, path: str) -> str:
    if path in ("content", "parts") and isinstance(value, list):
        return "\n".join(_shown(_text_of(block), "") for block in value)
    return "" if value is None else value if isinstance(value, str) else to_json(value)


def _text_of(block: Any) -> Any:
    if isinstance(block, dict) and "text" in block and block.keys() <= {"type", "text"}:
        return block["text"]
    return block


def _stripped(value: Any) -> Any:
    if isinstance(value, list):
        return [kept for item in value if (kept := _stripped(item)) != {}]
    if not isinstance(value, dict):
        return value
    return {
        key: kept
        for key, inner in value.items()
        if key not in BOOKKEEPING
        and (kept := inner if key in PAYLOADS else _stripped(inner)) not in _ABSENT
    }
