"""A call that is answered later: the app fetches its reply by id until it is finished."""

from collections.abc import Container
from dataclasses import dataclass

from lextrace._providers.parts import Json, text
from lextrace._providers.protocol import Protocol
from lextrace.recorder._calls.exchange import Exchange
from lextrace.recorder._calls.model_calls import ModelCall
from lextrace.recorder._calls.turns import Turn, last_turn
from lextrace.recorder._steps import LiveStep

MOST_WAITING = 1000


@dataclass(frozen=True, slots=True)
class _Waiting:
    step: LiveStep  # It has ended, since the app may never fetch the reply.
    protocol: Protocol
    request: Json
    turn: Turn
    text: str  # What a stream gave before it was left.


_waiting: dict[str, _Waiting] = {}


def await_poll(id: str, step: LiveStep, exchange: Exchange, turn: Turn) -> None:
    streamed = exchange.reply.assembler.result().text
    _waiting[id] = _Waiting(step, exchange.protocol, exchange.body, turn, streamed)
    if len(_waiting) > MOST_WAITING:
        _waiting.pop(next(iter(_waiting)), None)


class _Poll(ModelCall):
    """The poll that finds the reply finished adds it to the step of the call."""

    def __init__(self, id: str, waiting: _Waiting, resumes: bool) -> None:
        super().__init__(waiting.step)
        self._id, self._turn = id, waiting.turn
        self._earlier = [text(waiting.text)] if resumes else []

    def exchange_ended(self, error: BaseException | None) -> None:
        assert self.exchange is not None
        read, call = self.exchange.reply.assembler.result(), self.step
        if not read.finish_reason or _waiting.pop(self._id, None) is None:
            return
        note = self.step = LiveStep(call.pipeline, call.name, None, None, twin=call.anchor)
        note.added_to_twin += ("gen_ai.", "error.")
        try:
            if read.error:
                note.fail("error_event", read.error)
            self.record_answer(self.exchange, read, self._turn, self._earlier)
            last_turn.set(self._turn)
        finally:
            note.end()


def begin_poll(id: str, query: Container[str]) -> tuple[ModelCall, Exchange] | None:
    if (waiting := _waiting.get(id)) is None:
        return None
    poll = _Poll(id, waiting, resumes=waiting.protocol.cursor in query)
    poll.exchange = Exchange(waiting.step, waiting.protocol, waiting.request, None)
    return poll, poll.exchange
