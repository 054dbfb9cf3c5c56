"""The page's files, and the requests by which a browser signs in and out."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from minutebook.model.errors import NotFound
from minutebook.model.limits import LINEAGE_ENTRIES, MATCHES, OPPONENTS_LISTED
from minutebook.model.records import KINDS
from minutebook.model.wire import ROLES
from minutebook.prompt.render import STALENESS
from minutebook.server.access import request_parts
from minutebook.server.access.browser_sessions import VISIT_LASTS, cookie_name
from minutebook.server.access.gate import Gate

SIGN_IN = "/sign-in"

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    # Trusted types with no policy: a script cannot turn a string into markup, even by mistake.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def _constants_module() -> bytes:
    """An ES module with the node's own values, so that the page keeps no copy of them."""
    limits = {"LINEAGE_ENTRIES": LINEAGE_ENTRIES, "MATCHES": MATCHES, "OPPONENTS_LISTED": OPPONENTS_LISTED}
    values = {"KINDS": KINDS, "ROLES": ROLES, "STALENESS": STALENESS, **limits}
    return "".join(f"export const {name} = {json.dumps(value)};\n" for name, value in values.items()).encode()


@cache
def _files() -> dict[str, Callable[[], bytes]]:
    """Every name that is served, and how to get its content. A request's text never becomes a path on the disk."""
    shipped = (path for path in _STATIC.rglob("*") if path.suffix in _TYPES)
    readers = {path.relative_to(_STATIC).as_posix(): path.read_bytes for path in shipped}
    return {**readers, "constants.js": _constants_module}


async def file(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    if (read := _files().get(name)) is None:
        raise NotFound("the review page has no such file")
    content = read()
    headers = _HEADERS | {"ETag": f'"{hashlib.sha256(content).hexdigest()[:16]}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_TYPES[Path(name).suffix])


async def follow_link(gate: Gate, request: Request) -> Response:
    """Signs in by a one-time link. The key goes in the URL's fragment, which reaches no server."""
    query = request_parts.query(request)
    place = f"./#/{quote(query.get('book', ''), safe='')}"
    if request.method == "HEAD" or (link := await gate.browsers.follow(query.get("code", ""))) is None:
        return RedirectResponse(f"{place}?link=spent", 303)
    cookie, key = await gate.browsers.sign_in(link.token, link.holder, link.agent, link.role)
    return _with_cookie(RedirectResponse(f"{place}?{urlencode({'key': key})}", 303), request, cookie)


async def sign_in(gate: Gate, request: Request) -> Response:
    """Signs in by a bearer token, which the page does not keep."""
    caller = await gate.admit(request, None, "requests", request.state.held)
    caller.require_token()
    cookie, key = await gate.browsers.sign_in(caller.token, caller.grant.id, caller.agent, caller.role)
    return _with_cookie(JSONResponse({"key": key}), request, cookie)


async def sign_out(gate: Gate, request: Request) -> Response:
    await gate.admit(request, None, "requests", request.state.held)
    await gate.browsers.sign_out(request)
    response = JSONResponse({})
    response.delete_cookie(cookie_name(request))
    return response


def _with_cookie(response: Response, request: Request, cookie: str) -> Response:
    """A node speaks plain HTTP, so only the browser or the proxy can say that the page came over TLS."""
    scheme = request.headers.get("origin") or request.headers.get("x-forwarded-proto", "")
    lasts = int(VISIT_LASTS.total_seconds())
    secure = scheme.startswith("https")
    response.set_cookie(cookie_name(request), cookie, lasts, httponly=True, samesite="strict", secure=secure)
    response.headers["Cache-Control"] = "no-store"
    return response
