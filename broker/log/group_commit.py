"""Appends to the SQLite log. All books share its file, so appends that come together share a transaction and a sync."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import anyio

from minutebook.broker.log.sqlite_file import Connection, OpenFiles
from minutebook.model.errors import Interrupted
from minutebook.util.concurrency import SharedTurn
from minutebook.util.inline_or_thread import InlineOrThread


@dataclass
class _Statement:
    sql: str
    values: Mapping[str, object]
    result: int | Exception = field(default_factory=lambda: Interrupted("the append was cut short"))


class GroupCommit:
    def __init__(self, path: Path, patient: Connection, files: OpenFiles) -> None:
        self._patient = patient
        # Two connections that write at the same instant can meet SQLite's WAL-reset bug.
        self._hasty = Connection(path, sharing_lock_with=patient)
        with self._hasty.use() as db:
            db.execute("PRAGMA busy_timeout = 0")  # it may run on the event loop, so it must not wait for a lock
        self._files = files
        self._queue: list[_Statement] = []
        self._turn = SharedTurn(anyio.Lock(fast_acquire=True), self._serve_queue)
        self._committing = InlineOrThread()

    async def change(self, sql: str, values: Mapping[str, object]) -> int:
        """Run a statement durably, and return the number of rows that it changed."""
        self._queue.append(mine := _Statement(sql, values))
        await self._turn.take()
        if isinstance(mine.result, Exception):
            raise mine.result
        return mine.result

    def close(self) -> None:
        self._hasty.close()

    async def _serve_queue(self) -> None:
        statements, self._queue = self._queue, []
        try:
            for statement, changed in zip(statements, await self._commit(statements), strict=True):
                statement.result = changed
        except Exception as failure:  # noqa: BLE001 - each caller raises it
            for statement in statements:
                statement.result = failure

    async def _commit(self, statements: list[_Statement]) -> list[int]:
        def commit(connection: Connection) -> list[int]:
            with connection.use(waiting=connection is self._patient) as db, db:
                if len(statements) > 1:
                    db.execute("BEGIN IMMEDIATE")
                return [db.execute(each.sql, each.values).rowcount for each in statements]

        self._files.check()
        try:
            changed = await self._committing.run(lambda: commit(self._hasty))
        except Interrupted:  # the file is locked
            changed = await anyio.to_thread.run_sync(commit, self._patient)
        self._files.check()
        return changed
