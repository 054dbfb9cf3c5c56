"""The HTTP side of a node: turning requests into calls, and results and errors into replies."""

import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import anyio
import msgspec
from starlette import routing
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from minutebook.model import commands, limits, queries, routes, validation, wire
from minutebook.model.errors import Error, Invalid, NotFound, Throttled, Unauthenticated
from minutebook.model.records import Problem
from minutebook.model.routes import Route
from minutebook.server.access import request_parts
from minutebook.server.access.gate import Gate
from minutebook.server.access.oidc import METADATA_PATH
from minutebook.server.http import openapi
from minutebook.server.http.handlers import HANDLERS, Call
from minutebook.server.http.page import serving as page
from minutebook.server.node import metrics
from minutebook.server.node.node import Node
from minutebook.server.operations import scrape

if TYPE_CHECKING:
    from minutebook.server.http import mcp

logger = logging.getLogger(__name__)

_VERSION_HEADER = (wire.VERSION_HEADER.lower().encode(), wire.VERSION.encode())
_PROBES = ("/healthz", "/readyz")  # orchestrators call these by names that the node cannot know
_NOT_WORK = (*_PROBES, "/metrics", routes.NODE.path)  # looking at a node does not keep it alive
_WORTH_LOGGING = (401, 403, 421, 500)

_Endpoint = Callable[[Request], Awaitable[Response]]


class App:
    def __init__(self, node: Node, gate: Gate) -> None:
        self._node = node
        self._gate = gate
        self._mcp: mcp.McpHandler | None = None
        self._busy = 0
        self._idle_since = time.monotonic()
        self.routes = [
            *(self._route(route.name, route.path, partial(self._call, route), route.method) for route in routes.ROUTES),
            self._route("healthz", "/healthz", _health),
            self._route("readyz", "/readyz", self._readiness),
            self._route("metrics", "/metrics", self._metrics),
            self._route("openapi", "/openapi.json", _openapi),
            self._route("resource", METADATA_PATH, self._resource_metadata),
            self._route("resource", f"{METADATA_PATH}/mcp", self._resource_metadata),
            self._route("page", "/", page.file),
            self._route("page", "/page/{name:path}", page.file),
            self._route("follow_link", page.SIGN_IN, partial(page.follow_link, gate)),
            self._route("sign_in", page.SIGN_IN, partial(page.sign_in, gate), "POST"),
            self._route("sign_out", "/sign-out", partial(page.sign_out, gate), "POST"),
            self._route("mcp", "/mcp", self._answer_mcp, "GET POST DELETE"),
        ]

    def idle_for(self) -> float:
        return 0 if self._busy else time.monotonic() - self._idle_since

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_work = scope["path"] not in _NOT_WORK
        self._busy += is_work
        try:
            with ExitStack() as held:  # held until the reply is sent; a stream outlasts its handler
                scope["state"] = {"held": held}
                response = await self._dispatch(Request(scope, receive, send))
                response.raw_headers.append(_VERSION_HEADER)
                await response(scope, receive, send)
        finally:
            if is_work:
                self._busy -= 1
                self._idle_since = time.monotonic()

    async def _dispatch(self, request: Request) -> Response:
        """Starlette's own application does this through layers that cost a write a twentieth of its time."""
        path, status = request.scope["path"], 404
        for route in self.routes:
            if found := route.path_regex.match(path):
                if request.method in (route.methods or ()):
                    request.scope["path_params"] = found.groupdict()
                    response: Response = await route.endpoint(request)
                    return response
                status = 405
        unknown = NotFound(f"this node has no route {request.method} {request.url.path}; see /openapi.json")
        return _json(Problem.of(unknown), status)

    def _route(self, name: str, path: str, endpoint: _Endpoint, methods: str = "GET") -> routing.Route:
        async def guarded(request: Request) -> Response:
            began, code = time.monotonic(), None
            try:
                if path not in _PROBES:
                    self._gate.addresses.check(request.headers.get("host"), request.headers.get("origin"))
                response = await endpoint(request)
            except Error as error:
                response, code = self._refusal(error), error.code
            except ClientDisconnect:
                response = self._refusal(Invalid("the request was cut off"))
            except Exception:
                logger.exception("a request failed", extra={"route": name})
                response = self._refusal(Error(f"the node failed on `{name}`; its log has the details"))
            _count_and_log(request, name, response.status_code, code, time.monotonic() - began)
            return response

        return routing.Route(path, guarded, methods=methods.split(), name=name)

    async def _call(self, route: Route[Any, Any], request: Request) -> Response:
        state, named = request.scope["state"], request.path_params.get("book")
        held = state["held"]
        book = None if named is None else validation.book(named)
        caller = await self._gate.admit(
            request, book, "subscriptions" if route is routes.SUBSCRIBE else "requests", held
        )
        state["book"], state["agent"] = book, caller.agent
        caller.require(route.role, route.name)
        asked = route.parse(await request_parts.arguments(route, request))
        if isinstance(asked, commands.RememberMany):
            self._gate.quotas.add(caller.grant, len(asked.items) / limits.ITEMS_A_REQUEST)
        for other in asked.also if isinstance(asked, queries.Search) else ():
            await self._gate.grant(caller.token, other)
            held.enter_context(self._node.books.using(other))
        held.enter_context(self._node.books.using(book or ""))
        call = Call(self._node, self._gate, book or "", caller, request.is_disconnected)
        reply = await HANDLERS[route](call, asked)
        return reply if isinstance(reply, Response) else _json(reply)

    async def _answer_mcp(self, request: Request) -> Response:
        book = request_parts.mcp_book(request)
        caller = await self._gate.admit(request, book, "MCP requests", request.state.held)
        if request.method != "POST":  # how MCP says that there is no stream to open, and no session to end
            return Response(status_code=405, headers={"Allow": "POST"})
        if self._mcp is None:  # importing the SDK takes a second or two, which most nodes never need to spend
            module = await anyio.to_thread.run_sync(import_module, "minutebook.server.http.mcp")
            self._mcp = self._mcp or module.McpHandler(self._node.stopping)
        return await self._mcp.answer(request, caller, book)

    async def _metrics(self, request: Request) -> Response:
        caller = await self._gate.admit(request, None, "requests", request.state.held)
        figures = await scrape.figures(self._node, caller.grant)
        return Response(metrics.render(figures), media_type=metrics.CONTENT_TYPE)

    async def _readiness(self, _: Request) -> Response:
        try:
            await self._node.check_ready()
        except Error:  # anyone may ask, so the reply does not say where the log is
            return _json({"status": "stopping" if self._node.stopping.is_set() else "the log does not answer"}, 503)
        return _json({"status": "ready"})

    async def _resource_metadata(self, _: Request) -> Response:
        if self._gate.issuer is None:
            raise NotFound("this node has no sign-in through a browser; it takes tokens")
        return _json(self._gate.issuer.metadata())

    def _refusal(self, error: Error) -> Response:
        response = _problem(error)
        if isinstance(error, Unauthenticated):
            response.headers["WWW-Authenticate"] = self._gate.issuer.challenge if self._gate.issuer else "Bearer"
        elif isinstance(error, Throttled):
            response.headers["Retry-After"] = "1"
        return response


def _count_and_log(request: Request, route: str, status: int, code: str | None, seconds: float) -> None:
    """Logs the route's name and the error's code only, as a URL or a message can hold what a user wrote."""
    metrics.requests_to(route, status).inc()
    level = logging.INFO if status in _WORTH_LOGGING else logging.DEBUG
    if logger.isEnabledFor(level):
        who = {name: getattr(request.state, name, None) for name in ("book", "agent", "token_id")}
        what = {"route": route, "status": status, "code": code, "seconds": round(seconds, 4)}
        logger.log(level, "a request was %s", "answered" if status < 400 else "refused", extra=who | what)


def _json(reply: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(reply), status, media_type="application/json")


def _problem(error: Error) -> Response:
    return _json(Problem.of(error), error.http_status)


async def _health(_: Request) -> Response:
    return _json({"status": "ok"})


async def _openapi(_: Request) -> Response:
    return _json(openapi.document())
