"""Browsers that are signed in to the review page.

A browser holds two secrets and no token: a cookie that scripts cannot read, and a key that its page sends as a header.
Another site can make the browser send the cookie but not the key, which stops forged requests. The cookie also reaches
every other port of its host, where it is useless without the key.

Visits are kept in the log's locker, so every node honours them. Each is encrypted with its cookie, which no node keeps.
"""

import base64
import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import msgspec
from cryptography.fernet import Fernet, InvalidToken
from starlette.requests import Request

from minutebook.broker.locker import KEPT_FOR, Locker
from minutebook.model.errors import Forbidden, Interrupted, Unauthenticated, Unavailable

KEY_HEADER = "Minutebook-Key"
LINK_LASTS, VISIT_LASTS = timedelta(minutes=10), KEPT_FOR

_TICKET = re.compile(r"([1-9][0-9]{0,15})\.([\w-]{43})", re.ASCII)  # a number in the locker, and a secret


@dataclass(frozen=True)
class Visit:
    """A browser's session. Its token is checked again at every request, so revoking the token ends the visit."""

    token: str = field(repr=False)
    agent: str
    role: str
    expires: datetime
    holder: str  # the id of the token
    key: str = field(repr=False, default_factory=secrets.token_urlsafe)


class BrowserSessions:
    def __init__(self, locker: Locker) -> None:
        self._locker = locker

    async def link(self, token: str, holder: str, agent: str, role: str) -> tuple[str, datetime]:
        """The code of a sign-in link, which `follow` accepts once, and the time at which the code expires."""
        waiting = Visit(token, agent, role, datetime.now(UTC) + LINK_LASTS, holder)
        return await self._keep("link", waiting), waiting.expires

    async def follow(self, code: str) -> Visit | None:
        return await self._find("link", code, taking=True)

    async def sign_in(self, token: str, holder: str, agent: str, role: str) -> tuple[str, str]:
        """Start a visit, and return the cookie's value and the key."""
        visit = Visit(token, agent, role, datetime.now(UTC) + VISIT_LASTS, holder)
        return await self._keep("visit", visit), visit.key

    async def sign_out(self, request: Request) -> None:
        await self._find("visit", request.cookies.get(cookie_name(request), ""), taking=True)

    async def visit(self, request: Request) -> Visit | None:
        """The request's visit, or None if the request does not claim to come from the page."""
        if "authorization" in request.headers:
            return None
        cookie, key = request.cookies.get(cookie_name(request)), request.headers.get(KEY_HEADER)
        if cookie is None and key is None:
            return None
        visit = await self._find("visit", cookie or "")
        if visit is None:
            raise Unauthenticated("this browser is not signed in")
        if not hmac.compare_digest((key or "").encode(), visit.key.encode()):
            refusal = Unauthenticated if key else Forbidden  # a page with an old key must sign in again
            raise refusal("this request did not come from the review page that signed in")
        return visit

    async def _keep(self, use: str, visit: Visit) -> str:
        secret = secrets.token_urlsafe()
        sealed = _cipher(use, secret).encrypt(msgspec.json.encode(visit))
        return f"{await self._locker.put(f'{use} {visit.holder}', sealed)}.{secret}"

    async def _find(self, use: str, ticket: str, taking: bool = False) -> Visit | None:
        if not (parts := _TICKET.fullmatch(ticket)):
            return None
        try:
            sealed = await self._locker.get(int(parts[1])) or b""
            visit = msgspec.json.decode(_cipher(use, parts[2]).decrypt(sealed), type=Visit)
            is_ours = not taking or await self._locker.remove(int(parts[1]))
        except InvalidToken:
            return None
        except Unavailable as error:  # its words name the log's address, and this caller is not known yet
            raise Interrupted("the node cannot check the sign-in, as its log does not answer") from error
        return visit if is_ours and visit.expires > datetime.now(UTC) else None


def cookie_name(request: Request) -> str:
    """A different name for each host and port, so that the nodes of several homes can be open side by side."""
    return f"minutebook-{hashlib.sha256(request.headers.get('host', '').encode()).hexdigest()[:8]}"


def _cipher(use: str, secret: str) -> Fernet:
    """A link's code does not work as a cookie, nor a cookie as a code."""
    return Fernet(base64.urlsafe_b64encode(hmac.digest(secret.encode(), use.encode(), "sha256")))
