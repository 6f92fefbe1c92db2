"""Calls that span several requests, or that use the providers' newer APIs."""

from contextlib import suppress

import anthropic
import openai
from google import genai
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider

from tests.support import wire
from tests.support.cases import case, run_cases
from tests.support.llm import Call, Reply
from tests.support.raw_model import RawModel

QUESTION, ANSWER = "서명하지 않았습니다.", "배상을 청구할 수 있습니다."
ASKED = [{"role": "user", "content": QUESTION}]
ARTICLE = Call("get_article", {"article": 750})
CHAT, _ = wire.chat(Reply(ANSWER), 1, "gpt")
RESPONSE, _ = wire.responses(Reply(ANSWER), 2, "gpt")
MESSAGE, MESSAGE_EVENTS = wire.anthropic(Reply(ANSWER), 1, "claude")
USAGE = {"total_input_tokens": 40, "total_output_tokens": 7, "total_thought_tokens": 3}


def gpt(llm, client=openai.OpenAI):
    return client(base_url=f"{llm.url}/v1", api_key="scripted")


def claude(llm):
    return anthropic.Anthropic(base_url=llm.url, api_key="scripted")


def gemini(llm, **options):
    options["base_url"] = llm.url
    return genai.Client(api_key="scripted", vertexai=False, http_options=options)


def taking(field):
    return {"type": "object", "properties": {field: {"type": "integer"}}, "required": [field]}


def function(name, field="article"):
    return {"type": "function", "name": name, "parameters": taking(field)}


def calling(call, **more):
    whole, _ = wire.responses(Reply(calls=[call]), 1, "gpt")
    return whole | {"output": [whole["output"][0] | more]}


def text(words):
    return [{"type": "text", "text": words}]


def interaction(*steps, status="completed", **more):
    return {"id": "i1", "model": "gemini", "status": status, "steps": steps, "usage": USAGE, **more}


def output(words):
    return {"type": "model_output", "content": text(words)}


@case
def settings():
    with RawModel(CHAT, wire.gemini(Reply(ANSWER), 1, "gemini")[0]) as llm:
        gpt(llm).chat.completions.create(
            model="gpt", messages=ASKED, max_completion_tokens=9, temperature=0, stop="끝"
        )
        config = {"max_output_tokens": 9, "temperature": 0, "stop_sequences": ["끝"]}
        client = gemini(llm)
        client.models.generate_content(model="gemini", contents=QUESTION, config=config)


@case
async def openai_retries():
    with RawModel(429, 500, CHAT) as llm:
        await gpt(llm, openai.AsyncOpenAI).chat.completions.create(model="gpt", messages=ASKED)
        return llm.requests


@case
def anthropic_retries_a_stream():
    with RawModel(429, MESSAGE_EVENTS) as llm:
        with claude(llm).messages.stream(model="claude", max_tokens=9, messages=ASKED) as stream:
            stream.get_final_message()
        return llm.requests


@case
def gemini_retries():
    with RawModel(429, wire.gemini(Reply(ANSWER), 1, "gemini")[0]) as llm:
        client = gemini(llm, retry_options={"attempts": 2, "initial_delay": 0.01, "jitter": 0.01})
        return client.models.generate_content(model="gemini", contents=QUESTION).text


@case
def retries_run_out():
    with RawModel(429, 429, 429) as llm, suppress(openai.RateLimitError):
        gpt(llm).chat.completions.create(model="gpt", messages=ASKED)


@case
def stored_prompt():
    with RawModel(RESPONSE) as llm:
        gpt(llm).responses.create(prompt={"id": "pmpt_1", "variables": {"statement": QUESTION}})


@case
def background_response():
    waiting = RESPONSE | {"status": "queued", "output": [], "usage": None}
    with RawModel(waiting, waiting | {"status": "in_progress"}, RESPONSE, RESPONSE) as llm:
        client = gpt(llm)
        id = client.responses.create(model="gpt", input=QUESTION, background=True).id
        return [client.responses.retrieve(id).status for _ in range(3)]


@case
def background_stream_is_resumed():
    _, events = wire.responses(Reply(ANSWER), 1, "gpt")
    with RawModel(events[:4], events[4:]) as llm:
        client = gpt(llm)
        list(client.responses.create(model="gpt", input=QUESTION, background=True, stream=True))
        list(client.responses.retrieve("resp_1", stream=True, starting_after=3))


@case
def custom_tool():
    call = {"type": "custom_tool_call", "call_id": "c1", "name": "query", "input": "민법 750"}
    result = {"type": "custom_tool_call_output", "call_id": "c1", "output": "제750조"}
    with RawModel(RESPONSE | {"id": "resp_1", "output": [call]}, RESPONSE) as llm:
        client, tools = gpt(llm), [{"type": "custom", "name": "query"}]
        first = client.responses.create(model="gpt", input=ASKED, tools=tools)
        client.responses.create(model="gpt", input=[*ASKED, *first.output, result], tools=tools)


@case
def tools_added_later():
    added = {"type": "additional_tools", "role": "developer", "tools": [function("get_article")]}
    defined = {"name": "get_article", "input_schema": taking("article")}
    addition = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": defined}}
    with RawModel(calling(ARTICLE), wire.anthropic(Reply(calls=[ARTICLE]), 1, "claude")[0]) as llm:
        gpt(llm).responses.create(model="gpt", input=[*ASKED, added], tools=[function("search")])
        claude(llm).beta.messages.create(
            model="claude",
            max_tokens=9,
            messages=[*ASKED, {"role": "system", "content": [addition]}],
            tools=[defined | {"name": "search"}],
        )


def in_two_namespaces(namespace):
    tools = [
        {"type": "namespace", "name": name, "description": "", "tools": [function("get", field)]}
        for name, field in (("statutes", "article"), ("cases", "number"))
    ]
    with RawModel(calling(Call("get", {"article": 750}), namespace=namespace)) as llm:
        gpt(llm).responses.create(model="gpt", input=ASKED, tools=tools)


@case
def right_namespace():
    in_two_namespaces("statutes")


@case
def wrong_namespace():
    in_two_namespaces("cases")


def in_two_pieces():
    first, _ = wire.gemini(Reply(ANSWER[:6], finish="CONTINUATION"), 1, "gemini")
    first["candidates"][0]["continuationToken"] = "+/+/dA=="
    return first, wire.gemini(Reply(ANSWER[6:]), 2, "gemini")[0]


@case
def gemini_continues():
    with RawModel(*in_two_pieces()) as llm:
        client = gemini(llm)
        return client.models.generate_content(model="gemini", contents=QUESTION).text


@case
def gemini_continues_a_stream():
    with RawModel(*([piece] for piece in in_two_pieces())) as llm:
        client = gemini(llm)
        stream = client.models.generate_content_stream(model="gemini", contents=QUESTION)
        return "".join(chunk.text for chunk in stream)


@case
def interaction_with_a_tool():
    call = {"type": "function_call", "id": "c1", "name": "get_article"}
    result = {"type": "function_result", "call_id": "c1", "name": "get_article", "result": "750"}
    events = [
        {"event_type": "interaction.created", "interaction": {"id": "i0", "status": "in_progress"}},
        {"event_type": "step.start", "index": 0, "step": call | {"arguments": {}}},
        *(
            {"event_type": "step.delta", "index": 0, "delta": delta}
            for piece in Reply().cut(ARTICLE.text)
            for delta in [{"type": "arguments_delta", "arguments": piece}]
        ),
        {"event_type": "step.stop", "index": 0},
        {
            "event_type": "interaction.completed",
            "interaction": interaction(status="requires_action", id="i0"),
        },
    ]
    with RawModel(events, interaction(output(ANSWER))) as llm:
        client, asked = gemini(llm), {"model": "gemini", "tools": [function("get_article")]}
        list(client.interactions.create(**asked, input=text(QUESTION), stream=True))
        last = client.interactions.create(**asked, input=[result], previous_interaction_id="i0")
        return last.output_text


@case
def interaction_continues():
    first = interaction(output(ANSWER[:6]), status="requires_continuation", continuation_token="t")
    with RawModel(first, interaction(output(ANSWER[6:]), id="i2")) as llm:
        client = gemini(llm)
        asked = {"model": "gemini", "input": QUESTION, "automatic_continuation": True}
        return client.interactions.create(**asked).output_text


@case
def background_interaction():
    done = interaction({"type": "user_input", "content": text(QUESTION)}, output(ANSWER))
    with RawModel({"id": "i1", "status": "in_progress"}, done) as llm:
        client = gemini(llm)
        id = client.interactions.create(agent="deep-research", input=QUESTION, background=True).id
        return client.interactions.get(id).output_text


@case
def anthropic_traces_itself():  # Last, since a process sets its provider for good.
    trace.set_tracer_provider(TracerProvider())
    with RawModel(MESSAGE) as llm:
        claude(llm).messages.create(model="claude", max_tokens=9, messages=ASKED, system="보조원")


run_cases()
