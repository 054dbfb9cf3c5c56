"""Getting erased words off the disks: out of the log, on the book's writer, and then out of each node's files.

The book stays in use all the while, with the words hidden. What cannot be done now is owed, and is tried again.
"""

import logging
import math
from typing import Protocol

import anyio

from minutebook.model.errors import Error
from minutebook.model.events import Erasure
from minutebook.projections.queries import erasures
from minutebook.util.retry import RetryLoop
from minutebook.workers.port import BookPort

logger = logging.getLogger(__name__)

_GATHER = 0.5  # seconds, so that erasures which come together cost one purge
_FIRST_RETRY, _LONGEST_RETRY = 2.0, 60.0


class Storage(Protocol):
    """A book's bytes on disk, which no other worker touches."""

    upkeep: anyio.Lock  # held for any work on the whole log

    @property
    def is_owed(self) -> bool:
        """Whether this node has begun an erasure and not finished it. That is kept on disk, to outlast a crash."""

    @property
    def files_are_outdated(self) -> bool:
        """Whether the log has been purged since this node made its files of the book."""

    async def set_owed(self, owed: bool) -> None: ...

    async def refresh(self) -> None:
        """Find out whether another node has purged the log."""

    async def purge_log(self) -> None: ...

    async def tidy_log(self) -> None:
        """Remove the bytes that a purge has left."""

    async def renew_files(self) -> None:
        """If they are outdated."""


class Purger:
    def __init__(self, book: BookPort, storage: Storage) -> None:
        self._book = book
        self._storage = storage
        self._pending = False  # the log still holds erased words
        self._noting = anyio.Lock()
        self._resting = anyio.CancelScope()
        self._loop = RetryLoop(
            logger, "cannot erase yet", book.name, _FIRST_RETRY, _LONGEST_RETRY, lambda _: self._has_anything_left
        )

    @property
    def is_under_way(self) -> bool:
        return self._storage.is_owed or self._storage.files_are_outdated

    def has_work(self) -> bool:
        can_go_on = self._book.is_written_here() if self._pending else self._storage.is_owed
        return (can_go_on or self._storage.files_are_outdated) and not self._loop.fault

    def obstacle(self, retry: bool = False) -> str | None:
        """Why this node's last try failed. With `retry` it tries again now, as the cause may have been mended."""
        if retry:
            self._loop.fault = None
            self.wake()
        fault = self._loop.fault
        return None if fault is None else str(fault) if isinstance(fault, Error) else "the node's log has the details"

    def wake(self) -> None:
        self._resting.cancel()
        self._loop.end_pause()

    async def expect(self) -> None:
        """Call this before an erasure is acknowledged, so that after a crash the node opens the book unasked.

        It also brings the views up to the erasure, so that subscribers are no longer sent the words.
        """
        async with self._noting:
            if await self._has_pending():
                await self._storage.set_owed(True)
        self.wake()

    async def run(self) -> None:
        await self._loop.run(self._step, self._rest)

    @property
    def _has_anything_left(self) -> bool:
        return self._pending or self.is_under_way

    async def _step(self) -> int:
        """Returns the head as it was before the step."""
        seen = self._book.head
        self._pending = await self._has_pending()
        if self._has_anything_left:
            async with self._storage.upkeep:
                await self._remove_bytes()
        return seen

    async def _rest(self, seen: int) -> None:
        if not self.has_work():
            with anyio.move_on_after(_FIRST_RETRY if self._pending else math.inf) as self._resting:
                await self._book.wait(seen, Erasure)
        await anyio.sleep(_GATHER)

    async def _remove_bytes(self) -> None:
        storage = self._storage
        await storage.refresh()
        if storage.files_are_outdated:
            await storage.tidy_log()  # first, as it frees room
            await storage.renew_files()
            self._pending = await self._has_pending()
        if not self._pending:
            await storage.tidy_log()
            async with self._noting:
                if not await self._has_pending():  # another erasure may have come meanwhile
                    await storage.set_owed(False)
        elif self._book.is_written_here() and not storage.files_are_outdated:
            await storage.purge_log()
            logger.info("erased words were purged from the log", extra={"book": self._book.name})

    async def _has_pending(self) -> bool:
        return bool(await self._book.read(lambda db, _: erasures.pending(db)))
