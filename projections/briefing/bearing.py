"""How much entries bear on an agent's task and files. docs/recall.md gives an outline.

Relevance is on a fixed scale, where 1 is enough to be sent. The weights were chosen on the tuning tasks of
benchmarks/right_entries.
"""

import json
import math
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from minutebook.model.records import RULE_KINDS, Hit
from minutebook.projections.briefing import standing
from minutebook.projections.briefing.standing import Standing
from minutebook.projections.queries import path_proximity
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search.candidates import SearchFilter, Source
from minutebook.projections.search.finder import Finder
from minutebook.projections.search.ranking import LEAST_LIKENESS, RankedPassage
from minutebook.projections.search.word_index import Ids, Matches
from minutebook.projections.search.work import Subject


class _Weights(NamedTuple):
    meaning: float
    words: float
    words_alone: float  # where there is no vector to go by


_TASK = _Weights(meaning=2.2, words=0.8, words_alone=2.0)
_FILES = _Weights(meaning=2.0, words=0.8, words_alone=2.0)
_NAMES_FILE = 0.15
_FIT = 1.3
_OF_A_PART = 0.85  # a factor for the likeness to one part of a task or a file
_MANY_TERMS = 120
_SMALLEST_BOOK = 200  # in a smaller book, a word that a few entries share would seem common
_QUOTED_FOR_LENGTH = 2  # a long entry shares some words with any file
_WELL_QUOTED = 1.5  # rare words

_TOUCHES_FILES, _TOGETHER = 0.5, 1.5  # with so much from the files, so much in all is enough
_FOR_THE_BEST = 0.75  # enough for the one entry that is most like the task, as a paraphrase shares no word with it
_NEAR_FOR_TASK, _NEAR_FOR_FILES = 0.7, 0.6  # the least share of the best candidate's relevance

_DEPTH = 40  # candidates from each search
_MOST_LISTED = 2000
_FIRST_PASSAGES = "SELECT (SELECT min(id) FROM passages WHERE entry = value) FROM json_each(:seqs)"
_PASSAGES = """
SELECT entries.id, passages.id FROM json_each(:ids)
CROSS JOIN entries ON entries.id = value CROSS JOIN passages ON passages.entry = entries.seq
"""


@dataclass(frozen=True)
class Candidate:
    """An entry, by its passage that bears most on the work."""

    row: sqlite3.Row
    on_task: float
    on_files: float
    fit: float  # of its paths to the files
    quoted: float  # how much of it is in the files, however long they are
    standing: Standing

    @property
    def id(self) -> str:
        return str(self.row["id"])

    @property
    def governs(self) -> bool:
        return self.fit > 0 and self.standing.kind in RULE_KINDS and not self.standing.is_background

    @property
    def is_elsewhere(self) -> bool:
        """Whether it is only about other files than those in hand."""
        return bool(self.standing.paths) and not self.fit

    @property
    def relevance(self) -> float:
        return self.on_task + self.on_files

    @property
    def score(self) -> float:
        return self.relevance + self.quoted * self.governs + _FIT * self.fit + self.standing.score


class WorkSearch:
    """Searches one book for the work that a finder holds."""

    def __init__(self, lens: Lens, finder: Finder) -> None:
        self._lens, self._finder, self._work = lens, finder, finder.work
        self.fitting = path_proximity.fitting_patterns(lens, self._work.paths)
        self._task = self._match(self._work.task.terms)
        self._files = self._match(self._work.files.terms)
        self._names = self._match(self._work.names)
        # One word of a long edit can break a short rule, and is lost in the edit's relevance.
        every_word = dict.fromkeys(self._work.words if self.fitting else (), 1.0)
        self._quoted = finder.words.match(lens.db, every_word, _QUOTED_FOR_LENGTH, _SMALLEST_BOOK)
        self._task_sources = _sources(self._work.task, [self._task])
        self._file_sources = _sources(self._work.files, [self._files, self._names, self._quoted])
        self._everything = SearchFilter(lens, None, None, most_listed=0)
        # Rules get a search of their own, as a book may have many episodes that are more like the work.
        self._rules = SearchFilter(lens, RULE_KINDS, None, most_listed=_MOST_LISTED)

    def like_task(self) -> list[sqlite3.Row]:
        return _best(self._task_sources, [self._everything, self._rules])

    def like_files(self) -> list[sqlite3.Row]:
        """Also those like the task, where entries about other files would crowd them out."""
        if not self._work.paths:
            return []
        here = SearchFilter(self._lens, None, None, patterns=self.fitting, most_listed=0)
        return _best(self._file_sources, [here, self._rules]) + _best(self._task_sources, [here])

    def first_passages(self, seqs: Iterable[int]) -> list[sqlite3.Row]:
        return self._everything.rows("id", self._lens.column(_FIRST_PASSAGES, seqs=json.dumps(list(set(seqs)))))

    def assess(self, found: Iterable[sqlite3.Row]) -> list[Candidate]:
        """One candidate for each entry, best first."""
        rows = list({row["passage"]: row for row in found}.values())
        ids = np.array([row["passage"] for row in rows], np.int64)
        on_task = _relevance(self._work.task, self._task, ids, _TASK)
        on_files = _relevance(self._work.files, self._files, ids, _FILES) + _NAMES_FILE * (self._names.matched[ids] > 0)
        best = {rows[place]["id"]: place for place in np.argsort(on_task + on_files - ids * 1e-12).tolist()}
        standings = standing.of_entries(self._lens, [RankedPassage(rows[place]) for place in best.values()])
        quoted = self._quoted.score[ids] * self._quoted.worth
        quoted /= quoted.max(initial=_WELL_QUOTED)
        candidates = []
        for entry, place in best.items():
            own = standings[entry]
            relevance = own.force * on_task.item(place), own.force * on_files.item(place)
            fit = path_proximity.best_fit(own.paths, self.fitting)
            candidates.append(Candidate(rows[place], *relevance, fit, own.force * quoted.item(place), own))
        return sorted(candidates, key=lambda each: (-each.score, -each.row["seq"]))

    def bearing_of(self, entries: Iterable[str]) -> dict[str, float]:
        """How much each entry bears on the task or on the files, whether or not it is still live."""
        rows = list(self._lens.rows(_PASSAGES, ids=json.dumps(list(set(entries)))))
        ids = np.array([passage for _, passage in rows], np.int64)
        on_task = _relevance(self._work.task, self._task, ids, _TASK)
        on_files = _relevance(self._work.files, self._files, ids, _FILES)
        most = np.maximum(on_task, on_files)
        return {rows[place][0]: most.item(place) for place in np.argsort(most).tolist()}  # by its best passage

    def on_task(self, candidates: Collection[Candidate]) -> list[Candidate]:
        """Those that bear on the task and are not far behind the best, best first."""
        if (best := max(candidates, key=lambda each: each.on_task, default=None)) is None:
            return []
        is_alike = self._work.task.vectors and best.on_task / best.standing.force >= _FOR_THE_BEST
        near = (each for each in candidates if each.on_task >= _NEAR_FOR_TASK * best.on_task)
        bearing = (each for each in near if each.on_task >= each.standing.enough or (is_alike and each is best))
        return sorted(bearing, key=lambda each: (-each.on_task - each.standing.score, -each.row["seq"]))

    def group(self, candidate: Candidate, section: str, in_short: bool = False) -> list[Hit]:
        """The candidate's passage, followed by the entries that oppose it."""
        passage = RankedPassage(candidate.row, context=max(candidate.score, 0))
        hits = self._finder.with_opponents(self._lens, passage, in_short=in_short)
        return [replace(hit, section=section) for hit in hits]

    def _match(self, terms: dict[str, float]) -> Matches:
        """A decision with its reasons is long, and must not sink for that. But it meets many terms by chance."""
        for_length = (1 + min(len(terms) / _MANY_TERMS, 1)) / 2
        return self._finder.words.match(self._lens.db, terms, for_length, _SMALLEST_BOOK)


def on_files(candidates: Collection[Candidate]) -> set[str]:
    """The ids of those that bear on the files, by themselves or together with the task, and are not far behind."""
    bearing = [
        each
        for each in candidates
        if each.on_files >= each.standing.enough or (each.on_files >= _TOUCHES_FILES and each.relevance >= _TOGETHER)
    ]
    least = _NEAR_FOR_FILES * max((each.relevance for each in bearing), default=0)
    return {each.id for each in bearing if each.relevance >= least}


def _sources(subject: Subject, matches: list[Matches]) -> list[Source]:
    searches: list[Source] = [each.best for each in matches if each.total]
    searches += [partial(vector.nearest, least=LEAST_LIKENESS) for vector in subject.vectors]
    return list(map(_scanning_once, searches))


def _scanning_once(search: Source) -> Source:
    """Every filter starts with the best passages of the whole book."""
    of_all = cache(lambda count: search(count, None))
    return lambda count, among: of_all(count) if among is None else search(count, among)


def _best(sources: list[Source], scopes: list[SearchFilter]) -> list[sqlite3.Row]:
    return [row for source in sources for scope in scopes for row in scope.best(source, _DEPTH)]


def _relevance(subject: Subject, matches: Matches, ids: Ids, weights: _Weights) -> NDArray[np.float64]:
    # The more terms a task or a file has, the less each shared one says.
    words = matches.score[ids] * math.sqrt(max(matches.worth, 1)) / (1 + matches.worth / _MANY_TERMS)
    if not subject.vectors:
        return weights.words_alone * words
    likeness = np.array([vector.likeness(ids) for vector in subject.vectors])
    meaning = np.maximum(likeness[0], _OF_A_PART * likeness.max(axis=0))  # of the whole, or of the part most alike
    return np.where(np.isnan(meaning), weights.words_alone * words, weights.meaning * meaning + weights.words * words)
