"""Reading a query: which of its words matter, and whether it asks anything at all."""

import json
import re
import sqlite3
from dataclasses import dataclass

from minutebook.projections.search.language import FOREIGN_WORDS, is_english
from minutebook.projections.views.terms import STOP_WORDS, terms

_MOST_TERMS = 64
_MOST_CHARACTERS = 4000  # of a long prompt, read from both ends
_FEWEST_TURNS = 5  # before a name ahead of a colon counts as a speaker
_VAGUE_WEIGHT = 0.3
_SPEAKERS = f"""SELECT value FROM json_each(?)
    WHERE (SELECT 1 FROM passages WHERE speaker = value LIMIT 1 OFFSET {_FEWEST_TURNS - 1})"""

# Words that say little about a subject.
_VAGUE = frozenset(
    """use used uses using like get got make made going need want know think tell thing things way good best today
    time many much long kind new work works please may might must let say said anything something""".split()  # noqa: SIM905
)
_SMALL_TALK = frozenset(
    """thanks thank thx ty cheers ok okay k yes yeah yep yup nope sure please pls hi hello hey bye goodbye morning
    evening afternoon great good nice cool perfect awesome excellent fine right alright lgtm looks sounds done
    continue proceed sorry oops hmm wow interesting understood lot lots now try see makes sense well
    appreciate appreciated mistake welcome lol haha""".split()  # noqa: SIM905
)
_SMALL_PHRASES = re.compile(
    r"\b(go (ahead|on|for it)|carry on|keep going|never ?mind|no (problem|worries)"
    r"|(good|great|nice) job|for (the|your) help)\b",
    re.I,
)
_ACRONYM = re.compile(r"\b(?!AND\b|OR\b|NOT\b)[A-Z]{2,3}\b")


@dataclass(frozen=True)
class Question:
    terms: dict[str, float]  # each with its weight; small talk has no terms
    gist: str  # the text to embed
    speakers: frozenset[str]  # the speakers of the book's transcripts whom the query names


def read(db: sqlite3.Connection, query: str) -> Question:
    query = both_ends(query)
    weights = weigh(query)
    phrases = json.dumps(list(_phrases(terms(query)[:_MOST_TERMS])))
    speakers = frozenset(name for (name,) in db.execute(_SPEAKERS, [phrases]))
    gist = query
    if weights.keys() - {term for name in speakers for term in name.split()}:
        # Every turn of a speaker starts with the name, which would make them all seem near. It ranks separately.
        for name in speakers:
            gist = re.sub(rf"(?i)\b{re.escape(name)}(['\u2019]s)?\b", "", gist)
    return Question(weights, gist, speakers)


def both_ends(text: str) -> str:
    """A long text without its middle."""
    if len(text) <= _MOST_CHARACTERS:
        return text
    return f"{text[: _MOST_CHARACTERS // 2]} {text[-_MOST_CHARACTERS // 2 :]}"


def weigh(text: str) -> dict[str, float]:
    """The terms that tell one text from another."""
    acronyms = set() if text.isupper() and " " in text else {word.lower() for word in _ACRONYM.findall(text)}
    found = dict.fromkeys(terms(_SMALL_PHRASES.sub(" ", text)))
    common = STOP_WORDS if is_english(text) else STOP_WORDS | FOREIGN_WORDS
    telling = [term for term in found if term not in common or term in acronyms]
    if all(term in _SMALL_TALK or term in _VAGUE for term in telling):
        return {}
    if len(telling) > _MOST_TERMS:
        telling = telling[: _MOST_TERMS // 2] + telling[-_MOST_TERMS // 2 :]
    return {term: _VAGUE_WEIGHT if term in _VAGUE or len(term) == 1 else 1.0 for term in telling}


def _phrases(words: list[str]) -> set[str]:
    return {" ".join(words[start : start + size]) for size in (1, 2, 3) for start in range(len(words))} - STOP_WORDS
