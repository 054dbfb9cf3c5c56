"""Scoring candidates, and the gate that keeps out those that do not fit. docs/recall.md gives an outline.

Scores are on a fixed scale, never relative to the best in a book: the best of a book can still be irrelevant.
"""

import json
import math
import sqlite3
from dataclasses import dataclass, field

import numpy as np

from minutebook.projections.queries.lens import Lens, held
from minutebook.projections.search.candidates import SearchFilter
from minutebook.projections.search.embeddings import QueryVector
from minutebook.projections.search.query_terms import Question
from minutebook.projections.search.word_index import Matches
from minutebook.projections.views.schema import to_micros
from minutebook.projections.views.terms import terms

MEANING_SHARE = 0.55  # of relevance; words have the rest
LEAST_LIKENESS = 0.12  # below this, meaning alone cannot make a candidate

_GATE = 0.29  # the least likeness that passes; matching words add to it
_GATE_WORDS_PART = 0.25
_MOST_WORDS = 0.6  # with this share of the query's words, a passage needs no likeness
_SOME_WORDS = 0.3  # this share is enough where there is no vector
_TAIL = 0.1  # of the best score, below which a result is noise

# The share of an episode's relevance that passes to a neighbour, by the neighbour's distance in turns.
_CONTEXT = {-3: 0.1, -2: 0.25, -1: 0.4, 1: 0.25, 2: 0.25, 3: 0.1}
_SAME_OCCASION = 3600e6  # microseconds
_CONTEXT_FROM = 50  # only so many of the best episodes pass relevance on

_SPEAKER, _AUTHOR, _NEARNESS, _ENDORSEMENT, _RECENCY = 1.0, 0.3, 0.6, 0.12, 0.1
_STALENESS = 0.5
_RECENCY_HALF_LIFE = 60 * 86400e6

_ENDORSERS = """
SELECT wanted.value, count(DISTINCT endorsements.agent) FROM json_each(:ids) AS wanted
CROSS JOIN endorsements ON endorsements.entry = wanted.value AND endorsements.seq <= :seq
CROSS JOIN entries ON entries.id = wanted.value AND entries.agent != endorsements.agent GROUP BY 1
"""
_STALE = f"SELECT entry FROM json_each(:ids) CROSS JOIN stales ON entry = value AND {held('stales')}"


@dataclass
class RankedPassage:
    row: sqlite3.Row
    words: float = 0.0
    likeness: float = math.nan
    fits: bool = False
    context: float = 0.0
    boosts: dict[str, float] = field(default_factory=dict)

    @property
    def relevance(self) -> float:
        """Squared, so that one good match outweighs several poor ones around it."""
        likeness = self.words * MEANING_SHARE if math.isnan(self.likeness) else self.likeness
        return (MEANING_SHARE * likeness + (1 - MEANING_SHARE) * self.words) ** 2

    @property
    def score(self) -> float:
        return (self.relevance + self.context) * math.prod(self.boosts.values())

    def signals(self) -> dict[str, float]:
        found = {"words": self.words, "meaning": self.likeness, "relevance": self.relevance, "context": self.context}
        shown = {name: value for name, value in found.items() if value > 0}
        return {name: round(value, 3) for name, value in (shown | self.boosts).items() if name in shown or value != 1}


def assess(rows: list[sqlite3.Row], matches: Matches, query_vector: QueryVector | None) -> list[RankedPassage]:
    ids = np.array([row["passage"] for row in rows], np.int64)
    likeness = query_vector.likeness(ids) if query_vector else np.full(len(ids), np.nan)
    measures = zip(rows, matches.score[ids].tolist(), matches.matched[ids].tolist(), likeness.tolist(), strict=True)
    return [
        RankedPassage(row, words, like, _fits(matched, matches.total, like)) for row, words, matched, like in measures
    ]


def _fits(matched: float, total: float, likeness: float) -> bool:
    share = matched / total if total else 0
    if math.isnan(likeness):
        return matched >= min(1, total) > 0 and (share >= _SOME_WORDS or matched >= 2 + total / 16)
    return share >= _MOST_WORDS or likeness + _GATE_WORDS_PART * share >= _GATE


def add_context(
    found: list[RankedPassage], scope: SearchFilter, matches: Matches, query_vector: QueryVector | None
) -> list[RankedPassage]:
    """An episode is helped by those around it: an answer often shares no word with the question before it."""
    turns = {c.row["turn"]: c for c in found if c.row["turn"]}
    best = sorted(turns.values(), key=lambda candidate: -candidate.relevance)[:_CONTEXT_FROM]
    missing = {c.row["turn"] + step for c in best for step in _CONTEXT} - turns.keys()
    added = assess(scope.rows("turn", missing), matches, query_vector) if missing else []
    turns |= {candidate.row["turn"]: candidate for candidate in added}
    for giver, relevance, fits in [(c, c.relevance, c.fits) for c in turns.values()]:
        for offset, part in _CONTEXT.items():
            taker = turns.get(giver.row["turn"] - offset)
            if taker and abs(taker.row["at"] - giver.row["at"]) <= _SAME_OCCASION:
                taker.context += part * relevance
                taker.fits |= fits
    return found + added


def rank(lens: Lens, found: list[RankedPassage], question: Question, near: dict[str, float]) -> list[RankedPassage]:
    """The best passage of each entry that passes the gate, best first."""
    by_relevance = sorted((c for c in found if c.fits), key=lambda c: c.relevance + c.context)
    best = list({candidate.row["id"]: candidate for candidate in by_relevance}.values())
    boost(lens, best, near)
    named = {agent for agent in {c.row["agent"] for c in best} if _names(question, agent)}
    for candidate in best:
        if candidate.row["speaker"] in question.speakers:
            candidate.boosts["named"] = 1 + _SPEAKER
        elif candidate.row["agent"] in named:
            candidate.boosts["named"] = 1 + _AUTHOR
    ranked = sorted(best, key=lambda candidate: (-candidate.score, -candidate.row["seq"]))
    top = max((candidate.relevance for candidate in best), default=0)
    return [candidate for candidate in ranked if candidate.relevance + candidate.context >= _TAIL * top]


def boost(lens: Lens, found: list[RankedPassage], near: dict[str, float]) -> None:
    """The signals that do not depend on the query. Each is a small factor, so that relevance counts most."""
    ids = json.dumps([candidate.row["id"] for candidate in found])
    endorsers, stale = dict(map(tuple, lens.rows(_ENDORSERS, ids=ids))), set(lens.column(_STALE, ids=ids))
    now = to_micros(lens.at)
    for candidate in found:
        row = candidate.row
        candidate.boosts = {
            "recency": 1 + _RECENCY * 0.5 ** (max(now - row["dated"], 0) / _RECENCY_HALF_LIFE),
            "endorsements": 1 + _ENDORSEMENT * math.log2(1 + min(endorsers.get(row["id"], 0), 15)),
            "weight": row["weight"] ** 0.3,
            "nearness": 1 + _NEARNESS * near.get(row["id"], 0),
            "staleness": _STALENESS if row["id"] in stale else 1,
        }


def _names(question: Question, agent: str) -> bool:
    parts = terms(agent)
    return bool(parts) and all(part in question.terms for part in parts)
