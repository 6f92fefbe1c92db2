"""Guard the tools of a LangChain agent or a LangGraph `ToolNode`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest

from lextrace.tools._gate import MAX_RETRIES, ToolTry, checked_retries
from lextrace.tools._langchain_witness import REFUSED, Witness, witnessing
from lextrace.tools._problems import OPENING
from lextrace.tools._validator import ToolInputValidator

__all__ = ["ToolGuard"]


class ToolGuard(AgentMiddleware[Any, Any, Any]):
    """No tool runs on a cut, garbled or invalid call; the model is told why, and may retry.

        agent = create_agent(model, tools, middleware=[ToolGuard()])

    A tool is held to its own schema, unless `validators` has one under its name.
    """

    def __init__(
        self,
        validators: Mapping[str, ToolInputValidator] | None = None,
        *,
        max_retries: int = MAX_RETRIES,
        messages_key: str = "messages",
    ) -> None:
        super().__init__()
        self._validators = dict(validators or {})
        self._max_retries = checked_retries(max_retries)
        self._messages_key = messages_key

    def tool_node(self, tools: Sequence[Any], **options: Any) -> ToolNode:
        """A guarded `ToolNode`, for a graph of your own. Pair it with `model`."""
        return ToolNode(
            tools,
            messages_key=self._messages_key,
            wrap_tool_call=self.wrap_tool_call,
            awrap_tool_call=self.awrap_tool_call,
            **options,
        )

    def model(self, model: Runnable[Any, AIMessage]) -> Runnable[Any, AIMessage]:
        """`model`, with its tools bound, watched so that `tool_node` knows which calls were cut."""

        def guarded_model(messages: Any, config: RunnableConfig) -> AIMessage:
            with witnessing() as witness:
                return witness.truthful(model.invoke(messages, config))

        async def aguarded_model(messages: Any, config: RunnableConfig) -> AIMessage:
            with witnessing() as witness:
                return witness.truthful(await model.ainvoke(messages, config))

        return RunnableLambda(guarded_model, aguarded_model)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[Any], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        with witnessing() as witness:
            return self._truthful(request, handler(request), witness)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        with witnessing() as witness:
            return self._truthful(request, await handler(request), witness)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        outcome = self._admit(request)
        return outcome if isinstance(outcome, ToolMessage) else handler(outcome)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        outcome = self._admit(request)
        return outcome if isinstance(outcome, ToolMessage) else await handler(outcome)

    def _truthful(
        self, request: ModelRequest[Any], response: ModelResponse[Any], witness: Witness
    ) -> ModelResponse[Any]:
        messages: list[BaseMessage] = []
        structured = response.structured_response
        for message in response.result:
            if isinstance(message, AIMessage):
                message = witness.truthful(message)
            elif isinstance(message, ToolMessage) and (cut := _cut(messages, message.tool_call_id)):
                # A structured answer comes as a tool call, which LangChain has already accepted.
                history = self._history(request.state)
                attempt = self._attempt(history, message.name or "", message.tool_call_id)
                message, structured = _result(attempt, attempt.refuse(**cut)), None
            messages.append(message)
        return replace(response, result=messages, structured_response=structured)

    def _admit(self, request: ToolCallRequest) -> ToolCallRequest | ToolMessage:
        call = request.tool_call
        history = self._history(request.state)
        attempt = self._attempt(history, call["name"], call["id"])
        if cut := _cut(history, call["id"]):
            return _result(attempt, attempt.refuse(**cut))
        validator = self._validators.get(call["name"])
        if validator is None and request.tool is None:
            return request  # LangChain lists the real tools, or another middleware supplies it.
        validator = validator or ToolInputValidator.from_tool(request.tool)
        arguments, refusal = attempt.admit(validator, call["args"])
        if refusal:
            return _result(attempt, refusal)
        return request.override(tool_call={**call, "args": arguments})

    def _history(self, state: Any) -> Sequence[Any]:
        if isinstance(state, Mapping):
            return state.get(self._messages_key) or ()
        return state if isinstance(state, list) else getattr(state, self._messages_key, ())

    def _attempt(self, history: Sequence[Any], tool: str, call_id: str | None) -> ToolTry:
        """Counted from the messages, so conversations share nothing and a restart loses nothing.

        However many calls a turn of the model holds, it is one attempt.
        """
        number = 1
        refused = ran = False
        for message in reversed(history):
            if isinstance(message, ToolMessage) and message.name == tool:
                is_refusal = message.status == "error" and message.text.startswith(OPENING)
                refused, ran = refused or is_refusal, ran or not is_refusal
            elif isinstance(message, AIMessage) and refused:
                number, refused, ran = number + 1, False, False
            elif isinstance(message, HumanMessage) or (isinstance(message, AIMessage) and ran):
                break
        return ToolTry(tool, number, self._max_retries, call_id)


def _cut(history: Sequence[Any], call_id: str | None) -> Mapping[str, Any] | None:
    asking = next((each for each in reversed(history) if isinstance(each, AIMessage)), None)
    refused: Mapping[Any, Any] = asking.response_metadata.get(REFUSED, {}) if asking else {}
    return refused.get(call_id)


def _result(attempt: ToolTry, refusal: str) -> ToolMessage:
    return ToolMessage(refusal, name=attempt.tool, tool_call_id=attempt.call_id, status="error")
