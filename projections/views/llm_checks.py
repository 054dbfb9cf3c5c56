"""Keeps the tables of the second judge: what it has yet to read, and the tokens that it has spent on each day.

A live shared entry is `unread`, `read`, `refused` by the endpoint, or `questioned`: read, but suspected since.
"""

from datetime import datetime

from minutebook.model import events
from minutebook.projections.views.row_buffer import Rows
from minutebook.projections.views.schema import to_micros

_QUESTION = """
UPDATE llm_checks SET due = ?, state = iif(state IN ('read', 'questioned'), 'questioned', 'unread') WHERE entry = ?
"""
_SPEND = "INSERT INTO llm_spending VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET tokens = tokens + excluded.tokens"


def require(db: Rows, seq: int, at: int, entry: str, imported: bool) -> None:
    db.add("llm_checks", seq, entry, not imported, "unread", seq, at)


def end(db: Rows, entry: str) -> None:
    db.execute("DELETE FROM llm_checks WHERE entry = ?", [entry])


def question(db: Rows, seq: int, agent: str, raised: events.SuspicionRaised) -> None:
    if agent != events.SECOND_JUDGE:
        db.execute(_QUESTION, (seq, raised.by))


def note(db: Rows, at: int, read: events.LlmRead) -> None:
    """An entry that was suspected or restored while the model read it stays due."""
    query = "UPDATE llm_checks SET state = ?, at = ? WHERE entry = ? AND due <= ?"
    db.execute(query, ("refused" if read.refused else "read", at, read.entry, read.as_of))


def spend(db: Rows, at: datetime, tokens: int) -> None:
    db.execute(_SPEND, (day_of(at), tokens))


def day_of(moment: datetime) -> int:
    """Days are those of UTC, on which all nodes agree."""
    return to_micros(moment) // 86_400_000_000
