"""The tokens that a book may spend in a day. What it has spent is in its log, so no restart or failover resets that."""

from datetime import UTC, date, datetime

from minutebook.model.commands import NoteSpent
from minutebook.model.errors import Unavailable
from minutebook.model.events import SECOND_JUDGE
from minutebook.projections.queries import llm_checks
from minutebook.workers.port import BookPort


class Exhausted(Unavailable):
    pass


class Allowance:
    """Work that is not `urgent` stops at half of the cap. Or a backlog would spend it all each night."""

    def __init__(self, book: BookPort, cap: int) -> None:
        self._book = book
        self._cap = cap
        self._unsaved = 0
        self._ran_out: dict[bool, date] = {}  # by urgency

    def excuse(self, urgent: bool) -> str | None:
        """Why no more such work is done today."""
        today = datetime.now(UTC).date()
        if self._ran_out.get(True) == today:
            return "the daily cap is reached, until midnight UTC. MINUTEBOOK_LLM_DAILY_TOKENS sets it"
        if self._ran_out.get(urgent) == today:
            return "older and imported entries wait until midnight UTC, as half of the cap is kept for new ones"
        return None

    async def require(self, tokens: int, urgent: bool) -> None:
        """Raises `Exhausted` unless there is room for so many."""
        await self._save()
        now = datetime.now(UTC)
        spent = await self._book.read(lambda db, _: llm_checks.tokens_spent(db, now))
        if spent + tokens > (self._cap if urgent else self._cap // 2):
            self._ran_out[urgent] = now.date()
            raise Exhausted(self.excuse(urgent))

    async def spend(self, tokens: int) -> None:
        self._unsaved += tokens
        await self._save()

    async def _save(self) -> None:
        """If the log cannot take this, nothing more is allowed until it does."""
        if self._unsaved:
            await self._book.submit_one(SECOND_JUDGE, NoteSpent(tokens=self._unsaved))
            self._unsaved = 0
