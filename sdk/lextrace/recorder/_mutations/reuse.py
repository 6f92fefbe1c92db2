"""Tells an edit to a history from a message object that an app fills anew for each client."""

from lextrace._providers.messages import read_message, text_of
from lextrace.recorder._mutations.message_content import copied, essence, repeats_itself
from lextrace.recorder._mutations.messages import Seen

_OPENING = 20  # Letters by which a reply is known again.


def goes_on(history: list[Seen], at: int) -> bool:
    """Whether the history that this message last stood in is here again, and was replied to."""
    seen = history[at]
    if seen.followed_by is None or seen.run is None:
        return False
    if _is_result_in_the_same_history(history, at):
        return True
    key, digest, distance = seen.followed_by
    rest = history[at + distance :]
    if len(rest) < 2 or (rest[0].key != key and rest[0].digest != digest):
        return False
    replies = [each for each in rest if each.role in ("assistant", "tool")]
    if distance or not replies or not seen.run.reply:
        return bool(replies)
    # It ended that history itself, so only the reply shows whether this is the same client.
    kept, given = text_of(replies[0].copy).strip(), seen.run.reply
    return kept[:_OPENING] in given or given[:_OPENING] in kept


def _is_result_in_the_same_history(history: list[Seen], at: int) -> bool:
    """After the very same question and call, a tool's result is the same client's."""
    seen, earlier = history[at], history[:at]
    return (
        read_message(seen.copy)["role"] == "tool"
        and any(each.role == "user" for each in earlier)
        and all(each.run is seen.run and each.view(each.message) == each.copy for each in earlier)
    )


def grows(seen: Seen) -> bool:
    """Instructions to which every call adds the same text."""
    now = essence(copied(seen.view(seen.message)))
    return seen.role == "system" and repeats_itself(essence(seen.copy), now)


def unrelated(old: str, new: str) -> bool:
    """An app may fill one message object with each new question. That edits no history."""
    shared = _common_start(old, new) + _common_start(old[::-1], new[::-1])
    return 2 * shared < min(len(old), len(new))


def _common_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))
