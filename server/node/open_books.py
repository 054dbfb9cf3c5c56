"""The books that a node has open. Each costs memory and file descriptors, so idle ones are closed again."""

import logging
import math
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import anyio
from anyio.abc import TaskGroup

from minutebook.broker.log.bulk_load import create_whole, find_whole
from minutebook.broker.log.interface import Partition
from minutebook.model import limits
from minutebook.model.errors import Error
from minutebook.server.node.open_book import NodeResources, OpenBook
from minutebook.server.node.storage.book_files import BookFiles, notes_in
from minutebook.util.concurrency import Signal

logger = logging.getLogger(__name__)

_ROUND = 1.0  # seconds between looks for books to close
_SWEEP = 600.0
_MAKING_ROOM = 0.25  # seconds; a closing book may wait for another node, and that in turn for the book being opened


class OpenBooks:
    """Keeps `most` books open at most, unless more than that are in use at once."""

    def __init__(self, resources: NodeResources, most: int) -> None:
        self.opened = Signal()
        self.tasks: TaskGroup  # set by the node as it starts
        self._log = resources.log
        self._resources = resources
        self._most = most
        self._books: dict[str, OpenBook] = {}
        self._used_at: dict[str, float] = {}
        self._users: Counter[str] = Counter()
        self._opening_or_closing: dict[str, anyio.Event] = {}
        self._unfinished: set[str] = set()  # closed to make room, with background work left
        self._replaced: set[str] = set()  # their logs were purged or removed, and their files await a review

    def __iter__(self) -> Iterator[OpenBook]:
        return iter(list(self._books.values()))

    def get(self, name: str) -> OpenBook | None:
        return self._books.get(name)

    def has_files_of(self, name: str) -> bool:
        return name in self._books or BookFiles(self._resources.home, name).read_note() is not None

    def has_work(self) -> bool:
        return bool(self._unfinished or self._replaced) or any(book.has_work() for book in self)

    @contextmanager
    def using(self, name: str) -> Iterator[None]:
        """Keeps a book from being closed. It need not be open yet."""
        self._users[name] += 1
        try:
            yield
        finally:
            self._users[name] -= 1
            if not self._users[name]:
                del self._users[name]
            if name in self._books:
                self._used_at[name] = anyio.current_time()

    async def find(self, name: str) -> OpenBook | None:
        """A book, if anything was ever written to it."""
        if book := self._books.get(name):
            return book
        partition = await find_whole(self._log, name)
        return await self._open(partition) if partition else None

    async def create(self, name: str) -> OpenBook:
        return await self.find(name) or await self._open(await create_whole(self._log, name))

    def note_erasure(self, name: str) -> None:
        self._replaced.add(name)

    async def review(self, name: str) -> None:
        """See to it that this node's files of a book hold nothing that was erased from its log."""
        book = self._books.get(name)
        partition = await find_whole(self._log, name)
        is_another = book and not (partition and partition.lineage == book.event_log.partition.lineage)
        if book and is_another and self._books.get(name) is book:
            self._close(book)
        files = BookFiles(self._resources.home, name)
        if partition is None:
            async with self._exclusively(name):
                if name not in self._books:  # else it has been started anew, and clears its own files
                    await anyio.to_thread.run_sync(files.remove)
        elif (note := files.read_note()) and (note.owed or note.origin != partition.origin):
            book = await self._open(partition)
            await book.event_log.refresh()
            book.purger.wake()  # which tidies the log, once the other nodes have had time to move on
            return
        await self._log.tidy(name)

    async def sweep(self) -> None:
        """Finds the erasures that a crash cut short, or that this node was not told of. Runs until cancelled.

        Each node reviews the books that it has files of. The log's other books are shared out among the nodes.
        """
        swept_at = -math.inf
        while True:
            if anyio.current_time() - swept_at >= _SWEEP:
                with _reported("cannot list the books"):
                    self._replaced |= {
                        *(note.book for note in notes_in(self._resources.home)),
                        *filter(self._resources.cluster.looks_after, await self._log.books()),
                    }
                    swept_at = anyio.current_time()
            for name in list(self._replaced):
                self._replaced.remove(name)
                with _reported("cannot review a book's files", name):  # the next sweep tries again
                    await self.review(name)
            await anyio.sleep(_ROUND)

    async def close_idle(self) -> None:
        """Closes idle books, and opens again those that were closed with work left. Runs until cancelled."""
        while True:
            await anyio.sleep(_ROUND)
            for book in self._unused():
                if not book.has_work() and anyio.current_time() - self._used_at[book.name] >= limits.BOOK_IDLE:
                    self._close(book)
            await self._make_room(0)
            room = self._most - sum(book.has_work() or book.name in self._users for book in self)
            for name in list(self._unfinished)[: max(room // 2, room == self._most)]:
                with _reported("cannot open a book again", name):  # its next caller will open it
                    await self.find(name)
                self._unfinished.discard(name)

    async def _open(self, partition: Partition) -> OpenBook:
        name = partition.book
        async with self._exclusively(name):
            if (book := self._books.get(name)) is None:
                await self._make_room(1)
                book = self._books[name] = await OpenBook.open(partition, self._resources)
                self._used_at[name] = anyio.current_time()
                self._unfinished.discard(name)
                self.tasks.start_soon(self._run_book, book)
                self.opened.give()
            return book

    @asynccontextmanager
    async def _exclusively(self, name: str) -> AsyncIterator[None]:
        while transit := self._opening_or_closing.get(name):
            await transit.wait()
        self._opening_or_closing[name] = anyio.Event()
        try:
            yield
        finally:
            self._opening_or_closing.pop(name).set()

    async def _make_room(self, places: int) -> None:
        while len(self._books) + places > self._most and (unused := self._unused()):
            book = min(unused, key=lambda book: (book.has_work(), self._used_at[book.name]))
            if book.has_work():
                self._unfinished.add(book.name)
            with anyio.move_on_after(_MAKING_ROOM):
                await self._close(book).wait()

    def _unused(self) -> list[OpenBook]:
        return [book for book in self if book.name not in self._users]

    def _close(self, book: OpenBook) -> anyio.Event:
        """Begins to close a book. The event is set when that is done."""
        del self._books[book.name], self._used_at[book.name]
        closed = self._opening_or_closing[book.name] = anyio.Event()
        book.stop()
        return closed

    async def _run_book(self, book: OpenBook) -> None:
        """One book's fault must not end the node. The book is closed, and its next caller opens it afresh."""
        try:
            await book.run()
        except Exception:
            logger.exception("a book's background work failed", extra={"book": book.name})
        finally:
            if book.was_replaced:
                self.note_erasure(book.name)
            if self._books.get(book.name) is book:
                self._close(book)
            try:
                with anyio.CancelScope(shield=True):
                    await book.close()
            except Exception:
                logger.exception("a book did not close cleanly", extra={"book": book.name})
            finally:
                self._opening_or_closing.pop(book.name).set()


@contextmanager
def _reported(what: str, book: str | None = None) -> Iterator[None]:
    try:
        yield
    except Exception as fault:  # background work has no caller to tell, and must not end the node
        logger.error("%s: %s", what, fault, exc_info=not isinstance(fault, Error), extra={"book": book})
