"""Flags that several commands share."""

from typing import Annotated

from cyclopts import Parameter, validators

from lextrace_collectors.settings.legal import LawApiSettings
from lextrace_collectors.settings.privacy import RedactionSettings, SigningSettings
from lextrace_collectors.settings.second_reader import ReaderSettings
from lextrace_collectors.settings.store import AnalysisSettings, StoreSettings

FLAT = Parameter(name="*")  # Each field of a settings class becomes a flag of its own.

StoreFlags = Annotated[StoreSettings, FLAT]
AnalysisFlags = Annotated[AnalysisSettings, FLAT]
RedactionFlags = Annotated[RedactionSettings, FLAT]
SigningFlags = Annotated[SigningSettings, FLAT]
ApiFlags = Annotated[LawApiSettings, FLAT]
ReaderFlags = Annotated[ReaderSettings, FLAT]
Switch = Annotated[bool, Parameter(negative=())]
JsonFlag = Annotated[bool, Parameter(negative=(), help="Print one JSON document and nothing else.")]
Limit = Annotated[
    int, Parameter(validator=validators.Number(gte=0, lte=10**9), help="List at most this many.")
]

DEFAULT_REDACTION = RedactionSettings()
DEFAULT_SIGNING = SigningSettings()
DEFAULT_API = LawApiSettings()
DEFAULT_READER = ReaderSettings()
DEFAULT_STORE = StoreSettings()
DEFAULT_ANALYSIS = AnalysisSettings()
