"""Has the second judge read each shared entry of a book, one at a time, after the local judge.

What it has read is in the log, and what waits is a view of that. So it holds no queue that could overflow or be lost.
"""

import logging
import sqlite3
from collections import Counter
from datetime import UTC, datetime

import anyio
from msgspec.structs import replace

from minutebook.model.errors import Error, Unavailable
from minutebook.model.events import SECOND_JUDGE
from minutebook.model.records import SecondJudge
from minutebook.projections.queries import llm_checks
from minutebook.projections.queries.llm_checks import Due
from minutebook.util.retry import RetryLoop
from minutebook.workers.detector.examiner import Examiner
from minutebook.workers.detector.llm import docket, trial
from minutebook.workers.detector.llm.allowance import Allowance, Exhausted
from minutebook.workers.detector.llm.docket import Docket
from minutebook.workers.detector.llm.endpoint import Llm, Refused
from minutebook.workers.detector.llm.judge import LlmJudge
from minutebook.workers.port import BookPort

logger = logging.getLogger(__name__)

_ATTEMPTS = 3  # at one entry, while the endpoint answers other questions
_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 300.0  # seconds after a failure
_LINGER = 0.5  # after a write, so that a busy book is not looked at for each
_LOOK = 1.0  # between looks at who holds the lease
_QUIET_LOOK = 60.0  # and at a quiet book, for which a new day may have begun


class LlmFollower:
    def __init__(self, book: BookPort, examiner: Examiner, llm: Llm) -> None:
        self._book = book
        self._examiner = examiner
        self._llm = llm
        self._allowance = Allowance(book, llm.daily_tokens)
        self._judge = LlmJudge(llm, self._allowance)
        self._refusals: Counter[str] = Counter()
        self._idle_at = -1  # the event at which it last found nothing that it could do
        self._loop = RetryLoop(logger, "the second judge must wait", book.name, _FIRST_PAUSE, _LONGEST_PAUSE)

    async def run(self) -> None:
        await self._loop.run(self._step, self._rest)

    def has_work(self) -> bool:
        """Work that waits for the endpoint or for another day keeps no node up. It goes on at the next start."""
        return self._book.is_written_here() and not self._loop.fault and self._idle_at < self._book.head

    def status(self) -> SecondJudge:
        """Without the counts, which `with_counts` adds on any node."""
        fault = self._loop.fault
        failure = fault and (str(fault) if isinstance(fault, Error) else "it failed; the node's log has the cause")
        local = self._examiner.excuse()
        excuse = self._judge.excuse() or self._allowance.excuse(urgent=False)
        excuse = excuse or (local and f"it reads only what the detector has checked, and {local}")
        return SecondJudge(model=self._llm.model, cap=self._llm.daily_tokens, fault=failure or excuse)

    async def _step(self) -> tuple[int, float] | None:
        """If there is nothing to do: the head at that time, and the seconds until it is worth another look."""
        head = self._book.head
        if not self._book.is_written_here():
            return head, _LOOK
        await self._llm.endpoint.await_turn()
        if not (due := await self._next_due()):
            self._idle_at = head
            return head, _QUIET_LOOK
        try:
            await self._read(due)
        except Exhausted as limit:
            logger.warning("the second judge pauses: %s", limit, extra={"book": self._book.name})
        return None

    async def _rest(self, idle: tuple[int, float] | None) -> None:
        if idle:
            head, seconds = idle
            with anyio.move_on_after(seconds):
                await self._book.wait(head)
                await anyio.sleep(_LINGER)

    async def _next_due(self) -> Due | None:
        if self._allowance.excuse(urgent=True) or not self._book.is_written_here():
            return None
        now, backlog = datetime.now(UTC), not self._allowance.excuse(urgent=False)
        return await self._book.read(lambda db, _: llm_checks.next_due(db, now, backlog))

    async def _read(self, due: Due) -> None:
        judge = self._judge
        await judge.stand_trial(due.fresh)
        if excuse := judge.excuse():
            raise Unavailable(excuse)
        asked = await docket.draw_up(self._book, self._examiner, due, brief=due.entry in self._refusals)
        try:
            opinions = await judge.opinions([question.pair for question in asked.questions], due.fresh)
        except Refused as refusal:
            await self._llm.endpoint.await_turn()
            await trial.ask_anything(judge, due.fresh)
            await self._note_refusal(asked, refusal)
        else:
            await self._book.submit_one(SECOND_JUDGE, asked.report(judge.version, opinions))
            del self._refusals[due.entry]

    async def _note_refusal(self, asked: Docket, refusal: Refused) -> None:
        entry = asked.due.entry
        self._refusals[entry] += 1
        if self._refusals[entry] < _ATTEMPTS:
            await anyio.sleep(_FIRST_PAUSE)
            return
        logger.warning("the second judge leaves %s for a day: %s", entry, refusal, extra={"book": self._book.name})
        await self._book.submit_one(SECOND_JUDGE, asked.refusal(self._judge.version))
        del self._refusals[entry]


def with_counts(db: sqlite3.Connection, status: SecondJudge) -> SecondJudge:
    return replace(
        status,
        tokens=llm_checks.tokens_spent(db, datetime.now(UTC)),
        waiting=llm_checks.count_waiting(db),
        refused=llm_checks.count_refused(db),
    )
