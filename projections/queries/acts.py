"""Queries on what agents did, and on what that rested on."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import datetime

from minutebook.model import globs
from minutebook.model.queries import GetEntry, ListActs
from minutebook.model.records import Act, Page
from minutebook.projections.queries import entries
from minutebook.projections.queries.lens import Lens, in_order, seen
from minutebook.projections.views.schema import from_micros, to_micros

_FILTERS = {
    "agent": "agent = :agent",
    "kind": "kind = :kind",
    "entry": "seq IN (SELECT act FROM act_bases WHERE entry = :entry)",
}
_BASES = f"""
SELECT entry FROM act_bases CROSS JOIN entries ON entries.id = entry
WHERE act = :act AND path IS NULL AND {seen("entries")} ORDER BY entries.seq
"""
_PATHS = "SELECT path FROM act_paths WHERE act = :act ORDER BY rowid"
_PATHS_RESTING = "SELECT path FROM act_bases WHERE act = :act AND +entry = :entry AND path NOT NULL ORDER BY rowid"
# Those of the edits to a file since it was last committed.
_UNCOMMITTED_BASES = """
SELECT DISTINCT entry FROM act_paths CROSS JOIN acts ON seq = act_paths.act AND kind = 'edit'
CROSS JOIN act_bases ON act_bases.act = seq AND act_bases.path = :path
WHERE act_paths.path = :path AND act_paths.act > coalesce((
    SELECT max(act) FROM act_paths CROSS JOIN acts ON seq = act WHERE path = :path AND kind = 'commit'
), 0)
"""
_GOING_ON = """kind = 'edit' AND at > :since AND NOT EXISTS (
    SELECT 1 FROM context_marks AS marks WHERE marks.agent = acts.agent AND marks.context = acts.context
    AND mark = 'ended' AND as_of BETWEEN acts.seq AND :seq
)"""
_UNDER_WAY = f"""
SELECT * FROM acts WHERE seq BETWEEN (SELECT seq FROM history WHERE at > :since ORDER BY at LIMIT 1) AND :seq
AND {_GOING_ON} ORDER BY seq DESC
"""
_AT_WORK = f"""
SELECT acts.*, value AS file FROM json_each(:paths) CROSS JOIN acts ON seq IN (
    SELECT act FROM act_paths WHERE act_paths.path = value ORDER BY act DESC LIMIT 50
)
WHERE (agent, context) != (:agent, :context) AND {_GOING_ON} ORDER BY seq DESC
"""


def listing(lens: Lens, query: ListActs) -> Page[Act]:
    if query.entry is not None:
        entries.get(lens, GetEntry(entry_id=query.entry))  # refuses an entry that the agent cannot see
    found = ((act.seq, sum(map(len, act.paths)), act) for act in _select(lens, query))
    return lens.page(found, query.limit)


def resting_on(lens: Lens, entry: str, most: int) -> list[Act]:
    """The latest first, overrides among them."""
    found = _select(lens, ListActs(entry=entry, newest_first=True))
    return [act for act, _ in zip(found, range(most), strict=False)]


def uncommitted_bases(lens: Lens, path: str) -> list[str]:
    """The entries that a commit of this file rests on, whoever made the edits."""
    return lens.column(_UNCOMMITTED_BASES, path=path)


def agents_of(db: sqlite3.Connection, seqs: Sequence[int]) -> list[str]:
    query = "SELECT DISTINCT agent FROM acts WHERE seq IN (SELECT value FROM json_each(?))"
    return [agent for (agent,) in db.execute(query, [json.dumps(seqs)])]


def has_commit(lens: Lens, commit: str) -> bool:
    query = "SELECT 1 FROM (SELECT hash FROM acts ORDER BY seq DESC LIMIT 1000) WHERE hash = :hash"
    return bool(lens.column(query, hash=commit))


def others_at_work(lens: Lens, context: str, paths: Sequence[str], since: datetime) -> dict[tuple[str, str, str], Act]:
    """By agent, context and path, the latest edit of each other context that has not ended since."""
    rows = lens.rows(_AT_WORK, paths=json.dumps(paths), since=to_micros(since), agent=lens.agent, context=context)
    return {(row["agent"], row["context"], row["file"]): _act(row, [row["file"]], []) for row in reversed(list(rows))}


def under_way(lens: Lens, since: datetime) -> list[Act]:
    """For each context that has not ended, its latest edit, with the files of all its edits since that time."""
    contexts: dict[tuple[str, str], list[sqlite3.Row]] = {}
    for row in lens.rows(_UNDER_WAY, since=to_micros(since)):
        contexts.setdefault((row["agent"], row["context"]), []).append(row)
    return [
        _act(rows[0], list(dict.fromkeys(path for row in rows for path in paths_of(lens, row["seq"]))), [])
        for rows in contexts.values()
    ]


def paths_of(lens: Lens, act: int) -> list[str]:
    return lens.column(_PATHS, act=act)


def _select(lens: Lens, query: ListActs) -> Iterator[Act]:
    following, order = in_order("seq", query.after, query.newest_first)
    wanted = {"agent": query.agent, "kind": query.kind, "entry": query.entry}
    filters = " AND ".join([following, "seq <= :seq", *(_FILTERS[name] for name in wanted if wanted[name])])
    pattern = None if query.path is None else globs.normal(query.path)
    for row in lens.rows(f"SELECT * FROM acts WHERE {filters} ORDER BY {order}", after=query.after, **wanted):
        paths = lens.column(_PATHS_RESTING if query.entry else _PATHS, act=row["seq"], entry=query.entry)
        if pattern is None or any(globs.covers(pattern, path) for path in paths):
            yield _act(row, paths, lens.column(_BASES, act=row["seq"]))


def _act(row: sqlite3.Row, paths: list[str], rested_on: list[str]) -> Act:
    return Act(
        seq=row["seq"],
        at=from_micros(row["at"]),
        agent=row["agent"],
        kind=row["kind"],
        paths=paths,
        rested_on=rested_on,
        commit=row["hash"],
        branch=row["branch"],
        task=row["task"],
    )
