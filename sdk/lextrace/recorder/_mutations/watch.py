"""Notices that a message object changed, and works out who changed it.

Every message of a run is compared at every boundary. So a change was made by a step that is open
now, and was open at the last boundary.
"""

import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from lextrace.recorder._call_sites import CallSite, call_site
from lextrace.recorder._mutations.message_content import (
    copied,
    differ,
    difference,
    essence,
    repeats_itself,
)
from lextrace.recorder._mutations.messages import Memory, Run, Seen, changed
from lextrace.recorder._mutations.reuse import goes_on, grows, unrelated
from lextrace.recorder._mutations.watched_step import WatchedStep
from lextrace.recorder._privacy import Privacy

MOST_MUTATIONS = 200  # On one step.
_REVIEWERS = ("HumanInTheLoopMiddleware",)  # Edits in place, on a person's explicit decision.

memory = Memory()
lock = threading.RLock()
_running: set[Run] = set()  # The runs that have an open step.


def _after_fork() -> None:
    global lock
    lock = threading.RLock()
    _running.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


class Watch:
    """The messages of one run, and its open steps."""

    def __init__(self, privacy: Privacy) -> None:
        self._privacy = privacy
        self.run = Run()
        self._seen: dict[int, Seen] = {}
        # Each open step, with the messages whose lists it has taken out, and where it did.
        self._open: dict[WatchedStep, dict[int, CallSite | None]] = {}
        self._named: dict[object, Seen] = {}  # By the id that a framework gave the message.
        self._last_model_ns = 0
        self._last_sent: Seen | None = None
        self._last_site: CallSite | None = None
        self._refilled: tuple[Seen, dict[str, Any], bool] | None = None

    def enter(self, step: WatchedStep) -> None:
        with lock:
            self._sweep(step)
            self._open[step] = {}
            _running.add(self.run)
            if step.is_model:
                self._last_model_ns = time.time_ns()
                self._seen = {key: seen for key, seen in self._seen.items() if not seen.abandoned}

    def leave(self, step: WatchedStep) -> None:
        with lock:
            self._sweep(step)
            self._open.pop(step, None)
            if not self._open:
                _running.discard(self.run)
            if step.is_agent:
                for seen in self._seen.values():
                    if seen.draft_of is step:
                        seen.draft_of = None

    def see(self, step: WatchedStep, messages: Sequence[Any], *, draft: bool = False) -> list[Seen]:
        """Start watching those that are new to this run."""
        with lock:
            found = [self._seen.get(id(m)) or self._adopt(step, m, draft) for m in messages]
            # From the end, because what follows a message tells whose history it stands in.
            end, ends_drafts = len(found) - 1, not draft and (step.is_agent or step.is_model)
            for at in range(end, -1, -1):
                seen = found[at]
                if seen.run is not self.run:
                    self._take_from_another_run(step, found, at)
                elif isinstance(seen.message, dict) and seen.message != seen.copy:
                    self._compare(seen, step, self._suspects)
                seen.followed_by = found[-1].key, found[-1].digest, end - at
                if ends_drafts:
                    seen.draft_of = None
            if step.is_agent:
                self._note_replacements(step, found)
            if step.is_model and not draft and found:
                self._note_refill(step, found[-1])
        return found

    def held(self, step: WatchedStep, message: Any) -> None:
        """The step's code took a list out of the message, and so is able to edit it."""
        if (held := self._open.get(step)) is not None:
            held[id(message)] = call_site()

    def before_assignment(self, step: WatchedStep, seen: Seen) -> None:
        """The caller holds `lock` until `after_assignment`, so that nobody else notices first."""
        if id(seen.message) in self._seen:
            self._compare(seen, step, self._suspects)

    def after_assignment(self, step: WatchedStep, seen: Seen) -> None:
        if id(seen.message) in self._seen:
            self._compare(seen, step, lambda _: ([step], "assignment"))

    def _adopt(self, step: WatchedStep, message: Any, draft: bool) -> Seen:
        seen = memory.by_id.get(id(message))
        if seen is None:
            seen = memory.add(message, self._privacy)
            seen.draft_of = (step.agent or step) if draft else None
            seen.run = seen.run or self.run
        self._seen[id(message)] = seen
        return seen

    def _take_from_another_run(self, step: WatchedStep, history: list[Seen], at: int) -> None:
        """What it said there is this client's only if this history goes on from that one."""
        seen = history[at]
        if seen.view(seen.message) != seen.copy:
            if goes_on(history, at) or grows(seen):
                self._compare(seen, step, lambda _: ([], "unknown"))
            else:
                seen.accept(copied(seen.view(seen.message)), self._privacy)
        seen.run = self.run

    def _note_refill(self, step: WatchedStep, last: Seen) -> None:
        """Sent last again, with no reply after it: a form that holds the next question."""
        if self._refilled and self._refilled[0] is last:
            _, mutation, is_unrelated = self._refilled
            if is_unrelated or step.site == self._last_site:
                mutation["excuse"] = "reused"
        self._last_sent, self._last_site, self._refilled = last, step.site, None

    def _note_replacements(self, step: WatchedStep, found: list[Seen]) -> None:
        """A new message under an old id is how a LangGraph node declares a correction."""
        for seen in found:
            name = None if isinstance(seen.message, dict) else vars(seen.message).get("id")
            if not isinstance(name, str) or (old := self._named.get(name)) is seen:
                continue
            if old and old.digest != seen.digest and old.copy["role"] == seen.copy["role"]:
                before = essence(old.copy)
                mutation = self._describe(seen, before, old.digest)
                mutation |= {"culprit": step.actor, "basis": "alone", "excuse": "replaced"}
                step.mutations[seen.key, step.actor] = before, mutation
            self._named[name] = seen

    def _sweep(self, noticer: WatchedStep) -> None:
        for seen in changed(self._seen.values()):
            if not self._may_be_anothers(seen):
                self._compare(seen, noticer, self._suspects)

    def _may_be_anothers(self, seen: Seen) -> bool:
        """Another client's run may be refilling a shared dict with words that are not ours."""
        if not isinstance(seen.message, dict):
            return False
        is_form = seen is self._last_sent or seen.role == "system"
        is_ours = len(_running) <= 1 and any(step.actor for step in self._open)
        return seen.run is not self.run or (is_form and not is_ours)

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
        assigned_at = seen.assigned_at
        seen.accept(copy, self._privacy)
        if not differ(before, after):
            return
        if grew := seen.role == "system" and repeats_itself(before, after):
            if seen.has_grown:
                return  # It grows with every call, which is one fault.
            seen.has_grown = True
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
        mutation = self._describe(seen, before, before_digest)
        site = assigned_at or self._open.get(step, {}).get(id(seen.message))
        mutation |= {
            "culprit": culprit,
            "candidates": names if len(names) > 1 else [],
            "basis": basis if culprit else "unknown",
            "excuse": _excuse(seen, culprit, grew),
            "code": site._asdict() if site else None,
        }
        step.mutations[seen.key, culprit] = before, mutation
        if seen is self._last_sent and isinstance(seen.message, dict):
            self._refilled = seen, mutation, unrelated(*difference(before, after)[1:])

    def _describe(self, seen: Seen, before: dict[str, Any], before_digest: str) -> dict[str, Any]:
        path, old, new = difference(before, essence(seen.copy))
        return {
            "message": seen.key,
            "role": seen.role,
            "path": path,
            "before": self._privacy.text(old),
            "after": self._privacy.text(new),
            "before_digest": before_digest,
            "after_digest": seen.digest,
            "time_ns": time.time_ns(),
        }


def _excuse(seen: Seen, culprit: str | None, grew: bool) -> str | None:
    if culprit and culprit.startswith(_REVIEWERS):
        return "reviewed"
    if seen.role == "system" and isinstance(seen.message, dict) and not grew:
        return "reused"  # Plain apps give each agent its prompt so.
    return "draft" if seen.draft_of is not None else None
