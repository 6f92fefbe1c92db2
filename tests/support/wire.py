"""A scripted reply as each provider would send it: `(whole body, stream events)`."""

import json

INPUT_TOKENS, OUTPUT_TOKENS = 42, 17
TOTAL_TOKENS = INPUT_TOKENS + OUTPUT_TOKENS
CREATED = 1_780_000_000


def parsed(call):
    return json.loads(call.arguments) if isinstance(call.arguments, str) else call.arguments


def chat(reply, number, model):
    head = {"id": f"chatcmpl-{number}", "created": CREATED, "model": model, **reply.extra}
    finish = reply.finish or ("tool_calls" if reply.calls else "stop")
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": TOTAL_TOKENS,
    }
    message = {"role": "assistant", "content": reply.text or None}
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"content": piece} for piece in reply.cut(reply.text)]
    for index, call in enumerate(reply.calls):
        header = {"id": f"call_{number}_{index}", "type": "function"}
        function = {"name": call.name, "arguments": call.text}
        message.setdefault("tool_calls", []).append({**header, "function": function})
        pieces = [{**header, "function": {**function, "arguments": ""}}]
        pieces += [{"function": {"arguments": piece}} for piece in reply.cut(call.text)]
        deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]
    events = [{"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas]
    if not reply.hang_up:
        events.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        events.append({"choices": [], "usage": usage})
    choice = {"index": 0, "message": message, "finish_reason": finish}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [{**head, "object": "chat.completion.chunk", **event} for event in events]


def responses(reply, number, model):
    head = {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": CREATED,
        "model": model,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        **reply.extra,
    }
    output, events = [], []

    def emit(kind, **fields):
        events.append({"type": f"response.{kind}", "sequence_number": len(events), **fields})

    def add(item, **blank):
        started = {**item, **blank, "status": "in_progress"}
        emit("output_item.added", output_index=len(output), item=started)
        output.append({**item, "status": "completed"})
        return {"item_id": item["id"], "output_index": len(output) - 1}

    emit("created", response={**head, "status": "in_progress", "output": []})
    if reply.text:
        part = {"type": "output_text", "text": reply.text, "annotations": []}
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]}
        at = {**add(item, content=[]), "content_index": 0}
        emit("content_part.added", **at, part={**part, "text": ""})
        for piece in reply.cut(reply.text):
            emit("output_text.delta", **at, delta=piece, logprobs=[])
        emit("output_text.done", **at, text=reply.text, logprobs=[])
        emit("content_part.done", **at, part=part)
        emit("output_item.done", output_index=0, item=output[0])
    for index, call in enumerate(reply.calls):
        ids = {"id": f"fc_{number}_{index}", "call_id": f"call_{number}_{index}"}
        stated = {"name": call.name, "arguments": call.text}
        at = add({"type": "function_call", **ids, **stated}, arguments="")
        for piece in reply.cut(call.text):
            emit("function_call_arguments.delta", **at, delta=piece)
        emit("function_call_arguments.done", **at, **stated)
        emit("output_item.done", output_index=at["output_index"], item=output[-1])
    usage = {
        "input_tokens": INPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": OUTPUT_TOKENS,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": TOTAL_TOKENS,
    }
    whole = {**head, "status": "completed", "output": output, "usage": usage}
    if reply.finish:
        whole |= {"status": "incomplete", "incomplete_details": {"reason": reply.finish}}
    emit(whole["status"], response=whole)
    return whole, until_last_delta(events, ".delta") if reply.hang_up else events


def anthropic(reply, number, model):
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model}
    head |= reply.extra
    reason = reply.finish or ("tool_use" if reply.calls else "end_turn")
    stop = {"stop_reason": reason, "stop_sequence": None}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    start = {**head, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    content, events = [], [{"type": "message_start", "message": start}]

    def add(block, blank, deltas):
        at = {"index": len(content)}
        content.append(block)
        events.append({"type": "content_block_start", **at, "content_block": block | blank})
        events.extend({"type": "content_block_delta", **at, "delta": delta} for delta in deltas)
        events.append({"type": "content_block_stop", **at})

    if reply.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in reply.cut(reply.text)]
        add({"type": "text", "text": reply.text}, {"text": ""}, deltas)
    for index, call in enumerate(reply.calls):
        block = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": call.name}
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in reply.cut(call.text)]
        whole_input = call.arguments if isinstance(call.arguments, dict) else {}
        add({**block, "input": whole_input}, {"input": {}}, deltas)
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    whole = {**head, "content": content, **stop, "usage": usage}
    return whole, until_last_delta(events, "block_delta") if reply.hang_up else events


def gemini(reply, number, model):
    def response(parts, last):
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}}
        body = {"responseId": f"gemini-{number}", "modelVersion": model, **reply.extra}
        if last:
            candidate["finishReason"] = reply.finish or "STOP"
            body["usageMetadata"] = {
                "promptTokenCount": INPUT_TOKENS,
                "candidatesTokenCount": OUTPUT_TOKENS,
                "totalTokenCount": TOTAL_TOKENS,
            }
        return {**body, "candidates": [candidate]}

    calls = [{"functionCall": {"name": call.name, "args": parsed(call)}} for call in reply.calls]
    groups = [[{"text": piece}] for piece in reply.cut(reply.text)] + ([calls] if calls else [])
    *early, final = groups or [[]]
    events = [response(parts, False) for parts in early] + [response(final, not reply.hang_up)]
    return response(([{"text": reply.text}] if reply.text else []) + calls, True), events


def until_last_delta(events, suffix):
    deltas = [at for at, event in enumerate(events) if event["type"].endswith(suffix)]
    return events[: max(deltas, default=0) + 1]


FORMATS = {
    "openai-chat": chat,
    "openai-responses": responses,
    "anthropic-messages": anthropic,
    "gemini": gemini,
}
