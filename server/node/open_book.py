"""One book on a node: its event log, with the writer on one side and the views on the other."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self, TypeVar

import anyio
from msgspec.structs import replace

from minutebook.broker.cluster.interface import Cluster
from minutebook.broker.log.interface import EventLog, Log, Partition
from minutebook.broker.state_file import StateFile
from minutebook.broker.writer import Writer
from minutebook.config.home import Home
from minutebook.inference.host import Models
from minutebook.model import limits
from minutebook.model.errors import BookGone, Error, Interrupted, Invalid, Unavailable
from minutebook.model.records import BookSettings, BookStatus, Progress, Rechecked, Verification
from minutebook.projections.queries import checks, erasures
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search.embeddings import EmbeddingIndex
from minutebook.projections.search.word_index import WordIndex
from minutebook.projections.views.apply import Views
from minutebook.projections.views.projector import Projector
from minutebook.server.node.broadcast import Broadcast
from minutebook.server.node.check_status import CheckStatus
from minutebook.server.node.storage.book_files import BookFiles, OriginNote
from minutebook.server.node.storage.book_storage import BookStorage
from minutebook.server.node.storage.borrowing import Borrower
from minutebook.server.node.storage.lending import Lender
from minutebook.server.node.storage.verify import verify
from minutebook.server.node.worker_port import WorkerPort
from minutebook.server.node.write_router import WriteRouter
from minutebook.util.retry import RetryLoop
from minutebook.workers.act_recorder import ActRecorder
from minutebook.workers.curator.service import Curator
from minutebook.workers.detector.examiner import Examiner
from minutebook.workers.detector.llm.endpoint import Llm
from minutebook.workers.detector.llm.follower import LlmFollower, with_counts
from minutebook.workers.detector.local_judge import LocalJudge
from minutebook.workers.detector.service import Detector
from minutebook.workers.purger import Purger
from minutebook.workers.read_recorder import ReadRecorder
from minutebook.workers.webhook import Webhooks, WebhookSender

logger = logging.getLogger(__name__)

T = TypeVar("T")

_POLL = 2.0  # seconds between looks at the log, in case word of another node's append was lost
_RETRY = 0.5
_LAST_FLUSH = 2.0
_STATUS_WAIT = 2.0
_LINGER = 0.5  # lets writes gather into one transaction of the views; a reader does not wait for it


@dataclass(frozen=True)
class NodeResources:
    """What all the books of a node share."""

    log: Log
    home: Home
    models: Models
    llm: Llm | None
    cluster: Cluster
    webhooks: Webhooks
    renewal_turn: anyio.Lock = field(default_factory=anyio.Lock)  # so that books renew their files one at a time


class OpenBook:
    def __init__(
        self, event_log: EventLog, state: StateFile, views: Views, note: OriginNote, resources: NodeResources
    ) -> None:
        self.name = event_log.partition.book
        self.event_log = event_log
        self.log = resources.log
        self.files = BookFiles(resources.home, self.name)
        self.was_replaced = False  # the book stopped because its partition is gone
        self.writer = Writer(event_log, state)
        self.projector = Projector(event_log, views)
        self.broadcast = Broadcast(self.projector)
        self.cluster = resources.cluster
        self.models = resources.models
        self.renewal_turn = resources.renewal_turn
        self.storage = BookStorage(self, note)
        self.lender = Lender(self, (state, views))
        self._borrower = Borrower(self, (state, views))
        self._state = state
        self._running = anyio.CancelScope()
        self._progress: Callable[[], Progress] | None = None
        self._following = RetryLoop(logger, "cannot follow the log", self.name, _RETRY)

        embedder, port = self.models.embedder, WorkerPort(self)
        self.words = WordIndex()
        self.embeddings = EmbeddingIndex(event_log, self.projector, embedder, self.files.vectors)
        examiner = Examiner(port, self.words, self.embeddings, embedder, LocalJudge(self.models.judge))
        self.detector = Detector(port, examiner)
        self.second_judge = LlmFollower(port, examiner, resources.llm) if resources.llm else None
        self.purger = Purger(port, self.storage)
        self.readings = ReadRecorder(port)
        self.acts = ActRecorder(self.name, self.readings)
        self.curator = Curator(port, self.words, self.embeddings, embedder, self.readings)
        self.webhook_sender = WebhookSender(port, resources.webhooks)
        self.router = WriteRouter(
            event_log, self.writer, self.detector, self.second_judge, self.cluster, self.purger.obstacle
        )

    @classmethod
    async def open(cls, partition: Partition, resources: NodeResources) -> Self:
        files = BookFiles(resources.home, partition.book)
        folder = files.views
        event_log = EventLog(partition)
        state, views = StateFile(folder / "rules.db", partition.lineage), Views(folder / "views.db", partition.lineage)
        try:
            await event_log.refresh()
            if (note := files.read_note()) is None:
                await anyio.to_thread.run_sync(files.write_note, note := OriginNote(partition.book, partition.origin))
            await anyio.to_thread.run_sync(files.remove_leftovers)
            await state.open(event_log)
            await views.open(event_log)
        except BaseException as fault:
            state.close()
            views.close()
            if isinstance(fault, OSError):
                raise Unavailable(f"cannot use {resources.home.path}: {fault.strerror}. Is the disk full?") from fault
            raise
        return cls(event_log, state, views, note, resources)

    async def close(self) -> None:
        try:
            with anyio.move_on_after(_LAST_FLUSH):
                await self.acts.flush()  # and with them the readings
        finally:
            self.cluster.release(self.name)
            await self.writer.close()
            await self.projector.close()

    async def run(self) -> None:
        """Do the book's background work, until it is stopped or its partition is gone."""
        with self._running:
            await self._borrower.run()
            with suppress(Error):  # the first write will meet the same error, and report it
                await self.writer.keep_up()  # ahead of the views, which take longer, so that writes wait least
            try:
                await self._run_workers()
            except* BookGone:
                logger.info("closing a book that was erased or replaced", extra={"book": self.name})
                self.was_replaced = True

    async def _run_workers(self) -> None:
        standing_by = RetryLoop(logger, "cannot follow the book's writer", self.name, _RETRY)
        async with anyio.create_task_group() as tasks:
            for worker in (self.detector, self.readings, self.acts, self.curator, self.purger, self.webhook_sender):
                tasks.start_soon(worker.run)
            if self.second_judge:
                tasks.start_soon(self.second_judge.run)
            tasks.start_soon(self.embeddings.follow)
            tasks.start_soon(self.lender.run)
            tasks.start_soon(self._following.run, self._follow)
            tasks.start_soon(standing_by.run, self._stand_by)

    def stop(self) -> None:
        self._running.cancel()

    def is_written_here(self) -> bool:
        return self.cluster.holds(self.name)

    async def _follow(self) -> None:
        with anyio.move_on_after(_POLL) as quiet:
            await self.event_log.wait(self.projector.views.position)
        await (self.event_log.refresh() if quiet.cancelled_caught else anyio.sleep(_LINGER))
        await self.projector.reach(self.event_log.head)

    async def _stand_by(self) -> None:
        await anyio.sleep(_POLL)
        if not self.is_written_here():
            await self.writer.keep_up()
            self.cluster.take(self.name)  # if it is free, so that the book's background work is not orphaned

    @property
    def lag(self) -> int:
        return max(self.event_log.head - self.projector.views.position, 0)

    def has_work(self) -> bool:
        embedding = self.models.embedder.ready and not self.embeddings.covers(self.event_log.head)
        checking = self.is_written_here() and self.detector.has_work()
        return not self._following.fault and bool(
            self.lag
            or embedding
            or checking
            or (self.second_judge and self.second_judge.has_work())
            or self.curator.has_work()
            or self.purger.has_work()
            or self.webhook_sender.has_work()
        )

    async def read(self, query: Callable[[sqlite3.Connection, int], T], *, small: bool = False) -> T:
        head = await self.event_log.refresh()
        if self.projector.views.position < head:
            with anyio.move_on_after(limits.CATCH_UP_WAIT) as patience:
                await self.projector.reach(head)
            if patience.cancelled_caught:
                position = self.projector.views.position
                raise Interrupted(f"the views of {self.name!r} are catching up: {position:,} of {head:,} events")
        return await self.projector.read(query, head, small=small)

    async def status(self) -> BookStatus:
        """Answers at once. While the views are far behind or being rebuilt, the counts are the detector's latest."""

        def count(db: sqlite3.Connection, _: int) -> tuple[int, int, int]:
            version = self.detector.examiner.version
            return checks.count_unchecked(db), checks.count_outdated(db, version), len(erasures.pending(db))

        upkeep = self._progress() if self._progress else self._borrower.progress
        progress = upkeep or self.embeddings.progress
        head, writer = await self.event_log.refresh(), self.cluster.holder(self.name)
        checking = (await self.router.backlog(head)).checking if writer else self.router.checking()
        unchecked, outdated, pending, llm = checking.unchecked, 0, 0, checking.second_judge
        with anyio.move_on_after(0 if upkeep else _STATUS_WAIT), suppress(Unavailable):
            unchecked, outdated, pending = await self.projector.read(count, head)
            if uncounted := llm:
                llm = await self.projector.read(lambda db, _: with_counts(db, uncounted), head)
        checking = replace(checking, unchecked=unchecked)
        owed = pending or int(self.purger.is_under_way)
        obstacle = self.purger.obstacle() or (await self.router.purge_obstacle() if pending and writer else None)
        return BookStatus(
            name=self.name,
            seq=head,
            progress=progress or checking.progress,
            unchecked=unchecked,
            checking=checking.state,
            note=checking.note,
            outdated=outdated,
            writer=writer,
            origin=self.event_log.partition.lineage,
            erasures_owed=owed,
            erasure_obstacle=obstacle if owed else None,
            second_judge=llm,
        )

    async def settings(self) -> BookSettings:
        settings = await self.writer.consult(lambda state: state.settings)
        return replace(settings, webhook=(await self.webhook_sender.describe()).host)

    async def sync(self) -> None:
        head = await self.event_log.refresh()
        await self.router.backlog(head)  # so that the book has a writer, to purge it
        await self.projector.reach(head)  # however long it takes, unlike a read
        await self.embeddings.reach(head)
        await self._await_detector(head)
        await self.acts.flush()  # and with them the readings
        await self.projector.reach(self.event_log.head)
        await self._await_erasures()

    async def _await_erasures(self) -> None:
        """Until the bytes of all that was erased have gone. Raises if a fresh try at that fails."""
        retry = True
        while (pending := await self.read(lambda db, _: erasures.pending(db))) or self.purger.is_under_way:
            if cause := self.purger.obstacle(retry) or (pending and await self.router.purge_obstacle(retry)):
                raise Unavailable(f"erased words are hidden, but still on disk: {cause}")
            retry = False
            await anyio.sleep(0.1)

    async def recheck(self, agent: str) -> Rechecked:
        head = await self.event_log.refresh()
        if excuse := (await self._await_detector(head, again=True)).excuse:
            raise Invalid(f"the book cannot be checked again, as {excuse}")
        return await self.read(lambda db, at: checks.outcome(Lens(db, at, agent), head))

    async def _await_detector(self, seq: int, again: bool = False) -> CheckStatus:
        while not (reached := await self.router.backlog(seq, wait=1, again=again)).done:
            pass  # asked a second at a time, as the lease can move
        return reached.checking

    async def rebuild(self) -> None:
        await self._borrower.ended.wait()
        async with self.storage.upkeep:
            head = await self.event_log.refresh()
            views, state = self.projector.views, self._state
            self._progress = lambda: Progress(min(views.position, head) // 2, head)
            try:
                await self.projector.rebuild()
                self._progress = lambda: Progress((head + min(state.position, head)) // 2, head)
                await self.writer.rebuild()
            finally:
                self._progress = None

    async def verify(self) -> Verification:
        def report(progress: Progress) -> None:
            self._progress = lambda: progress

        await self._borrower.ended.wait()
        async with self.storage.upkeep:
            try:
                while True:  # files that were made before a purge differ from a replay, and are not at fault
                    await self.storage.renew_files()
                    self.purger.wake()
                    found = await verify(self.event_log, self._settle, [self.projector.views, self._state], report)
                    if found.ok or not self.storage.files_are_outdated:
                        return found
            finally:
                self._progress = None

    async def _settle(self) -> None:
        await self.writer.save()
        await self.projector.read(lambda *_: None, self.event_log.head)
