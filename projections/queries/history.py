"""Queries on what happened."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import msgspec

from minutebook.model.events import BOOK
from minutebook.model.queries import GetEntry, History
from minutebook.model.records import Event, Page
from minutebook.projections.queries import entries
from minutebook.projections.queries.lens import Lens, in_order, seen
from minutebook.projections.views.schema import from_micros

_SELECT = """
SELECT history.*, entries.kind, entries.text, entries.topic, entries.why AS entry_why
FROM history LEFT JOIN entries ON entries.id = history.entry
WHERE {following} AND history.seq <= :seq AND {filters}
ORDER BY {order}
"""
_MENTIONED = """
SELECT entries.id, entries.topic FROM mentions CROSS JOIN entries ON entries.id = mentions.entry
WHERE mentions.seq = :event ORDER BY entries.seq
"""
_OPENINGS = """
SELECT seq, at, type, conflict FROM history
WHERE seq > ? AND seq <= ? AND audience = ? AND type IN ('conflict.opened', 'conflict.reopened') ORDER BY seq LIMIT ?
"""
_LAST_CURSOR_MOVE = """
SELECT coalesce(
    (SELECT at FROM history WHERE agent = ? AND type = 'cursor.moved' ORDER BY seq DESC LIMIT 1),
    (SELECT min(at) FROM history)
)
"""
_FILTERS = {
    "entry_id": "history.seq IN (SELECT seq FROM mentions WHERE entry = :entry_id AND seq > :least)",
    "topic": """history.seq IN (
        SELECT mentions.seq FROM entries JOIN mentions ON mentions.entry = entries.id
        WHERE topic = :topic AND mentions.seq > :least
    )""",
}


class Addressed(msgspec.Struct, frozen=True):
    """An event, with what it takes to choose who hears it."""

    event: Event
    audience: str
    topics: list[str]


class Opening(NamedTuple):
    """An event that opened a conflict, or opened it again."""

    seq: int
    at: datetime
    type: str
    conflict: str


def listing(lens: Lens, query: History) -> Page[Event]:
    if query.entry_id is not None:
        entries.get(Lens(lens.db, lens.position, lens.agent), GetEntry(entry_id=query.entry_id))
    by_author, authors = entries.written_by(lens, "history", query)
    wanted = {"entry_id": query.entry_id, "topic": query.topic}
    filters = [seen("history"), by_author, *(_FILTERS[name] for name, value in wanted.items() if value is not None)]
    found = _select(lens, filters, query.after, query.newest_first, **wanted, **authors)
    return lens.page(((seq, size, addressed.event) for seq, size, addressed in found), query.limit)


def for_all_audiences(lens: Lens, after: int, limit: int) -> Page[Addressed]:
    """For a broadcast, which reads once and then checks each listener against the audience."""
    return lens.page(_select(lens, ["1"], after, newest_first=False), limit)


def shared_openings(db: sqlite3.Connection, after: int, through: int, most: int) -> list[Opening]:
    rows = db.execute(_OPENINGS, [after, through, BOOK, most])
    return [Opening(seq, from_micros(at), kind, conflict) for seq, at, kind, conflict in rows]


def has_written_after(lens: Lens, seq: int) -> bool:
    """Whether the lens's agent has recorded, endorsed or withdrawn any entry since."""
    query = "SELECT 1 FROM history WHERE agent = :agent AND seq > :after AND type LIKE 'entry.%' LIMIT 1"
    return bool(lens.column(query, agent=lens.agent, after=seq))


def has_type_after(db: sqlite3.Connection, seq: int, event_type: str) -> bool:
    query = "SELECT 1 FROM history WHERE seq > ? AND type = ? LIMIT 1"
    return db.execute(query, [seq, event_type]).fetchone() is not None


def has_others_after(db: sqlite3.Connection, seq: int, but: tuple[str, str]) -> bool:
    """Whether any agent `but` these has caused an event since."""
    query = "SELECT 1 FROM history WHERE seq > ? AND +agent NOT IN (?, ?) LIMIT 1"
    return db.execute(query, [seq, *but]).fetchone() is not None


def last_cursor_move(db: sqlite3.Connection, agent: str) -> datetime | None:
    """When an agent last saved its place; failing that, when the book began. None in an empty book."""
    (at,) = db.execute(_LAST_CURSOR_MOVE, [agent]).fetchone()
    return None if at is None else from_micros(at)


def _select(
    lens: Lens, filters: list[str], after: int, newest_first: bool, **parameters: object
) -> Iterator[tuple[int, int, Addressed]]:
    following, order = in_order("history.seq", after, newest_first)
    query = _SELECT.format(following=following, order=order, filters=" AND ".join(filters))
    for row in lens.rows(query, after=after, least=0 if newest_first else after, **parameters):
        addressed = _addressed(lens, row)
        yield row["seq"], len(addressed.event.text or "") + len(addressed.event.why or ""), addressed


def _addressed(lens: Lens, row: sqlite3.Row) -> Addressed:
    mentioned = list(lens.rows(_MENTIONED, event=row["seq"]))
    topics = list(dict.fromkeys(topic for _, topic in mentioned if topic))
    event = Event(
        seq=row["seq"],
        at=from_micros(row["at"]),
        agent=row["agent"],
        type=row["type"],
        entry=row["entry"],
        entries=[entry_id for entry_id, _ in mentioned],
        conflict=row["conflict"],
        suspicion=row["suspicion"],
        topic=row["topic"] or next(iter(topics), None),
        kind=row["kind"],
        text=row["text"],
        why=row["entry_why"] if row["type"] == "entry.recorded" else row["why"],
    )
    return Addressed(event, row["audience"], topics)
