"""The entries that the detector has yet to check. All are screened, and then the most suspect are judged first.

What has been checked is in the log, so no crash or failover passes an entry over. Entries that only an earlier
version has checked come last.
"""

import heapq
import sqlite3
from collections.abc import Sequence
from itertools import count, islice

from minutebook.model import commands
from minutebook.model.events import DETECTOR
from minutebook.model.records import Progress
from minutebook.projections.queries import checks, conflicts
from minutebook.workers.detector.case import Case
from minutebook.workers.detector.examiner import Examiner
from minutebook.workers.port import BookPort

_SCREENED, _JUDGED = 40, 4  # entries in one step, which takes about half a second
_HELD = 5000  # cases that wait for the model; past this, screening waits too


class Backlog:
    def __init__(self, book: BookPort, examiner: Examiner) -> None:
        self.unchecked = 0  # at the last look
        self.attended: set[str] = set()  # entries whose writers are being served, and which are left alone here
        self._book = book
        self._examiner = examiner
        self._suspects: list[tuple[float, int, Case]] = []  # a heap
        self._arrivals = count()
        self._checked_to = -1  # no entry up to this event is unchecked
        self._recheck_at = self._withdrawn_at = self._rechecked_at = 0  # the events at which a recheck was asked for
        self._left = self._most_left = 0

    @property
    def progress(self) -> Progress | None:
        done = self._most_left - self._left
        return Progress(done, self._most_left, "Checking for contradictions") if self._left else None

    def covers(self, seq: int, again: bool = False) -> bool:
        """Whether every entry up to an event has been checked; or if `again`, checked since that event."""
        return self._checked_to >= seq and (not again or self._rechecked_at >= seq)

    @property
    def is_rechecking(self) -> bool:
        return self._rechecked_at < self._recheck_at

    def recheck(self, seq: int) -> None:
        """Treat all that was checked by an event as outdated."""
        self._recheck_at = max(self._recheck_at, seq)

    def release(self) -> None:
        """Forget the backlog, as another node now works through it."""
        self._suspects.clear()
        self._checked_to, self._recheck_at = -1, self._rechecked_at
        self.unchecked = self._left = self._most_left = 0

    async def step(self) -> bool:
        """Do the next piece of work. False if there is none."""
        recheck_at = self._recheck_at
        unchecked, outdated = await self._look(recheck_at)
        self._suspects = [held for held in self._suspects if held[2].entry in unchecked]
        heapq.heapify(self._suspects)
        known = self.attended | {case.entry for *_, case in self._suspects}
        unscreened = dict(islice(((e, since) for e, since in unchecked.items() if e not in known), _SCREENED))
        if unscreened and len(self._suspects) < _HELD:
            await self._screen(unscreened)
        elif self._suspects:
            await self._judge([heapq.heappop(self._suspects)[2] for _ in self._suspects[:_JUDGED]])
        elif self._withdrawn_at < recheck_at:  # first, so that a withdrawn pair can then be questioned
            await self._withdraw_unsupported()
            self._withdrawn_at = recheck_at
        elif outdated:
            await self._judge(await self._examiner.open_cases(outdated, ask=False))
        else:
            self._rechecked_at = recheck_at
            return False
        return True

    async def _look(self, recheck_at: int) -> tuple[dict[str, int], dict[str, int]]:
        version, most = self._examiner.version, len(self._suspects) + len(self.attended) + _SCREENED

        def look(db: sqlite3.Connection, position: int) -> tuple[dict[str, int], dict[str, int], int, int, int]:
            again = checks.count_outdated(db, version, recheck_at) if self.is_rechecking else 0
            found = checks.unchecked(db, most), checks.outdated(db, version, recheck_at, _JUDGED)
            return *found, checks.count_unchecked(db), again, position

        unchecked, outdated, self.unchecked, again, position = await self._book.read(look)
        self._checked_to = min(unchecked.values(), default=position + 1) - 1
        self._left = self.unchecked + again
        self._most_left = max(self._most_left, self._left) if self._left else 0
        return unchecked, outdated

    async def _screen(self, waiting: dict[str, int]) -> None:
        cases = await self._examiner.open_cases(waiting, ask=True)
        await self._report(cases)
        for case in cases:
            if case.doubtful:
                heapq.heappush(self._suspects, (-case.suspicion, next(self._arrivals), case))

    async def _judge(self, cases: Sequence[Case]) -> None:
        await self._examiner.decide(cases, urgent=False)
        await self._report(cases)

    async def _report(self, cases: Sequence[Case]) -> None:
        flags = tuple(flag for case in cases for flag in case.flags)
        checked = tuple(case.entry for case in cases if not case.doubtful)
        if flags or checked:
            await self._book.submit_one(
                DETECTOR, commands.ReportChecks(detector=self._examiner.version, flags=flags, checked=checked)
            )

    async def _withdraw_unsupported(self) -> None:
        pairs = await self._book.read(lambda db, _: conflicts.untouched_pairs(db))
        for conflict_id, one, other in pairs:
            if not await self._examiner.supports(one, other):
                await self._book.submit_one(DETECTOR, commands.WithdrawPair(conflict_id=conflict_id, pair=(one, other)))
