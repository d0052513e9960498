"""Who may ask the server anything, and what a browser may do with its answers."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from ludogen.cluster.dashboard.plotly_bundle import style_hashes

_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self'; style-src 'self' {' '.join(style_hashes())}; "
        "connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Guard:
    token: str | None
    """`None` on loopback, where the Host header keeps out pages that rebind their name to it."""

    cookie: str
    """Browsers share cookies between ports, so each dashboard needs a name of its own."""

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        _check_origin(request)
        if self.token is None:
            _check_host(request)
        elif self._is_token(request.query.get("token")):
            raise self._welcome(self.token)
        elif not any(map(self._is_token, self._credentials(request))):
            raise web.HTTPUnauthorized(
                text="This dashboard needs its token. Open the address that it printed.",
                headers={"WWW-Authenticate": "Bearer"},
            )
        return await handler(request)

    def _credentials(self, request: web.Request) -> list[str | None]:
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return [request.cookies.get(self.cookie), bearer]

    def _is_token(self, given: str | None) -> bool:
        if not (given and self.token and given.isascii()):
            return False
        return secrets.compare_digest(given, self.token)

    def _welcome(self, token: str) -> web.HTTPException:
        """Move the token from the address bar into a cookie that no script can read."""
        redirect = web.HTTPSeeOther("/")
        redirect.set_cookie(self.cookie, token, httponly=True, samesite="Lax")
        return redirect


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")


def _check_host(request: web.Request) -> None:
    """Any port will do, since an SSH tunnel may change it."""
    if not is_loopback(_split(f"//{request.headers.get('Host', '')}")[0]):
        raise web.HTTPForbidden(text="This dashboard answers only as localhost or 127.0.0.1.")


def _check_origin(request: web.Request) -> None:
    origin, host = request.headers.get("Origin"), request.headers.get("Host", "")
    is_foreign = origin is not None and _split(origin) != _split(f"//{host}")
    # An image or a script on another site's page comes without an Origin. A link to ours is fine.
    is_embedded = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if is_foreign or (is_embedded and request.path != "/"):
        raise web.HTTPForbidden(text="This dashboard answers only its own page.")


def _split(address: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(address)
        return parts.hostname or "", parts.port
    except ValueError:
        raise web.HTTPBadRequest(text="The Host or Origin header is malformed.") from None
