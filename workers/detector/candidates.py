"""Finding the entries that a statement might contradict: those near it by meaning, by words or by paths."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from sqlite3 import Row

from minutebook.model import globs, imported
from minutebook.model.periods import overlap
from minutebook.model.records import CHECKPOINT_TOPIC, KINDS, Entry
from minutebook.projections.queries import entries, path_proximity
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search import query_terms, ranking
from minutebook.projections.search.candidates import SearchFilter, Source
from minutebook.projections.search.embeddings import QueryVector
from minutebook.projections.search.language import is_english
from minutebook.projections.search.word_index import Ids, WordIndex
from minutebook.projections.views import passages
from minutebook.workers.detector.documents import claimed, is_brief, is_document
from minutebook.workers.detector.headings import without_idle_headings
from minutebook.workers.detector.judge import Pair
from minutebook.workers.language.contrast import contrast
from minutebook.workers.language.sentences import focus, stems

COMPARED_KINDS = tuple(kind for kind in KINDS if kind != "episode")
WIDE = 600  # characters of each side that the model reads

_PROBES = 6  # passages of a long entry that are compared with the book
_DEPTH = 10  # rows from each source
_WEIGHED = 12  # so many of the nearest rows get a closer look
_INCLUDED = 3  # and so many of an entry that must be among the candidates
_MEANING = 0.75  # of nearness; words have the rest
_MENTIONED = 0.25  # where no model reads the text, what having all of the other's telling words adds
_SAME_CODE = 0.06  # what having a path or a name that the other sets in backticks adds
_SERIES = 2  # so many renumbered copies by one author make a table
_OF_A_DOCUMENT = 0.6  # the best of its many sentences looks near by chance, and must not crowd statements out
_SHARED_BY_DOCUMENTS = 0.4  # of each sentence's telling words
_LEAST_LIKENESS = 0.12
_WORTH_SHOWING, _BY_WORDS_ALONE = 0.12, 0.05  # the second for a language that no model reads
_CODE = re.compile(r"`([^`\s]{5,})`")


@dataclass(frozen=True)
class Probe:
    """A passage of the statement, and what it means if a model could say."""

    text: str
    query_vector: QueryVector | None


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    pair: Pair
    near: bool  # worth showing to the writer, conflict or not
    open: bool  # nothing in their fields or their files says whether they conflict
    at_sight_only: bool = False  # the pair is not worth a model's time
    may_conflict: bool = True  # if not, the pair can only become a suspicion


def probe_texts(text: str) -> list[str]:
    return [claimed(text, start, stop) for start, stop in islice(passages.spans(text), _PROBES)]


def find(
    lens: Lens, words: WordIndex, entry: Entry, probes: Sequence[Probe], before: int, including: str | None = None
) -> list[Candidate]:
    """Candidates written `before` an event, the nearest first. The entry `including` is among them in any case."""
    if imported.ON_REQUEST in entry.tags and entry.source:
        return []
    scope = SearchFilter(lens, COMPARED_KINDS, None, before=before)

    def passages_of(ids: Iterable[str]) -> Ids:
        return SearchFilter(lens, COMPARED_KINDS, dict.fromkeys(ids, path_proximity.COVERED)).near_ids()

    on_its_files = path_proximity.covering(lens, entry.paths)
    search = _Search(lens, scope, words, entry, passages_of(on_its_files) if on_its_files else None)
    wanted = passages_of([including]) if including else None
    found = [each for probe in probes if probe.text.strip() for each in search.near(probe, wanted)]
    best = list({each.entry.id: each for each in sorted(found, key=lambda each: each.pair.nearness)}.values())
    best = _with_files(entry, _without_series(entry, best))
    return sorted(best, key=lambda each: -each.pair.nearness * (_OF_A_DOCUMENT if is_document(each.entry.text) else 1))


@dataclass(frozen=True)
class _Search:
    lens: Lens
    scope: SearchFilter
    words: WordIndex
    entry: Entry
    on_its_files: Ids | None

    def near(self, probe: Probe, wanted: Ids | None) -> Iterable[Candidate]:
        scope, query_vector = self.scope, probe.query_vector
        matches = self.words.match(self.lens.db, query_terms.weigh(probe.text))

        def best(rows: list[Row], count: int) -> list[ranking.RankedPassage]:
            others = {row["passage"]: row for row in rows if row["id"] != self.entry.id}
            return sorted(ranking.assess(list(others.values()), matches, query_vector), key=_nearness)[::-1][:count]

        sources: list[Source] = [matches.best]
        if query_vector:
            sources.append(lambda count, among: query_vector.nearest(count, among, _LEAST_LIKENESS))
        rows = [row for source in sources for row in scope.best(source, _DEPTH)]
        if self.on_its_files is not None:
            rows += [row for source in sources for row in scope.rows("id", source(_DEPTH, self.on_its_files).tolist())]
        chosen = best(rows, _WEIGHED)
        if wanted is not None:
            chosen += best(scope.rows("id", wanted.tolist()), _INCLUDED)
        return filter(None, (self._candidate(probe, found) for found in chosen))

    def _candidate(self, probe: Probe, found: ranking.RankedPassage) -> Candidate | None:
        entry, (other,) = self.entry, entries.load(self.lens, [found.row["id"]])
        if not (passage := claimed(other.text, found.row["start"], found.row["stop"])).strip():
            return None
        old, new = excerpts(entry, probe.text, other, passage)
        near = _nearness(found) + _MENTIONED * math.isnan(found.likeness) * _share_mentioned(passage, probe.text)
        near += _SAME_CODE * any(code in new for code in _CODE.findall(old))
        wide = excerpts(entry, probe.text, other, passage, WIDE)
        pair = Pair(old, new, near, bool(entry.source and other.source), wide)
        is_open = _is_open_question(entry, other) and not _is_far_fetched(entry, other, pair)
        least = _WORTH_SHOWING if is_english(probe.text) else _BY_WORDS_ALONE
        on_request = imported.ON_REQUEST in other.tags  # under a condition, which the new entry may not meet
        is_detail = (_is_record(entry) and not entry.text.startswith(probe.text)) or (
            found.row["start"] > 0 and _is_record(other)
        )
        return Candidate(
            other,
            pair,
            found.fits or near >= least,
            is_open and not (pair.imported and (on_request or is_detail)),
            at_sight_only=pair.imported and (imported.is_background(entry) or imported.is_background(other)),
            may_conflict=not on_request,
        )


def _nearness(found: ranking.RankedPassage) -> float:
    if math.isnan(found.likeness):
        return _MEANING * found.words
    return _MEANING * found.likeness + (1 - _MEANING) * found.words


def excerpts(entry: Entry, own: str, other: Entry, passage: str, room: int = 0) -> tuple[str, str]:
    """What is compared of a passage of each entry. The older comes first."""
    theirs = without_idle_headings(focus(passage, own, room), other, entry)
    ours = without_idle_headings(focus(own, passage, room), entry, other)
    return (theirs, ours) if other.seq < entry.seq else (ours, theirs)


def _is_record(entry: Entry) -> bool:
    """Against other imported text, a decision record is judged by its title and short statement alone."""
    return imported.is_document(entry.source) and imported.gist_end(entry.text) is not None


def _share_mentioned(passage: str, by: str) -> float:
    telling = set(stems(passage))
    return len(telling & set(stems(by))) / (len(telling) + 3)  # damped, so that one word of two is not half


def _without_series(entry: Entry, found: list[Candidate]) -> list[Candidate]:
    """An author who writes one sentence over and over with other numbers is filling in a table."""
    own = (each for each in found if each.entry.agent == entry.agent)
    series = {each.entry.id for each in own if contrast(each.pair.old, each.pair.new).is_renumbered}
    return [replace(each, open=False) if len(series) >= _SERIES and each.entry.id in series else each for each in found]


def _with_files(entry: Entry, found: list[Candidate]) -> list[Candidate]:
    """Rules of one file were written to hold together. One that is kept in a file for each tool stands in them all."""
    if not imported.is_document(entry.source):  # the rows of a file of data were written one by one
        return found
    rules = [entry, *(each.entry for each in found if each.entry.source)]

    def files(rule: Entry) -> set[str | None]:
        return {other.source for other in rules if other is rule or _are_one_rule(rule, other)}

    own = files(entry)
    return [
        replace(each, at_sight_only=True, may_conflict=False, open=each.open and not _are_one_rule(entry, each.entry))
        if each.entry.source and own & files(each.entry)
        else each
        for each in found
    ]


def _are_one_rule(one: Entry, other: Entry) -> bool:
    return imported.wording(one.text) == imported.wording(other.text)


def _is_far_fetched(one: Entry, other: Entry, pair: Pair) -> bool:
    """Two documents of one project always have sentences that look opposed out of context, so ask more of those."""
    texts = one.text, other.text
    if not all(map(is_document, texts)) or all(map(is_brief, texts)):
        return False
    return contrast(pair.old, pair.new).shared_words < _SHARED_BY_DOCUMENTS


def _is_open_question(one: Entry, other: Entry) -> bool:
    settled_by_rules = one.topic and one.topic == other.topic
    own_progress = one.agent == other.agent and "status" in (one.kind, other.kind)
    own_progress = own_progress or CHECKPOINT_TOPIC in (one.topic, other.topic)
    both_links = one.relation and other.relation  # a thing can have many links of one sort
    return overlap(one, other) and _share_files(one, other) and not (settled_by_rules or own_progress or both_links)


def _share_files(one: Entry, other: Entry) -> bool:
    """Entries that are each about their own files can say opposite things."""
    if not (one.paths and other.paths):
        return True
    return any(globs.may_meet(globs.normal(a), globs.normal(b)) for a in one.paths for b in other.paths)
