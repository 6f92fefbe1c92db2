"""Finds a client's words in traces that do not name the client: later turns replay them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from lextrace_collectors.dialects import read_trace
from lextrace_collectors.dialects.owners import owners
from lextrace_collectors.ingest.otlp.evidence import each_record
from lextrace_collectors.model.owner import OwnerKind
from lextrace_collectors.model.span import Evidence, Log, Span
from lextrace_collectors.model.trace import Trace
from lextrace_collectors.store import Store, TraceFilter
from lextrace_collectors.store.ledger.ownership import Turn, heirs, spellings

PIECE_CHARACTERS = 4_000_000
NEXT_TRACES = 1000  # How many are looked at after a trace that names no conversation.
SHORTEST_QUOTE = 12  # Inside a longer text, fewer characters may be there by chance.
SHORTEST_MESSAGE = 6


def traces_of(store: Store, kind: OwnerKind, names: Sequence[str]) -> list[str]:
    """The traces that name this owner, and the later turns that continue or replay them.

    The later turns come first, so that an erasure which is cut short can be run again.
    """
    named = store.ownership.naming(kind, names)
    found = {turn.trace_id for turn in named}
    following: set[str] = set()
    if kind != "conversation":
        by_threads = defaultdict(list)
        for turn in named:
            by_threads[frozenset(turn.names("conversation"))].append(turn)
        for threads, sources in by_threads.items():
            others = [
                t
                for t in store.ownership.naming("conversation", threads)
                if t.trace_id not in found
            ]
            if any(turn.start_ns >= sources[0].start_ns for turn in others):
                following |= _following(store, kind, spellings(names), sources, others)
    return [*sorted(following), *(turn.trace_id for turn in named)]


def _following(
    store: Store, kind: OwnerKind, names: set[str], sources: Sequence[Turn], others: Sequence[Turn]
) -> set[str]:
    found = {key for source in sources for key in _heirs(store, kind, names, source, others)}
    rest = [turn for turn in others if turn.trace_id not in found]
    later = [turn.trace_id for turn in rest if turn.start_ns >= sources[0].start_ns]
    if not later:
        return found
    questions = {
        _question(read_trace(own))
        for source in sources
        for own in _own_pieces(store, source.trace_id, kind, names)
    }
    # What someone else has asked too is no proof that a turn replays this client.
    questions -= {_question(trace) for turn in rest for trace in _traces(store, turn.trace_id)}
    return found | {key for key in later if _holds(_texts(store, key), questions)}


def _heirs(
    store: Store, kind: OwnerKind, names: set[str], source: Turn, others: Sequence[Turn]
) -> list[str]:
    if source.is_mixed:  # Only this client's part of it tells which conversations are theirs.
        own = _own_pieces(store, source.trace_id, kind, names)
        source = source._replace(owners=frozenset(o for piece in own for o in owners(piece.spans)))
    threads = source.names("conversation")
    conversation = [turn for turn in others if turn.names("conversation") & threads]
    return [turn.trace_id for turn in heirs(kind, source, conversation)]


def hand_down_mixed_owners(store: Store, trace_ids: Collection[str]) -> None:
    """Before a trace of several clients is erased, mark each client's later turns as theirs.

    For a trace of one client the ledger does this itself, since it need not read the evidence.
    """
    for source in store.ownership.of(trace_ids):
        if source.is_mixed:
            related = store.ownership.conversations(source.names("conversation"))
            others = [turn for turn in related if turn != source]
            for owner in source.owners if others else ():
                if owner.kind != "conversation":
                    store.ownership.attach(
                        _heirs(store, owner.kind, {owner.name}, source, others), owner
                    )


def still_holding(store: Store, trace_ids: Collection[str]) -> list[str]:
    """Other traces that hold these traces' questions or, in one conversation, their answers.

    It looks at the turns of their conversations. For a single trace it also looks at those of its
    user and matter and at what search finds, or, if it names no conversation, at the next traces.
    """
    sources = store.ownership.of(trace_ids)
    threads = {name for turn in sources for name in turn.names("conversation")}
    near = {t.trace_id for t in store.ownership.naming("conversation", threads)} - set(trace_ids)
    if not near and len(sources) != 1:
        return []
    read = [
        (_question(t), (t.answer or "").strip())
        for turn in sources
        for t in _traces(store, turn.trace_id)
    ]
    questions, answers = {asked for asked, _ in read} - {""}, {answer for _, answer in read}
    far = _acquainted(store, sources[0], questions) if len(sources) == 1 and questions else set()
    return [
        key
        for key in sorted((near | far) - set(trace_ids))
        if _holds(_texts(store, key), questions | answers if key in near else questions)
    ]


def _acquainted(store: Store, source: Turn, questions: Collection[str]) -> set[str]:
    found = {
        turn.trace_id
        for kind, name in source.owners
        for turn in store.ownership.naming(kind, [name])
    }
    for question in questions:
        found |= {
            s.trace_id
            for s in store.traces.find(TraceFilter(search=question[:200]), limit=NEXT_TRACES)
        }
    if not source.names("conversation"):
        found.update(store.ownership.arrived_after(source.trace_id, NEXT_TRACES))
    return found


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


def _texts(store: Store, trace_id: str) -> set[str]:
    texts: set[str | None] = set()
    for trace in _traces(store, trace_id):
        for step in trace.steps:
            texts.update(message.text for message in (*step.inputs, *step.outputs))
            texts.update((step.input_text, step.output_text, *step.documents))
    return {text.strip() for text in texts if text}


def _holds(texts: Collection[str], words: Collection[str]) -> bool:
    return any(
        any(said in text for text in texts) if len(said) >= SHORTEST_QUOTE else said in texts
        for said in words
        if len(said) >= SHORTEST_MESSAGE
    )


def _question(trace: Trace) -> str:
    return (trace.question or "").strip()


def _traces(store: Store, trace_id: str) -> Iterator[Trace]:
    return (read_trace(evidence) for evidence in _pieces(store, trace_id) if evidence.spans)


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
