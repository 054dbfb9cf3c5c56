"""Keeps a book's vectors up with its passages, in the background, and embeds queries against them."""

import logging
import sqlite3
from bisect import bisect_right
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from minutebook.broker.log.interface import EventLog
from minutebook.inference.host import Model, ModelUnavailable
from minutebook.inference.protocol import Ready
from minutebook.model.records import Progress
from minutebook.projections.search.language import is_english
from minutebook.projections.search.word_index import Ids
from minutebook.projections.views import passages
from minutebook.projections.views.projector import Projector
from minutebook.projections.views.schema import OPEN_END
from minutebook.util.concurrency import Signal
from minutebook.util.retry import RetryLoop

if TYPE_CHECKING:
    from minutebook.projections.search.vectors import VectorCache, VectorIndex

logger = logging.getLogger(__name__)
logging.getLogger("faiss").setLevel(logging.WARNING)  # it reports each build that it tries as if that were a fault

_LOOKUPS = 2000  # passages looked up in the cache at once
_RETRY = 1.0
_REPLY_FIRST = 0.002  # seconds in which the call that appended is answered, before this work takes the event loop
_JOB, _JOB_CHARACTERS = 300, 35_000  # the most that is embedded at once, which takes under a second
_NEARLY = 32  # a backlog this small is worth waiting for
_RECURRING = 256  # vectors of tasks and files that are kept in memory
_FEW = 8  # a backlog this small is a write that someone may be about to recall

# A passage's id, entry and digest, and whether it belongs in the index: an archived one takes no memory.
_Passage = tuple[int, int, bytes, bool]
_PASSAGES = f"""
SELECT DISTINCT passages.id, passages.entry, digest, status NOT IN ('archived', 'erased') FROM {{source}}
CROSS JOIN statuses ON statuses.entry = entries.id AND until = {OPEN_END} WHERE {{condition}}
"""
_NEW = _PASSAGES.format(
    source="passages CROSS JOIN entries ON entries.seq = passages.entry",
    condition=f"passages.id > :last ORDER BY passages.id LIMIT {_LOOKUPS}",
)
_MOVED = _PASSAGES.format(
    source="""history CROSS JOIN entries ON entries.id = history.entry
        CROSS JOIN passages ON passages.entry = entries.seq""",
    condition="history.seq > :after AND type IN ('entry.archived', 'entry.restored') AND passages.id <= :last",
)


@dataclass(frozen=True)
class QueryVector:
    """A text's vector, with the index in which to look for passages like it. Likeness runs from 0, unrelated, to 1."""

    vector: NDArray[np.float32]
    index: "VectorIndex"
    floor: float

    def nearest(self, count: int, among: Ids | None, least: float) -> Ids:
        return self.index.nearest(self.vector, count, among, self.floor + least * (1 - self.floor))

    def likeness(self, ids: Ids) -> NDArray[np.float32]:
        """NaN for a passage that has no vector."""
        return np.clip((self.index.likeness(self.vector, ids) - self.floor) / (1 - self.floor), 0, 1)


class EmbeddingIndex:
    def __init__(self, event_log: EventLog, projector: Projector, model: Model, folder: Path) -> None:
        self._event_log = event_log
        self._projector = projector
        self._model = model
        self._folder = folder
        self._index: VectorIndex | None = None
        self._fingerprint = ""
        self._position = 0  # every passage up to this event is in the index or in `_waiting`
        self._last_passage = 0
        self._tiers_at = 0  # the index has followed archiving up to this event
        self._waiting: dict[int, int] = {}  # passage -> its entry's seq, oldest first
        self._advanced = Signal()
        self._cache: VectorCache | None = None
        self._working = anyio.Lock(fast_acquire=True)
        self._recurring = LRUCache[bytes, QueryVector | None](_RECURRING)

    def covers(self, seq: int) -> bool:
        """Whether every passage up to an event has its vector."""
        return self._position >= seq and next(iter(self._waiting.values()), seq + 1) > seq

    @property
    def nearly_covers(self) -> bool:
        return len(self._waiting) <= _NEARLY

    @property
    def progress(self) -> Progress | None:
        done = self._last_passage - len(self._waiting)
        return Progress(done, self._last_passage, "Embedding") if self._waiting else None

    async def reach(self, seq: int) -> None:
        """Wait until it `covers` an event, or the model is known not to work."""
        while await self._model.settled() and not self.covers(seq):
            with anyio.move_on_after(1):  # to notice a model that fails meanwhile
                await self._advanced.wait()

    async def query_vector(self, text: str) -> QueryVector | None:
        """None if the model cannot read the text. Raises `ModelUnavailable`."""
        if (ready := self._model.ready) and not _reads(ready, text):
            return None
        (vector,) = await self._model.run([text], urgent=True)
        while not (ready and self._index and self._fingerprint == ready.fingerprint):
            await self._advanced.wait()  # the book has only just been opened
        return QueryVector(vector, self._index, ready.floor)

    async def recurring_vector(self, text: str) -> QueryVector | None:
        """As `query_vector`, for a text that is likely to come again, as a task does at each read and edit."""
        key = passages.digest(text)
        if (known := self._recurring.get(key)) is None or known.index is not self._index:
            known = self._recurring[key] = await self.query_vector(text)
        return known

    def stored(self, passage: int) -> QueryVector | None:
        """The vector of a passage that has been embedded."""
        index, ready = self._index, self._model.ready
        vector = index.vector(passage) if index else None
        return QueryVector(vector, index, ready.floor) if index and ready and vector is not None else None

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Nothing is embedded meanwhile, and the cache's file is closed."""
        async with self._working:
            if self._cache:
                await anyio.to_thread.run_sync(self._cache.close)
            yield

    def renumber(self, erased: list[int], dropped: list[int]) -> None:
        """While paused: forget the `erased` passages, of which the views no longer have the `dropped` at all."""
        if self._index and erased:
            self._index.remove(np.array(erased))
            self._index.renumber(np.array(dropped, np.int64))
        gone = set(erased)
        self._waiting = {old - bisect_right(dropped, old): seq for old, seq in self._waiting.items() if old not in gone}
        self._last_passage -= bisect_right(dropped, self._last_passage)

    async def follow(self) -> None:
        """Runs until cancelled. That the book cannot be read is not logged here, as its own follower reports that."""
        book = self._event_log.partition.book
        loop = RetryLoop(logger, "cannot embed", book, _RETRY, matters=lambda e: isinstance(e, ModelUnavailable))
        await loop.run(self._follow_with_one_model)

    async def _follow_with_one_model(self) -> None:
        ready = await self._model.loaded()
        vectors = await anyio.to_thread.run_sync(import_module, "minutebook.projections.search.vectors")
        if ready.fingerprint != self._fingerprint:
            self._index, self._fingerprint = vectors.VectorIndex(ready.width), ready.fingerprint
            self._position, self._last_passage, self._waiting = 0, 0, {}
            self._advanced.give()
        with closing(vectors.VectorCache(self._folder / f"{ready.fingerprint}.db", ready.width)) as cache:
            self._cache = cache
            while self._model.ready is ready:
                await self._step(ready, cache)

    async def _step(self, ready: Ready, cache: "VectorCache") -> None:
        if not self._waiting:
            await self._event_log.wait(self._position)
            await anyio.sleep(_REPLY_FIRST)
        async with self._working:
            while self._position < self._event_log.head and not await self._take_in(cache):
                self._advanced.give()
            self._advanced.give()
            if self._waiting and self._model.ready is ready:
                await self._embed(ready, cache)
                self._advanced.give()

    async def _take_in(self, cache: "VectorCache") -> bool:
        """Index some new passages from the cache, and queue the others. True if that was all of them."""

        def look_up(db: sqlite3.Connection, position: int) -> tuple[int, list[_Passage], list[_Passage]]:
            bounds = {"after": self._tiers_at, "last": self._last_passage}
            moved = db.execute(_MOVED, bounds).fetchall() if self._last_passage else []
            return position, db.execute(_NEW, bounds).fetchall(), moved

        def update_index() -> list[bytes | None]:
            if moved and self._index:
                self._index.remove(np.array([passage for passage, *_ in moved]))
            cached = cache.get([digest for _, _, digest, _ in wanted])
            self._add({row[0]: vector for row, vector in zip(wanted, cached, strict=True) if vector})
            return cached

        position, new, moved = await self._projector.read(look_up, self._event_log.head)
        wanted = [row for row in (*moved, *new) if row[3]]
        if wanted or moved:
            cached = await anyio.to_thread.run_sync(update_index)
            for passage, *_ in moved:
                self._waiting.pop(passage, None)
            self._waiting |= {row[0]: row[1] for row, vector in zip(wanted, cached, strict=True) if vector is None}
        self._last_passage, self._tiers_at = new[-1][0] if new else self._last_passage, position
        if len(new) < _LOOKUPS:
            self._position = position
        return len(new) < _LOOKUPS

    async def _embed(self, ready: Ready, cache: "VectorCache") -> None:
        """The newest first, so that a bulk load does not hold up what agents are writing now."""
        ids = [passage for passage, _ in zip(reversed(self._waiting), range(_JOB), strict=False)]
        texts = await self._projector.read(lambda db, _: passages.read(db, ids), self._position)
        fitting = bisect_right(list(accumulate(map(len, texts))), _JOB_CHARACTERS)
        ids, texts = ids[:fitting], texts[:fitting]
        readable = [text for text in dict.fromkeys(texts) if _reads(ready, text)]
        rows = await self._model.run(readable, urgent=len(self._waiting) <= _FEW) if readable else ()
        vectors = dict.fromkeys(texts, b"") | {
            text: row.astype("<f2").tobytes() for text, row in zip(readable, rows, strict=True)
        }

        def store() -> None:
            cache.put({passages.digest(text): vector for text, vector in vectors.items()})
            self._add({passage: vectors[text] for passage, text in zip(ids, texts, strict=True) if vectors[text]})

        await anyio.to_thread.run_sync(store)
        for passage in ids:
            del self._waiting[passage]

    def _add(self, vectors: dict[int, bytes]) -> None:
        if vectors and self._index:
            rows = np.frombuffer(b"".join(vectors.values()), "<f2").reshape(len(vectors), -1)
            self._index.add(np.array(list(vectors)), rows.astype(np.float32))


def _reads(model: Ready, text: str) -> bool:
    return model.multilingual or is_english(text)
