"""What rests on each conflict and entry, and whom a ruling touches."""

from collections.abc import Iterator, Mapping

from minutebook.model import conflict_groups, limits
from minutebook.model.queries import GetEntry, Listing
from minutebook.model.records.dashboard import Dispute, Queue, Reliance
from minutebook.projections.queries import conflicts, entries, suspicions
from minutebook.projections.queries.entries import LIVE, WITH_STATUS
from minutebook.projections.queries.lens import Lens, held, seen
from minutebook.projections.views import notices
from minutebook.projections.views.schema import OPEN_END

_DEPENDENT = 3  # an entry that rests on a side counts as much as this many readers

# When an entry becomes a side, all that depends on it is marked for review, so `review_marks` lists those.
_MARKED = f"""
CROSS JOIN entries ON entries.id = review_marks.entry CROSS {WITH_STATUS}
WHERE {LIVE} AND {held("review_marks")} AND {seen("review_marks")}
"""
_STAKES = f"""
WITH open AS MATERIALIZED (SELECT conflict, entry FROM sides WHERE {held("sides")} AND {seen("sides")}),
readers AS (
    SELECT conflict, count(DISTINCT agent) AS count FROM (
        SELECT conflict, agent FROM open CROSS JOIN readings USING (entry) WHERE readings.seq <= :seq
        UNION ALL SELECT conflict, agent FROM open CROSS JOIN endorsements USING (entry) WHERE seq <= :seq
    ) GROUP BY conflict
),
dependents AS (
    SELECT open.conflict, count(DISTINCT review_marks.entry) AS count
    FROM open CROSS JOIN review_marks ON review_marks.cause = open.entry {_MARKED} GROUP BY open.conflict
)
SELECT conflicts.id, coalesce(readers.count, 0) AS readers, coalesce(dependents.count, 0) AS dependents, sides
FROM (SELECT conflict, group_concat(entry) AS sides FROM open GROUP BY conflict) AS listed
CROSS JOIN conflicts ON conflicts.id = listed.conflict
LEFT JOIN readers USING (conflict) LEFT JOIN dependents USING (conflict)
ORDER BY readers + {_DEPENDENT} * dependents DESC, conflicts.seq
"""
_READERS = f"""
SELECT agent FROM readings WHERE entry = :entry AND seq <= :seq AND agent != :author
GROUP BY agent ORDER BY min(seq) LIMIT {limits.LINEAGE_ENTRIES}
"""
_RESTING = f"""
WITH RECURSIVE resting (id) AS (
    SELECT entry FROM dependencies WHERE dependency = :entry
    UNION SELECT entry FROM dependencies JOIN resting ON dependency = resting.id
)
SELECT entries.id, agent FROM resting CROSS JOIN entries USING (id) CROSS {WITH_STATUS} WHERE {LIVE} ORDER BY seq
"""
_OF_COMMAND = f"FROM history WHERE at = (SELECT at FROM history WHERE seq = :seq) AND {seen('history')}"
_TOLD = f"""
SELECT DISTINCT agent FROM notices WHERE agent != :agent
AND (entry, event) IN (SELECT entry, seq {_OF_COMMAND} AND type = 'entry.superseded') ORDER BY agent
"""


def queue(lens: Lens, query: Listing) -> Queue:
    """Here `after` counts places in the order, which moves as agents read. So hold later pages to one `as_of`."""
    stakes = {row["id"]: row for row in lens.rows(_STAKES)}
    groups = conflict_groups.groups({conflict_id: row["sides"].split(",") for conflict_id, row in stakes.items()})
    ranked = [stakes[conflict_id] for group in groups for conflict_id in group]

    def disputes() -> Iterator[tuple[int, int, Dispute]]:
        for place, (conflict_id, readers, dependents, _) in enumerate(ranked[query.after :], query.after + 1):
            (conflict,) = conflicts.load(lens, [conflict_id])
            stake = readers + _DEPENDENT * dependents
            dispute = Dispute(conflict=conflict, stake=stake, readers=readers, dependents=dependents)
            yield place, sum(map(entries.size, conflict.entries)), dispute

    page = lens.page(disputes(), query.limit)
    following = page.next if page.next != len(ranked) else None
    return Queue(
        items=page.items, total=len(ranked), suspicions=suspicions.count_open(lens), as_of=page.as_of, next=following
    )


def reliance_on(lens: Lens, query: GetEntry) -> Reliance:
    entry = entries.get(lens, query)
    resting = list(lens.rows(_RESTING, entry=entry.id))
    return Reliance(
        entry=entry.id,
        readers=lens.column(_READERS, entry=entry.id, author=entry.agent),
        dependents=entries.load(lens, [entry_id for entry_id, _ in resting[: limits.LINEAGE_ENTRIES]]),
        told=would_be_told(lens, {entry.id: None})[: limits.LINEAGE_ENTRIES],
    )


def would_be_told(lens: Lens, falling: Mapping[str, str | None]) -> list[str]:
    """Who gets a notice if the lens's agent overturns these entries, each of which is given with its successor."""
    told: set[str] = set()
    for entry_id, successor in falling.items():
        told.update(lens.column(notices.RELYING, entry=entry_id, open_end=OPEN_END))
        resting = lens.rows(_RESTING, entry=entry_id)
        told.update(agent for dependent, agent in resting if dependent != successor and dependent not in falling)
    return sorted(told - {lens.agent})


def effects_of_ruling(lens: Lens, conflict_id: str) -> tuple[list[str], list[str], list[str]]:
    """What the ruling at the lens's event overturned, whom it told, and which other conflicts it closed."""
    return (
        lens.column(f"SELECT entry {_OF_COMMAND} AND type = 'entry.superseded' ORDER BY seq"),
        lens.column(_TOLD, agent=lens.agent),
        lens.column(
            f"SELECT conflict {_OF_COMMAND} AND type = 'conflict.resolved' AND conflict != :id", id=conflict_id
        ),
    )
