"""What the watch needs to know of a step. `LiveStep` provides it."""

from typing import Any, Protocol

from lextrace.recorder._call_sites import CallSite


class WatchedStep(Protocol):
    is_agent: bool
    is_model: bool
    blocks_caller: bool
    site: CallSite | None
    mutations: dict[tuple[str, str | None], tuple[Any, dict[str, Any]]]

    @property
    def parent(self) -> "WatchedStep | None": ...

    @property
    def agent(self) -> "WatchedStep | None": ...

    @property
    def actor(self) -> str | None: ...
