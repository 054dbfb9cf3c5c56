"""From the arguments that Python programs like to pass to the requests that a node takes."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from pathlib import Path, PurePath
from typing import Any, TypedDict

from minutebook.config import worktree
from minutebook.config.settings import Settings
from minutebook.model.commands import Command, Endorse, Remember, Reply, Statement
from minutebook.model.errors import Invalid
from minutebook.model.routes import REMEMBER, Q, Route
from minutebook.util import dates
from minutebook.util.keys import retry_key

AsOf = int | datetime | None
Moment = datetime | date | str
Strings = str | Iterable[str]
Paths = str | PurePath | Iterable[str | PurePath]

_CLEARED_BY_NONE = ("valid_from", "valid_until")


class Details(TypedDict, total=False):
    """What any write of an entry can say beside its text; docs/reference/python.md explains each."""

    why: str | None
    value: str | float | None
    paths: Paths | None
    tags: Strings | None
    forbid: Strings | None
    depends_on: Strings | None
    valid_from: Moment | None
    valid_until: Moment | None
    review_by: Moment | None
    source: str | None
    weight: float | None
    wait: float | None
    key: str | None


class LinkDetails(Details, total=False):
    """The parts of a `relation` entry."""

    subject: str | None
    relation: str | None
    object: str | None


def build(route: Route[Q, Any], arguments: Mapping[str, object]) -> Q:
    """The checked request. None means "not given", and a command without a key gets one."""
    plain = {name: _plain(name, value) for name, value in arguments.items() if value is not None}
    if issubclass(route.request, Command) and "key" not in plain:
        plain["key"] = retry_key()
    return route.parse(plain)


def checked_item(where: str, item: object) -> Remember:
    """Check one item of `remember_many`. An error starts with `where`, the item's place in the input."""
    if not isinstance(item, Mapping):
        raise Invalid(f"{where} must be a dict of remember's arguments, not {type(item).__name__}")
    try:
        return build(REMEMBER, item)
    except Invalid as error:
        raise type(error)(f"{where}: {error}") from None


def place(commands: Iterable[Statement | Endorse], settings: Settings) -> None:
    """Give commands the checkout's commit and branch. Git is run only for a command that may concern files."""
    position = settings.position
    edits: dict[tuple[str, ...], tuple[str, ...]] = {}
    for command in commands:
        paths = command.paths if isinstance(command, Statement) else ()
        inherits_paths = isinstance(command, Endorse) or (isinstance(command, Reply) and command.text)
        if position.commit and not command.commit:
            command.commit = position.commit
            if (paths or inherits_paths) and paths not in edits:
                from minutebook.client import git

                edits[paths] = git.uncommitted(settings.folder, paths)
            command.uncommitted = edits[paths] if paths or inherits_paths else ()
        if isinstance(command, Statement) and command.branch is None:
            command.branch, command.unmerged = position.branch, position.unmerged


def _plain(name: str, value: object) -> object:
    match name, value:
        case "paths" | "tags" | "forbid" | "depends_on" | "topics" | "also" | "evidence", str() | PurePath():
            return _plain(name, [value])
        case "paths" | "tags" | "forbid" | "depends_on" | "topics" | "also" | "evidence", Iterable() as items if (
            not isinstance(items, Mapping)
        ):
            return [_from_root(item) if name == "paths" else item for item in items]
        case "path", _:
            return _from_root(value)
        case "narrow", Mapping() as scopes:
            return {side: _scope(scope) for side, scope in scopes.items()}
        case "value", float() as number if number.is_integer():  # so that 30.0 agrees with 30
            return str(int(number))
        case "value", bool() | int() | float():
            return str(value).lower()
        case "valid_from" | "valid_until" | "review_by" | "at", str() as text:
            return dates.moment(name, text, zone=dates.LOCAL)
        case "valid_from" | "valid_until" | "review_by" | "at", date() as day if not isinstance(day, datetime):
            return datetime.combine(day, time.min)
    return value


def _scope(scope: object) -> object:
    if isinstance(scope, Mapping):
        given = {name: value for name, value in scope.items() if value is not None or name in _CLEARED_BY_NONE}
        return {name: _plain(name, value) for name, value in given.items()}
    return {"text": scope}


def _from_root(path: object) -> object:
    """Tools hand agents absolute paths, and a book holds them from the root of the worktree."""
    if not isinstance(path, str | PurePath):
        return path
    if PurePath(path).is_absolute() and str(path).isprintable():
        root = worktree.root_or_folder(Path.cwd())
        if (real := Path(path).resolve()).is_relative_to(root):
            return real.relative_to(root).as_posix()
    return path.as_posix() if isinstance(path, PurePath) else path
