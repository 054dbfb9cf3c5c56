"""Queries on entries."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any

import msgspec

from minutebook.model import events, limits
from minutebook.model.errors import NotFound
from minutebook.model.queries import Filtered, GetEntry, ListEntries, Listing
from minutebook.model.records import Entry, Page
from minutebook.model.validation import fold
from minutebook.projections.queries.lens import Condition, Lens, held, in_order, seen
from minutebook.projections.views.schema import DetailFields, from_micros, to_micros

# An entry is contested for those who can see a conflict that it is a side of, so that is not stored.
_IS_SIDE = f"FROM sides WHERE sides.entry = entries.id AND {held('sides')} AND {seen('sides')}"
WITH_STATUS = f"JOIN statuses ON statuses.entry = entries.id AND {held('statuses')} AND {seen('entries')}"
LIVE = "statuses.status = 'active'"
_STALE = f"FROM stales WHERE stales.entry = entries.id AND {LIVE} AND {held('stales')}"

_SELECT = f"""
SELECT entries.*, statuses.status, statuses.superseded_by,
    (SELECT group_concat(conflict) {_IS_SIDE}) AS conflicts,
    EXISTS (SELECT 1 FROM endorsements WHERE endorsements.entry = entries.id) AS endorsed,
    EXISTS (SELECT 1 FROM pins WHERE pins.entry = entries.id AND {held("pins")}) AS pinned,
    (
        SELECT group_concat(DISTINCT cause) FROM review_marks
        WHERE review_marks.entry = entries.id AND {LIVE} AND {held("review_marks")} AND {seen("review_marks")}
    ) AS shaken_by,
    (SELECT group_concat(cause) {_STALE}) AS stale,
    EXISTS (SELECT 1 FROM unmerged WHERE unmerged.entry = entries.id AND {held("unmerged")}) AS unmerged,
    (
        SELECT hash || ' ' || edits FROM commits
        WHERE commits.entry = entries.id AND seq <= :seq ORDER BY seq DESC LIMIT 1
    ) AS checkout,
    NOT EXISTS (
        SELECT 1 FROM checks WHERE checks.entry = entries.id AND {held("checks")} AND +detector IS NULL
    ) AS checked,
    EXISTS (SELECT 1 FROM suspicions WHERE entry = entries.id OR by = entries.id) AS questioned,
    EXISTS (SELECT 1 FROM absorbed WHERE target = entries.id) AS absorbing
"""
_LOAD = (
    f"""{_SELECT} FROM json_each(:ids) AS wanted CROSS JOIN entries ON entries.id = wanted.value CROSS {WITH_STATUS}"""
)
_ENDORSERS = """
SELECT agent FROM endorsements WHERE entry = :entry AND seq <= :seq AND agent != :author
GROUP BY agent ORDER BY min(seq)
"""
_COAUTHORS = f"""
WITH RECURSIVE merged (id) AS (
    SELECT :entry UNION SELECT entry FROM absorbed JOIN merged ON target = merged.id WHERE {held("absorbed")}
)
SELECT agent FROM merged CROSS JOIN entries USING (id) WHERE agent != :author AND {seen("entries")}
GROUP BY agent ORDER BY min(seq)
"""
_REVIEWED = "SELECT 1 FROM endorsements WHERE entry = :entry AND seq <= :seq AND at >= :due LIMIT 1"
_FORMER_PATHS = "SELECT former FROM moves WHERE entry = :entry AND seq > :seq ORDER BY seq LIMIT 1"
_OPPONENTS = f"""
SELECT other FROM pairs WHERE entry = :entry AND {held("pairs")} AND {seen("pairs")}
ORDER BY since, length(other), other LIMIT {limits.OPPONENTS_LISTED}
"""
_SUSPICIONS = f"""
SELECT id FROM suspicions CROSS JOIN answers ON suspicion = id AND {held("answers")}
WHERE (entry = :entry OR by = :entry) AND +status = 'open' AND {seen("suspicions")} ORDER BY seq
"""
# Steps through the index from each name to the next, where DISTINCT would read every row.
_AGENTS = """
WITH RECURSIVE names (name) AS (
    SELECT min(agent) FROM {table} UNION SELECT (SELECT min(agent) FROM {table} WHERE agent > name) FROM names
) SELECT name FROM names
"""
_STATUS_FILTERS = {
    "all": "1",
    "live": LIVE,
    "active": f"{LIVE} AND NOT EXISTS (SELECT 1 {_IS_SIDE})",
    "contested": f"entries.id IN (SELECT entry FROM sides WHERE {held('sides')} AND {seen('sides')})",
}

_details = msgspec.json.Decoder(DetailFields)


def get(lens: Lens, query: GetEntry) -> Entry:
    for entry in load(lens, [query.entry_id]):
        return entry
    when = "" if query.as_of is None else " at that time"
    raise NotFound(f"there is no entry {query.entry_id} in this book{when}")


def load(lens: Lens, ids: Iterable[str]) -> list[Entry]:
    """Those of these entries that the lens shows, in the order given."""
    wanted = list(ids)
    return [_entry(lens, row) for row in lens.rows(_LOAD, ids=json.dumps(wanted))] if wanted else []


def listing(lens: Lens, query: ListEntries) -> Page[Entry]:
    condition, parameters = filters(lens, query)
    return page(lens, query, condition, query.newest_first, **parameters)


def filters(lens: Lens, query: ListEntries) -> Condition:
    """On `entries` and `statuses`."""
    wanted = {"topic": query.topic, "kind": query.kind, "branch": query.branch}
    found = [f"entries.{column} = :{column}" for column, value in wanted.items() if value is not None]
    found.append(_STATUS_FILTERS.get(query.status, "statuses.status = :status"))
    if query.stale:
        found.append(f"entries.id IN (SELECT entry FROM stales) AND EXISTS (SELECT 1 {_STALE})")
    if query.pinned:
        found.append(f"entries.id IN (SELECT entry FROM pins WHERE {held('pins')})")
    by_author, authors = written_by(lens, "entries", query)
    return " AND ".join([*found, by_author]), {"status": query.status, **wanted, **authors}


def written_by(lens: Lens, table: str, query: Filtered) -> Condition:
    if query.author is None:
        return "1", {}
    names = [query.author]
    if query.any_case:  # SQLite knows the case of ASCII letters only
        names += [
            name for name in lens.column(_AGENTS.format(table=table)) if name and fold(name) == fold(query.author)
        ]
    numbered: dict[str, object] = {f"author{place}": name for place, name in enumerate(dict.fromkeys(names))}
    return f"{table}.agent IN (:{', :'.join(numbered)})", numbered


def page(lens: Lens, query: Listing, condition: str, newest_first: bool = False, **parameters: Any) -> Page[Entry]:
    """The entries that meet an SQL condition."""
    following, order = in_order("entries.seq", query.after, newest_first)
    select = f"""{_SELECT} FROM entries CROSS {WITH_STATUS}
        WHERE {following} AND entries.seq <= :seq AND {condition} ORDER BY {order}"""
    found = (_entry(lens, row) for row in lens.rows(select, after=query.after, **parameters))
    return lens.page(((entry.seq, size(entry), entry) for entry in found), query.limit)


def load_as_its_author(db: sqlite3.Connection, position: int, entry_id: str) -> Entry:
    """For the node's own work, which must reach private entries too."""
    (author,) = db.execute("SELECT agent FROM entries WHERE id = ?", [entry_id]).fetchone()
    return load(Lens(db, position, author), [entry_id])[0]


def size(entry: Entry) -> int:
    return len(entry.text) + len(entry.why or "")


def _entry(lens: Lens, row: sqlite3.Row) -> Entry:
    conflicts = sorted(row["conflicts"].split(",")) if row["conflicts"] else []
    commit, _, uncommitted = (row["checkout"] or "").partition(" ")
    details = _details.decode(row["details"])
    if details.review_by and lens.column(_REVIEWED, entry=row["id"], due=to_micros(details.review_by)):
        details.review_by = None
    if details.paths and lens.seq < lens.position and (former := lens.column(_FORMER_PATHS, entry=row["id"])):
        details.paths = msgspec.json.decode(former[0])
    return Entry(
        id=row["id"],
        seq=row["seq"],
        at=from_micros(row["at"]),
        agent=row["agent"],
        kind=row["kind"],
        text=row["text"] or "",
        status="contested" if conflicts else row["status"],
        topic=row["topic"],
        why=row["why"],
        private=row["audience"] != events.BOOK,
        weight=row["weight"],
        superseded_by=row["superseded_by"],
        endorsed_by=lens.column(_ENDORSERS, entry=row["id"], author=row["agent"]) if row["endorsed"] else [],
        conflicts=conflicts,
        pinned=bool(row["pinned"]),
        needs_review=bool(row["shaken_by"]),
        shaken_by=sorted(row["shaken_by"].split(",")) if row["shaken_by"] else [],
        stale=sorted(row["stale"].split(",")) if row["stale"] else [],
        commit=commit or None,
        uncommitted=uncommitted.split(),
        branch=row["branch"],
        unmerged=bool(row["unmerged"]),
        coauthors=lens.column(_COAUTHORS, entry=row["id"], author=row["agent"]) if row["absorbing"] else [],
        opposes=lens.column(_OPPONENTS, entry=row["id"]) if conflicts else [],
        suspicions=lens.column(_SUSPICIONS, entry=row["id"]) if row["questioned"] else [],
        checked=bool(row["checked"]),
        **msgspec.structs.asdict(details),
    )
