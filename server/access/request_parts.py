"""The parts of an HTTP request, each refused if it is too large or not UTF-8."""

from functools import cache
from typing import Any, cast
from urllib.parse import unquote

import msgspec
from msgspec import inspect
from starlette.datastructures import QueryParams
from starlette.requests import Request

from minutebook.model import limits, validation
from minutebook.model.errors import Invalid, TooLarge
from minutebook.model.routes import SUBSCRIBE, Route


def header(request: Request, name: str) -> str | None:
    """A header whose value may be percent-encoded."""
    value = request.headers.get(name)
    try:
        return value and unquote(value.encode("latin-1"), errors="strict")
    except UnicodeError:
        raise Invalid(f"the {name} header is not valid UTF-8") from None


def query(request: Request) -> QueryParams:
    try:
        unquote(request.scope["query_string"], errors="strict")  # Starlette would put U+FFFD in silently
    except UnicodeError:
        raise Invalid("the query string is not valid UTF-8") from None
    return request.query_params


async def body(request: Request) -> bytes:
    read = bytearray()
    _check_size(int(request.headers.get("content-length", 0)))
    async for chunk in request.stream():
        read += chunk
        _check_size(len(read))
    return bytes(read)


def _check_size(size: int) -> None:
    if size > limits.REQUEST_BYTES:
        raise TooLarge(f"the request is larger than the limit of {limits.REQUEST_BYTES:,} bytes")


def mcp_book(request: Request) -> str | None:
    book = query(request).get("book", header(request, "Minutebook-Book"))
    return None if book is None else validation.book(book)


def json_object(raw: bytes) -> dict[str, object]:
    try:
        return msgspec.json.decode(raw or b"{}", type=dict[str, object])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Invalid(f"the body must be a JSON object in UTF-8: {error}") from None


async def arguments(route: Route[Any, Any], request: Request) -> dict[str, object]:
    """What a request gives for the fields of its route, not yet checked."""
    given = _from_query(route, request) if route.method == "GET" else json_object(await body(request))
    return given | {name: value for name, value in request.path_params.items() if name != "book"}


def _from_query(route: Route[Any, Any], request: Request) -> dict[str, object]:
    texts, kinds = query(request), _kinds_of_fields(route)
    given: dict[str, object] = {}
    for name, text in texts.items():
        kind = kinds.get(name, set())
        given[name] = texts.getlist(name) if kind & {inspect.VarTupleType, inspect.ListType} else _typed(text, kind)
    if route is SUBSCRIBE and (last := request.headers.get("last-event-id")):
        given["after"] = _typed(last, kinds["after"])
    return given


@cache
def _kinds_of_fields(route: Route[Any, Any]) -> dict[str, set[type]]:
    fields = cast(inspect.StructType, inspect.type_info(route.request)).fields
    return {field.name: set(map(type, getattr(field.type, "types", [field.type]))) for field in fields}


def _typed(text: str, kind: set[type]) -> str | int | bool:
    """Convert a query parameter to its field's type. Other text stays text, for the route to refuse by name."""
    if inspect.BoolType in kind and text.lower() in ("true", "false"):
        return text.lower() == "true"
    is_number = inspect.IntType in kind and text.isascii() and text.isdecimal() and len(text) < 20
    return int(text) if is_number else text
