"""The tables of a book's views.

A row with `since` and `until` held from the first of those events up to, but not including, the second. So the
book as of any event is a query on these tables, and the present is just the latest such moment.
"""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cache

import msgspec

OPEN_END = 2**62  # the `until` of a row that holds now

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_RANGE = {"since": int, "until": int}
_ORIGIN = {"seq": int, "id": str, "at": int, "audience": str}


class DetailFields(msgspec.Struct, omit_defaults=True):
    """The fields of an entry that no query selects by."""

    value: str | None = None
    paths: list[str] = []
    tags: list[str] = []
    forbid: list[str] = []
    depends_on: list[str] = []
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    source: str | None = None
    subject: str | None = None
    relation: str | None = None
    object: str | None = None
    review_by: datetime | None = None
    sources: list[str] = []


# name -> columns, then indexes. `seq` or `id` is the primary key where it comes first.
_TABLES: dict[str, tuple[dict[str, type], list[str]]] = {
    "entries": (
        {
            **_ORIGIN,
            "agent": str,
            "kind": str,
            "topic": str,
            "dated": int,  # when it began to hold, if that was before it was written
            "weight": float,
            "scoped": int,  # whether it has paths
            "branch": str,
            "due": int,  # the earlier of the end of its validity and its review date
            "details": bytes,
            "why": str,
            "text": str,  # NULL once it is erased
        },
        ["id", "topic", "agent", "kind", "kind weight", "branch", "due"],
    ),
    "statuses": ({"entry": str, **_RANGE, "status": str, "superseded_by": str}, ["entry until", "superseded_by"]),
    "endorsements": ({"seq": int, "entry": str, "agent": str, "at": int, "repeat": int}, ["entry agent"]),
    # The commit at which an entry was written or confirmed, and the fingerprints of any uncommitted edits.
    "commits": ({"entry": str, "seq": int, "hash": str, "edits": str}, ["entry seq"]),
    "stales": ({"entry": str, "cause": str, **_RANGE}, ["entry until"]),
    "unmerged": ({"entry": str, **_RANGE}, ["entry until"]),
    "sources": ({"source": str, "entry": str}, ["source", "entry"]),
    "proposals": ({"entry": str, "target": str, **_RANGE}, ["entry until", "since"]),
    "absorbed": ({"entry": str, "target": str, **_RANGE}, ["entry until", "target until"]),
    "erasures": ({"seq": int}, []),  # those whose words the log still holds
    "erasable": ({"key": str, "first": int, "last": int}, ["key"]),  # the events whose reasons a key would erase
    "conflicts": ({**_ORIGIN, "cause": str, "detector": str, "why": str}, ["id"]),
    "rulings": (
        {"conflict": str, **_RANGE, "status": str, "resolution": str, "kept": str, "agent": str, "why": str},
        ["conflict until", "since"],
    ),
    "sides": ({"conflict": str, "entry": str, "audience": str, **_RANGE}, ["conflict until", "entry until"]),
    "pairs": (
        # `detector` is the version of the one that found the pair, if one did.
        {"conflict": str, "entry": str, "other": str, "detector": str, "audience": str, **_RANGE},
        ["entry until other"],
    ),
    "declarations": ({"seq": int, "conflict": str}, ["conflict seq"]),  # by which a detector's conflict was declared
    "undoable": ({"conflict": str, **_RANGE}, ["conflict until"]),  # the rulings that have not been undone
    "suspicions": ({**_ORIGIN, "entry": str, "by": str, "detector": str}, ["id", "entry", "by"]),
    # Reasons are read from `history`, at the event that raised the suspicion or gave it this status.
    "answers": (
        {"suspicion": str, **_RANGE, "status": str, "became": str},
        ["suspicion until", "until status", "became"],
    ),
    "questions": (
        {"suspicion": str, "agent": str},
        ["suspicion", "agent"],
    ),  # suspicions that no update has asked about
    # For each live entry that can conflict: the version of the detector that has checked it, or NULL.
    "checks": ({"entry": str, **_RANGE, "detector": str}, ["entry until", "until detector since"]),
    # For each live shared entry that can conflict: how far the second judge is with it, and since when.
    "llm_checks": (
        # `due` is the last event that gave the judge something to read. An entry is `by_agent` unless it is imported.
        {"seq": int, "entry": str, "by_agent": int, "state": str, "due": int, "at": int},
        ["entry", "state by_agent"],
    ),
    "llm_spending": ({"id": int, "tokens": int}, []),  # by the number of the day
    "history": (
        {
            "seq": int,
            "last": int,  # the end of its command
            "at": int,
            "audience": str,
            "agent": str,
            "type": str,
            "entry": str,
            "conflict": str,
            "suspicion": str,
            "why": str,
            "evidence": str,
        },
        ["at", "agent", "conflict"],
    ),
    "mentions": ({"entry": str, "seq": int}, ["entry seq", "seq"]),
    "dependencies": ({"dependency": str, "entry": str}, ["dependency entry"]),
    "pins": ({"entry": str, **_RANGE}, ["entry until"]),
    "readings": ({"agent": str, "entry": str, "seq": int, "as_of": int, "at": int}, ["entry agent seq", "agent"]),
    "forbidding": ({"entry": str}, []),  # the entries that have a `forbid`
    # What each context window of an agent has met. `events.ContextMarked` explains the marks.
    "context_marks": (
        {"agent": str, "context": str, "mark": str, "entry": str, "as_of": int},
        ["agent context mark", "entry agent"],
    ),
    "acts": (
        {"seq": int, "at": int, "agent": str, "context": str, "kind": str, "hash": str, "branch": str, "task": str},
        ["agent"],
    ),
    # The entries for which an act was denied, as they had `fallen` or it was `forbidden`; and each `override`.
    "stops": ({"event": int, "at": int, "agent": str, "kind": str, "entry": str}, ["event"]),
    "act_paths": ({"act": int, "path": str}, ["act", "path act"]),
    "act_bases": ({"act": int, "entry": str, "path": str}, ["act", "entry act"]),  # a NULL path is the act as a whole
    "invalidations": (
        # An entry was superseded or contested `by` another, retracted or erased; or it is stale, or offered.
        # `rank` is how far down an inbox the news of it stands.
        {"event": int, "entry": str, "audience": str, "change": str, "by": str, "why": str, "told": str, "rank": int},
        ["entry event", "event"],
    ),
    "notices": (
        {"id": int, "name": str, "agent": str, "entry": str, "event": int, **_RANGE},
        ["agent until", "agent name until", "entry agent until"],
    ),
    "review_marks": ({"entry": str, "cause": str, "audience": str, **_RANGE}, ["entry until", "cause until"]),
    "passages": (
        # `turn` counts the episodes, and `speaker` is the name ahead of a colon in one.
        {
            "id": int,
            "entry": int,
            "start": int,
            "stop": int,
            "length": int,
            "digest": bytes,
            "turn": int,
            "speaker": str,
        },
        ["entry", "turn", "speaker"],
    ),
    "paths": ({"folder": str, "pattern": str, "entry": str, **_RANGE}, ["folder pattern entry", "entry"]),
    "moves": ({"seq": int, "entry": str, "former": bytes}, ["entry seq"]),  # the paths that it had until then
    "links": (
        # `source` and `target` are the subject and the object as they are compared.
        {"entry": str, "subject": str, "relation": str, "object": str, "source": str, "target": str},
        ["source", "target"],
    ),
}
# These are indexed only where they are set.
_MOSTLY_NULL = ("topic", "branch", "due", "superseded_by", "conflict", "turn", "speaker", "became")


def create(connection: sqlite3.Connection) -> None:
    connection.executescript(f"BEGIN; {_script()} COMMIT;")


@cache
def _script() -> str:
    """Worked out once, as that takes ten times as long as running it."""
    import sqlite_utils  # slow to load, and needed only for a new file

    db = sqlite_utils.Database(memory=True, execute_plugins=False)
    for name, (columns, indexes) in _TABLES.items():
        first = next(iter(columns))
        table = db.create_table(name, columns, pk=first if first in ("seq", "id") else None)
        for index in indexes:
            if index in _MOSTLY_NULL:
                db.execute(f"CREATE INDEX idx_{name}_{index} ON {name} ({index}) WHERE {index} IS NOT NULL")
            else:
                table.create_index(index.split())
    tokenizer = "porter unicode61 remove_diacritics 2"  # the default leaves letters with two accents as they are
    with closing(db):
        return f"""{db.schema}
            CREATE VIRTUAL TABLE words USING fts5(terms, content='', columnsize=0, tokenize='{tokenizer}');
            CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, instance);"""


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=micros)
