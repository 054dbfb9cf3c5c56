"""The log in one SQLite file.

Moving a row between pages leaves a copy of it, even with `secure_delete`, and only a vacuum, which holds up every
write, would remove that. So no row ever moves: batches are appended, and are erased by overwriting them in place
with as many bytes.
"""

import os
import shutil
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import anyio

from minutebook.broker.log import sqlite_file
from minutebook.broker.log.batch import MORE, Header, decode, seal
from minutebook.broker.log.group_commit import GroupCommit
from minutebook.broker.log.interface import READ_BYTES, AppendConflict, erased_under, stored_batches
from minutebook.broker.log.redaction import Redaction
from minutebook.broker.log.sqlite_file import Connection, OpenFiles
from minutebook.model.errors import Interrupted, Unavailable
from minutebook.util import system
from minutebook.util.concurrency import at_half_pace

_LAYOUT = 1
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS books (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, origin TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS batches (
    book INTEGER NOT NULL, last INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (book, last)
);
PRAGMA user_version = {_LAYOUT};
COMMIT;
"""
_LINEAGE_DIGITS = 16  # a book's origin always begins with its lineage, which has this many digits
_OURS = f"FROM books WHERE id = :book AND substr(origin, 1, {_LINEAGE_DIGITS}) = :lineage"
_HEAD = "(SELECT coalesce(max(last), 0) FROM batches WHERE book = :book)"
_READ = f"SELECT CAST(data AS BLOB) FROM batches WHERE book = (SELECT id {_OURS}) AND last > :after ORDER BY last"
_UNFINISHED = f"SELECT last FROM batches WHERE book = :book AND last = {_HEAD} AND substr(data, 1, :size) = :more"

# One statement takes the write lock before it reads the head, so the check and the insert are atomic.
_APPEND = f"INSERT INTO batches SELECT :book, :last, :data WHERE (SELECT {_HEAD} {_OURS}) = :first - 1"

# Each of these tables exists only while clean-up is pending, and is created in the transaction that makes it necessary.
_REMOVED = "removed"  # books whose batches are to be zeroed, and then deleted
_OVERWRITTEN = "overwritten"  # the WAL is to be emptied
_UNTIDY = "untidy"  # rows have moved, so the file is to be vacuumed


class SqliteLog:
    def __init__(self, path: Path) -> None:
        system.touch_private(path)
        self._path = path
        self.writes = Connection(path)
        with self.writes.use() as db:
            (layout,) = db.execute("PRAGMA user_version").fetchone()
            if layout > _LAYOUT:
                raise Unavailable(f"{path} was written by a newer Minutebook. Upgrade this one")
            if layout < _LAYOUT:
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(_TABLES)
        self.reads = Connection(path)
        self.lookups = Connection(path)  # single rows by index, quick enough for the event loop
        self._files = OpenFiles(path)
        self.appends = GroupCommit(path, self.writes, self._files)

    async def find(self, book: str) -> "SqlitePartition | None":
        with self.lookups.use() as db:
            row = db.execute("SELECT id, origin FROM books WHERE name = ?", (book,)).fetchone()
        return SqlitePartition(self, book, *row) if row else None

    async def create(self, book: str) -> "SqlitePartition":
        insert = "INSERT OR IGNORE INTO books (name, origin) VALUES (:name, :origin)"
        while (partition := await self.find(book)) is None:
            self._files.check()
            values = {"name": book, "origin": os.urandom(_LINEAGE_DIGITS // 2).hex()}
            await anyio.to_thread.run_sync(self.writes.change, insert, values)
        return partition

    async def books(self) -> list[str]:
        with self.lookups.use() as db:
            return [name for (name,) in db.execute("SELECT name FROM books ORDER BY name")]

    async def tidy(self, book: str) -> None:
        while await at_half_pace(self._zero_some):
            pass
        await anyio.to_thread.run_sync(self._drop_old_pages)

    async def compact(self) -> None:
        def delete_removed() -> None:
            with self.transaction() as db:
                if _exists(db, _REMOVED) and shutil.disk_usage(self._path).free > 3 * self._path.stat().st_size:
                    db.execute(f"DELETE FROM batches WHERE book IN (SELECT book FROM {_REMOVED})")
                    db.execute(f"DROP TABLE {_REMOVED}")
                    _mark_pending(db, _UNTIDY)

        with suppress(Unavailable):  # as on a full disk. The log can still be read, and the next `tidy` reports it
            await anyio.to_thread.run_sync(delete_removed)
            await self.tidy("")

    async def ping(self) -> None:
        try:
            self._files.check()
            with self.lookups.use() as db:
                db.execute("SELECT 1 FROM books LIMIT 1").fetchall()
        except Unavailable as error:
            raise Interrupted(str(error)) from error

    async def weaknesses(self) -> list[str]:
        self._files.check()
        await anyio.to_thread.run_sync(sqlite_file.check_room, self._path)
        return sqlite_file.version_warnings()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.writes.use() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def _zero_some(self) -> bool:
        """Overwrite a few batches of a removed book. False if none was left."""
        owed = f"""SELECT book, last, length(data) FROM {_REMOVED} CROSS JOIN batches USING (book)
            WHERE last > zeroed ORDER BY {_REMOVED}.book, last LIMIT 1000"""
        with self.writes.use() as db, db:
            rows = db.execute(owed).fetchall() if _exists(db, _REMOVED) else []
            if rows:
                db.execute("BEGIN IMMEDIATE")
                _mark_pending(db, _OVERWRITTEN)
            written = 0
            for book, last, size in rows:
                db.execute("UPDATE batches SET data = zeroblob(?) WHERE book = ? AND last = ?", (size, book, last))
                db.execute(f"UPDATE {_REMOVED} SET zeroed = ? WHERE book = ?", (last, book))
                if (written := written + size) >= READ_BYTES:
                    break
            return bool(rows)

    def _drop_old_pages(self) -> None:
        with self.writes.use() as db:
            if not (owed := [table for table in (_UNTIDY, _OVERWRITTEN) if _exists(db, table)]):
                return
            sqlite_file.empty_wal(db)  # first, or each vacuum would add a copy of the log to a WAL that cannot shrink
            if _UNTIDY in owed:
                db.execute("VACUUM")
                sqlite_file.empty_wal(db)
            for table in owed:
                db.execute(f"DROP TABLE IF EXISTS {table}")


class SqlitePartition:
    def __init__(self, log: SqliteLog, book: str, number: int, origin: str) -> None:
        self.book = book
        self.origin = origin
        self.lineage = origin[:_LINEAGE_DIGITS]
        self._log = log
        self._key = {"book": number, "lineage": self.lineage}

    async def head(self) -> int:
        with self._log.lookups.use() as db:
            head, self.origin = self._head_and_origin(db)
        return head

    async def unfinished(self) -> int:
        with self._log.lookups.use() as db:
            row = db.execute(_UNFINISHED, self._key | {"more": MORE, "size": len(MORE)}).fetchone()
        return int(row[0]) if row else 0

    async def append(self, header: Header, data: bytes) -> None:
        values = self._key | {"first": header.first, "last": header.last, "data": data}
        if not await self._log.appends.change(_APPEND, values):
            raise AppendConflict

    async def read(self, after: int) -> list[bytes]:
        def select() -> list[bytes]:
            batches, size = [], 0
            with self._log.reads.use() as db, closing(db.execute(_READ, self._key | {"after": after})) as rows:
                for (data,) in rows:
                    batches.append(data)
                    size += len(data)
                    if size >= READ_BYTES:
                        break
            return batches

        if not (batches := await anyio.to_thread.run_sync(select)):
            await self.head()  # raises if nothing was found because the book is gone
        return batches

    async def purge(self) -> None:
        """Batches are rewritten oldest first, so an erasure stays pending until all that it names is overwritten."""
        head = await self.head()
        redaction = await Redaction.of(self, head)
        async for batches in stored_batches(self, 0, head):
            if rewritten := await at_half_pace(partial(_rewritten, batches, redaction)):
                await anyio.to_thread.run_sync(self._overwrite, rewritten)
        await anyio.to_thread.run_sync(self._overwrite, {})  # the origin changes even if the work had been done
        await self.head()

    async def remove(self, head: int | None = None) -> None:
        def commit() -> None:
            with self._log.transaction() as db:
                if head not in (self._head_and_origin(db)[0], None):
                    raise AppendConflict
                db.execute("DELETE FROM books WHERE id = :book", self._key)
                db.execute(f"CREATE TABLE IF NOT EXISTS {_REMOVED} (book INTEGER PRIMARY KEY, zeroed INTEGER)")
                db.execute(f"INSERT INTO {_REMOVED} VALUES (:book, 0)", self._key)

        await anyio.to_thread.run_sync(commit)

    def _overwrite(self, rewritten: dict[int, bytes]) -> None:
        with self._log.transaction() as db:
            self._head_and_origin(db)
            for last, data in rewritten.items():
                row = self._key | {"last": last}
                (size,) = db.execute(
                    "SELECT length(data) FROM batches WHERE book = :book AND last = :last", row
                ).fetchone()
                if len(data) > size:
                    _mark_pending(db, _UNTIDY)
                update = "UPDATE batches SET data = :data WHERE book = :book AND last = :last"
                db.execute(update, row | {"data": data.ljust(size)})
            db.execute("UPDATE books SET origin = :lineage || lower(hex(randomblob(4))) WHERE id = :book", self._key)
            _mark_pending(db, _OVERWRITTEN)

    def _head_and_origin(self, db: sqlite3.Connection) -> tuple[int, str]:
        if (row := db.execute(f"SELECT {_HEAD}, origin {_OURS}", self._key).fetchone()) is None:
            raise erased_under(self.book)
        return row[0], row[1]


def _rewritten(batches: list[bytes], redaction: Redaction) -> dict[int, bytes]:
    """The new bytes of each batch that the redaction changes, by the seq of the batch's last event."""
    versions = ((changes, list(map(redaction.apply, changes))) for changes in map(decode, batches))
    return {old[-1].last: seal(new) for old, new in versions if new != old}


def _exists(db: sqlite3.Connection, table: str) -> bool:
    return db.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", [table]).fetchone() is not None


def _mark_pending(db: sqlite3.Connection, work: str) -> None:
    db.execute(f"CREATE TABLE IF NOT EXISTS {work} (none)")


@asynccontextmanager
async def open_sqlite(path: Path) -> AsyncIterator[SqliteLog]:
    log = await anyio.to_thread.run_sync(SqliteLog, path)
    try:
        yield log
    finally:
        for connection in (log.lookups, log.reads, log.appends, log.writes):
            connection.close()
