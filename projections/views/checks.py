"""Keeps the table `checks`: for each live entry that can conflict, the version of the detector that has checked it."""

from collections.abc import Iterable

from minutebook.model import events
from minutebook.model.records import CHECKPOINT_TOPIC
from minutebook.projections.views.row_buffer import Rows
from minutebook.projections.views.schema import OPEN_END

_FORMAT_1_CURSOR, _FORMAT_1_VERSION = "checked", ""


def can_conflict(kind: str, topic: str | None) -> bool:
    return kind != "episode" and topic != CHECKPOINT_TOPIC


def require(db: Rows, seq: int, entry: str) -> None:
    db.add("checks", entry, seq, OPEN_END, None)


def note(db: Rows, seq: int, entries: Iterable[str], detector: str) -> None:
    end = "UPDATE checks SET until = ? WHERE entry = ? AND until = ?"
    for entry in [entry for entry in entries if db.execute(end, (seq, entry, OPEN_END)).rowcount]:
        db.add("checks", entry, seq, OPEN_END, detector)


def note_format_1(db: Rows, seq: int, agent: str, cursor: events.CursorMoved) -> None:
    """In format 1 the detector kept a cursor, and did not say which version it was."""
    if (agent, cursor.name) == (events.DETECTOR, _FORMAT_1_CURSOR):
        query = "SELECT entry FROM checks WHERE until = ? AND detector IS NULL AND since <= ?"
        passed = db.execute(query, [OPEN_END, cursor.after]).fetchall()
        note(db, seq, [entry for (entry,) in passed], _FORMAT_1_VERSION)
