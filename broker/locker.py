"""Small values that every node on a log can read for some hours. Unlike events, they can be taken back."""

import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Protocol, cast

import anyio

from minutebook.broker.log.interface import Log
from minutebook.broker.log.sqlite import SqliteLog
from minutebook.broker.log.sqlite_file import Connection
from minutebook.util import system

KEPT_FOR = timedelta(hours=12)
_FOR_EACH_OWNER = 50  # values; the oldest make way

_TABLE = "CREATE TABLE IF NOT EXISTS kept (number INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT, at REAL, value BLOB)"
_MAKE_WAY = f"""DELETE FROM kept WHERE at < :oldest
OR number IN (SELECT number FROM kept WHERE owner = :owner ORDER BY number DESC LIMIT -1 OFFSET {_FOR_EACH_OWNER})"""


class Locker(Protocol):
    async def put(self, owner: str, value: bytes) -> int:
        """The number under which the value is kept."""

    async def get(self, number: int) -> bytes | None: ...

    async def remove(self, number: int) -> bool:
        """Of callers that race, one gets True."""


def locker_of(log: Log, file: Path) -> Locker:
    """The log must come from `open_log`. Beside SQLite, the values are kept in `file`."""
    if isinstance(log, SqliteLog):
        return _FileLocker(file)
    from minutebook.broker.log.jetstream.locker import StreamLocker
    from minutebook.broker.log.jetstream.log import JetStreamLog

    return StreamLocker(cast(JetStreamLog, log).streams, KEPT_FOR, _FOR_EACH_OWNER)


class _FileLocker:
    def __init__(self, path: Path) -> None:
        self._path = path

    async def put(self, owner: str, value: bytes) -> int:
        now = time.time()
        insert = "INSERT INTO kept VALUES (NULL, :owner, :at, :value) RETURNING number"
        (number,) = await self._column(insert, owner=owner, at=now, value=value)
        await self._column(_MAKE_WAY, owner=owner, oldest=now - KEPT_FOR.total_seconds())
        return cast(int, number)

    async def get(self, number: int) -> bytes | None:
        found = await self._column("SELECT value FROM kept WHERE number = :number", number=number)
        return cast(bytes, found[0]) if found else None

    async def remove(self, number: int) -> bool:
        return bool(await self._column("DELETE FROM kept WHERE number = :number RETURNING 1", number=number))

    async def _column(self, statement: str, **values: object) -> list[object]:
        def run() -> list[object]:
            system.touch_private(self._path)
            with closing(Connection(self._path)) as connection, connection.use() as db:
                db.execute(_TABLE)
                return [value for (value,) in db.execute(statement, values)]

        return await anyio.to_thread.run_sync(run)
