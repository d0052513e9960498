"""Who may ask the server anything, and what a browser may do with its answers."""

import base64
import hashlib
import ipaddress
import os
import re
import secrets
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from ludogen.games.core.errors import InputError

TOKEN_VARIABLE = "LUDOGEN_DASHBOARD_TOKEN"


def choose_token() -> str:
    """Return the token that the environment sets, or else a new random one."""
    token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[A-Za-z0-9_-]{16,256}", token):
        raise InputError(f"{TOKEN_VARIABLE} should be 16 to 256 letters, digits, - and _.")
    return token


@dataclass(frozen=True)
class Guard:
    """Lets a request through if it has the token, and does not come from another site's page.

    Loopback is no exception, since every account on a shared machine can connect to it.
    """

    token: str
    cookie: str
    """The cookie's name. Browsers share cookies between ports, so each dashboard has its own."""

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Pass a request on to `handler`, or raise the HTTP answer that turns it away."""
        _check_origin(request)
        if self._is_token(request.query.get("token", "")):
            # Move the token from the address bar into a cookie that no script can read.
            redirect = web.HTTPSeeOther("/")
            redirect.set_cookie(self.cookie, self.token, httponly=True, samesite="Lax")
            raise redirect
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not (self._is_token(bearer) or self._is_token(request.cookies.get(self.cookie, ""))):
            raise web.HTTPUnauthorized(
                text="This dashboard needs its token. Open the address that it printed.",
                headers={"WWW-Authenticate": "Bearer"},
            )
        return await handler(request)

    def _is_token(self, given: str) -> bool:
        return given.isascii() and secrets.compare_digest(given, self.token)


def security_headers(plotly_script: Path) -> dict[str, str]:
    """Return the headers of every answer. They let the page load only the dashboard's own files."""
    # Plotly adds two <style> elements, an empty one and one for maps. Their hashes allow them.
    sheets = [b"", *re.findall(rb"textContent=`(\.maplibregl-[^`]*)`", plotly_script.read_bytes())]
    digests = (base64.b64encode(hashlib.sha256(sheet).digest()).decode() for sheet in sheets)
    styles = " ".join(f"'sha256-{digest}'" for digest in digests)
    return {
        "Content-Security-Policy": (
            f"default-src 'none'; script-src 'self'; style-src 'self' {styles}; "
            "connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; "
            "frame-ancestors 'none'"
        ),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
    }


def is_loopback(host: str) -> bool:
    """Return whether a host's name or address means the machine itself."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _check_origin(request: web.Request) -> None:
    origin, host = request.headers.get("Origin"), request.headers.get("Host", "")
    is_foreign = origin is not None and _host_and_port(origin) != _host_and_port(f"//{host}")
    # An image or a script on another site's page comes without an Origin. A link to ours is fine.
    is_embedded = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if is_foreign or (is_embedded and request.path != "/"):
        raise web.HTTPForbidden(text="This dashboard answers only its own page.")


def _host_and_port(address: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(address)
        return parts.hostname or "", parts.port
    except ValueError:
        raise web.HTTPBadRequest(text="The Host or Origin header is malformed.") from None
