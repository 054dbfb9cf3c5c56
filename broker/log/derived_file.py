"""A disposable SQLite file that follows a partition: the base of the views and of the writer's state.

The file's position in the log commits with its rows, so a restart neither skips nor repeats an event. A file that is
missing, damaged, or from another version or another log is rebuilt from the first event.
"""

import hashlib
import logging
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import chain
from pathlib import Path

import anyio
import msgspec

from minutebook.broker.log.interface import EventLog
from minutebook.model.errors import Interrupted, Unavailable
from minutebook.model.events import Change
from minutebook.util import system
from minutebook.util.inline_or_thread import InlineOrThread

logger = logging.getLogger(__name__)

_NOT_DAMAGE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_BUSY)
_IDLE_READERS = 4
_READERS_WAIT = 0.2  # seconds for a moment with no reader, in which to swap the file
_RUNS = (128, 16, 4, 1)  # rows in one statement; few sizes, so that the statements stay prepared
_MANY_EVENTS = 4000
FEW_EVENTS = 8  # up to this many events are applied or read on the event loop, without a thread


class Damaged(Interrupted):
    """The file cannot be trusted, and must be reset."""


class Mark(msgspec.Struct, frozen=True):
    """The last change applied. Its time reveals a log that was restored from a backup and then written to again."""

    first: int = 0
    last: int = 0
    at: str = ""

    @classmethod
    def of(cls, change: Change) -> "Mark":
        return cls(change.seq, change.last, change.at.isoformat())


class DerivedFile(ABC):
    """One thread at a time may open, reset or write; any number may read meanwhile."""

    version: int  # raise it when the tables or their meaning change

    def __init__(self, path: Path, lineage: str) -> None:
        self.path = path
        self.mark = Mark()
        self.resets = 0
        self.arriving: anyio.Event | None = None  # while a snapshot may be on its way, so that nothing is replayed
        self._lineage = lineage
        self._writer: sqlite3.Connection | None = None
        self._idle_readers: list[sqlite3.Connection] = []
        self._guard = _Guard(path)
        self._applying = InlineOrThread()
        self._reading = 0
        self._readers_changed = threading.Condition()

    @property
    def position(self) -> int:
        return self.mark.last

    @abstractmethod
    def create_tables(self, db: sqlite3.Connection) -> None: ...

    @abstractmethod
    def apply(self, changes: list[Change]) -> None:
        """Store the effects of the changes that follow `position`."""

    async def open(self, event_log: EventLog) -> None:
        """Open the existing file if it matches the log, and otherwise start an empty file."""
        try:
            await anyio.to_thread.run_sync(self._open_existing)
            if self.position:
                changes = (
                    await event_log.read(self.mark.first - 1) if self.position <= await event_log.refresh() else []
                )
                if not changes or Mark.of(changes[0]) != self.mark:
                    raise Damaged(f"{self.path} has events that the log does not")
        except Damaged as damage:
            if self.path.exists():
                logger.warning("%s; rebuilding it", damage)
            await anyio.to_thread.run_sync(self.reset)

    async def step(self, event_log: EventLog) -> None:
        """Apply the next run of changes, which the caller knows to exist, unless a snapshot brings them."""
        if self.arriving:
            await self.arriving.wait()
            return
        changes = await event_log.read_known(self.position)
        await self._applying.run(lambda: self.apply(changes), small=changes[-1].last - self.position <= FEW_EVENTS)

    def reset(self) -> None:
        with self._readers_changed, self._guard:
            self.close()
            self.mark = Mark()
            self.resets += 1
            system.make_private_folder(self.path.parent)
            system.remove_database(self.path)
            db = self._connect("rwc")
            db.execute("PRAGMA journal_mode = WAL")
            self.create_tables(db)
            db.execute("CREATE TABLE place (version, origin, first, last, at)")
            db.execute("INSERT INTO place VALUES (?, ?, 0, 0, '')", (self.version, self._lineage))
            self._writer = db

    def adopt(self, other: "DerivedFile", before_readers: Callable[[], None] = lambda: None) -> bool:
        """Replace this file with `other`. Returns False, with nothing changed, if readers keep this file in use."""
        with self._readers_changed, self._guard:
            if not self._readers_changed.wait_for(lambda: not self._reading, _READERS_WAIT):
                return False
            other.close()
            self.close()
            self.resets += 1
            for suffix in ("-wal", "-shm"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            other.path.replace(self.path)
            self._open_existing()
            before_readers()
        return True

    def close(self) -> None:
        with self._readers_changed:
            self._readers_changed.wait_for(lambda: not self._reading)
            for db in (*self._idle_readers, self._writer):
                if db:
                    db.close()
            self._idle_readers.clear()
            self._writer = None

    @contextmanager
    def writing(self, last: Change) -> Iterator[sqlite3.Connection]:
        """A transaction that moves the position to the end of `last`."""
        mark = Mark.of(last)
        is_long = mark.last - self.position >= _MANY_EVENTS
        if not self.path.exists():
            raise Damaged(f"{self.path} was removed while in use")
        with self._guard, _large_page_cache(self._connection) if is_long else nullcontext(), self._connection as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("UPDATE place SET first = ?, last = ?, at = ?", (mark.first, mark.last, mark.at))
        self.mark = mark

    @property
    def _connection(self) -> sqlite3.Connection:
        """The connection for writing. Use it inside `with self._guard`."""
        if self._writer is None:
            raise Damaged(f"{self.path} is not open")
        return self._writer

    @contextmanager
    def snapshot(self) -> Iterator[tuple[sqlite3.Connection, int]]:
        """A connection that sees one moment, and the position at that moment."""
        with self._readers_changed:
            self._reading += 1
            db = self._idle_readers.pop() if self._idle_readers else None
        try:
            with self._guard:
                expected = self.position
                db = db or self._connect("rw")
                db.execute("BEGIN")
                try:
                    position = self._stored_mark(db).last
                    if position < expected or not self.path.exists():
                        raise Damaged(f"{self.path} was changed or removed while in use")
                    yield db, position
                finally:
                    db.rollback()
        finally:
            with self._readers_changed:
                self._reading -= 1
                if db and len(self._idle_readers) < _IDLE_READERS:
                    self._idle_readers.append(db)
                elif db:
                    db.close()
                self._readers_changed.notify_all()

    def digests(self, db: sqlite3.Connection) -> dict[str, str]:
        """A hash of each table's content, whatever its order on disk."""
        tables = db.execute("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'").fetchall()
        return {name: digest(db, f'SELECT * FROM "{name}"') for (name,) in tables if not name.startswith("sqlite_")}

    def _open_existing(self) -> None:
        with self._guard:
            self._writer = self._connect("rw")
            self.mark = self._stored_mark(self._writer)

    def _stored_mark(self, db: sqlite3.Connection) -> Mark:
        place = db.execute("SELECT version, origin, first, last, at FROM place").fetchone()
        if not place or tuple(place[:2]) != (self.version, self._lineage):
            raise Damaged(f"{self.path} is from another log or version")
        return Mark(*place[2:])

    def _connect(self, mode: str) -> sqlite3.Connection:
        address = f"{self.path.absolute().as_uri()}?mode={mode}"
        db = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False, cached_statements=256)
        db.execute("PRAGMA synchronous = NORMAL")  # a crash can lose the last commits, which are then replayed
        return db


class _Guard:
    """Raises SQLite's errors as `Damaged` for a bad file, or as `Unavailable` for a bad disk, which no rebuild cures.

    A class and not a generator, for speed: the rules pass through it several times a write.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, sqlite3.ProgrammingError):
            return  # a fault in a statement, not in the file
        if isinstance(error, sqlite3.DatabaseError):
            code = getattr(error, "sqlite_errorcode", 0)
            if code & 0xFF in _NOT_DAMAGE and code != sqlite3.SQLITE_IOERR_SHORT_READ:
                raise Unavailable(f"cannot use {self._path}: {error}. Is the disk full?") from error
            if code & 0xFF == sqlite3.SQLITE_CANTOPEN and self._path.is_file():
                raise Unavailable(f"cannot open {self._path}. Has the node run out of file descriptors?") from error
        if isinstance(error, sqlite3.DatabaseError | msgspec.DecodeError):
            raise Damaged(f"{self._path} is damaged ({error})") from error
        if isinstance(error, OSError):
            raise Unavailable(f"cannot use {self._path}: {error.strerror}") from error


@contextmanager
def _large_page_cache(db: sqlite3.Connection) -> Iterator[None]:
    """A page cache of 32 MB, so that a long transaction writes each page once. It is too much to keep per book."""
    (usual,) = db.execute("PRAGMA cache_size").fetchone()
    db.execute("PRAGMA cache_size = -32000")
    try:
        yield
    finally:
        db.execute(f"PRAGMA cache_size = {usual}")


def insert(db: sqlite3.Connection, opening: str, rows: Sequence[Sequence[object]]) -> None:
    """Insert many rows with each statement. That is quicker than `executemany`, which gives up the GIL for each row."""
    start = 0
    for run in _RUNS:
        while start + run <= len(rows):
            db.execute(_insertion(opening, len(rows[0]), run), list(chain.from_iterable(rows[start : start + run])))
            start += run


@cache
def _insertion(opening: str, columns: int, rows: int) -> str:
    row = f"({', '.join('?' * columns)})"
    return f"{opening} VALUES {', '.join([row] * rows)}"


def digest(db: sqlite3.Connection, query: str) -> str:
    total = 0
    for row in db.execute(query):
        total += int.from_bytes(hashlib.blake2b(msgspec.msgpack.encode(tuple(row)), digest_size=16).digest())
    return f"{total:x}"
