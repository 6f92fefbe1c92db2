"""Finds a client's words in traces that do not name the client: other turns replay them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from lextrace_collectors.analysis.word_search import holders
from lextrace_collectors.dialects import read_trace
from lextrace_collectors.dialects.owners import owners
from lextrace_collectors.ingest.otlp.evidence import each_record
from lextrace_collectors.model.owner import AFTER, Owner, OwnerKind
from lextrace_collectors.model.span import Evidence, Log, Span
from lextrace_collectors.store import Store
from lextrace_collectors.store.ledger.ownership import Turn, heirs, spellings

PIECE_CHARACTERS = 4_000_000
SHORTEST_QUOTE = 12  # Fewer characters may be in another text by chance.
MOST_STRANGERS = 2  # A question that more strangers have asked is a button's, not a client's.


class Exchange(NamedTuple):
    turn: Turn  # With the owners of the client that it is taken to be from.
    question: str
    answer: str

    @property
    def quotes(self) -> set[str]:
        return {text for text in (self.question, self.answer) if len(text) >= SHORTEST_QUOTE}


class ClientTraces(NamedTuple):
    # Turns that do not name the client come first, so an erasure that is cut short can be rerun.
    trace_ids: list[str]
    inherited: dict[str, frozenset[Owner]]  # For those found by their words: whose words they are.
    still_holding: list[str]  # They hold the words too, but may be someone else's.
    later_turns: list[str]  # Of the client's conversations. They name nobody and replay nothing.


def traces_of(
    store: Store, kind: OwnerKind, names: Sequence[str], among: Collection[str] | None = None
) -> ClientTraces:
    """The traces that name this owner, and the others that replay them, by default of any."""
    named, forms = store.ownership.naming(kind, names), spellings(names)
    sources = [_own_part(store, turn, kind, forms) for turn in named]
    threads = {name for turn in sources for name in turn.names("conversation")}
    related = set(store.ownership.naming("conversation", threads)) - set(named)
    by_thread = _by_conversation(related)
    following, earlier = set(), set()
    for source in sources if kind != "conversation" else ():
        conversation = [t for name in source.names("conversation") for t in by_thread[name]]
        following.update(heirs(kind, source, conversation))
        earlier.update(heirs(kind, source._replace(start_ns=0), conversation))
    before = list(_replayed(store, earlier - following, named))
    if kind in AFTER:
        following.update(store.ownership.naming(AFTER[kind], names))

    said = [e for t in sources for e in _exchanges(t, _own_pieces(store, t.trace_id, kind, forms))]
    said += [e for turn in before for e in _exchanges(turn, _pieces(store, turn.trace_id))]
    search = _Search(store, sources, {turn.trace_id for turn in (*named, *before)}, among)
    inherited = search.take_chains(said)
    unnamed = sorted({turn.trace_id for turn in before} | inherited.keys())
    own, holding = [*unnamed, *(turn.trace_id for turn in named)], search.left()
    later = {turn.trace_id for turn in following}.difference(own, holding)
    return ClientTraces(own, inherited, holding, sorted(later))


def still_holding(store: Store, trace_id: str) -> list[str]:
    """The other traces that hold this one's question or answer."""
    turns = store.ownership.of([trace_id])
    search = _Search(store, turns, {trace_id})
    search.look_for([exchange for turn in turns for exchange in search.said_in(turn)])
    return search.left()


class _Search:
    """Looks through all evidence for what one client asked and was told."""

    def __init__(
        self,
        store: Store,
        sources: Sequence[Turn],
        taken: set[str],
        among: Collection[str] | None = None,
    ) -> None:
        self._store, self._taken, self._among = store, taken, among
        self._client = Turn(0, "", frozenset(owner for turn in sources for owner in turn.owners))
        self._holding: set[str] = set()
        self._read: dict[str, list[Exchange]] = {}

    def left(self) -> list[str]:
        return sorted(self._holding - self._taken)

    def said_in(self, turn: Turn) -> list[Exchange]:
        if (key := turn.trace_id) not in self._read:
            self._read[key] = _exchanges(turn, _pieces(self._store, key))
        return [exchange._replace(turn=turn) for exchange in self._read[key]]

    def is_anothers(self, turn: Turn) -> bool:
        kinds: tuple[OwnerKind, ...] = ("user", "matter")
        return any(turn.names(kind) - self._client.names(kind) for kind in kinds)

    def take_chains(self, said: Sequence[Exchange]) -> dict[str, frozenset[Owner]]:
        """An app that replays only the last few turns makes a chain of replays."""
        inherited: dict[str, frozenset[Owner]] = {}
        while said:
            replaying = self._take_replays(said)
            inherited |= {turn.trace_id: turn.owners for turn in replaying}
            said = [e for t in replaying if not self.is_anothers(t) for e in self.said_in(t)]
        return inherited

    def _take_replays(self, said: Sequence[Exchange]) -> list[Turn]:
        """The turns that replay any of it, each with the owners of what it replays as well."""
        replaying: dict[str, Turn] = {}
        for exchange, turn in self.look_for(said):
            if self._replays(turn, exchange):
                known = replaying.get(turn.trace_id, turn)
                replaying[turn.trace_id] = known._replace(
                    owners=known.owners | exchange.turn.owners
                )
        self._taken.update(replaying)
        return list(replaying.values())

    def look_for(self, said: Sequence[Exchange]) -> list[tuple[Exchange, Turn]]:
        """Each exchange with the turns that hold words of it which nobody else has said."""
        among = self._store.evidence.trace_ids() if self._among is None else self._among
        rest = (key for key in among if key not in self._taken)
        found = holders(self._store, {text for each in said for text in each.quotes}, rest)
        by_text = defaultdict(list)
        for turn in self._store.ownership.of(found):
            for text in found[turn.trace_id]:
                by_text[text].append(turn)
        pairs, judged = [], {}
        for exchange in sorted(said):
            for text in exchange.quotes:
                if text not in judged:
                    judged[text] = self._judge(text, exchange, by_text[text])
                pairs += [(exchange, turn) for turn in judged[text]]
        return pairs

    def _judge(self, text: str, first: Exchange, holding: Sequence[Turn]) -> Sequence[Turn]:
        """Note the turns that hold the client's text. Return them if it has no other source."""
        if text != first.question:  # Another client may well be given the same advice.
            holding = [turn for turn in holding if not self.is_anothers(turn)]
        strangers, is_doubtful = 0, False
        for turn in holding:
            own = self.said_in(turn)
            if text == first.answer and any(text in each.answer for each in own):
                return ()  # A stock answer.
            # An app may send the whole history as one message, which is no new question.
            is_asked = text == first.question and any(
                text in each.question and not (first.answer and first.answer in each.question)
                for each in own
            )
            if is_asked or turn.start_ns < first.turn.start_ns:
                is_doubtful = True
                strangers += turn.owners.isdisjoint(self._client.owners)
                if self.is_anothers(turn) or strangers > MOST_STRANGERS:
                    return ()  # Another client's own words, or a template's.
        self._holding.update(turn.trace_id for turn in holding)
        return () if is_doubtful else holding

    def _replays(self, turn: Turn, exchange: Exchange) -> bool:
        """It takes question and answer, or in the same conversation the question alone."""
        both = {exchange.question, exchange.answer}
        held = holders(self._store, both, [turn.trace_id]).get(turn.trace_id, set())
        is_near = bool(turn.names("conversation") & exchange.turn.names("conversation"))
        if self.is_anothers(turn):
            return is_near and held == both
        return held == both or (is_near and exchange.question in held & exchange.quotes)


def _by_conversation(turns: Iterable[Turn]) -> defaultdict[str, list[Turn]]:
    found = defaultdict(list)
    for turn in turns:
        for name in turn.names("conversation"):
            found[name].append(turn)
    return found


def _replayed(store: Store, earlier: Collection[Turn], named: Sequence[Turn]) -> Iterator[Turn]:
    """Of the turns before the client signed in, those whose question the client's turns replay."""
    by_thread = _by_conversation(named)
    for turn in earlier:
        asked = {each.question for each in _exchanges(turn, _pieces(store, turn.trace_id))}
        later = {t.trace_id for name in turn.names("conversation") for t in by_thread[name]}
        if holders(store, [text for text in asked if len(text) >= SHORTEST_QUOTE], later):
            yield turn


def _exchanges(turn: Turn, pieces: Iterable[Evidence]) -> list[Exchange]:
    read = (read_trace(evidence) for evidence in pieces if evidence.spans)
    return [Exchange(turn, (t.question or "").strip(), (t.answer or "").strip()) for t in read]


def _own_part(store: Store, turn: Turn, kind: OwnerKind, names: set[str]) -> Turn:
    """In a trace of several clients, only this client's spans tell which conversation is theirs."""
    if not turn.is_mixed:
        return turn
    own = _own_pieces(store, turn.trace_id, kind, names)
    return turn._replace(owners=frozenset(o for piece in own for o in owners(piece.spans)))


def hand_down_owners(store: Store, sources: Sequence[Turn], doomed: set[str]) -> None:
    """Before the turns that name a client are erased, tie the later ones to that client."""
    sources = [turn for turn in sources if any(owner.kind in AFTER for owner in turn.owners)]
    threads = {name for turn in sources for name in turn.names("conversation")}
    by_thread = _by_conversation(store.ownership.conversations(threads))
    parts: dict[Owner, list[Turn]] = defaultdict(list)
    later: dict[Owner, set[str]] = defaultdict(set)
    for source in sources:
        for owner in (owner for owner in source.owners if owner.kind in AFTER):
            own = _own_part(store, source, owner.kind, {owner.name})
            turns = [
                t for name in own.names("conversation") for t in by_thread[name] if t != source
            ]
            if left := {turn.trace_id for turn in heirs(owner.kind, own, turns)} - doomed:
                parts[owner].append(own)
                later[owner] |= left
    for owner, left in later.items():
        said = [
            exchange
            for own in parts[owner]
            for exchange in _exchanges(
                own, _own_pieces(store, own.trace_id, owner.kind, {owner.name})
            )
        ]
        replaying = _Search(store, parts[owner], set(), left).take_chains(said)
        store.ownership.attach(replaying, owner)
        store.ownership.attach(left - replaying.keys(), Owner(AFTER[owner.kind], owner.name))


def _own_spans(spans: Sequence[Span], kind: OwnerKind, names: set[str]) -> list[Span]:
    """All but the spans that name another client, and those beneath them."""
    children, is_own = defaultdict(list), {}
    for span in spans:
        children[span.parent_id].append(span.id)
        if named := spellings(owner.name for owner in owners([span]) if owner.kind == kind):
            is_own[span.id] = bool(named & names)
    waiting = list(is_own)
    while waiting:
        parent = waiting.pop()
        for child in children[parent]:
            if child not in is_own:
                is_own[child] = is_own[parent]
                waiting.append(child)
    unmixed = all(is_own.values())
    return [span for span in spans if is_own.get(span.id, unmixed)]


def _own_pieces(
    store: Store, trace_id: str, kind: OwnerKind, names: set[str]
) -> Iterator[Evidence]:
    for piece in _pieces(store, trace_id):
        if spans := _own_spans(piece.spans, kind, names):
            yield Evidence(trace_id, tuple(spans), piece.logs)


def _pieces(store: Store, trace_id: str) -> Iterator[Evidence]:
    """A trace of ordinary size is one piece."""
    piece: list[Span | Log] = []
    size = 0
    for record in each_record(store.evidence.each_segment(trace_id)):
        piece.append(record)
        size += 500 + sum(
            len(value) for value in record.attributes.values() if isinstance(value, str)
        )
        if size > PIECE_CHARACTERS:
            yield _evidence(trace_id, piece)
            piece, size = [], 0
    yield _evidence(trace_id, piece)


def _evidence(trace_id: str, records: Sequence[Span | Log]) -> Evidence:
    spans = {record.id: record for record in records if isinstance(record, Span)}
    logs = tuple(record for record in records if isinstance(record, Log))
    return Evidence(trace_id, tuple(sorted(spans.values(), key=lambda span: span.start_ns)), logs)
