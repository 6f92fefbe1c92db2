"""The consultations that are recorded as samples, oldest first."""

from typing import NamedTuple

from sample_traces.reference.faults import Fault


class Story(NamedTuple):
    questions: tuple[str, ...]  # One conversation's turns, by their names in scripts.toml.
    fault: Fault | None = None  # In its last turn.
    guards: bool = False
    stock: bool = False  # Traced by OpenInference's instrumentor, with no recorder.
    loses_a_span: bool = False  # Its exporter drops one specialist's span.
    misstates_law: bool = False  # Everything works, and its script gets the law wrong.

    @property
    def name(self) -> str:
        parts = [self.questions[0].replace("_", "-"), self.fault or "healthy"]
        if self.loses_a_span:
            parts[1] = "lost-span"
        if self.misstates_law:
            parts[1] = "misstated-law"
        return "-".join([*parts, *["guarded"] * self.guards, *["stock"] * self.stock])


STORIES = (
    Story(("deposit",)),
    Story(("loan",), stock=True),
    Story(("dismissal", "notice")),
    Story(("used_car",), Fault.IN_PLACE_MERGE, stock=True),
    Story(("debts",)),
    Story(("shop_fire",), Fault.REBUILT_CHUNKS, stock=True),
    Story(("suspension",)),
    Story(("dismissal",), stock=True, loses_a_span=True),
    Story(("arrears",)),
    Story(("severance",), Fault.CROSSED_DELTAS),
    Story(("crossing", "tort_limit")),
    Story(("loan",), Fault.LOST_CONTEXT),
    Story(("renewal",)),
    Story(("old_loan",), Fault.INVENTED_ARGUMENT),
    Story(("rental_fraud",)),
    Story(("debts",), Fault.DROPPED_CHUNK_METADATA),
    Story(("leak",)),
    Story(("suspension",), Fault.REBUILT_CHUNKS),
    Story(("affair", "at_fault"), guards=True),
    Story(("severance",), Fault.CROSSED_DELTAS, guards=True),
    Story(("courier",), guards=True),
    Story(("loan",), Fault.LOST_CONTEXT, guards=True),
    Story(("old_loan",), Fault.INVENTED_ARGUMENT, guards=True),
    Story(("debts",), Fault.DROPPED_CHUNK_METADATA, guards=True),
    Story(("upstairs",), Fault.CUT_DELTAS),
    Story(("upstairs",), Fault.CUT_DELTAS, guards=True),
    Story(("shop_fire",), guards=True),
    Story(("affair",), Fault.WRONG_CITATION),
    Story(("affair",), Fault.WRONG_CITATION, guards=True),
    Story(("used_car",), guards=True),
    Story(("crossing",), Fault.IN_PLACE_MERGE),
    Story(("crossing",), Fault.IN_PLACE_MERGE, guards=True),
    Story(("deposit", "renewal"), guards=True),
    Story(("annulment",), misstates_law=True),
)
