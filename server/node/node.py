"""A node: its books, its models, its tokens, and its place in the cluster."""

import logging
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime
from functools import cache
from typing import TypeVar

import anyio
import msgspec
from msgspec.structs import replace

from minutebook.broker import tokens
from minutebook.broker.log.batch import Batch
from minutebook.broker.log.bulk_load import find_whole
from minutebook.broker.rules import Submission, decide
from minutebook.broker.rules.state import State
from minutebook.model.errors import Error, Forbidden, Interrupted, NotFound, Stale
from minutebook.model.records import BookStatus, Progress, SecondJudge
from minutebook.projections.briefing.sessions import Sessions
from minutebook.projections.views import schema
from minutebook.server.node import write_router
from minutebook.server.node.check_status import CheckStatus
from minutebook.server.node.metrics import Timings
from minutebook.server.node.open_book import NodeResources, OpenBook
from minutebook.server.node.open_books import OpenBooks
from minutebook.server.node.rpc import answer_with
from minutebook.server.node.storage import lending
from minutebook.server.node.uploads import Uploads
from minutebook.util.concurrency import all_at_once

logger = logging.getLogger(__name__)

T = TypeVar("T")

_RPCS = msgspec.msgpack.Decoder(write_router.Rpc | lending.Rpc)
_LOOKUPS = 16  # of books at once, as each is a few round trips to NATS
_HANDING_OVER = 2.0  # seconds


class Node:
    def __init__(self, log_name: str, resources: NodeResources, most_books: int, writes: bool) -> None:
        self.log = resources.log
        self.log_name = log_name
        self.models = resources.models
        self.cluster = resources.cluster
        self.books = OpenBooks(resources, most_books)
        self.tokens = tokens.Tokens(resources.log)
        self.timings = Timings()
        self.webhooks = resources.webhooks
        self.uploads = Uploads(resources.log, resources.home)
        self.sessions = Sessions()
        self.stopping = anyio.Event()
        self.find = self.books.find
        self.create = self.books.create
        self._writes = writes
        self._llm = resources.llm

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The books close first, as their last readings may have to reach another node."""
        async with anyio.create_task_group() as tasks:
            async with anyio.create_task_group() as self.books.tasks:
                for model in self.models.all:
                    tasks.start_soon(model.keep_running)
                self.models.embedder.want()
                if self._writes:
                    self.models.judge.want()
                tasks.start_soon(self.cluster.run, self)
                self.books.tasks.start_soon(self.books.close_idle)
                self.books.tasks.start_soon(self.books.sweep)
                yield
                self.stopping.set()
                self.books.tasks.cancel_scope.cancel()
            tasks.cancel_scope.cancel()

    async def hand_over(self) -> None:
        """Give up the leases to the other nodes. A node that is alone goes on writing until it stops."""

        async def pass_on(book: OpenBook) -> None:
            try:
                await book.router.hand_over()
            except Error as error:  # the next write to it finds a writer
                logger.warning("no node took a lease over: %s", error, extra={"book": book.name})

        held = [book for book in self.books if book.is_written_here()]
        with anyio.move_on_after(_HANDING_OVER):
            await self.cluster.leave()
            async with anyio.create_task_group() as tasks:
                for book in held:
                    tasks.start_soon(pass_on, book)

    async def answer(self, rpc: bytes) -> bytes:
        """Run another node's RPC."""
        try:
            if self.stopping.is_set():
                raise Interrupted("the book's writer is stopping")
            asked = _RPCS.decode(rpc)
            if isinstance(asked, lending.Rpc) and not self.books.has_files_of(asked.book):
                raise NotFound(f"it has no files of the book {asked.book}")
            with self.books.using(asked.book):
                if (book := await self.find(asked.book)) is None:
                    raise Interrupted(f"the book {asked.book} is gone from the log")
                if isinstance(asked, lending.Rpc):
                    return answer_with(await book.lender.serve_rpc(asked))
                return answer_with(await book.router.serve_rpc(asked))
        except Error as error:
            return answer_with(error)
        except Exception:
            logger.exception("an RPC failed")
            cause = f"the book's writer, {self.cluster.node}, failed. Does it run an older version?"
            return answer_with(Error(cause))

    def hear_of_append(self, book: str, lineage: str, head: int) -> None:
        if (opened := self.books.get(book)) and opened.event_log.partition.lineage == lineage:
            opened.event_log.advance(head)

    def hear_of_erasure(self, book: str) -> None:
        self.books.note_erasure(book)

    async def erase_book(self, name: str, lineage: str) -> None:
        if partition := await self.log.find(name):
            if partition.lineage != lineage:
                raise Stale(f"{name} has been started anew since you looked. Look again, and then erase it")
            await partition.remove()
            logger.info("a book was erased", extra={"book": name})
        await self.cluster.tell_of_erasure(name)
        await self.books.review(name)

    def has_work(self) -> bool:
        return any(model.loading for model in self.models.all) or self.books.has_work()

    async def check_ready(self) -> None:
        if self.stopping.is_set():
            raise Interrupted("the node is stopping")
        await self.log.ping()

    async def wait_for(self, name: str, patience: float) -> OpenBook | None:
        """Like `find`, but gives the book some time to appear."""
        opened = self.books.opened.next
        if book := await self.find(name):
            return book
        with anyio.move_on_after(patience):
            await opened.wait()
        return self.books.get(name)

    async def status(self, name: str) -> BookStatus:
        book = await self.find(name)
        found = await book.status() if book else self._status_of_no_book(name)
        for model in self.models.all:
            if model.loading and not found.progress:
                return replace(found, progress=Progress(0, 0, f"{model.name}: {model.status.detail or 'starting'}"))
        return found

    def _status_of_no_book(self, name: str) -> BookStatus:
        is_alone = len(self.cluster.nodes) == 1
        checking = CheckStatus(excuse=(self.models.judge.fault() or self.models.embedder.fault()) if is_alone else None)
        llm = SecondJudge(model=self._llm.model, cap=self._llm.daily_tokens) if self._llm else None
        return BookStatus(name=name, seq=0, checking=checking.state, note=checking.note, second_judge=llm)

    async def statuses(self, wanted: Callable[[str], bool]) -> list[BookStatus]:
        async def look_up(names: list[str]) -> None:
            for name in names:
                if partition := await find_whole(self.log, name):
                    found.append(BookStatus(name=name, seq=await partition.head(), writer=self.cluster.holder(name)))

        found: list[BookStatus] = []
        names = [name for name in await self.log.books() if name != tokens.BOOK and wanted(name)]
        await all_at_once(look_up, [names[start::_LOOKUPS] for start in range(_LOOKUPS)])
        return sorted(found, key=lambda status: status.name)

    async def for_writing(self, name: str, submission: Submission) -> OpenBook:
        """The book, created if need be. If an empty book would refuse the write, this raises and creates nothing."""
        for refusal in await self.refusals_of_a_new_book(name, [submission]):
            raise refusal
        if submission.role == "reader" and not await self.find(name):  # a named subscription would create the book
            raise Forbidden(f"there is no book {name} yet, and a reader cannot start one. Subscribe without a name")
        return await self.create(name)

    async def refusals_of_a_new_book(self, name: str, submissions: list[Submission]) -> list[Error]:
        """A refusal for each submission, if the book does not exist and would refuse them all. Otherwise none."""
        if await self.find(name):
            return []
        refusals = list(filter(None, map(_refusal_by_an_empty_book, submissions)))
        return refusals if len(refusals) == len(submissions) else []

    async def read(self, name: str, query: Callable[[sqlite3.Connection, int], T]) -> T:
        """Run a query on views that include every write acknowledged so far, by any node."""
        book = await self.find(name)
        return await (book.read(query) if book else anyio.to_thread.run_sync(self._read_nothing, query))

    def _read_nothing(self, query: Callable[[sqlite3.Connection, int], T]) -> T:
        """A book that does not exist answers as an empty one, and leaves nothing on disk."""
        with closing(sqlite3.connect(":memory:")) as db:
            db.deserialize(_empty_views())
            return query(db, 0)


@cache
def _empty_views() -> bytes:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        schema.create(db)
        return db.serialize()


def _refusal_by_an_empty_book(submission: Submission) -> Error | None:
    try:
        if change := decide(State(), submission, datetime.now(UTC)):
            Batch().add(change)
    except Error as refusal:
        return refusal
    return None
