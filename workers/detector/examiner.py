"""Examining a statement: the search finds its candidates, and the judge says which of them it may contradict."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress

import anyio

from minutebook.inference.host import Model, ModelUnavailable
from minutebook.model.records import Entry
from minutebook.projections.queries import entries
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search.embeddings import EmbeddingIndex
from minutebook.projections.search.word_index import WordIndex
from minutebook.projections.views import passages
from minutebook.workers.detector import candidates
from minutebook.workers.detector.candidates import Candidate, Probe
from minutebook.workers.detector.case import Case, open_case
from minutebook.workers.detector.local_judge import LocalJudge
from minutebook.workers.port import BookPort


class Examiner:
    def __init__(
        self, book: BookPort, words: WordIndex, embeddings: EmbeddingIndex, embedder: Model, judge: LocalJudge
    ) -> None:
        self.version = judge.version
        self._book = book
        self._words = words
        self._embeddings = embeddings
        self._embedder = embedder
        self._judge = judge
        self._models = embedder, judge.model
        self.enabled = all(model.name for model in self._models)

    @property
    def ready(self) -> bool:
        return all(model.ready for model in self._models) and not self.excuse()

    def excuse(self) -> str | None:
        """Why checking is off, if it is. While a model loads, checking is pending and not off."""
        return self._judge.excuse() or self._embedder.fault()

    async def settled(self) -> bool:
        """Wait until the models have loaded, or are known not to; and say which."""
        return all([await model.settled() for model in self._models]) and self.ready

    async def loaded(self) -> None:
        for model in self._models:
            await model.loaded()

    async def search(self, entry: Entry, patience: float) -> tuple[list[Candidate], bool]:
        """The candidates for a writer who waits, and whether every earlier entry had its vector in time."""
        head = min(self._book.head, entry.seq)
        probes, whole = [Probe(text, None) for text in candidates.probe_texts(entry.text)], False
        with anyio.move_on_after(patience), suppress(ModelUnavailable):  # words alone still find much
            await self._embedder.settled(through_download=False)
            probes = [Probe(probe.text, await self._embeddings.query_vector(probe.text)) for probe in probes]
            await self._embeddings.reach(head)
            whole = self._embeddings.covers(head)

        def find(db: sqlite3.Connection, position: int) -> list[Candidate]:
            return candidates.find(_lens(db, position, entry), self._words, entry, probes, self._book.head + 1)

        return await self._book.read(find, head), whole

    def open_case(self, entry: Entry, found: Sequence[Candidate], ask: bool) -> Case:
        return open_case(entry, found if self.enabled else (), ask)

    async def open_cases(self, waiting: dict[str, int], ask: bool) -> list[Case]:
        """Start checks from stored vectors. Each entry comes with the event before which to look for candidates."""

        def screen(db: sqlite3.Connection, position: int) -> list[Case]:
            found = (
                (entries.load_as_its_author(db, position, entry_id), before) for entry_id, before in waiting.items()
            )
            return [self.open_case(entry, self._find(db, position, entry, before), ask) for entry, before in found]

        await self._await_vectors(max(waiting.values()))
        return await self._book.read(screen)

    async def nearest(self, entry_id: str) -> tuple[Entry, list[Candidate]]:
        """A stored entry and its candidates among the earlier ones, the nearest first. Raises `ModelUnavailable`."""

        def find(db: sqlite3.Connection, position: int) -> tuple[Entry, list[Candidate]]:
            entry = entries.load_as_its_author(db, position, entry_id)
            return entry, self._find(db, position, entry, entry.seq)

        await self._await_vectors(self._book.head)
        return await self._book.read(find)

    async def supports(self, one: str, other: str) -> bool:
        """Whether the judge would open a conflict between two entries."""

        def find(db: sqlite3.Connection, position: int) -> Case:
            pair = (entries.load_as_its_author(db, position, entry_id) for entry_id in (one, other))
            earlier, entry = sorted(pair, key=lambda each: (each.private, each.seq))  # only it can see the other
            found = self._find(db, position, entry, position + 1, including=earlier.id)
            return self.open_case(entry, [each for each in found if each.entry.id == earlier.id], ask=False)

        await self._await_vectors(self._book.head)
        case = await self._book.read(find)
        await self.decide([case], urgent=False)
        return any(flag.certain for flag in case.flags)

    async def await_model(self) -> None:
        """Raises `ModelUnavailable`, unless the judge's model is at work or only needs loading."""
        if not await self._judge.model.settled(through_download=False):
            raise ModelUnavailable(self._judge.model.excuse())

    async def decide(self, cases: Sequence[Case], urgent: bool) -> None:
        """Have the model read the doubtful pairs of these cases."""
        if doubtful := [(case, other, pair) for case in cases for other, pair in case.doubtful.items()]:
            verdicts = await self._judge.judge([pair for *_, pair in doubtful], urgent)
            for (case, other, _), verdict in zip(doubtful, verdicts, strict=True):
                del case.doubtful[other]
                if verdict:
                    case.note(other, verdict)

    async def _await_vectors(self, seq: int) -> None:
        await self._embeddings.reach(seq)
        if not self._embeddings.covers(seq):
            raise ModelUnavailable(self._embedder.excuse())

    def _find(
        self, db: sqlite3.Connection, position: int, entry: Entry, before: int, including: str | None = None
    ) -> list[Candidate]:
        ids = passages.ids_of(db, entry.seq)
        texts = candidates.probe_texts(entry.text)
        probes = [Probe(text, self._embeddings.stored(i)) for text, i in zip(texts, ids, strict=False)]
        return candidates.find(_lens(db, position, entry), self._words, entry, probes, before, including)


def _lens(db: sqlite3.Connection, position: int, entry: Entry) -> Lens:
    """A shared entry is compared as an outsider would see the book, and so with no private one."""
    return Lens(db, position, entry.agent if entry.private else "")
