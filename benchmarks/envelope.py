"""What envelopes cost, as ratios of CPU time within one run.

    python benchmarks/envelope.py

Exits with 1 if handing on a history is less than 50 times faster than `copy.deepcopy`, or if
gathering is not linear.
"""

import copy
import sys
import time
import timeit
from functools import reduce

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph

from lextrace import Envelope, History, Metadata, protect

MESSAGES = 100
WORDS = "임대인이 보증금 5천만 원을 돌려주지 않습니다. " * 8


def seconds(work):
    """The least CPU time of one call, over five rounds that each last long enough to measure."""
    timer = timeit.Timer(work, timer=time.process_time)
    calls, _ = timer.autorange()
    return min(timer.repeat(5, calls)) / calls


def turn(number):
    role = "assistant" if number % 2 else "user"
    return {"role": role, "content": [{"type": "text", "text": f"{number}. {WORDS}"}]}


def hand_on():
    """Against plain dicts, the cheapest thing to deep-copy. Freezing the new message is counted."""
    plain, added = [turn(number) for number in range(MESSAGES)], turn(MESSAGES)
    history = History.from_openai(plain)
    assert history.append(Envelope(**added)).to_openai() == [*plain, added]
    copied = seconds(lambda: [*copy.deepcopy(plain), added])
    frozen = Envelope(**added)
    return (
        copied / seconds(lambda: history.append(Envelope(**added))),
        copied / seconds(lambda: history.append(frozen)),
    )


def growth(gather):
    """The cost of one chunk among 32,000 against one among 2,000; 1 is linear, 16 quadratic."""
    context = Metadata(correlation_id="c1")

    def per_chunk(count):
        blocks = ([{"type": "text", "text": "보증금", "index": 0}] for _ in range(count))
        chunks = [Envelope("assistant", block, metadata=context) for block in blocks]
        assert gather(chunks).text == "보증금" * count
        return seconds(lambda: gather(chunks).text) / count

    return per_chunk(32_000) / per_chunk(2_000)


def protection():
    """Ten nodes that do no work, so that the guard's share is as large as it can be."""
    messages = History.from_openai(map(turn, range(MESSAGES))).to_langchain()

    def graph(handed):
        def node(state):
            handed(state["messages"])
            return {"messages": [AIMessage("확인")]}

        builder = StateGraph(MessagesState).add_sequence([(str(n), node) for n in range(10)])
        return builder.add_edge(START, "0").compile()

    bare, guarded, copying = (
        seconds(lambda graph=graph: graph.invoke({"messages": messages}))
        for graph in (graph(len), protect(graph(len)), graph(copy.deepcopy))
    )
    return guarded / bare, copying / bare, (guarded - bare) / 10


def main():
    with_freezing, already_frozen = hand_on()
    gathered = growth(Envelope.gather)
    looped = growth(lambda chunks: reduce(Envelope.merge, chunks))
    guarded, copying, per_node = protection()
    print(f"Handing on {MESSAGES} messages and one more, against copy.deepcopy")
    print(f"  freezing the new message too   {with_freezing:6.0f} times faster")
    print(f"  with it frozen already         {already_frozen:6.0f} times faster")
    print("Cost of a chunk among 32,000, against one among 2,000")
    print(f"  Envelope.gather                {gathered:6.2f}")
    print(f"  a loop of merges               {looped:6.2f}")
    print(f"Ten idle nodes on {MESSAGES} messages, against the bare graph")
    print(f"  protect                        {guarded:6.2f} ({per_node * 1000:.1f} ms a node)")
    print(f"  copy.deepcopy in each node     {copying:6.2f}")
    return 0 if with_freezing >= 50 and max(gathered, looped) < 2 else 1


if __name__ == "__main__":
    sys.exit(main())
