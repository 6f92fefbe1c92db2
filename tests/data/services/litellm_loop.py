"""LiteLLM: the app's own tool loop over streamed completions, to OpenAI or to Gemini."""

import json
import os

import damages
from loopback import MODEL_KEY, Loopback, chosen_mode

# Read on import: without the first, LiteLLM downloads its price list.
os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_TELEMETRY="False")

import litellm

MODE = chosen_mode("healthy", "gemini", "edited", "tool_cut")
GET_ARTICLE = {
    "name": "get_article",
    "description": "Look up an article of a statute.",
    "parameters": {
        "type": "object",
        "properties": {"law": {"type": "string"}, "article": {"type": "integer"}},
        "required": ["law", "article"],
    },
}

litellm.telemetry = False
loopback = Loopback(lambda prompt: damages.researcher(prompt, cut=MODE == "tool_cut"))
model, version = (
    ("gemini/gemini-2.5-flash", "v1beta") if MODE == "gemini" else ("openai/gpt-4o-mini", "v1")
)


def run_tool(arguments: str) -> str:
    try:
        return damages.look_up(**json.loads(arguments))
    except json.JSONDecodeError:
        return "인자가 올바른 JSON이 아닙니다. 다시 호출하십시오."


def research(statement: str) -> str:
    history = [{"role": "user", "content": statement}]
    while True:
        stream = litellm.completion(
            model=model,
            api_base=f"{loopback.url}/{version}",
            api_key=MODEL_KEY,
            messages=history,
            tools=[{"type": "function", "function": GET_ARTICLE}],
            stream=True,
        )
        reply = litellm.stream_chunk_builder(list(stream)).choices[0].message
        if not reply.tool_calls:
            return reply.content
        history.append(reply.model_dump(exclude_none=True))
        for call in reply.tool_calls:
            history.append(
                {
                    "role": "tool",
                    "tool_call_id": call.id,
                    "content": run_tool(call.function.arguments),
                }
            )
        if MODE == "edited":
            history[0]["content"] = damages.flipped(history[0]["content"])


damages.conclude(loopback, research(damages.STATEMENT))
