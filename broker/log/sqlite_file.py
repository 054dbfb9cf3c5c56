"""The file under the SQLite log: connections to it, and checks that writes to it will last."""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from minutebook.model.errors import Interrupted, Unavailable

_READER_WAIT = 200  # milliseconds for which emptying the WAL waits for readers, and every write waits with it
_PROBE_BYTES = 1 << 20  # as much as one append
_WAL_RESET_FIXED = (3, 51, 3)
_WAL_RESET_BACKPORTS = ((3, 44, 6), (3, 50, 7))


class Connection:
    """A connection that one thread uses at a time, and whose errors name their cause."""

    def __init__(self, path: Path, sharing_lock_with: "Connection | None" = None) -> None:
        self._path = path
        self._lock: threading.Lock = sharing_lock_with._lock if sharing_lock_with else threading.Lock()
        with self._explained():
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            self._db.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")

    @contextmanager
    def use(self, *, waiting: bool = True) -> Iterator[sqlite3.Connection]:
        if not self._lock.acquire(waiting):
            raise Interrupted(f"the log {self._path} is in use")
        try:
            with self._explained():
                yield self._db
        finally:
            self._lock.release()

    def change(self, statement: str, values: Mapping[str, object]) -> int:
        """Run a statement, and return the number of rows that it changed."""
        with self.use() as db:
            return db.execute(statement, values).rowcount

    def close(self) -> None:
        with self.use() as db:
            db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            hint = ". Is the disk full?" if code == sqlite3.SQLITE_IOERR else ""
            failure = Interrupted if code == sqlite3.SQLITE_BUSY else Unavailable
            raise failure(f"cannot use the log {self._path}: {error}{hint}") from error


class OpenFiles:
    """Detects that the log's files were deleted or replaced. SQLite would go on writing, and lose it all on close."""

    def __init__(self, path: Path) -> None:
        self._inodes = {name: inode for name in (str(path), f"{path}-wal") if (inode := _inode(name))}

    def check(self) -> None:
        for name, inode in self._inodes.items():
            if _inode(name) != inode:
                raise Unavailable(
                    f"{name} was deleted or replaced under the node, which therefore takes no writes. It can still "
                    "read its books, so save each with `minutebook export` before you stop it"
                )


def _inode(name: str) -> int | None:
    try:
        return os.stat(name).st_ino  # noqa: PTH116 - it runs at every append, and a Path costs more than the call
    except (FileNotFoundError, NotADirectoryError):
        return None


def empty_wal(db: sqlite3.Connection) -> None:
    (usual,) = db.execute("PRAGMA busy_timeout").fetchone()
    db.execute(f"PRAGMA busy_timeout = {_READER_WAIT}")
    try:
        is_blocked, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    finally:
        db.execute(f"PRAGMA busy_timeout = {usual}")
    if is_blocked:
        raise Interrupted("another program is reading the log, so erased words are still in its files")


def check_room(path: Path) -> None:
    """Raise unless a test file can be written beside the log. Free space alone would not reveal a quota."""
    try:
        with tempfile.TemporaryFile(dir=path.parent) as probe:
            probe.write(os.urandom(_PROBE_BYTES))
            probe.flush()
            os.fsync(probe.fileno())
    except OSError as error:
        raise Unavailable(f"the disk of {path} takes no more writes: {error.strerror}") from None


def version_warnings(version: tuple[int, ...] = sqlite3.sqlite_version_info) -> list[str]:
    if version >= _WAL_RESET_FIXED or any(version[:2] == fix[:2] and version >= fix for fix in _WAL_RESET_BACKPORTS):
        return []
    return [
        f"SQLite {'.'.join(map(str, version))} has the WAL-reset bug, which can damage a log that two programs write "
        "to at once. A node alone never does that. Use a Python with SQLite 3.51.3 or later, or stop the node "
        "before `restore`."
    ]
