"""Feed chunks in; get text at once, and tool calls only when the stream has ended."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping
from typing import Any

from lextrace._json import join_surrogates
from lextrace._providers.draft import Draft
from lextrace._providers.fields import fields, plain
from lextrace._providers.protocols import READERS, protocol_of
from lextrace._report import report
from lextrace.envelope import Metadata, current_metadata
from lextrace.streams._results import Assembly, Chunk, RefusedCall, ToolCall
from lextrace.streams._verdict import Judge, Tools
from lextrace.tools._problems import excerpt


class Assembler:
    """Assembles one response, chunk by chunk.

    >>> assembler = Assembler()
    >>> assembler.feed({"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}).text
    'Hi'
    >>> assembler.finish().verdict
    'clean'
    """

    def __init__(
        self,
        protocol: str | None = None,
        tools: Tools | None = None,
        *,
        metadata: Mapping[str, Any] | None = None,
        choice: int = 0,
    ) -> None:
        if protocol is not None and protocol not in READERS:
            raise ValueError(f"unknown protocol {protocol!r}; use one of {', '.join(READERS)}")
        self._protocol = protocol
        self._metadata = current_metadata() if metadata is None else Metadata.of(metadata)
        self._choice = choice
        self._judge = Judge(tools)
        self._draft = Draft(self._judge.takes_no_arguments)
        self._reader = READERS[protocol](self._draft, choice) if protocol else None
        self._recognised = False
        self._half = ""
        self._finished: Assembly | None = None

    def feed(self, chunk: Any) -> Chunk:
        """Take in one chunk, a dict or an SDK's object, and say what it added."""
        if self._finished:
            raise ValueError("this stream is finished; use a new Assembler for each response")
        event = fields(chunk)
        if not event and not isinstance(chunk, Mapping):
            raise TypeError(f"a chunk is a dict or an SDK's object, not a {type(chunk).__name__}")
        draft = self._draft
        start = len(draft.text)
        draft.deltas.clear()
        if event.get("type") == "chunk":  # How OpenAI's `chat.completions.stream` wraps one.
            event = fields(event.get("chunk"))
        if not self._recognised:
            self._recognise(event)
        if self._reader:
            try:
                self._reader.read(event)
            except (TypeError, AttributeError) as error:
                raise TypeError(f"a chunk's field has the wrong type: {error}") from error
            except (ValueError, RecursionError) as error:
                raise ValueError(f"a chunk cannot be read: {error}") from error
        if event.get("error") or event.get("type") in ("error", "response.error"):
            draft.fail(event.get("error") or event)
        text = join_surrogates(self._half + "".join(draft.text[start:]))
        # Half a character cannot be printed or encoded, so it waits for the other half.
        self._half = text[-1] if "\ud800" <= text[-1:] <= "\udbff" else ""
        return Chunk(chunk, text.removesuffix(self._half), tuple(draft.deltas), self._metadata)

    def watch(self, chunks: Iterable[Any]) -> Iterator[Chunk]:
        """Pass each chunk on as it arrives."""
        return map(self.feed, chunks)

    async def awatch(self, chunks: AsyncIterable[Any]) -> AsyncIterator[Chunk]:
        """Pass each chunk of an asynchronous stream on as it arrives."""
        async for chunk in chunks:
            yield self.feed(chunk)

    def result(self) -> Assembly:
        """What the stream would give if it ended here. Reports nothing."""
        draft = self._draft
        standing = draft.read_calls()
        calls = [self._judge.decide(call, reading) for call, reading in standing]
        return Assembly(
            text=join_surrogates("".join(draft.text)),
            reasoning=join_surrogates("".join(draft.reasoning)),
            tool_calls=[call for call in calls if isinstance(call, ToolCall)],
            refused=[call for call in calls if isinstance(call, RefusedCall)],
            faults=draft.all_faults(reading for _, reading in standing),
            protocol=self._protocol,
            id=draft.id,
            model=draft.model,
            finish_reason=draft.finish_reason,
            error=draft.error,
            usage=dict(draft.usage),
            provider_usage=plain(draft.provider_usage),
            provider_metadata=plain(draft.provider_metadata),
            metadata=self._metadata,
            declined=join_surrogates("".join(draft.declined)),
            other_calls=tuple(map(plain, draft.other_calls)),
            continuation=draft.continuation,
        )

    def finish(self) -> Assembly:
        """End the stream, however it ended, and report on the current span, once."""
        if self._finished is None:
            self._finished = self.result()
            _report_assembly(self._finished)
        return self._finished

    def _recognise(self, event: Mapping[str, Any]) -> None:
        """Under the wrong protocol a stream would read as empty, and nobody would know."""
        if (spoken := protocol_of(event)) is None:
            return
        if self._protocol not in (None, spoken):
            raise ValueError(f"the protocol is {self._protocol!r}, but the chunks are {spoken!r}")
        self._protocol, self._recognised = spoken, True
        self._reader = self._reader or READERS[spoken](self._draft, self._choice)


def _report_assembly(assembly: Assembly) -> None:
    for call in assembly.refused:
        report(
            "stream",
            "refused",
            tool=call.name or None,
            call_id=call.id,
            reason=call.reason,
            arguments=excerpt(call.raw),
            message=excerpt(call.message),
        )
    if assembly.verdict == "recoverable":
        report("stream", "recovered", faults=",".join(assembly.faults), protocol=assembly.protocol)


def assemble(
    chunks: Iterable[Any],
    protocol: str | None = None,
    tools: Tools | None = None,
    *,
    metadata: Mapping[str, Any] | None = None,
) -> Assembly:
    """Read a whole stream.

    >>> cut = {"index": 0, "function": {"name": "get_article", "arguments": '{"article":75'}}
    >>> result = assemble([{"choices": [{"delta": {"tool_calls": [cut]}}]}])
    >>> result.verdict, result.reason, result.tool_calls
    ('refuse', 'truncated', [])
    """
    assembler = Assembler(protocol, tools, metadata=metadata)
    for chunk in chunks:
        assembler.feed(chunk)
    return assembler.finish()


async def aassemble(
    chunks: AsyncIterable[Any],
    protocol: str | None = None,
    tools: Tools | None = None,
    *,
    metadata: Mapping[str, Any] | None = None,
) -> Assembly:
    """Read a whole asynchronous stream."""
    assembler = Assembler(protocol, tools, metadata=metadata)
    async for chunk in chunks:
        assembler.feed(chunk)
    return assembler.finish()
