"""A book's writer: runs the rules on waiting commands, appends their events as one batch, and only then answers.

The writer has no background task. Callers queue their commands, and the first of them writes for all who are
waiting, so one append serves every command that arrived during the previous append.
"""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import TypeVar

import anyio

from minutebook.broker.log.batch import Batch
from minutebook.broker.log.derived_file import Damaged
from minutebook.broker.log.interface import AppendConflict, EventLog, contradictory
from minutebook.broker.rules import Outcome, Submission, attempt, cursor_of, outcome_of
from minutebook.broker.rules.state import MissingRow, State
from minutebook.broker.state_file import StateFile
from minutebook.model import limits
from minutebook.model.errors import Error, Interrupted, Unavailable
from minutebook.model.events import Change
from minutebook.util.concurrency import SharedTurn

logger = logging.getLogger(__name__)

T = TypeVar("T")

_UNSAVED_ROWS = 2000  # kept in memory before they go to the state file; a crash replays their events
_ATTEMPTS = 50  # to append one batch, while other nodes keep appending first


@dataclass
class _Waiting:
    submission: Submission
    answer: Outcome | Error | None = None


class Writer:
    def __init__(
        self, event_log: EventLog, file: StateFile, clock: Callable[[], datetime] = lambda: datetime.now(UTC)
    ) -> None:
        self._event_log = event_log
        self._file = file
        self._clock = clock
        self._state = State(file)
        self._last_unsaved: Change | None = None
        self._queue: deque[_Waiting] = deque()
        self._lock = anyio.Lock(fast_acquire=True)
        self._turn = SharedTurn(self._lock, self._serve_queue)

    async def submit(self, submissions: Sequence[Submission]) -> list[Outcome | Error]:
        """The outcome or the refusal of each submission, in order. Cancelling this call does not stop the writes."""
        mine = [_Waiting(submission) for submission in submissions]
        self._queue += mine
        await self._turn.take()
        return [waiting.answer for waiting in mine if waiting.answer is not None]

    async def consult(self, question: Callable[[State], T]) -> T:
        """Call `question` with the state as of the end of the log."""
        async with self._lock:
            await self._event_log.refresh()
            try:
                await self._catch_up()
                return question(self._state)
            except (Damaged, MissingRow) as damage:
                await self._rebuild_state(damage)
                return question(self._state)

    async def cursor(self, agent: str, name: str) -> int | None:
        """The place in the log that an agent last saved under a name."""
        return await self.consult(lambda state: cursor_of(state, agent, name))

    async def keep_up(self) -> None:
        """Follow what another node writes, so that this node can take over without a long replay."""
        async with self._lock:
            try:
                await self._catch_up()
            except (Damaged, MissingRow) as damage:
                await self._rebuild_state(damage)

    async def save(self) -> None:
        """Bring the state file up to the end of the log."""
        await self.consult(lambda _: None)
        async with self._lock:
            await self._save_if_possible()

    async def rebuild(self) -> None:
        async with self._lock:
            await self._rebuild_state()

    async def adopt(self, fresh: StateFile) -> bool:
        """As `DerivedFile.adopt`. The next write applies any events that the new file lacks."""
        async with self._lock:
            with anyio.CancelScope(shield=True):
                if adopted := await anyio.to_thread.run_sync(self._file.adopt, fresh):
                    self._state, self._last_unsaved = State(self._file), None
            return adopted

    async def close(self) -> None:
        async with self._lock:
            try:
                await self._save()
            except Unavailable as error:  # the next start replays what is missing
                logger.warning("%s", error)
            await anyio.to_thread.run_sync(self._file.close)

    async def _serve_queue(self) -> None:
        """Answer all who are waiting now. Those who come meanwhile have the next turn."""
        last = self._queue[-1] if self._queue else None
        while last and last.answer is None:
            await self._serve_batch()

    async def _serve_batch(self) -> None:
        """Write one batch from the front of the queue, which answers at least the first command."""
        submissions = [waiting.submission for waiting in islice(self._queue, limits.BATCH_COMMANDS)]
        answers: Sequence[Outcome | Error]
        try:
            answers = await self._write(submissions)
        except Error as error:  # the log is out of reach, so the whole queue gets the error
            answers = [error] * len(self._queue)
        except Exception:  # noqa: BLE001 - a bug must not leave the queue stuck
            answers = [self._report_bug()] * len(submissions)
        for answer in answers:
            self._queue.popleft().answer = answer

    async def _write(self, submissions: list[Submission]) -> list[Outcome | Error]:
        if len(self._state.rows) > _UNSAVED_ROWS:
            await self._save_if_possible()
        resets = self._file.resets
        for _ in range(_ATTEMPTS):
            try:
                await self._catch_up()
                draft, batch, answers = self._run_rules(submissions)
                if batch.changes:
                    await self._event_log.append(batch)
                    self._state.absorb(draft)
                    self._last_unsaved = batch.changes[-1]
                    return answers
                # A successful append proves that the state was current. With nothing to append, ask the log.
                if await self._event_log.refresh() == self._position:
                    return answers
            except AppendConflict:
                await self._event_log.refresh()
            except (Damaged, MissingRow) as damage:
                if self._file.resets > resets:
                    raise  # a fresh replay did not cure it
                await self._rebuild_state(damage)
        raise Interrupted(f"other nodes keep writing to {self._event_log.partition.book!r} first")

    def _run_rules(self, submissions: list[Submission]) -> tuple[State, Batch, list[Outcome | Error]]:
        """Each command sees the effects of those before it. Stops early if the batch fills up."""
        draft, batch = State(self._state), Batch()
        answers: list[Outcome | Error] = []
        with self._file.reading():
            for submission in submissions:
                try:
                    change, effects = attempt(draft, submission, self._clock())
                    outcome = outcome_of(effects, submission)
                    if change and not batch.add(change):
                        break
                except (Unavailable, MissingRow):
                    raise  # the state file failed, which is not a refusal of the command
                except Error as refusal:
                    answers.append(refusal)
                except Exception:  # noqa: BLE001 - a bug that one command meets must not fail the others
                    answers.append(self._report_bug())
                else:
                    draft.absorb(effects)
                    answers.append(outcome)
        return draft, batch, answers

    def _report_bug(self) -> Error:
        logger.exception("the writer of %r failed", self._event_log.partition.book)
        return Error("the node failed on this write; its log has the details")

    @property
    def _position(self) -> int:
        return self._last_unsaved.last if self._last_unsaved else self._file.position

    async def _catch_up(self) -> None:
        if self._position < self._event_log.head:
            await self._save()
            await self._file.catch_up(self._event_log, self._event_log.head)

    async def _save(self) -> None:
        if self._last_unsaved:
            await anyio.to_thread.run_sync(self._file.save, self._state, self._last_unsaved)
        self._state, self._last_unsaved = State(self._file), None

    async def _save_if_possible(self) -> None:
        try:
            await self._save()
        except Damaged as damage:
            await self._rebuild_state(damage)
        except Unavailable as error:
            logger.warning("%s", error)

    async def _rebuild_state(self, damage: Exception | None = None) -> None:
        if damage:
            logger.warning("%s; rebuilding it", damage)
        self._state, self._last_unsaved = State(self._file), None
        await anyio.to_thread.run_sync(self._file.reset)
        try:
            await self._catch_up()
        except MissingRow as missing:
            raise contradictory(self._event_log.partition.book, missing) from None
