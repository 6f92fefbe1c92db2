"""Attributes that look like a model call's, on spans that no convention took for one."""

import re
from collections.abc import Mapping
from functools import lru_cache

from lextrace_collectors.dialects.tree import Parents
from lextrace_collectors.dialects.values import text
from lextrace_collectors.model.trace import Step

_AI_LIKE = re.compile(
    r"(prompt|completion|input|output)[._]?tokens|token[._]?(count|usage)|tokens[._]used"
    r"|(^|[._])(llm|genai|gen_ai|ai|openai|anthropic|chat)[._].*(model|prompt|messages|completion)"
    r"|^mlflow\.span(Inputs|Outputs)$",
    re.I,
)
# A convention that was read has said what these spans are. Tokens with no call at all belie it.
_CLASSIFIED = frozenset({"openinference.span.kind", "langsmith.span.kind", "ai.operationId"})
_OPERATIONS = ("gen_ai.operation.name", "llm.request.type", *sorted(_CLASSIFIED))
_NO_CALL = re.compile(r"embed|rerank|create_agent|count_tokens|guardrail", re.I)


def unread_attributes(steps: Mapping[str, Step], parents: Parents) -> tuple[str, ...]:
    """A span above or below a call that was read only repeats that call, and is passed over."""
    suspects = [s for s in steps.values() if s.kind == "other" and _keys(tuple(s.span.attributes))]
    if not suspects:
        return ()
    calls = [step for step in steps.values() if step.kind == "llm"]
    above = {call.id for call in calls}
    below = set(above)
    for step_id in reversed(list(parents)):
        if step_id in above and (parent_id := parents[step_id]):
            above.add(parent_id)
    below.update(step_id for step_id, parent_id in parents.items() if parent_id in below)
    metered = any(step.is_metered for step in steps.values())
    found: set[str] = set()
    for step in suspects:
        attributes = step.span.attributes
        stated = " ".join([step.name, *(text(attributes.get(key)) for key in _OPERATIONS)])
        explained = step.id in above or step.id in below or bool(step.duplicate_of)
        keys = _keys(tuple(attributes))
        belied = not metered and any("token" in key.lower() for key in keys)
        explained = explained or not (belied or _CLASSIFIED.isdisjoint(attributes))
        only_labelled = calls and keys == ("gen_ai.request.model",)
        if not (explained or only_labelled or _NO_CALL.search(stated)):
            found.update(keys)
    return tuple(sorted(found))


@lru_cache(maxsize=128)
def _keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(key for key in keys if _AI_LIKE.search(key[:200]))
