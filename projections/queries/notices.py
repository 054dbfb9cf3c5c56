"""Queries on what an agent has been shown, and on what it has yet to hear."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from operator import itemgetter

from minutebook.model import limits
from minutebook.model.errors import NotFound
from minutebook.model.queries import Knew, Listing, Unheard
from minutebook.model.records import Entry, Notice, Page
from minutebook.projections.queries import acts, conflicts, entries
from minutebook.projections.queries.lens import Lens, held, seen
from minutebook.projections.views import schema
from minutebook.prompt.render import quoted, start_of
from minutebook.util.wording import listed

_QUOTED = 600  # characters of each text in a notice; `get` has the rest
_ACTS, _LISTED = 50, 8  # acts that a notice draws on, and files or commits that its text names
_CHAIN = 20  # successors that are followed to find what now holds
_SINCE = {"active": "That has since been settled, and it stands.", "contested": "It has since been restored."}
_QUESTIONS = {
    "stale": ("may be out of date", "If it still holds, answer that it does; if not, supersede it."),
    "offered": (
        "is private, and could help the team",
        "If you agree, record it for the team. It is private until you do.",
    ),
}

# Corrections come first, then disputes, then questions; and of each, the oldest.
_PENDING = f"""
SELECT (rank << 40) + notices.id AS place, name, invalidations.*, history.at, history.agent, history.conflict
FROM notices CROSS JOIN invalidations ON invalidations.entry = notices.entry AND invalidations.event = notices.event
CROSS JOIN history ON history.seq = notices.event
WHERE notices.agent = :agent AND {held("notices")} AND {seen("invalidations")} AND place > :after ORDER BY place
"""
_OWN_DEPENDENTS = f"""
SELECT DISTINCT entries.id FROM review_marks CROSS JOIN entries ON entries.id = review_marks.entry
CROSS {entries.WITH_STATUS}
WHERE cause = :entry AND {held("review_marks")} AND {seen("review_marks")} AND entries.agent = :agent AND {entries.LIVE}
ORDER BY entries.seq
"""
# A reading is recorded a little after it happened, so it counts from its own time or position.
_KNOWN = """entries.id IN (
    SELECT id FROM entries WHERE agent = :who
    UNION SELECT entry FROM history WHERE agent = :who AND type = 'entry.endorsed' AND seq <= :seq
    UNION SELECT entry FROM readings WHERE agent = :who AND (as_of < :seq OR at <= :at)
)"""


def inbox(lens: Lens, query: Listing) -> Page[Notice]:
    return _pending(lens, lens.agent, query)


def unheard(lens: Lens, query: Unheard) -> Page[Notice]:
    """Another agent's inbox, limited to the entries that the lens's agent can see."""
    return _pending(lens, query.agent, query)


def most_pressing(lens: Lens, agents: Iterable[str], most: int) -> list[tuple[str, Notice]]:
    """The top of several inboxes as one, each notice with the agent who has it."""
    found = []
    for agent in agents:
        own = Lens(lens.db, lens.position, agent)
        rows = list(islice(own.rows(_PENDING, agent=agent, after=0), most))
        found += [(row["rank"], agent, from_row(own, agent, row)) for row in rows]
    return [(agent, notice) for _, agent, notice in sorted(found, key=itemgetter(0))]


def _pending(lens: Lens, agent: str, query: Listing) -> Page[Notice]:
    rows = lens.rows(_PENDING, agent=agent, after=query.after)
    found = ((row["place"], from_row(lens, agent, row)) for row in rows)
    return lens.page(((place, 2 * len(notice.text), notice) for place, notice in found), query.limit)


def is_question(notice: Notice) -> bool:
    return notice.change in _QUESTIONS


def is_pending(lens: Lens, notice_id: str) -> bool:
    """False for a notice that was acknowledged, or replaced by later news."""
    query = "SELECT until > :seq FROM notices WHERE agent = :agent AND name = :name"
    for pending in lens.column(query, agent=lens.agent, name=notice_id):
        return bool(pending)
    raise NotFound(f"{lens.agent} has no notice {notice_id} in this book")


def waiting_under(lens: Lens) -> list[str]:
    """The agents named `this agent/...` that have notices."""
    query = (
        f"SELECT DISTINCT agent FROM notices WHERE agent > :name || '/' AND agent < :name || '0' AND {held('notices')}"
    )
    return lens.column(query, name=lens.agent)


def is_shared(lens: Lens, notice: Notice) -> bool:
    """Whether another agent's notice tells of nothing private."""
    ids = list(filter(None, (notice.entry, notice.by, *notice.dependents)))
    return sum(not entry.private for entry in entries.load(lens, ids)) == len(ids)


def knew(lens: Lens, query: Knew) -> Page[Entry]:
    at = schema.to_micros(query.as_of if isinstance(query.as_of, datetime) else lens.at)
    return entries.page(lens, query, _KNOWN, query.newest_first, who=query.agent, at=at)


def from_row(lens: Lens, agent: str, row: sqlite3.Row) -> Notice:
    """The row has the columns of `invalidations`, a `name`, and the `at`, `agent` and `conflict` of its event."""
    old, *successors = entries.load(lens, filter(None, (row["entry"], row["by"])))
    new = next(iter(successors), None)
    why = row["why"] or (new.why if new else None)
    if (
        not why and row["conflict"] and row["change"] == "contested"
    ):  # the reason for opening the conflict does not explain a loss
        why = conflicts.reason(lens, row["conflict"], old.topic)
    dependents = lens.column(_OWN_DEPENDENTS, entry=old.id, agent=agent)
    sentences = [f"{old.id} {_quote(old.text)} {_what_happened(row, new)}."]
    if why:
        sentences.append(f"Why: {_quote(why)}.")
    if row["change"] in _QUESTIONS:
        sentences.append(_QUESTIONS[row["change"]][1])
    elif old.status == "active" and row["change"] == "superseded":
        sentences.append(_SINCE["contested"])
    elif old.status != row["change"]:
        sentences.append(_SINCE.get(old.status, f"It has since been {old.status}."))
    elif row["change"] == "superseded" and new and (later := _what_became_of(lens, new)):
        sentences.append(later)
    if dependents:
        sentences.append(f"Review your entries that depend on it: {', '.join(dependents[:20])}.")
    done = [] if row["change"] in _QUESTIONS else acts.resting_on(lens, old.id, _ACTS)
    files = list(dict.fromkeys(path for act in done if act.kind != "override" for path in act.paths))
    commits = [act.commit for act in done if act.commit]
    if files:
        sentences.append(f"Files that rested on it: {listed(list(map(quoted, files)), _LISTED)}.")
    if commits:
        sentences.append(f"Commits that rested on it: {listed([commit[:10] for commit in commits], _LISTED)}.")
    return Notice(
        id=row["name"],
        seq=row["event"],
        at=schema.from_micros(row["at"]),
        entry=old.id,
        change=row["change"],
        agent=row["agent"],
        text=" ".join(sentences),
        old=start_of(old.text, _QUOTED),
        new=start_of(new.text, _QUOTED) if new else None,
        by=row["by"],
        conflict=row["conflict"],
        why=why and start_of(why, _QUOTED),
        dependents=dependents,
        files=files[: limits.LIST_ITEMS],
        commits=commits,
    )


def _what_happened(row: sqlite3.Row, new: Entry | None) -> str:
    if row["change"] in _QUESTIONS:
        return _QUESTIONS[row["change"]][0]
    if new is None:
        return f"was {row['change']} by {quoted(row['agent'])}"
    other = f"{new.id} {_quote(new.text)}, from {quoted(new.agent)}"
    if row["change"] == "contested":
        return f"is contested by {other}, in conflict {row['conflict']}"
    return f"was superseded by {other}" + (f", as conflict {row['conflict']} was settled" if row["conflict"] else "")


def _what_became_of(lens: Lens, successor: Entry) -> str:
    """A late notice must not pass off a successor that has fallen too as what now holds."""
    last = successor
    for _ in range(_CHAIN):
        if last.status != "superseded" or not (later := entries.load(lens, filter(None, [last.superseded_by]))):
            break
        (last,) = later
    if last is not successor:
        ending = "" if last.status == "active" else f", which is {last.status}"
        return f"That has since given way to {last.id} {_quote(last.text)}{ending}."
    return f"That has since been {last.status}." if last.status in ("retracted", "superseded") else ""


def _quote(text: str) -> str:
    return quoted(start_of(text, _QUOTED)) if text else "(erased)"


def last_invalidation(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(event), 0) FROM invalidations").fetchone()[0])
