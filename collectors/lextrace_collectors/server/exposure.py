"""A server that other machines can reach starts only with its doors locked."""

from lextrace_collectors.errors import UserError
from lextrace_collectors.server import keys
from lextrace_collectors.settings.addresses import is_loopback
from lextrace_collectors.settings.serving import Serving
from lextrace_collectors.store import Store


def refuse_if_open(store: Store, settings: Serving) -> None:
    if is_loopback(settings.server.host) or settings.access.insecure:
        return
    missing = []
    if not keys.all_keys(store):
        missing.append("an API key (lextrace keys create NAME)")
    if settings.server.dashboard and not settings.access.oidc_issuer:
        missing.append("sign-in for the dashboard (--oidc-issuer, or else --no-dashboard)")
    if missing:
        raise UserError(
            f"on {settings.server.host}, other machines could read or write clients' traces. "
            f"First set up {' and '.join(missing)}, or accept the risk with --insecure."
        )
