"""What the second judge has yet to read, in which order, and what it has spent."""

import sqlite3
from datetime import datetime, timedelta
from typing import NamedTuple

from minutebook.model import events, limits
from minutebook.projections.views.llm_checks import day_of
from minutebook.projections.views.schema import OPEN_END, to_micros

_WAITING = "state IN ('unread', 'questioned')"
_OPEN = f"answers.until = {OPEN_END} AND status = 'open'"
_LOCALLY_CHECKED = f"""
EXISTS (SELECT 1 FROM checks WHERE checks.entry = queue.entry AND checks.until = {OPEN_END} AND +detector NOT NULL)
"""
_LATEST = "SELECT * FROM llm_checks WHERE +by_agent ORDER BY seq DESC LIMIT :latest"
_SUSPECTED = f"""
SELECT llm_checks.* FROM answers CROSS JOIN suspicions ON id = suspicion
CROSS JOIN llm_checks ON llm_checks.entry = by WHERE {_OPEN}
"""
_FIRST = f"""
SELECT entry, state FROM ({{}}) AS queue WHERE {{}} AND {_LOCALLY_CHECKED} ORDER BY by_agent DESC, seq DESC LIMIT 1
"""
_FRESH = _FIRST.format(_LATEST, f"{_WAITING} AND at > :yesterday")
_BACKLOG = [
    _FIRST.format(_SUSPECTED, _WAITING),
    *(
        _FIRST.format("SELECT * FROM llm_checks", condition)
        for condition in ("state = 'questioned'", "state = 'unread'", "state = 'refused' AND at <= :yesterday")
    ),
]
_SUSPICIONS = f"""
SELECT entry, id, answers.since = seq AND detector NOT LIKE 'llm:%' FROM suspicions CROSS JOIN answers ON suspicion = id
WHERE by = :entry AND +{_OPEN} AND audience = :book
"""


class Due(NamedTuple):
    entry: str
    fresh: bool  # one of the latest that agents wrote
    was_read: bool  # so that only its suspicions are left


def next_due(db: sqlite3.Connection, now: datetime, backlog: bool) -> Due | None:
    """Fresh entries; then suspected ones, agents' others, imported ones, and last those refused over a day ago."""
    bounds = {"yesterday": to_micros(now - timedelta(days=1)), "latest": limits.LLM_FRESH_ENTRIES}
    for query in [_FRESH, *(_BACKLOG if backlog else ())]:
        for entry, state in db.execute(query, bounds).fetchall():
            return Due(entry, fresh=query is _FRESH, was_read=state == "questioned")
    return None


def open_suspicions(db: sqlite3.Connection, entry: str) -> dict[str, str | None]:
    """Those that an entry's check raised, by the other entry. None for one that is not the second judge's to answer.

    That is one that it raised itself, or that a reviewer has reopened.
    """
    rows = db.execute(_SUSPICIONS, {"entry": entry, "book": events.BOOK})
    return {other: suspicion if is_new else None for other, suspicion, is_new in rows}


def count_waiting(db: sqlite3.Connection) -> int:
    return int(db.execute(f"SELECT count(*) FROM llm_checks WHERE {_WAITING}").fetchone()[0])


def count_refused(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM llm_checks WHERE state = 'refused'").fetchone()[0])


def tokens_spent(db: sqlite3.Connection, now: datetime) -> int:
    return int(db.execute("SELECT total(tokens) FROM llm_spending WHERE id = ?", [day_of(now)]).fetchone()[0])
