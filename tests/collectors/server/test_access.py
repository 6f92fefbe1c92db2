import grpc
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub

from lextrace_collectors.errors import UserError
from lextrace_collectors.server.exposure import refuse_if_open
from lextrace_collectors.settings.access import AccessSettings
from lextrace_collectors.settings.addresses import ListenSettings
from lextrace_collectors.settings.serving import Serving
from tests.support.cli import lextrace, lextrace_json
from tests.support.otlp import span, trace_id, traces
from tests.support.server import Server


def bearer(key):
    return {"authorization": f"Bearer {key}"}


def test_keys_guard_http_grpc_and_reading_until_they_are_revoked(store, location):
    db, request = ("--db", location), traces(span())
    with Server(location) as server, grpc.insecure_channel(server.grpc) as channel:

        def export(key):
            try:
                TraceServiceStub(channel).Export(request, metadata=list(bearer(key).items()))
            except grpc.RpcError as error:
                return server.post(request, **bearer(key)).status_code, error.code().name
            return server.post(request, **bearer(key)).status_code, "OK"

        assert server.post(request).status_code == 200
        sending = lextrace("keys", "create", "agent", *db).stdout.strip()
        reading = lextrace("keys", "create", "reports", "--scope", "read", *db).stdout.strip()
        assert server.post(request).status_code == 401
        assert export(sending) == (200, "OK")
        assert export(reading) == (403, "PERMISSION_DENIED")
        assert export(sending[:-1]) == (401, "UNAUTHENTICATED")

        path = f"/api/v1/traces/{trace_id(1)}/otlp"
        asked = [
            server.http.get(path, headers=h).status_code
            for h in ({}, bearer(sending), bearer(reading))
        ]
        assert asked == [401, 403, 200]
        lextrace("keys", "revoke", "agent", *db)
        assert export(sending) == (401, "UNAUTHENTICATED")
    assert sending not in str(store.records.find())
    assert [bool(key["revoked"]) for key in lextrace_json("keys", "list", *db)] == [True, False]
    [entry] = lextrace_json("access-log", "--trace", trace_id(1), *db)
    assert "key:reports" in entry.values()


def test_listening_beyond_loopback_needs_keys_and_sign_in_or_saying_so(store, location):
    everywhere = ListenSettings(host="0.0.0.0")
    with pytest.raises(UserError, match=r"an API key .* and sign-in"):
        refuse_if_open(store, Serving(server=everywhere))
    refuse_if_open(store, Serving(server=everywhere, access=AccessSettings(insecure=True)))
    lextrace("keys", "create", "agent", "--db", location)
    with pytest.raises(UserError, match="First set up sign-in"):
        refuse_if_open(store, Serving(server=everywhere))
    refuse_if_open(store, Serving(server=ListenSettings(host="0.0.0.0", dashboard=False)))


def test_half_a_sign_in_setting_names_what_is_missing():
    refusal = lextrace("serve", "--oidc-issuer", "http://localhost:1", status=2)
    assert "--oidc-client-id" in refusal.stderr and "Traceback" not in refusal.stderr
