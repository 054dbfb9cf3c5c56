"""The rules' state on disk, so that a writer starts without replaying its book and holds little in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import anyio
import msgspec

from minutebook.broker.log.derived_file import DerivedFile, insert
from minutebook.broker.log.interface import EventLog
from minutebook.broker.rules.evolve import evolve
from minutebook.broker.rules.state import State, Table, expiry_of
from minutebook.model.events import Change

V = TypeVar("V")

_GET = "SELECT value FROM rows WHERE name = ? AND key = ?"
_REMEMBERED = 256  # rows
_ROWS_A_SAVE = 100_000  # in a long replay. Keys are random digests, so each save rewrites much of the file


class StateFile(DerivedFile):
    version = 8

    def __init__(self, path: Path, lineage: str) -> None:
        super().__init__(path, lineage)
        # A write asks for the same rows several times. This is on every write's path, where cachetools is too slow.
        self._cached_row = lru_cache(_REMEMBERED)(self._read_row)

    def create_tables(self, db: sqlite3.Connection) -> None:
        db.execute(
            "CREATE TABLE rows (name TEXT, key TEXT, value BLOB, expires INT, PRIMARY KEY (name, key)) WITHOUT ROWID"
        )
        db.execute("CREATE INDEX expiring ON rows (expires) WHERE expires NOT NULL")

    def get(self, table: Table[V], key: str) -> V | None:
        row: V | None = self._cached_row(table, key)
        return row

    @contextmanager
    def reading(self) -> Iterator[None]:
        """For a run of lookups, each of which would otherwise take and release the file's lock."""
        with self._guard, self._connection as db:
            db.execute("BEGIN")
            yield

    def close(self) -> None:
        self._cached_row.cache_clear()
        super().close()

    async def catch_up(self, event_log: EventLog, target: int) -> None:
        if self.arriving:
            await self.arriving.wait()
        while (reached := self.position) < target:
            state = State(self)
            while reached < target and len(state.rows) < _ROWS_A_SAVE:
                changes = await event_log.read_known(reached)
                await anyio.to_thread.run_sync(self._replay, state, changes)
                reached = changes[-1].last
            await anyio.to_thread.run_sync(self.save, state, changes[-1])

    def apply(self, changes: list[Change]) -> None:
        state = State(self)
        self._replay(state, changes)
        self.save(state, changes[-1])

    def save(self, state: State, last: Change) -> None:
        """Store the rows that `state` has changed, which are the effects of the changes up to `last`."""
        self._cached_row.cache_clear()
        rows = sorted(state.rows.items(), key=itemgetter(0))
        with self.writing(last) as db:
            db.executemany("DELETE FROM rows WHERE name = ? AND key = ?", [key for key, row in rows if row is None])
            insert(db, "REPLACE INTO rows", [(*key, *_stored(row)) for key, row in rows if row is not None])
            # By the log's time and not the clock's, so that every replay forgets the same rows.
            db.execute("DELETE FROM rows WHERE expires < ?", [int(last.at.timestamp())])

    def _read_row(self, table: Table[Any], key: str) -> Any:
        with self._guard:
            stored = self._connection.execute(_GET, (table.name, key)).fetchone()
            return stored and msgspec.msgpack.decode(stored[0], type=table.value_type)

    def _replay(self, state: State, changes: list[Change]) -> None:
        with self.reading():
            for change in changes:
                evolve(state, change)


def _stored(row: object) -> tuple[bytes, int | None]:
    expiry = expiry_of(row)
    return msgspec.msgpack.encode(row), int(expiry.timestamp()) if expiry else None
