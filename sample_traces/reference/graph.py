"""The agents: a router, specialists side by side, a chair, and a last look at the citations."""

import asyncio
import operator
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.tools import BaseTool
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

import lextrace
from lextrace.envelope import CarryingExecutor
from lextrace.legal import StatuteFolder, verify
from lextrace.tools.langchain import ToolGuard
from sample_traces.reference.faults import Fault
from sample_traces.reference.fields import FIELDS

ROUTER = "의뢰인의 마지막 질문에 맞는 분야를 셋 이하로 골라, 영문 키만 쉼표로 이어 답하세요.\n{}"
SPECIALIST = "당신은 {} 분야 변호사입니다. 조문을 도구로 확인한 뒤, 확인한 것만 인용해 답하세요."
CHAIR = "당신은 합의를 이끄는 의장입니다. 아래 의견을 종합해 의뢰인에게 답하세요.\n\n{}"
WITHHELD = "(법령과 맞지 않는 인용이 있는 문단은 제외하였습니다. 담당 변호사에게 확인하십시오.)"
MOST_ROUNDS = 4


class Matter(MessagesState):
    fields: list[str]
    opinions: Annotated[list[tuple[str, str]], operator.add]
    draft: str


@dataclass
class Firm:
    """`model(role, fault)` makes a model client. A fault given to it damages its calls."""

    model: Callable[[str, Fault | None], ChatOpenAI]
    tools: Sequence[BaseTool]
    statutes: StatuteFolder
    guards: bool
    fault: Fault | None = None

    def graph(self) -> Any:
        builder = StateGraph(Matter)
        builder.add_node("router", self.route).add_edge(START, "router")
        for field in FIELDS:
            builder.add_node(field, partial(self.advise, field)).add_edge(field, "merge")
        builder.add_conditional_edges("router", lambda state: state["fields"], list(FIELDS))
        builder.add_node("merge", self.merge).add_node("chair", self.chair)
        builder.add_conditional_edges(
            "merge", lambda state: "chair" if len(state["opinions"]) > 1 else "cite_check"
        )
        builder.add_node("cite_check", self.cite_check).add_edge("chair", "cite_check")
        graph = builder.add_edge("cite_check", END).compile(name="legal_consultation")
        return lextrace.protect(graph, on_mutation="contain") if self.guards else graph

    async def route(self, state: Matter) -> dict[str, Any]:
        table = ", ".join(f"{key}({title})" for key, title in FIELDS.items())
        prompt = SystemMessage(ROUTER.format(table))
        reply = await self.model("router", None).ainvoke([prompt, *state["messages"]])
        named = dict.fromkeys(word.strip() for word in reply.text.split(","))
        return {"fields": [field for field in named if field in FIELDS][:3] or ["contracts"]}

    async def advise(self, field: str, state: Matter) -> dict[str, Any]:
        guard = ToolGuard()
        tools = guard.tool_node(self.tools) if self.guards else ToolNode(self.tools)
        messages: list[Any] = [SystemMessage(SPECIALIST.format(FIELDS[field])), *state["messages"]]
        for turn in range(MOST_ROUNDS):
            unlucky = turn == 0 and field == state["fields"][0]
            fault = self.fault if unlucky and self.fault is not Fault.WRONG_CITATION else None
            model: Any = self.model("specialist", fault).bind_tools(self.tools)
            reply = await (guard.model(model) if self.guards else model).ainvoke(messages)
            if reply.tool_calls:
                messages = [*messages, reply]
                messages += (await tools.ainvoke({"messages": messages}))["messages"]
            elif not reply.invalid_tool_calls:
                break
        return {"opinions": [(field, reply.text)]}

    def merge(self, state: Matter) -> dict[str, Any]:
        if self.fault is Fault.IN_PLACE_MERGE:  # Meant as a working copy; it is the original.
            notes: Any = state["messages"][-1]
            notes.content += " " + state["opinions"][0][1].partition(".")[0] + "."
        return {"draft": "\n\n".join(opinion for _, opinion in state["opinions"])}

    async def chair(self, state: Matter) -> dict[str, Any]:
        opinions = "\n".join(f"[{FIELDS[field]}] {text}" for field, text in state["opinions"])
        messages = [SystemMessage(CHAIR.format(opinions)), *state["messages"]]
        model = self.model("chair", self.fault if self.fault is Fault.WRONG_CITATION else None)
        if self.fault is not Fault.LOST_CONTEXT:
            return {"draft": (await model.ainvoke(messages)).text}
        # A blocking call is moved to a thread, which by default knows nothing of the consultation.
        with CarryingExecutor() if self.guards else ThreadPoolExecutor() as pool:
            return {"draft": (await asyncio.wrap_future(pool.submit(model.invoke, messages))).text}

    def cite_check(self, state: Matter) -> dict[str, Any]:
        paragraphs = state["draft"].split("\n\n")
        sound = [p for p in paragraphs if not any(v.wrong for v in verify(p, self.statutes))]
        if self.guards and sound != paragraphs:
            paragraphs = [*sound, WITHHELD]
        return {"messages": [AIMessage("\n\n".join(paragraphs))]}


def conversation(history: Sequence[tuple[str, str]], question: str) -> dict[str, Any]:
    """The graph's input, from earlier questions and answers and the new question."""
    earlier = [m for asked, told in history for m in (HumanMessage(asked), AIMessage(told))]
    return {"messages": [*earlier, HumanMessage(question)]}
