"""The steps that read a changed message, as a finding's evidence lists them."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from lextrace_collectors.model.trace import Step

MOST_READERS = 200


def describe_readers(steps: Iterable[Step]) -> list[dict[str, Any]]:
    return [
        {"span_id": step.id, "name": step.name, "agent": step.agent, "kind": step.kind}
        for step in islice(steps, MOST_READERS)
    ]
