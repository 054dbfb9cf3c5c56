"""From a request's token and headers to who is calling, and with what rights."""

import hmac
from contextlib import ExitStack
from dataclasses import dataclass, field

from starlette.requests import Request

from minutebook.broker.locker import Locker
from minutebook.broker.tokens import Tokens
from minutebook.config.settings import Settings
from minutebook.model import limits, validation, wire
from minutebook.model.errors import Forbidden, Invalid, Unauthenticated
from minutebook.model.wire import ROLES
from minutebook.server.access import request_parts
from minutebook.server.access.browser_sessions import BrowserSessions
from minutebook.server.access.grant import OWN, Grant
from minutebook.server.access.host_check import HostCheck
from minutebook.server.access.oidc import Issuer
from minutebook.server.access.quotas import Quotas
from minutebook.server.access.sign_in_limit import SignInLimit

_DEFAULT_AGENT = "anonymous"


@dataclass(frozen=True)
class Caller:
    token: str = field(repr=False)
    grant: Grant
    agent: str
    role: str
    browsing: bool = False  # a person on the review page, whose reads are not recorded

    def require(self, role: str, route: str) -> None:
        if ROLES.index(self.role) < ROLES.index(role):
            raise Forbidden(f"`{route}` needs the role {role}, and {self.agent} has the role {self.role}")

    def require_token(self) -> None:
        if self.browsing:  # else a visit could renew itself for ever
            raise Forbidden("signing in needs a token")


class Gate:
    def __init__(self, settings: Settings, own_token: str, tokens: Tokens, locker: Locker, listening_on: str) -> None:
        self.addresses = HostCheck(settings, listening_on)
        self.browsers = BrowserSessions(locker)
        self.issuer = Issuer.configured(settings)
        self.quotas = Quotas(settings.count("rate") or limits.RATE, settings.count("streams") or limits.STREAMS)
        self._own_token = own_token.encode()
        self._tokens = tokens
        self._sign_in_limit = SignInLimit()

    async def admit(self, request: Request, book: str | None, kind: str, held: ExitStack) -> Caller:
        """Authenticate a request. It counts against its token's limit of concurrent `kind` until `held` is closed."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        visit = await self.browsers.visit(request)
        token = visit.token if visit else token.strip() if scheme.lower() == "bearer" else ""
        grant = await self._sign_in(request.client.host if request.client else "", token, book)
        request.state.token_id = grant.id
        self.quotas.charge(grant)  # before any refusal, so that refused requests are limited too
        if book is not None:
            grant.check_book(book)
        held.enter_context(self.quotas.occupy(grant, kind))
        if (version := request.headers.get(wire.VERSION_HEADER, wire.VERSION)) != wire.VERSION:
            raise Invalid(f"this node speaks API version {wire.VERSION}, not {version}")
        if visit:
            return Caller(token, grant, visit.agent, grant.role_within(visit.role), browsing=True)
        named = request_parts.header(request, wire.AGENT_HEADER)
        agent = validation.name("agent", (grant.agent or _DEFAULT_AGENT) if named is None else named)
        grant.check_agent(agent)
        role = validation.one_of(wire.ROLE_HEADER, request.headers.get(wire.ROLE_HEADER, grant.role), ROLES)
        return Caller(token, grant, agent, grant.role_within(role))

    async def grant(self, token: str, book: str | None) -> Grant:
        """What a token allows now. Raises if `book` is given and the token does not cover it."""
        grant = await self._recognise(token, book)
        if book is not None:
            grant.check_book(book)
        return grant

    async def _sign_in(self, address: str, token: str, book: str | None) -> Grant:
        try:
            grant = await self._recognise(token, book)
        except Unauthenticated:
            if token:  # a client without a token is only asking how to sign in
                self._sign_in_limit.note_failure(address, token)
            raise
        self._sign_in_limit.note_success(address, token)
        return grant

    async def _recognise(self, token: str, book: str | None) -> Grant:
        if hmac.compare_digest(token.encode(), self._own_token):
            return OWN
        if token.startswith(wire.TOKEN_PREFIX) and (issued := await self._tokens.holding(token)):
            if issued.status != "active":
                raise Unauthenticated(f"the token {issued.id} is {issued.status}. Ask an admin for a new one")
            books = tuple(issued.books)
            return Grant(id=issued.id, agent=issued.agent, books=books, role=issued.role, expires=issued.expires)
        if self.issuer and token.count(".") == 2:
            return await self.issuer.grant(token, book)
        raise Unauthenticated("the token is missing or wrong. Set MINUTEBOOK_TOKEN, or pass token=")
