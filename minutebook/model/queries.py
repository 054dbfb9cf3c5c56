"""What an agent can ask of a book's views."""

from datetime import datetime
from typing import Annotated

import msgspec

from minutebook.model import limits, validation
from minutebook.model.commands import Request, Seconds, Seq
from minutebook.model.errors import Invalid
from minutebook.model.events import ActKind
from minutebook.model.records import CONFLICT_STATUSES, ENTRY_STATUSES, KINDS, SUSPICION_STATUSES


class Query(Request, kw_only=True):
    as_of: Seq | datetime | None = None

    def __post_init__(self) -> None:
        if isinstance(self.as_of, datetime):
            self.as_of = validation.moment("as_of", self.as_of)


class Listing(Query, kw_only=True):
    after: Seq = 0
    limit: Annotated[int, msgspec.Meta(ge=1, le=limits.PAGE_ITEMS)] = limits.PAGE_ITEMS
    current: bool = False  # `as_of` only ties this page to a first one that showed the present


class GetEntry(Query, kw_only=True):
    entry_id: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.entry_id = validation.identifier("entry_id", self.entry_id)


class GetConflict(Query, kw_only=True):
    conflict_id: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.conflict_id = validation.identifier("conflict_id", self.conflict_id)


class Filtered(Listing, kw_only=True):
    topic: str | None = None
    author: str | None = None
    any_case: bool = False  # of `author`
    newest_first: bool = False  # `after` then goes backwards, and 0 still starts at the top

    def __post_init__(self) -> None:
        super().__post_init__()
        self.topic = None if self.topic is None else validation.topic(self.topic)
        self.author = None if self.author is None else validation.name("author", self.author)


class ListEntries(Filtered, kw_only=True):
    kind: str | None = None
    status: str = "live"
    branch: str | None = None
    stale: bool = False  # list only stale entries
    pinned: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.branch = None if self.branch is None else validation.label("branch", self.branch)
        validation.one_of("status", self.status, ("live", *ENTRY_STATUSES, "all"))
        if self.kind is not None:
            validation.one_of("kind", self.kind, KINDS)


class Find(ListEntries, kw_only=True):
    """Search, by words and meaning or by id, the entries that a listing with these filters would give."""

    query: str

    def __post_init__(self) -> None:
        super().__post_init__()
        validation.sized("query", self.query, limits.QUERY_BYTES)


class ListConflicts(Listing, kw_only=True):
    status: str = "open"
    branch: str | None = None  # only those with a side that was written on it

    def __post_init__(self) -> None:
        super().__post_init__()
        self.branch = None if self.branch is None else validation.label("branch", self.branch)
        validation.one_of("status", self.status, (*CONFLICT_STATUSES, "all"))


class ListSuspicions(Listing, kw_only=True):
    status: str = "open"

    def __post_init__(self) -> None:
        super().__post_init__()
        validation.one_of("status", self.status, (*SUSPICION_STATUSES, "all"))


class History(Filtered, kw_only=True):
    entry_id: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.entry_id = None if self.entry_id is None else validation.identifier("entry_id", self.entry_id)


Tokens = Annotated[int, msgspec.Meta(ge=0, le=2**31)]


class Search(Query, kw_only=True):
    """Find the live entries that bear on a query."""

    query: str
    k: Annotated[int, msgspec.Meta(ge=1, le=limits.RECALL_ENTRIES)] = 10
    budget: Tokens | None = None
    within: Seconds | None = None
    paths: tuple[str, ...] = ()
    kind: str | None = None
    also: Annotated[tuple[str, ...], msgspec.Meta(max_length=limits.RECALL_BOOKS)] = ()
    rerank: bool = False
    explain: bool = False
    archived: bool = False  # search archived entries too, by their words
    rendered: bool = False  # the reply also has the entries as text for a prompt

    def __post_init__(self) -> None:
        super().__post_init__()
        validation.sized("query", self.query, limits.QUERY_BYTES)
        self.paths = validation.each("paths", self.paths)
        self.also = tuple(map(validation.book, self.also))
        if self.kind is not None:
            validation.one_of("kind", self.kind, KINDS)
        if self.also and isinstance(self.as_of, int):
            raise Invalid("a seq belongs to one book: with `also`, give as_of as a time")


class Brief(Query, kw_only=True):
    """What an agent should know as it starts."""

    task: str = ""
    paths: tuple[str, ...] = ()
    budget: Tokens = limits.BRIEF_TOKENS
    within: Seconds = limits.BRIEF_WITHIN
    rendered: bool = False  # the reply also has the entries as text for a prompt

    def __post_init__(self) -> None:
        super().__post_init__()
        validation.sized("task", self.task, limits.QUERY_BYTES)
        self.paths = validation.each("paths", self.paths)


class Walk(Query, kw_only=True):
    start: str | None = None
    depth: Annotated[int, msgspec.Meta(ge=1, le=100)] = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self.start = None if self.start is None else validation.label("start", self.start)


class Subscribe(Request, kw_only=True):
    """Starts after `after`; else where `name` left off; else at the time `since`; else now."""

    name: str | None = None
    topics: tuple[str, ...] = ()
    after: Seq | None = None
    since: datetime | None = None

    def __post_init__(self) -> None:
        self.name = None if self.name is None else validation.name("name", self.name)
        self.topics = tuple(map(validation.fold, validation.each("topics", self.topics)))
        self.since = self.since and validation.moment("since", self.since)


class Knew(Listing, kw_only=True):
    agent: str
    newest_first: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.agent = validation.name("agent", self.agent)


class Unheard(Listing, kw_only=True):
    agent: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.agent = validation.name("agent", self.agent)


class Changes(Listing, kw_only=True):
    """Find the entries whose status at `as_of` is not what it was at `since`. Either may be the earlier."""

    since: Seq | datetime

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.since, datetime):
            self.since = validation.moment("since", self.since)


class ReadLog(Request, kw_only=True):
    """Later pages give the `origin` of the first, and its `events` as `through`."""

    after: Seq = 0
    through: Seq | None = None
    origin: str | None = None


class Governing(Listing, kw_only=True):
    """Find the live decisions and rules whose paths cover any of these files."""

    paths: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.paths = validation.each("paths", self.paths)


class ListActs(Listing, kw_only=True):
    """List what agents did. `path` is a file, a folder or a glob; with `entry`, the acts that rested on it."""

    agent: str | None = None
    path: str | None = None
    entry: str | None = None
    kind: ActKind | None = None
    newest_first: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.agent = None if self.agent is None else validation.name("agent", self.agent)
        self.path = None if self.path is None else validation.label("path", self.path)
        self.entry = None if self.entry is None else validation.identifier("entry", self.entry)


class ListStops(Listing, kw_only=True):
    agent: str | None = None
    entry: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.agent = None if self.agent is None else validation.name("agent", self.agent)
        self.entry = None if self.entry is None else validation.identifier("entry", self.entry)


class ListBans(Request, kw_only=True):
    """List what the live entries forbid in these files, and what they forbid everywhere."""

    paths: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.paths = validation.each("paths", self.paths)
