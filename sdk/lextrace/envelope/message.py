"""One message that cannot change."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from typing_extensions import Self

from lextrace._providers.anthropic import envelopes as anthropic
from lextrace._providers.langchain import envelopes as langchain
from lextrace._providers.openai import envelopes as openai
from lextrace.envelope import _content as contents
from lextrace.envelope._content import Content, ContentLike
from lextrace.envelope.frozen import Frozen, FrozenDict, FrozenList, freeze, thaw
from lextrace.envelope.metadata import Metadata, OnConflict, reconcile

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

# A merge only links to what came before, so a loop of n merges is linear like one gather.
# The links are joined when the result is first read. Each is (earlier link, content, tool calls).
_Link = tuple["_Link | None", Content, FrozenList]
_NO_CALLS = FrozenList()
_fill = object.__setattr__


class Envelope(Frozen):
    """A deeply frozen message, with a digest of what it says and a separate metadata context.

    A tool call is `{"id", "name", "args"}`. `extras` keeps, by format, what a converted message
    had besides.

    >>> first = Envelope("user", "보증금을 ", metadata={"correlation_id": "c1"})
    >>> first.merge("못 받았습니다.").text, first.text
    ('보증금을 못 받았습니다.', '보증금을 ')
    """

    __slots__ = ("_body", "_digest", "_head", "id", "metadata")
    _head: FrozenDict
    _body: _Link
    _digest: str | None
    id: str | None
    metadata: Metadata

    def __new__(
        cls,
        role: str,
        content: ContentLike = "",
        *,
        tool_calls: Iterable[Mapping[str, Any]] = (),
        name: str | None = None,
        tool_call_id: str | None = None,
        id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        extras: Mapping[str, Any] | None = None,
    ) -> Self:
        if not isinstance(role, str) or not role:
            raise TypeError(f'role is a name such as "user" or "assistant", not {role!r}')
        if name is None and tool_call_id is None and not extras:
            head = _usual_head(role)
        else:
            head = FrozenDict(role=role, name=name, tool_call_id=tool_call_id, extras=extras or {})
        calls = _freeze_calls(tool_calls) if tool_calls else _NO_CALLS
        body = (None, contents.freeze_content(content), calls)
        return cls._of(head, body, freeze(id), Metadata.of(metadata))

    @classmethod
    def _of(cls, head: FrozenDict, body: _Link, id: str | None, metadata: Metadata) -> Self:
        self = object.__new__(cls)
        _fill(self, "_head", head)
        _fill(self, "_body", body)
        _fill(self, "_digest", None)
        _fill(self, "id", id)
        _fill(self, "metadata", metadata)
        return self

    @property
    def role(self) -> str:
        role: str = self._head["role"]
        return role

    @property
    def name(self) -> str | None:
        return self._head.get("name")

    @property
    def tool_call_id(self) -> str | None:
        return self._head.get("tool_call_id")

    @property
    def extras(self) -> FrozenDict:
        extras: FrozenDict = self._head["extras"]
        return extras

    @property
    def content(self) -> Content:
        return self._joined()[1]

    @property
    def tool_calls(self) -> FrozenList:
        return self._joined()[2]

    @property
    def text(self) -> str:
        """The text of the content, without its other blocks."""
        return contents.text_of(self.content)

    @property
    def digest(self) -> str:
        """SHA-256 of what is said and by whom; not of the id, metadata, extras or cache hints."""
        digest = self._digest
        if digest is None:
            calls = [(call.get("id"), call["name"], call["args"]) for call in self.tool_calls]
            said = contents.meaning_of(self.content, calls)
            digest = contents.digest_of([self.role, self.name, self.tool_call_id, said, calls])
            _fill(self, "_digest", digest)
        return digest

    def _joined(self) -> _Link:
        body = self._body
        if body[0] is not None:
            links = [body]
            while (earlier := links[-1][0]) is not None:
                links.append(earlier)
            links.reverse()
            calls = FrozenList(call for link in links for call in link[2])
            body = (None, contents.join([link[1] for link in links]), calls)
            _fill(self, "_body", body)
        return body

    def merge(
        self,
        other: "Envelope | ContentLike" = None,
        *,
        metadata: Mapping[str, Any] | None = None,
        on_conflict: OnConflict = "raise",
    ) -> Self:
        """A new envelope that says this and then `other`, under the first id that either has.

        Raises `MetadataConflictError` if they disagree on metadata, role, name, the tool call
        answered or extras, unless `on_conflict` says which side wins.
        """
        if isinstance(other, Envelope):
            head = reconcile(self._head, other._head, on_conflict)
            context = self.metadata.merge(other.metadata, on_conflict=on_conflict)
            body, id = (self._body, other.content, other.tool_calls), self.id or other.id
        else:
            head, context, id = self._head, self.metadata, self.id
            body = (self._body, contents.freeze_content(other), _NO_CALLS)
        return self._of(head, body, id, context.merge(metadata, on_conflict=on_conflict))

    def append(self, *blocks: str | Mapping[str, Any]) -> Self:
        """A new envelope with these content blocks after its own."""
        return self.merge(contents.blocks_of(FrozenList(blocks)))

    @staticmethod
    def gather(
        chunks: Iterable["Envelope | ContentLike"], *, on_conflict: OnConflict = "raise"
    ) -> "Envelope":
        """Merge the chunks in order, in linear time. The first must be an envelope."""
        rest = iter(chunks)
        whole = next(rest, None)
        if not isinstance(whole, Envelope):
            raise ValueError("gather needs an Envelope as its first chunk, to know who speaks")
        for chunk in rest:
            whole = whole.merge(chunk, on_conflict=on_conflict)
        return whole

    def replace(self, **fields: Any) -> Self:
        """A new envelope with these arguments of the constructor changed, sharing the others."""
        return type(self)(**{**self._fields(), **fields})

    @classmethod
    def from_langchain(
        cls, message: "BaseMessage", *, metadata: Mapping[str, Any] | None = None
    ) -> Self:
        """From any LangChain message or chunk."""
        return cls(**langchain.read(message)).merge(metadata=metadata)

    @classmethod
    def from_openai(cls, message: object, *, metadata: Mapping[str, Any] | None = None) -> Self:
        """From a Chat Completions message: a dict or the SDK's object."""
        return cls(**openai.read(message), metadata=metadata)

    @classmethod
    def from_anthropic(cls, message: object, *, metadata: Mapping[str, Any] | None = None) -> Self:
        """From a Messages API message or response: a dict or the SDK's object."""
        return cls(**anthropic.read(message), metadata=metadata)

    def to_langchain(self) -> "BaseMessage":
        """A new LangChain message. The metadata rides in `response_metadata["lextrace"]`."""
        return langchain.write(self._asdict())

    def to_openai(self) -> dict[str, Any]:
        """A new dict for `messages=`. The format has no place for the id or metadata."""
        return openai.write(self._asdict())

    def to_anthropic(self, *, response: bool = False) -> dict[str, Any]:
        """A new dict for `messages=`; with `response`, also the id and usage it came with."""
        return anthropic.write(self._asdict(), response=response)

    def _fields(self) -> dict[str, Any]:
        _, content, calls = self._joined()
        said = {"role": self.role, "content": content, "tool_calls": calls}
        return {**said, **self._head, "id": self.id, "metadata": self.metadata}

    def _asdict(self) -> dict[str, Any]:
        return {name: thaw(value) for name, value in self._fields().items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._fields()), ()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Envelope):
            return NotImplemented
        return self.digest == other.digest and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self._fields().items() if value)
        return f"Envelope({', '.join(shown)})"


@lru_cache(maxsize=32)
def _usual_head(role: str) -> FrozenDict:
    return FrozenDict(role=role, name=None, tool_call_id=None, extras={})


def _freeze_calls(calls: Iterable[Mapping[str, Any]]) -> FrozenList:
    frozen = calls if isinstance(calls, FrozenList) else FrozenList(calls)
    if all(isinstance(call, Mapping) and "name" in call and "args" in call for call in frozen):
        return frozen
    return FrozenList(map(_read_call, frozen))


def _read_call(call: object) -> Mapping[str, Any]:
    """Accept a tool call as any of the three formats spells it."""
    if isinstance(call, Mapping):
        if "function" in call:
            return openai.read_call(call)
        if "name" in call:
            spellings = ("args", "arguments", "input")
            args: Any = next((call[key] for key in spellings if key in call), {})
            rest = {key: value for key, value in call.items() if key not in spellings}
            return {**rest, "args": openai.read_arguments(args)}
    raise TypeError('a tool call is a mapping with "name", "args" and usually "id"')
