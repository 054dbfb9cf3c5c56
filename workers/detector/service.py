"""Checks each new entry of a book for contradictions, and submits what it finds as commands.

A writer who is waiting is served at once, and all else is left to the backlog. Checking an entry twice is harmless,
as the rules pass over pairs that are known, cleared or dismissed.
"""

import logging
from contextlib import suppress
from dataclasses import dataclass, field

import anyio

from minutebook.inference.host import ModelUnavailable
from minutebook.model import commands
from minutebook.model.errors import Error
from minutebook.model.events import DETECTOR
from minutebook.projections.queries import entries
from minutebook.projections.queries.lens import Lens
from minutebook.util.concurrency import Signal
from minutebook.util.retry import RetryLoop
from minutebook.workers.detector.backlog import Backlog
from minutebook.workers.detector.case import Case
from minutebook.workers.detector.examiner import Examiner
from minutebook.workers.port import BookPort

logger = logging.getLogger(__name__)

_WAITING_WRITERS = 48  # past this many, a check would come too late anyway
_AT_THE_MODEL = 2  # writers at once; the others queue here, where giving up wastes no model time
_LINGER = 0.25  # seconds, for writes to gather into one step of the backlog
_RETRY = 1.0


@dataclass
class LiveCheck:
    """What a waiting writer learns. The fields fill in as the check goes on."""

    deadline: float
    related: list[str] = field(default_factory=list)
    checked: bool = False
    answered: anyio.Event = field(default_factory=anyio.Event)
    reporting: anyio.Lock = field(default_factory=anyio.Lock)

    @property
    def time_left(self) -> float:
        return self.deadline - anyio.current_time()


class Detector:
    def __init__(self, book: BookPort, examiner: Examiner) -> None:
        self.examiner = examiner
        self.backlog = Backlog(book, examiner)
        self._book = book
        self._model_turn = anyio.Semaphore(_AT_THE_MODEL)
        self._turn_seconds = 0.5  # a running average
        self._under_way = 0
        self._hurry = anyio.Event()
        self._changed = Signal()
        self._send, self._receive = anyio.create_memory_object_stream[tuple[str, str, LiveCheck]](_WAITING_WRITERS)

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._follow_log)
            async for agent, entry_id, check in self._receive:
                tasks.start_soon(self._serve_writer, agent, entry_id, check)

    async def check(self, agent: str, entry_id: str, wait: float) -> LiveCheck:
        """Check an entry that was just written, for so many seconds at most. The backlog does what is left."""
        check = LiveCheck(anyio.current_time() + wait)
        if wait and self._under_way < _WAITING_WRITERS:
            self._under_way += 1
            self.backlog.attended.add(entry_id)
            self._send.send_nowait((agent, entry_id, check))
            with anyio.move_on_after(wait):
                await check.answered.wait()
            async with check.reporting:
                pass  # wait for a report under way: it marks this writer as told, so no notice would follow
        return check

    def covers(self, seq: int, again: bool = False) -> bool:
        """Whether the detector has done all that it can, for now, with the entries up to an event."""
        return self.backlog.covers(seq, again) or not self.examiner.ready

    def has_work(self) -> bool:
        """An earlier version's checks do not count: they are done again while the node happens to be up."""
        return self.examiner.ready and (self.backlog.is_rechecking or not self.backlog.covers(self._book.head))

    async def reach(self, seq: int, again: bool = False) -> None:
        """Wait until the detector `covers` an event. That happens only on the node that writes the book."""
        if again:
            self.backlog.recheck(seq)
        self._hurry.set()
        while await self.examiner.settled() and not self.covers(seq, again):
            with anyio.move_on_after(0.5):  # to notice a model that fails meanwhile
                await self._changed.wait()

    async def _serve_writer(self, agent: str, entry_id: str, check: LiveCheck) -> None:
        try:
            await self._check_one(agent, entry_id, check)
        except Exception as fault:  # the backlog will meet this entry again
            logger.error("checking %s failed: %s", entry_id, fault, exc_info=not isinstance(fault, Error))
        finally:
            self._under_way -= 1
            self.backlog.attended.discard(entry_id)
            check.answered.set()
            if not check.checked:
                self._hurry.set()

    async def _check_one(self, agent: str, entry_id: str, check: LiveCheck) -> None:
        head = self._book.head
        (entry,) = await self._book.read(lambda db, at: entries.load(Lens(db, at, agent), [entry_id]), head)
        check.checked = entry.checked
        if entry.kind == "episode":
            return
        found, whole = await self.examiner.search(entry, check.time_left / 2 if check.time_left > 0 else _RETRY)
        check.related = [each.entry.id for each in found if each.near]
        if entry.checked or not self.examiner.enabled:
            return
        case = self.examiner.open_case(entry, found, ask=True)
        if case.doubtful:
            await self._report(case, check, done=False)  # a verdict by rule does not wait for the model
            with suppress(ModelUnavailable):  # the receipt says that it is unchecked, and why
                await self._decide_in_time(case, check)
        await self._report(case, check, done=whole and not case.doubtful and not self.examiner.excuse())

    async def _decide_in_time(self, case: Case, check: LiveCheck) -> None:
        """Skips the model if this writer's turn would come too late. Otherwise, under load, all would wait in vain."""
        turns = 0 if self._model_turn.value else 2 + self._model_turn.statistics().tasks_waiting / _AT_THE_MODEL
        if turns * self._turn_seconds > check.time_left:
            return
        with anyio.CancelScope(deadline=check.deadline) as waiting:
            await self.examiner.await_model()
            await self._model_turn.acquire()
        if not waiting.cancelled_caught:
            began = anyio.current_time()
            try:
                await self.examiner.decide([case], urgent=True)
            finally:
                self._model_turn.release()
            self._turn_seconds += (anyio.current_time() - began - self._turn_seconds) / 4

    async def _report(self, case: Case, check: LiveCheck, done: bool) -> None:
        if case.flags or done:
            async with check.reporting:
                checked, told = (case.entry,) * done, check.time_left > 0
                version = self.examiner.version
                await self._book.submit_one(
                    DETECTOR, commands.ReportChecks(detector=version, flags=case.flags, checked=checked, told=told)
                )
                check.checked = done

    async def _follow_log(self) -> None:
        await RetryLoop(logger, "the detector cannot go on", self._book.name, _RETRY).run(self._step)

    async def _step(self) -> None:
        await self.examiner.loaded()
        if not (self._book.is_written_here() and self.examiner.ready):
            self.backlog.release()
            await anyio.sleep(_LINGER)
            return
        head, self._hurry = self._book.head, anyio.Event()
        has_more = await self.backlog.step()
        self._changed.give()
        if not has_more:
            await self._rest(head)

    async def _rest(self, head: int) -> None:
        """Until the log has grown and writes have gathered, or someone is waiting."""

        async def await_writes() -> None:
            await self._book.wait(head)
            await anyio.sleep(_LINGER)
            self._hurry.set()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(await_writes)
            await self._hurry.wait()
            tasks.cancel_scope.cancel()
