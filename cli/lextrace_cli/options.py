"""Flags that several commands share."""

from typing import Annotated

from cyclopts import Parameter

from lextrace_collectors.settings.store import AnalysisSettings, StoreSettings

FLAT = Parameter(name="*")  # Each field of a settings class becomes a flag of its own.

StoreFlags = Annotated[StoreSettings, FLAT]
AnalysisFlags = Annotated[AnalysisSettings, FLAT]
JsonFlag = Annotated[bool, Parameter(negative=(), help="Print one JSON document and nothing else.")]

DEFAULT_STORE = StoreSettings()
DEFAULT_ANALYSIS = AnalysisSettings()
