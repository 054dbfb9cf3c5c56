"""When a book's curator runs, and submitting the steps that it plans."""

import logging
import sqlite3
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import islice

import anyio

from minutebook.broker.rules import Submission
from minutebook.inference.host import Model, ModelUnavailable
from minutebook.model import limits
from minutebook.model.commands import MoveCursor
from minutebook.model.errors import Error, Unavailable
from minutebook.model.events import DETECTOR, SECOND_JUDGE
from minutebook.projections.queries import history
from minutebook.projections.queries.curation import snapshot
from minutebook.projections.search.embeddings import EmbeddingIndex
from minutebook.projections.search.word_index import WordIndex
from minutebook.util.retry import RetryLoop
from minutebook.workers.curator import AGENT, CURSOR, archive, expiry, neighbours, planner
from minutebook.workers.curator.neighbours import VectorLookup
from minutebook.workers.curator.steps import Planned
from minutebook.workers.port import BookPort
from minutebook.workers.read_recorder import ReadRecorder

logger = logging.getLogger(__name__)

_LOOK = 30.0  # seconds between looks at the calendar
_VECTORS_WAIT = 60.0
_DAILY = timedelta(days=1)
_QUIET = timedelta(minutes=1)
_PATIENCE = timedelta(hours=1)  # for a quiet minute, in a book that has none
_FIRST_RETRY, _LONGEST_RETRY = 60.0, 3600.0
_ARCHIVED_PROMOTIONS = 500  # whose vectors a run makes again, as the index drops them


class Curator:
    def __init__(
        self, book: BookPort, words: WordIndex, embeddings: EmbeddingIndex, embedder: Model, readings: ReadRecorder
    ) -> None:
        self._book = book
        self._words = words
        self._embeddings = embeddings
        self._embedder = embedder
        self._readings = readings
        self._turn = anyio.Lock()
        self._due_since: datetime | None = None
        self._head = -1
        self._has_restored = False
        self._quiet_since = datetime.now(UTC)

    async def run(self) -> None:
        loop = RetryLoop(logger, "the curator failed", self._book.name, _FIRST_RETRY, _LONGEST_RETRY)
        await loop.run(lambda: self.look(datetime.now(UTC)), lambda _: anyio.sleep(_LOOK))

    def has_work(self) -> bool:
        """Whether the book and the node should stay up for it."""
        return self._due_since is not None

    async def look(self, now: datetime) -> None:
        """Mark the dates that have passed, and do the day's run if it is due and the book is quiet."""
        try:
            await self._look(now)
        except Exception:
            self._due_since = None  # a curator that fails must not keep the node up
            raise

    async def curate(self, now: datetime, *, dry_run: bool = False, after: int = 0) -> tuple[list[Planned], list[str]]:
        """The steps that were taken, or would be; and what a caller should know about them."""
        book = self._book
        async with self._turn:
            await self._readings.flush()
            vector_of, notes = await self._vector_lookup(book.head)

            def plan(db: sqlite3.Connection, position: int) -> tuple[list[Planned], int]:
                return planner.plan(db, self._words, now, vector_of, after, anyio.from_thread.check_cancelled), position

            steps, position = await book.read(plan)
            if not dry_run:
                steps = await self._submit(steps)
                await book.submit_one(AGENT, MoveCursor(name=CURSOR, after=position))
            return steps, notes

    async def _look(self, now: datetime) -> None:
        book = self._book

        def read(db: sqlite3.Connection, position: int) -> tuple[list[Planned], bool]:
            # The judges do not count: they may check old entries for hours, and the node would stay up meanwhile.
            if history.has_others_after(db, self._head, but=(DETECTOR, SECOND_JUDGE)):
                self._quiet_since = now
            self._head = position
            last_run = history.last_cursor_move(db, AGENT)
            is_due = last_run is not None and now - last_run >= _DAILY
            return list(islice(expiry.lapses(db, now), planner.MOST_STEPS)), is_due

        may_run = book.is_written_here()
        if may_run and not self._has_restored:  # even with the curator off, as this only undoes its work
            await self._submit(await book.read(lambda db, _: list(archive.restorations(db))))
            self._has_restored = True
        lapses, is_due = await book.read(read) if may_run else ([], False)
        if not ((lapses or is_due) and await book.consult(lambda state: state.settings.curator)):
            self._due_since = None
            return
        await self._submit(lapses)
        self._due_since = (self._due_since or now) if is_due else None
        if self._due_since and (now - self._quiet_since >= _QUIET or now - self._due_since >= _PATIENCE):
            after = await book.cursor(AGENT, CURSOR)
            steps, _ = await self.curate(now, after=after)
            self._due_since = None
            logger.info("curated: %s", dict(Counter(step.action for step in steps)), extra={"book": book.name})

    async def _vector_lookup(self, head: int) -> tuple[VectorLookup, list[str]]:
        book = self._book
        embedder, embeddings = self._embedder, self._embeddings
        with anyio.move_on_after(_VECTORS_WAIT):
            await embeddings.reach(head)
        if not embedder.ready:
            return lambda _: None, [f"Compared by words only, as {embedder.excuse()}."]
        notes = (
            [] if embeddings.covers(head) else ["Some entries are still being embedded, and were compared by words."]
        )
        retired = await book.read(lambda db, _: snapshot.archived_promotions(db, _ARCHIVED_PROMOTIONS), head)
        try:
            more = {
                passage: query_vector
                for passage, text in retired.items()
                if (query_vector := await embeddings.query_vector(text))
            }
        except ModelUnavailable as error:
            return lambda _: None, [f"Compared by words only, as {error}."]
        return neighbours.either(embeddings.stored, more), notes

    async def _submit(self, steps: list[Planned]) -> list[Planned]:
        """Returns the steps that were not refused. A batch at a time, so that agents' writes get in between."""
        taken = []
        for start in range(0, len(steps), limits.BATCH_COMMANDS):
            batch = steps[start : start + limits.BATCH_COMMANDS]
            answers = await self._book.submit([Submission(step.agent, step.command) for step in batch])
            for step, answer in zip(batch, answers, strict=True):
                if isinstance(answer, Unavailable):
                    raise answer
                if isinstance(answer, Error):
                    logger.warning("cannot %s %s: %s", step.action, step.entry.id, answer)
                else:
                    taken.append(step)
        return taken
