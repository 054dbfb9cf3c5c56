"""Playing a book's writes through the detector's own search, with no node around it."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from judge.corpus import Book, Write
from minutebook.inference.heads import Runner
from minutebook.model import events
from minutebook.model.records import Entry
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search.embeddings import QueryVector
from minutebook.projections.search.language import is_english
from minutebook.projections.search.vectors import VectorIndex
from minutebook.projections.search.word_index import WordIndex
from minutebook.projections.views import passages
from minutebook.projections.views.apply import Views
from minutebook.projections.views.schema import OPEN_END
from minutebook.workers.detector import candidates
from minutebook.workers.detector.candidates import Candidate, Probe

START = datetime(2026, 1, 1, tzinfo=UTC)


def searched(book: Book, writes: Sequence[Write], embedder: Runner) -> Iterator[tuple[Entry, list[Candidate]]]:
    """Each write as an entry, and its candidates. The id of one of the book's entries is its place."""
    with tempfile.TemporaryDirectory() as folder, closing(Views(Path(folder, "views.db"), "fit")) as views:
        views.reset()
        views.apply(list(changes(book)))
        with views.snapshot() as (db, position):
            ids = [passage for (passage,) in db.execute("SELECT id FROM passages")]
            texts = dict(zip(ids, passages.read(db, ids), strict=True))
            index, words = VectorIndex(embedder.ready.width), WordIndex()
            if readable := [passage for passage in ids if is_english(texts[passage])]:
                index.add(np.array(readable), embedder.run([texts[passage] for passage in readable]))

            def probe(text: str) -> Probe:
                vector = QueryVector(embedder.run([text])[0], index, embedder.ready.floor) if is_english(text) else None
                return Probe(text, vector)

            for write in writes:
                new = Entry(id="", seq=OPEN_END, at=START, agent="", kind="decision", text=write.text, status="active")
                probes = list(map(probe, candidates.probe_texts(write.text)))
                yield new, candidates.find(Lens(db, position, ""), words, new, probes, write.meets + 1)


def changes(book: Book) -> Iterator[events.Change]:
    for place, text in enumerate(book.entries):
        words = events.Words(text=text, source="AGENTS.md" if book.family == "rules" else None)
        recorded = events.EntryRecorded(entry=str(place), kind="decision", words=words)
        yield events.Change(seq=place + 1, at=START + timedelta(seconds=place), agent=f"a{place}", events=(recorded,))
