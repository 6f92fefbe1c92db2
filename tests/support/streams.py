"""The two tools that stream tests call, and short ways to write chat chunks."""

ARTICLE = {
    "type": "object",
    "properties": {"law": {"type": "string"}, "article": {"type": "integer"}},
    "required": ["law", "article"],
}
TOOLS = {"get_article": ARTICLE, "list_laws": {"type": "object", "properties": {}}}


def calls_of(result):
    return [(call.name, call.arguments) for call in result.tool_calls]


def chat(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def fragment(arguments, index=0, id=None, name=None):
    function = {"name": name, "arguments": arguments}
    return chat(tool_calls=[{"index": index, "id": id, "function": function}])
