"""One book's answer to a query."""

import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import msgspec

from minutebook.model import imported
from minutebook.model.records import Entry, Hit
from minutebook.projections.queries import entries, path_proximity
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search import ranking
from minutebook.projections.search.candidates import SearchFilter, Source
from minutebook.projections.search.embeddings import QueryVector
from minutebook.projections.search.query_terms import Question
from minutebook.projections.search.ranking import RankedPassage
from minutebook.projections.search.word_index import WordIndex
from minutebook.projections.search.work import Work
from minutebook.projections.views import passages

_DEPTH = 60  # candidates from each source, unless more results are wanted
_LONGEST_WHY = 600


@dataclass
class Finder:
    """Searches one book for one query, by words and, if it has a query vector, by meaning."""

    book: str
    words: WordIndex
    question: Question
    query_vector: QueryVector | None = None
    archived: bool = False
    seconds: dict[str, float] = field(default_factory=dict)
    work: Work = field(default_factory=Work)  # what a brief or an update is ranked by, in place of the question

    def find(
        self, lens: Lens, count: int, kinds: Collection[str] | None = None, near: dict[str, float] | None = None
    ) -> list[RankedPassage]:
        """The best entries that fit the question. With `near`, those about other files are left out."""
        if not self.question.terms:
            return []
        scope = SearchFilter(lens, kinds, near, self.archived)
        depth = max(_DEPTH, 2 * count)
        nearby = scope.near_ids() if near else None

        def gather(source: Source) -> None:
            found = scope.best(source, depth)
            if nearby is not None:  # nearness may lift these above better matches
                found += scope.rows("id", source(depth, nearby).tolist())
            rows.update((row["passage"], row) for row in found)

        rows: dict[int, sqlite3.Row] = {}
        with self.timed("words"):
            matches = self.words.match(lens.db, self.question.terms)
            gather(matches.best)
        if query_vector := self.query_vector:
            with self.timed("vectors"):
                gather(lambda count, among: query_vector.nearest(count, among, ranking.LEAST_LIKENESS))
        with self.timed("ranking"):
            found = ranking.add_context(
                ranking.assess(list(rows.values()), matches, query_vector), scope, matches, query_vector
            )
            return ranking.rank(lens, found, self.question, near or {})[:count]

    def recall(self, lens: Lens, count: int, kind: str | None, paths: Sequence[str], explain: bool) -> list[list[Hit]]:
        near = path_proximity.of_entries(lens, paths) if paths else None
        best = self.find(lens, count, [kind] if kind else None, near)
        loaded = entries.load(lens, [candidate.row["id"] for candidate in best])
        groups = [self._group(lens, *each, explain) for each in zip(best, loaded, strict=True)]
        matched = {group[0].id: group[0] for group in groups}  # an opponent that matches too keeps its own passage
        return [[matched.get(hit.id, hit) for hit in group] for group in groups]

    def with_opponents(
        self, lens: Lens, candidate: RankedPassage, explain: bool = False, in_short: bool = False
    ) -> list[Hit]:
        """The candidate, followed by the entries that oppose it. With `in_short`, a record is cut to its statement."""
        (entry,) = entries.load(lens, [candidate.row["id"]])
        return self._group(lens, candidate, entry, explain, in_short)

    def _group(
        self, lens: Lens, candidate: RankedPassage, entry: Entry, explain: bool, in_short: bool = False
    ) -> list[Hit]:
        row = candidate.row
        span = None if in_short and _gist(entry) else (row["start"], row["stop"])
        found = self.hit(entry, span, candidate.score, candidate.signals() if explain else {})
        return [found, *map(self.hit, entries.load(lens, entry.opposes))]

    def hit(
        self,
        entry: Entry,
        span: tuple[int, int] | None = None,
        score: float = 0,
        signals: dict[str, float] | None = None,
    ) -> Hit:
        """An entry with a part of its text: a record's gist or the first passage, unless `span` is given."""
        text = entry.text[slice(*(span or _gist(entry) or next(passages.spans(entry.text))))]
        why = entry.why and entry.why[:_LONGEST_WHY]
        cut = len(text) < len(entry.text) or why != entry.why
        fields: dict[str, Any] = msgspec.structs.asdict(entry) | {"text": text.strip() if cut else text, "why": why}
        return Hit(**fields, book=self.book, excerpt=cut, score=round(score, 4), signals=signals or {})

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[stage] = self.seconds.get(stage, 0) + time.perf_counter() - started


def _gist(entry: Entry) -> tuple[int, int] | None:
    end = imported.gist_end(entry.text) if imported.is_document(entry.source) else None
    return (0, end) if end else None
