"""One model's vectors of a book's passages: an index in memory, and a cache on disk that outlives the views."""

import logging
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import faiss
import numpy as np
from numpy.typing import NDArray

from minutebook.projections.search.vector_pruning import CACHE_TABLE
from minutebook.projections.search.word_index import Ids
from minutebook.util import system

logger = logging.getLogger(__name__)

T = TypeVar("T")
Floats = NDArray[np.float32]

_SCAN_WHOLE = 5_000  # vectors; past this, a scan of one bit a dimension picks which to compare exactly
_SHORTLIST = 1_000, 2_500  # a tenth of the vectors, but at least and at most so many


class VectorIndex:
    """Searched by scanning. Unlike a graph index, a scan loses nothing under a narrow filter."""

    def __init__(self, width: int) -> None:
        self._lock = threading.Lock()
        self._exact = faiss.IndexScalarQuantizer(width, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT)
        self._signs = faiss.IndexBinaryFlat(-(-width // 8) * 8)
        self._signs.use_heap = False  # counting is faster for a long shortlist
        self._centre = np.zeros(width, np.float32)
        self._ids = np.zeros(0, np.int64)  # row -> passage
        self._rows = np.full(1, -1)  # passage -> row

    def add(self, ids: Ids, vectors: Floats) -> None:
        with self._lock:
            if (needed := int(ids.max()) + 1) > len(self._rows):
                self._rows = np.concatenate([self._rows, np.full(2 * needed - len(self._rows), -1)])
            self._rows[ids] = np.arange(len(self._ids), len(self._ids) + len(ids))
            self._ids = np.concatenate([self._ids, ids])
            self._exact.add(vectors)
            if len(self._ids) > _SCAN_WHOLE:
                unsigned = self._exact.reconstruct_n(self._signs.ntotal, len(self._ids) - self._signs.ntotal)
                if not self._signs.ntotal:  # signs tell vectors apart only around their mean
                    self._centre = unsigned.mean(axis=0)
                self._signs.add(np.packbits(unsigned > self._centre, axis=1))

    def remove(self, ids: Ids) -> None:
        with self._lock:
            rows = self._rows_of(ids)
            if len(rows := np.unique(rows[rows >= 0])):
                self._exact.remove_ids(rows)  # both indexes close the gaps, and keep their order
                self._signs.remove_ids(rows)
                self._rows[self._ids[rows]] = -1
                self._ids = np.delete(self._ids, rows)
                self._rows[self._ids] = np.arange(len(self._ids))

    def renumber(self, dropped: Ids) -> None:
        """Close the gaps that these passages, which are in order and not in the index, leave in the numbering."""
        with self._lock:
            self._ids = self._ids - np.searchsorted(dropped, self._ids)
            self._rows[:] = -1
            self._rows[self._ids] = np.arange(len(self._ids))

    def nearest(self, vector: Floats, count: int, among: Ids | None, least: float) -> Ids:
        """The passages most like a vector, among those whose cosine with it is at `least` so high."""
        faiss.omp_set_num_threads(1)  # holds for the calling thread; a pool would spin against the node
        with self._lock:
            rows = None if among is None else self._rows_of(among)
            if rows is None and len(self._ids) > _SCAN_WHOLE:
                signs = np.packbits(vector > self._centre)[None]
                listed = max(int(np.clip(len(self._ids) // 10, *_SHORTLIST)), 4 * count)
                rows = self._signs.search(signs, listed)[1][0]
            options = None
            if rows is not None:
                chosen = np.zeros(len(self._ids) + 1, bool)
                chosen[rows] = True  # a row of -1 is none, and lands in the spare place
                bitmap = np.packbits(chosen, bitorder="little")
                options = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap))
            likeness, found = self._exact.search(vector[None], count, params=options)
            return self._ids[np.asarray(found[(found >= 0) & (likeness >= least)], np.int64)]

    def likeness(self, vector: Floats, ids: Ids) -> Floats:
        """The cosine with each passage; NaN where a passage has no vector."""
        with self._lock:
            rows = self._rows_of(ids)
            found = np.full(len(ids), np.nan, np.float32)
            if (known := rows >= 0).any():
                found[known] = self._exact.reconstruct_batch(rows[known]) @ vector
            return found

    def vector(self, passage: int) -> Floats | None:
        with self._lock:
            (row,) = self._rows_of(np.array([passage]))
            return np.asarray(self._exact.reconstruct(int(row))) if row >= 0 else None

    def _rows_of(self, ids: Ids) -> Ids:
        return np.where(ids < len(self._rows), self._rows[np.minimum(ids, len(self._rows) - 1)], -1)


class VectorCache:
    """Keyed by a digest of the text. An empty vector marks a text that the model cannot read.

    Whatever goes wrong with the file costs only embedding again, so it is logged and not raised.
    """

    def __init__(self, path: Path, width: int) -> None:
        self._path = path
        self._size = 2 * width
        self._db: sqlite3.Connection | None = None

    def get(self, digests: list[bytes]) -> list[bytes | None]:
        def select(db: sqlite3.Connection) -> list[bytes | None]:
            query = f"SELECT digest, vector FROM vectors WHERE digest IN ({','.join('?' * len(digests))})"
            found = {key: vector for key, vector in db.execute(query, digests) if len(vector) in (0, self._size)}
            return list(map(found.get, digests))

        return self._use(select) or [None] * len(digests)

    def put(self, vectors: dict[bytes, bytes]) -> None:
        self._use(lambda db: db.executemany("REPLACE INTO vectors VALUES (?, ?)", vectors.items()))

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        try:
            if self._db is None:
                system.make_private_folder(self._path.parent)
                self._db = sqlite3.connect(self._path, check_same_thread=False)
                self._db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {CACHE_TABLE}")
            with self._db:
                return work(self._db)
        except (sqlite3.DatabaseError, OSError) as error:
            logger.warning("cannot use %s: %s", self._path, error)
            self.close()
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                system.remove_database(self._path)
            return None
