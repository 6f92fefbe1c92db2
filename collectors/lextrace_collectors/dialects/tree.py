"""The steps of a trace as a forest, whatever their parent ids claim."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from lextrace_collectors.dialects import langfuse
from lextrace_collectors.model.trace import Step

Parents = Mapping[str, str | None]


def arrange(steps: dict[str, Step]) -> dict[str, str | None]:
    """Each step's parent in the forest, parents first. An orphan is a top, and a cycle is cut."""
    below: dict[str | None, list[str]] = defaultdict(list)
    for step in steps.values():
        if step.parent_id in steps:
            below[step.parent_id].append(step.id)
            continue
        below[None].append(step.id)
        if step.parent_id and langfuse.begins_trace(step):
            steps[step.id] = replace(step, parent_id=None)
    parents: dict[str, str | None] = {}

    def descend(top: str) -> None:
        parents[top] = None
        reached = [top]
        for parent in reached:
            for child in below.get(parent, ()):
                if child not in parents:
                    parents[child] = parent
                    reached.append(child)

    for top in sorted(below[None], key=lambda top: steps[top].parent_id is not None):
        descend(top)
    for step in steps.values():
        if step.id not in parents:
            descend(_on_cycle(step, steps))
    return parents


def name_agents(steps: dict[str, Step], parents: Parents) -> None:
    """Give each step the name of its nearest agent."""
    graphs = {parents[step.id] for step in steps.values() if step.node}
    for step_id, parent_id in parents.items():
        step = steps[step_id]
        above = steps[parent_id].agent if parent_id else None
        if step_id in graphs and step.kind == "other" and not above:
            step = replace(step, kind="agent")
        own = step.agent
        if step.kind == "agent" and not own:
            own = step.name.removeprefix("invoke_agent ")
        if own == "LangGraph" and above:  # The name of every graph that was given none.
            own = above
        steps[step_id] = replace(step, agent=own or above)


def lineage(step_id: str, parents: Parents) -> Iterator[str]:
    """The steps above one, nearest first."""
    above = parents[step_id]
    while above:
        yield above
        above = parents[above]


def _on_cycle(step: Step, steps: Mapping[str, Step]) -> str:
    visited = set()
    while step.id not in visited and step.parent_id:
        visited.add(step.id)
        step = steps[step.parent_id]
    return step.id
