"""Sign-in through the team's OpenID Connect provider."""

import hashlib
import time
from collections.abc import Mapping
from typing import Any

import streamlit as st

from lextrace_collectors.settings.access import AccessSettings, entries
from lextrace_collectors.settings.serving import Serving
from lextrace_dashboard.state.viewer import Role

SESSION_SECONDS = 12 * 3600  # Streamlit's cookie would last a month after the provider said no.


def secrets(settings: Serving) -> dict[str, Any]:
    """What `st.login` reads. Every dashboard with these settings accepts the same cookies."""
    access = settings.access
    if not access.oidc_issuer:
        return {}
    issuer = access.oidc_issuer.partition("/.well-known/")[0].rstrip("/")
    seed = f"lextrace cookie {issuer} {access.oidc_client_id} {access.oidc_client_secret}"
    return {
        "auth": {
            "redirect_uri": f"{settings.dashboard_url}/oauth2callback",
            "cookie_secret": hashlib.sha256(seed.encode()).hexdigest(),
            "client_id": access.oidc_client_id,
            "client_secret": access.oidc_client_secret,
            "server_metadata_url": f"{issuer}/.well-known/openid-configuration",
        }
    }


def account(access: AccessSettings) -> tuple[str | None, Role | None]:
    """The viewer's name and role. Where nobody signs in, everyone is a nameless reviewer."""
    if not access.oidc_issuer:
        return None, "reviewer"
    if said := claims():
        return name_of(said), role_of(said, access)
    return None, None


def claims() -> Mapping[str, Any] | None:
    """What the provider said of the viewer, unless nobody is signed in or that is too long ago."""
    said: Mapping[str, Any] = st.user.to_dict()
    fresh = said.get("is_logged_in") and time.time() - said.get("iat", 0) < SESSION_SECONDS
    return said if fresh else None


def name_of(said: Mapping[str, Any]) -> str:
    """An address that the provider has not confirmed must not stand in the record as someone's."""
    return _address(said) or f"subject:{said.get('sub')}"


def role_of(said: Mapping[str, Any], access: AccessSettings) -> Role | None:
    groups = said.get("groups") or ()
    held = {f"group:{group}" for group in ([groups] if isinstance(groups, str) else groups)}
    if address := _address(said):
        held |= {address, address[address.rindex("@") :]}
    if held & entries(access.reviewers):
        return "reviewer"
    return "viewer" if held & entries(access.viewers) else None


def _address(said: Mapping[str, Any]) -> str | None:
    address = str(said.get("email") or "")
    # Lowering is left to ASCII, or the Kelvin sign would become someone's "k".
    usable = "@" in address and address.isascii() and not address.startswith("group:")
    unconfirmed = str(said.get("email_verified")).lower() == "false"
    return address.lower() if usable and not unconfirmed else None
