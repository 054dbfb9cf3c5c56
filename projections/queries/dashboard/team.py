"""What each agent has written, heard and been stopped by, and where it is at work."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from minutebook.model import limits
from minutebook.model.queries import ListStops, Query, Unheard
from minutebook.model.records import Act, Page
from minutebook.model.records.dashboard import AgentSummary, Stop, Told
from minutebook.projections.queries import acts, entries, notices
from minutebook.projections.queries.lens import Lens, held, in_order, seen
from minutebook.projections.views.schema import from_micros

_WROTE = f"SELECT agent, count(*), max(at) FROM entries WHERE {seen('entries')} AND seq <= :seq GROUP BY agent"
_SHOWN = f"""
SELECT readings.agent, count(DISTINCT entry), max(readings.at) FROM readings CROSS JOIN entries ON entries.id = entry
WHERE {seen("entries")} AND readings.seq <= :seq AND readings.agent != entries.agent GROUP BY readings.agent
"""
_UNHEARD = f"""
SELECT agent, count(*), NULL FROM notices CROSS JOIN invalidations USING (entry, event)
WHERE {held("notices")} AND {seen("invalidations")} GROUP BY agent
"""
_ACTED = f"""
SELECT agent, 0, max(at) FROM history WHERE {seen("history")} AND seq <= :seq
AND type != 'entry.recorded' GROUP BY agent
"""
_TOLD = f"""
SELECT ack.seq AS place, ack.at AS told_at, name, invalidations.*, history.at, history.agent, history.conflict
FROM notices CROSS JOIN history AS ack ON ack.seq = notices.until AND ack.type = 'notice.acknowledged'
CROSS JOIN invalidations ON invalidations.entry = notices.entry AND invalidations.event = notices.event
CROSS JOIN history ON history.seq = notices.event
WHERE notices.agent = :agent AND notices.until <= :seq AND {seen("invalidations")} AND {{following}} ORDER BY {{order}}
"""
_STOPS = f"""
SELECT event, stops.at, stops.agent, stops.kind, group_concat(entry) FROM stops CROSS JOIN entries ON entries.id = entry
WHERE {{following}} AND event <= :seq AND {seen("entries")}
AND (:agent IS NULL OR stops.agent = :agent) AND (:entry IS NULL OR entry = :entry) GROUP BY event ORDER BY {{order}}
"""


def agents(lens: Lens, _: Query) -> list[AgentSummary]:
    """The most recently active first, up to a page of them."""
    tables = [{row[0]: row[1:] for row in lens.rows(query)} for query in (_WROTE, _SHOWN, _UNHEARD, _ACTED)]
    last = {name: max(table.get(name, (0, 0))[1] or 0 for table in tables) for each in tables for name in each}
    found = []
    for name in sorted(last, key=lambda name: (-last[name], name))[: limits.PAGE_ITEMS]:
        wrote, shown, unheard, _acted = (table.get(name, (0,))[0] for table in tables)
        last_at = from_micros(last[name]) if last[name] else None
        found.append(AgentSummary(name=name, wrote=wrote, shown=shown, unheard=unheard, last_at=last_at))
    return found


def told(lens: Lens, query: Unheard) -> Page[Told]:
    following, order = in_order("notices.until", query.after, newest_first=True)

    def found() -> Iterator[tuple[int, int, Told]]:
        for row in lens.rows(_TOLD.format(following=following, order=order), agent=query.agent, after=query.after):
            notice = notices.from_row(lens, query.agent, row)
            yield row["place"], 2 * len(notice.text), Told(notice=notice, at=from_micros(row["told_at"]))

    return lens.page(found(), query.limit)


def stops(lens: Lens, query: ListStops) -> Page[Stop]:
    following, order = in_order("event", query.after, newest_first=True)
    select = _STOPS.format(following=following, order=order)

    def found() -> Iterator[tuple[int, int, Stop]]:
        for seq, at, agent, kind, ids in lens.rows(select, after=query.after, agent=query.agent, entry=query.entry):
            causes = entries.load(lens, ids.split(","))
            stop = Stop(at=from_micros(at), agent=agent, kind=kind, entries=causes, paths=acts.paths_of(lens, seq))
            yield seq, sum(map(entries.size, causes)), stop

    return lens.page(found(), query.limit)


def at_work(lens: Lens, query: Query) -> list[Act]:
    now = lens.at if isinstance(query.as_of, int) else query.as_of or datetime.now(UTC)
    return acts.under_way(lens, now - timedelta(seconds=limits.AT_WORK))[: limits.PAGE_ITEMS]
