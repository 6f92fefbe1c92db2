"""A conversation that is handed on without being copied."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

from typing_extensions import Self

from lextrace._providers.anthropic import envelopes as anthropic
from lextrace.envelope._content import digest_of
from lextrace.envelope.frozen import Frozen
from lextrace.envelope.message import Envelope

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage


class History(Frozen, Sequence[Envelope]):
    """A sequence of envelopes that cannot change. A longer one shares every earlier message.

    >>> asked = History([Envelope("user", "시효가 지났습니까?")])
    >>> answered = asked.append(Envelope("assistant", "아직입니다."))
    >>> len(asked), len(answered), answered[0] is asked[0]
    (1, 2, True)
    """

    __slots__ = ("_messages",)
    _messages: tuple[Envelope, ...]

    def __new__(cls, messages: Iterable[Envelope] = ()) -> Self:
        return cls._of(_envelopes(messages))

    @classmethod
    def _of(cls, messages: tuple[Envelope, ...]) -> Self:
        self = object.__new__(cls)
        object.__setattr__(self, "_messages", messages)
        return self

    def append(self, *messages: Envelope) -> Self:
        """A new history with these messages at its end."""
        return self + messages

    def __add__(self, messages: Iterable[Envelope]) -> Self:
        return self._of(self._messages + _envelopes(messages))

    @property
    def digest(self) -> str:
        """SHA-256 over the messages' digests, in order."""
        return digest_of([message.digest for message in self])

    @classmethod
    def from_langchain(cls, messages: Iterable["BaseMessage"]) -> Self:
        return cls(map(Envelope.from_langchain, messages))

    @classmethod
    def from_openai(cls, messages: Iterable[object]) -> Self:
        return cls(map(Envelope.from_openai, messages))

    @classmethod
    def from_anthropic(cls, messages: Iterable[object]) -> Self:
        """Each tool result of a turn becomes an envelope of its own, as in the other formats."""
        return cls(Envelope(**part) for turn in messages for part in anthropic.read_parts(turn))

    def to_langchain(self) -> list["BaseMessage"]:
        return [message.to_langchain() for message in self]

    def to_openai(self) -> list[dict[str, Any]]:
        return [message.to_openai() for message in self]

    def to_anthropic(self) -> list[dict[str, Any]]:
        """The results of one round of tool calls become one turn."""
        return anthropic.write_turns(message._asdict() for message in self)

    @overload
    def __getitem__(self, index: int) -> Envelope: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Envelope | Self:
        return (
            self._of(self._messages[index]) if isinstance(index, slice) else self._messages[index]
        )

    def __iter__(self) -> Iterator[Envelope]:
        return iter(self._messages)

    def __len__(self) -> int:
        return len(self._messages)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, History | list | tuple):
            return NotImplemented
        return self._messages == tuple(other)

    def __hash__(self) -> int:
        return hash(self._messages)

    def _asdict(self) -> dict[str, Any]:
        return {"messages": list(self)}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._messages,)

    def __repr__(self) -> str:
        return f"History({list(self)!r})"


def _envelopes(messages: Iterable[Envelope]) -> tuple[Envelope, ...]:
    if type(messages) is History:
        return messages._messages
    held = tuple(messages)
    for message in held:
        if not isinstance(message, Envelope):
            raise TypeError(
                f"a History holds envelopes, not a {type(message).__name__}; convert it with "
                "Envelope.from_langchain, from_openai or from_anthropic"
            )
    return held
