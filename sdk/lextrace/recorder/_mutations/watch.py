"""Notices that a message object changed, and works out who changed it.

Every message of a run is compared at every boundary. So a change was made by a step that is open
now, and was open at the last boundary.
"""

import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from lextrace.recorder._mutations.message_content import copied, differ, difference, essence
from lextrace.recorder._mutations.messages import Memory, Seen
from lextrace.recorder._mutations.watched_step import WatchedStep
from lextrace.recorder._privacy import Privacy

MOST_MUTATIONS = 200  # On one step.
_REVIEWERS = ("HumanInTheLoopMiddleware",)  # Edits in place, on a person's explicit decision.

memory = Memory()
lock = threading.RLock()


def _after_fork() -> None:
    global lock
    lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


class Watch:
    """The messages of one run, and its open steps."""

    def __init__(self, privacy: Privacy) -> None:
        self._privacy = privacy
        self._seen: dict[int, Seen] = {}
        self._open: dict[
            WatchedStep, set[int]
        ] = {}  # With the messages whose lists the step has held.
        self._last_model_ns = 0
        self._last_sent: Seen | None = None
        self._refilled: tuple[Seen, dict[str, Any]] | None = None

    def enter(self, step: WatchedStep) -> None:
        with lock:
            self._sweep(step)
            self._open[step] = set()
            if step.is_model:
                self._last_model_ns = time.time_ns()

    def leave(self, step: WatchedStep) -> None:
        with lock:
            self._sweep(step)
            self._open.pop(step, None)
            if step.is_agent:
                for seen in self._seen.values():
                    if seen.draft_of is step:
                        seen.draft_of = None

    def see(self, step: WatchedStep, messages: Sequence[Any], *, draft: bool = False) -> list[Seen]:
        """Start watching those that are new to this run."""
        found = []
        with lock:
            for message in messages:
                seen = self._seen.get(id(message))
                if seen is None:
                    seen = self._adopt(step, message, draft, is_last=message is messages[-1])
                if not draft and (step.is_agent or step.is_model):
                    seen.draft_of = None
                found.append(seen)
            if step.is_model and not draft and found:
                # Sent last again, with no reply after it: it is a new question.
                if self._refilled and self._refilled[0] is found[-1]:
                    self._refilled[1]["excuse"] = "reused"
                self._last_sent, self._refilled = found[-1], None
        return found

    def held(self, step: WatchedStep, message: Any) -> None:
        """The step's code took a list out of the message, and so is able to edit it."""
        if (held := self._open.get(step)) is not None:
            held.add(id(message))

    def before_assignment(self, step: WatchedStep, seen: Seen) -> None:
        """The caller holds `lock` until `after_assignment`, so that nobody else notices first."""
        self._compare(seen, step, self._suspects)

    def after_assignment(self, step: WatchedStep, seen: Seen) -> None:
        self._compare(seen, step, lambda _: ([step], "assignment"))

    def _adopt(self, step: WatchedStep, message: Any, draft: bool, is_last: bool) -> Seen:
        seen = memory.by_id.get(id(message))
        if seen is None:
            seen = memory.add(message, self._privacy)
            seen.draft_of = (step.agent or step) if draft else None
        else:
            self._compare(seen, step, lambda _: ([], "last" if is_last else "unknown"))
        self._seen[id(message)] = seen
        return seen

    def _sweep(self, noticer: WatchedStep) -> None:
        for seen in [s for s in self._seen.values() if s.view(s.message) != s.copy]:
            self._compare(seen, noticer, self._suspects)
        if noticer.is_model:
            self._seen = {key: seen for key, seen in self._seen.items() if not seen.abandoned}

    def _suspects(self, seen: Seen) -> tuple[list[WatchedStep], str]:
        busy = {step.parent for step in self._open if not step.is_model}
        running = [step for step in self._open if step not in busy and not step.is_model]
        if len({step.actor for step in running}) <= 1:
            return running, "alone"
        waiting = {step.parent for step in self._open if step.blocks_caller}
        running = [step for step in running if step not in waiting] or running
        holders = {step.actor for step, held in self._open.items() if id(seen.message) in held}
        able = [step for step in running if step.actor in holders]
        return (able, "access") if able else (running, "alone")

    def _compare(
        self,
        seen: Seen,
        noticer: WatchedStep,
        blame: Callable[[Seen], tuple[list[WatchedStep], str]],
    ) -> None:
        copy = copied(seen.view(seen.message))
        if copy == seen.copy:
            return
        before, after, before_digest = essence(seen.copy), essence(copy), seen.digest
        seen.accept(copy, self._privacy)
        if not differ(before, after):
            return
        suspects, basis = blame(seen)
        names = sorted({step.actor for step in suspects if step.actor})
        culprit = names[0] if len(names) == 1 else None
        step = suspects[0] if culprit else noticer
        first = step.mutations.get((seen.key, culprit))
        if first is not None:  # Several edits by one step are one change, from first to last.
            original, mutation = first
            if not differ(original, after) and mutation["time_ns"] < self._last_model_ns:
                return  # Put back, but a model has read it meanwhile.
            before, before_digest = original, mutation["before_digest"]
        elif len(step.mutations) >= MOST_MUTATIONS:
            return
        if not differ(before, after):
            del step.mutations[seen.key, culprit]
            return
        path, old, new = difference(before, after)
        mutation = {
            "message": seen.key,
            "role": seen.role,
            "path": path,
            "before": self._privacy.text(old),
            "after": self._privacy.text(new),
            "before_digest": before_digest,
            "after_digest": seen.digest,
            "culprit": culprit,
            "candidates": names if len(names) > 1 else [],
            "basis": basis if culprit else "unknown",
            "excuse": _excuse(seen, culprit),
            "time_ns": time.time_ns(),
        }
        step.mutations[seen.key, culprit] = before, mutation
        if basis == "last" and _unrelated(old, new):
            mutation["excuse"] = "reused"
        elif seen is self._last_sent and isinstance(seen.message, dict) and _unrelated(old, new):
            self._refilled = seen, mutation


def _unrelated(old: str, new: str) -> bool:
    """An app may fill one message object with each new question. That edits no history."""
    shared = _common_start(old, new) + _common_start(old[::-1], new[::-1])
    return 2 * shared < min(len(old), len(new))


def _common_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _excuse(seen: Seen, culprit: str | None) -> str | None:
    if culprit and culprit.startswith(_REVIEWERS):
        return "reviewed"
    if seen.role == "system" and isinstance(seen.message, dict):
        return "reused"  # Plain apps give each agent its prompt so.
    return "draft" if seen.draft_of is not None else None
