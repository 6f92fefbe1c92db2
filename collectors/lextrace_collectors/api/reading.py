"""The read API, under /api on the collector's port."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel

from lextrace_collectors.api.alerts import group_json
from lextrace_collectors.errors import StoreUnavailable, UserError
from lextrace_collectors.ingest.otlp.to_json import to_json
from lextrace_collectors.ingest.redaction import as_stored
from lextrace_collectors.model.finding import Kind, Severity
from lextrace_collectors.reports import triage
from lextrace_collectors.settings.privacy import RedactionSettings
from lextrace_collectors.store import FindingFilter, Store, TraceFilter
from lextrace_collectors.wording import Language

Item = TypeVar("Item")
Json = dict[str, Any]
Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[int | None, Query(ge=0, lt=2**63, description="`next` of the page before.")]

# The gate has checked the key by now; this only names the scheme in the OpenAPI document.
router = APIRouter(prefix="/v1", dependencies=[Depends(HTTPBearer(auto_error=False))])


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None  # Text, since JavaScript would round so large a number.


class Period(msgspec.Struct):
    since_ns: int | None
    until_ns: int | None


def _period(since: datetime | None = None, until: datetime | None = None) -> Period:
    """A time with no zone is UTC."""
    return Period(_ns(since), _ns(until))


def _ns(moment: datetime | None) -> int | None:
    if moment is None:
        return None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return min(max(round(seconds * 1e6) * 1000, 0), 2**63 - 1)


def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


When = Annotated[Period, Depends(_period)]
Opened = Annotated[Store, Depends(_store)]


@router.get("/traces")
def list_traces(
    request: Request,
    store: Opened,
    when: When,
    search: str | None = None,
    user: str | None = None,
    matter: str | None = None,
    conversation: str | None = None,
    correlation_id: str | None = None,
    service: str | None = None,
    kind: Kind | None = None,
    severity: Severity | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Json]:
    """Trace summaries, newest first. `kind` and `severity` select by their findings."""
    wanted = TraceFilter(
        search=search,
        user=user,
        matter=matter,
        conversation=conversation,
        correlation_id=correlation_id,
        service=service,
        kind=kind,
        severity=severity,
        since_ns=when.since_ns,
        until_ns=when.until_ns,
    )
    _log(request, "list")
    wanted = as_stored(store, request.app.state.redaction, wanted)
    found = store.traces.find(wanted, limit=limit + 1, after=cursor)
    following = str(found[limit - 1].position) if len(found) > limit else None
    return Page(items=[summary.as_json() for summary in found[:limit]], next=following)


@router.get("/traces/{trace_id}")
def get_trace(request: Request, store: Opened, trace_id: str, language: Language = "en") -> Json:
    """One summary, with its findings."""
    if (summary := store.traces.get(_known(trace_id))) is None:
        raise HTTPException(404, "no such trace")
    _log(request, "view", summary.trace_id)
    found = store.findings.find(FindingFilter(trace_id=summary.trace_id))
    return summary.as_json() | {"findings": [finding.as_json(language) for finding in found]}


@router.get("/traces/{trace_id}/otlp", response_class=Response)
def export_trace(request: Request, store: Opened, trace_id: str) -> Response:
    """Its spans and logs as OTLP JSON Lines, which import again unchanged."""
    if not (segments := store.evidence.segments(_known(trace_id))):
        raise HTTPException(404, "no such trace")
    _log(request, "export spans.otlp.jsonl", segments[0].trace_id)
    lines = b"".join(to_json(segment) + b"\n" for segment in segments)
    return Response(lines, media_type="application/x-ndjson")


@router.get("/findings")
def list_findings(
    request: Request,
    store: Opened,
    when: When,
    group: Annotated[str | None, Query(pattern="^[0-9a-f]+$")] = None,
    kind: Kind | None = None,
    severity: Severity | None = None,
    language: Language = "en",
    limit: Limit = 100,
    cursor: Annotated[str | None, Query(pattern=r"^\d{1,19}-[0-9a-f]{32}-\d-[0-9a-f]+$")] = None,
) -> Page[Json]:
    """Findings of this severity or worse, the newest trace's first."""
    wanted = FindingFilter(
        group_id=group, kind=kind, severity=severity, **msgspec.structs.asdict(when)
    )
    _log(request, "list")
    found, following = store.findings.page(wanted, limit, cursor)
    return Page(items=[finding.as_json(language) for finding in found], next=following)


@router.get("/groups")
def list_groups(
    store: Opened,
    when: When,
    kind: Kind | None = None,
    severity: Severity | None = None,
    limit: Limit = 100,
    cursor: Annotated[int, Query(ge=0, le=10**6)] = 0,
) -> Page[Json]:
    """Groups of findings, the worst first."""
    wanted = FindingFilter(kind=kind, severity=severity, **msgspec.structs.asdict(when))
    found = triage.problems(store, wanted, limit=cursor + limit + 1)[cursor:]
    following = str(cursor + limit) if len(found) > limit else None
    return Page(items=list(map(group_json, found[:limit])), next=following)


def _known(trace_id: str) -> str:
    if not trace_id.isalnum():
        raise HTTPException(404, "no such trace")
    return trace_id.lower()


def _log(request: Request, action: str, trace_id: str = "") -> None:
    if key := request.scope.get("key"):
        _store(request).access_log.add(f"key:{key.name}", action, trace_id)


def _refused(_: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, 503 if isinstance(error, StoreUnavailable) else 400)


def create_api(store: Store, redaction: RedactionSettings) -> FastAPI:
    # The interactive pages would load their scripts from another host.
    api = FastAPI(title="lextrace", version=version("lextrace"), docs_url=None, redoc_url=None)
    api.state.store, api.state.redaction = store, redaction
    api.include_router(router)
    api.add_exception_handler(UserError, _refused)
    return api
