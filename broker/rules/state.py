"""What the rules know of a book: a few tables of immutable rows, each reached by key.

A `State` is a layer of changed rows over another `State`, or over the state file. A command or a batch is tried in a
new layer, which is merged down if it succeeds and dropped if it fails.

The names of tables and fields are stored in the state file, so renaming one needs a new `StateFile.version`.
"""

import hashlib
from datetime import UTC, datetime
from typing import Any, Generic, Literal, Protocol, TypeVar

import msgspec

from minutebook.model.events import Oppositions
from minutebook.model.records import BookSettings

V = TypeVar("V")


class Row(msgspec.Struct, frozen=True, omit_defaults=True):
    pass


class Clock(Row, frozen=True):
    seq: int = 0
    at: datetime = datetime(1970, 1, 1, tzinfo=UTC)


class EntryRow(Row, frozen=True):
    id: str
    agent: str
    kind: str
    audience: str
    text: str  # `text`, `wording` and `value` are digests: the rules only ever compare them
    wording: str  # the text without its case and spacing
    value: str | None = None
    topic: str | None = None
    paths: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    weight: float = 1.0
    link: tuple[str | None, ...] = ()  # subject, relation and object
    status: Literal["live", "superseded", "retracted", "archived", "erased"] = "live"
    superseded_by: str | None = None
    pinned: bool = False
    latecomers: tuple[str, ...] = ()  # entries written to supersede this entry after it was already superseded
    conflicts: tuple[str, ...] = ()  # the open conflicts that it is a side of
    dismissed: dict[str, str] = {}  # entry that it was found not to oppose -> in which conflict
    lost_in: str | None = None  # the conflict whose resolution superseded it
    opposed: dict[str, str] = {}  # entry that it opposed when it lost -> in which conflict
    suspected: dict[str, str] = {}  # entry that it may oppose -> in which open suspicion
    cleared: tuple[str, ...] = ()  # entries that it was suspected of opposing, and found not to
    was_in: tuple[str, ...] = ()  # every conflict that it has been a side or the outcome of
    copies: tuple[str, ...] = ()  # entries that it was copied to or from, by sharing or promotion
    supports: int = 0  # how many live entries depend on it
    replaced: tuple[str, ...] = ()  # what it superseded, while its branch is unmerged
    unmerged: str | None = None  # a digest of the name of the unmerged branch that it was written on
    commit: str | None = None
    review_by: datetime | None = None
    stale: tuple[str, ...] = ()
    promoted: bool = False
    offered: bool = False
    proposed: str | None = None  # the entry to merge it into
    declined: tuple[str, ...] = ()  # entries that a reviewer declined to merge it with
    merged: bool = False
    imported: bool = False  # from a file, so its text can be removed and later return
    returned_to: dict[str, str] = {}  # entry that its text opposed before it left the file -> in which conflict

    @property
    def live(self) -> bool:
        return self.status == "live"


class RulingRow(Row, frozen=True):
    """What it takes to undo one ruling."""

    seq: int
    losers: tuple[str, ...] = ()
    dismissed: Oppositions = {}
    made: tuple[str, ...] = ()  # the entries that a merge or a narrowing wrote
    many_sided: bool = False  # the conflict had more than two sides


class ConflictRow(Row, frozen=True):
    id: str
    audience: str
    status: Literal["open", "resolved", "dismissed"] = "open"
    sides: Oppositions = {}  # each present side -> all that it opposes
    members: tuple[str, ...] = ()  # every entry that was ever a side
    reshaped: int = 0  # the seq of its last ruling or new side, which a resolution must have seen
    settled_by: str | None = None
    rulings: tuple[RulingRow, ...] = ()  # the rulings that have not been undone
    touched: bool = False  # someone has ruled or commented on it


class SuspicionRow(Row, frozen=True):
    id: str
    audience: str
    entry: str
    by: str
    status: Literal["open", "confirmed", "cleared", "lapsed"] = "open"
    settled_by: str | None = None


class KeyRow(Row, frozen=True):
    """The outcome of the write that used an idempotency key. A retry is answered from it."""

    digest: str | None
    result: str
    seq: int
    repeat: bool = False
    disputed: bool = False
    unpinned: tuple[str, ...] = ()  # entries that the write restored without their pins
    until: datetime | None = None  # for a key that a client made up


class ShownRow(Row, frozen=True):
    until: datetime  # reading the entry again before then adds nothing to the log


class WebhookRow(Row, frozen=True):
    url: str
    secret: str
    trusted: bool
    since: int
    agent: str


class Table(Generic[V]):
    def __init__(self, name: str, value_type: type[V]) -> None:
        self.name = name
        self.value_type = value_type


CLOCK = Table("clock", Clock)
ENTRIES = Table("entry", EntryRow)
CONFLICTS = Table("conflict", ConflictRow)
SUSPICIONS = Table("suspicion", SuspicionRow)
KEYS = Table("key", KeyRow)  # by agent and digest of the idempotency key
SETTINGS = Table("settings", BookSettings)
WEBHOOK = Table("webhook", WebhookRow)
PINNED = Table("pinned", tuple[str, ...])  # shared entries, some of which may no longer be live
CURSORS = Table("cursor", int)  # by agent and digest of the subscription's name
SHOWN = Table("shown", ShownRow)  # by agent and entry
ON_TOPIC = Table("topic", tuple[str, ...])  # live entries, by audience and topic
LEFT = Table("left", dict[str, str])  # disputes of imported texts that left, by audience and digest of text
ERASED = Table("erased", bool)  # by the short digest of an erased text, or the digest of the key that wrote it
WITH_TEXT = Table("text", tuple[str, ...])  # live entries, by audience and digest of text


def expiry_of(row: object) -> datetime | None:
    """The time after which the state may forget a row."""
    return row.until if isinstance(row, KeyRow | ShownRow) else None


def owned(owner: str, name: str) -> str:
    """A table key for a name that belongs to an agent or an audience. Neither can contain a line break."""
    return f"{owner}\n{name}"


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


class MissingRow(LookupError):
    """A row that another row refers to is missing, so the state file must be damaged."""


class Source(Protocol):
    def get(self, table: Table[V], key: str) -> V | None: ...


class State:
    def __init__(self, under: Source | None = None) -> None:
        self.rows: dict[tuple[str, str], Any] = {}  # None marks a removed row
        self._under = under

    def get(self, table: Table[V], key: str) -> V | None:
        place = table.name, key
        layer: Source | None = self
        while isinstance(layer, State):
            if place in layer.rows:
                row: V | None = layer.rows[place]
                return row
            layer = layer._under
        return layer.get(table, key) if layer else None

    def put(self, table: Table[V], key: str, row: V | None) -> None:
        self.rows[table.name, key] = row

    def absorb(self, layer: "State") -> None:
        self.rows.update(layer.rows)

    @property
    def clock(self) -> Clock:
        return self.get(CLOCK, "") or Clock()

    @property
    def settings(self) -> BookSettings:
        return self.get(SETTINGS, "") or BookSettings()

    def amend(self, entry_id: str, **changes: Any) -> None:
        self.put(ENTRIES, entry_id, msgspec.structs.replace(self.entry(entry_id), **changes))

    def entry(self, entry_id: str) -> EntryRow:
        """An entry that is known to exist, because an event or another row cites it."""
        return self._cited(ENTRIES, entry_id)

    def conflict(self, conflict_id: str) -> ConflictRow:
        return self._cited(CONFLICTS, conflict_id)

    def suspicion(self, suspicion_id: str) -> SuspicionRow:
        return self._cited(SUSPICIONS, suspicion_id)

    def opponents(self, entry_id: str, audiences: tuple[str, ...]) -> dict[str, str]:
        """Each entry that this entry opposes -> the open conflict between them. Only these audiences' conflicts."""
        conflicts = (c for c in map(self.conflict, self.entry(entry_id).conflicts) if c.audience in audiences)
        return {other: conflict.id for conflict in conflicts for other in conflict.sides[entry_id]}

    def _cited(self, table: Table[V], key: str) -> V:
        if (row := self.get(table, key)) is None:
            raise MissingRow(f"{table.name} {key} is cited but does not exist")
        return row
