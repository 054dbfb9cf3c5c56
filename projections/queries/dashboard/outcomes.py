"""What came of conflicts, and what changed between two moments."""

from collections.abc import Iterator

from minutebook.model.queries import Changes, GetConflict, Listing
from minutebook.model.records import Conflict, Page
from minutebook.model.records.dashboard import Changed, Outcome
from minutebook.projections.queries import conflicts, entries
from minutebook.projections.queries.lens import Lens, held, in_order, seen
from minutebook.projections.views.schema import from_micros

_SETTLED = f"""
SELECT conflict, since FROM rulings CROSS JOIN conflicts ON conflicts.id = conflict
WHERE {{following}} AND {held("rulings")} AND status != 'open' AND {seen("conflicts")} ORDER BY {{order}}
"""
_RULED_AT = f"""
SELECT at FROM rulings CROSS JOIN history ON seq = since WHERE rulings.conflict = :id AND {held("rulings")}
"""
_HOLDING = f"""
WITH RECURSIVE later (id) AS (
    SELECT entry FROM sides WHERE conflict = :id AND since <= :seq
    UNION SELECT superseded_by FROM later CROSS JOIN statuses ON entry = later.id AND {held("statuses")}
)
SELECT id FROM later CROSS JOIN entries USING (id) CROSS {entries.WITH_STATUS} WHERE {entries.LIVE} ORDER BY seq
"""
_TOUCHED = """
SELECT entries.id FROM entries WHERE seq > :after AND seq <= :seq
AND EXISTS (SELECT 1 FROM mentions WHERE entry = entries.id AND mentions.seq > :since AND mentions.seq <= :seq)
ORDER BY seq
"""


def settled(lens: Lens, query: Listing) -> Page[Outcome]:
    following, order = in_order("since", query.after, newest_first=True)

    def found() -> Iterator[tuple[int, int, Outcome]]:
        for conflict_id, since in lens.rows(_SETTLED.format(following=following, order=order), after=query.after):
            outcome = _outcome(lens, *conflicts.load(lens, [conflict_id]))
            yield since, sum(map(entries.size, outcome.conflict.entries + outcome.holds)), outcome

    return lens.page(found(), query.limit)


def of_conflict(lens: Lens, query: GetConflict) -> Outcome:
    return _outcome(lens, conflicts.get(lens, query))


def _outcome(lens: Lens, conflict: Conflict) -> Outcome:
    (at,) = lens.column(_RULED_AT, id=conflict.id)
    holds = entries.load(lens, lens.column(_HOLDING, id=conflict.id))
    return Outcome(conflict=conflict, at=from_micros(at), holds=holds)


def changes(lens: Lens, query: Changes) -> Page[Changed]:
    other = Lens(lens.db, lens.position, lens.agent, query.since)
    earlier, later = sorted((lens, other), key=lambda each: each.seq)

    def differing() -> Iterator[tuple[int, int, Changed]]:
        for (entry_id,) in later.rows(_TOUCHED, after=query.after, since=earlier.seq):
            before = next((entry.status for entry in entries.load(earlier, [entry_id])), None)
            for entry in entries.load(later, [entry_id]):
                if entry.status != before:
                    yield entry.seq, entries.size(entry), Changed(entry=entry, before=before)

    return lens.page(differing(), query.limit)
