"""The views as one agent may see them at one moment. Every query goes through a lens."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime
from typing import Any, TypeVar

from minutebook.model import events, limits
from minutebook.model.records import Page
from minutebook.projections.views import schema

T = TypeVar("T")
Condition = tuple[str, dict[str, Any]]  # SQL, and its parameters


def seen(table: str) -> str:
    """SQL: the agent is in this row's audience."""
    return f"{table}.audience IN (:book, :own)"


def held(table: str) -> str:
    """SQL: this row held at the lens's moment."""
    return f"{table}.until > :seq AND {table}.since <= :seq"


def in_order(column: str, after: int, newest_first: bool) -> tuple[str, str]:
    """SQL: the rows that come after `:after`, and their order."""
    if newest_first:
        return f"{column} < :after" if after else "1", f"{column} DESC"
    return f"{column} > :after", column


class Lens:
    def __init__(self, db: sqlite3.Connection, position: int, agent: str, as_of: int | datetime | None = None) -> None:
        self.db = db
        self.agent = agent
        self.position = position
        self.seq = position if as_of is None else min(position, _end_of_command(db, as_of))
        book, own = events.audiences(agent)
        self._bound = {"book": book, "own": own, "seq": self.seq}

    @property
    def at(self) -> datetime:
        """The time of the lens's event."""
        return schema.from_micros(max(self.column("SELECT at FROM history WHERE seq = :seq"), default=0))

    def rows(self, query: str, **parameters: object) -> Iterator[Any]:
        """Run a query that may use `seen` and `held`. Rows are read as they are asked for."""
        with closing(self.db.cursor()) as cursor:
            cursor.row_factory = sqlite3.Row
            yield from cursor.execute(query, self._bound | parameters)

    def column(self, query: str, **parameters: object) -> list[Any]:
        return [value for (value,) in self.db.execute(query, self._bound | parameters)]

    def page(self, found: Iterable[tuple[int, int, T]], limit: int) -> Page[T]:
        """A page from the position, the size and the item of each result."""
        items: list[T] = []
        total = 0
        for position, size, item in found:
            items.append(item)
            total += size
            if len(items) == limit or total >= limits.PAGE_BYTES:
                return Page(items=items, as_of=self.seq, next=position)
        return Page(items=items, as_of=self.seq)


def _end_of_command(db: sqlite3.Connection, as_of: int | datetime) -> int:
    if isinstance(as_of, datetime):
        query, bound = "SELECT last FROM history WHERE at <= ? ORDER BY at DESC LIMIT 1", schema.to_micros(as_of)
    else:
        query, bound = "SELECT last FROM history WHERE seq <= ? ORDER BY seq DESC LIMIT 1", as_of
    row = db.execute(query, (bound,)).fetchone()
    return int(row[0]) if row else 0
