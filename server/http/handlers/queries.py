"""The routes that read a book."""

import sqlite3
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from msgspec.structs import replace

from minutebook.model import commands, queries, routes
from minutebook.model.commands import Request
from minutebook.model.records import Ban, Checked, Recalled
from minutebook.model.records.curation import Health
from minutebook.model.records.dashboard import Matches, Timing
from minutebook.model.routes import R, Route
from minutebook.projections.queries import (
    acts,
    conflicts,
    entries,
    graph,
    health,
    history,
    lineage,
    notices,
    suspicions,
)
from minutebook.projections.queries.curation import merges
from minutebook.projections.queries.dashboard import markdown, outcomes, stakes, team
from minutebook.projections.queries.lens import Lens
from minutebook.prompt.render import Recall
from minutebook.server.http.handlers.call import HANDLERS, Call, handles
from minutebook.server.http.sse import EventStream, starting_point
from minutebook.server.node.broadcast import Listener
from minutebook.server.operations import dry_run, retrieval

AnyQuery = TypeVar("AnyQuery", bound=queries.Query)


def _answers(
    route: Route[AnyQuery, R], run: Callable[[Lens, AnyQuery], R], *, uses_readings: bool = False, relying: bool = True
) -> None:
    """Unless `relying` is off, the entries in the reply are put on record as shown to the caller."""

    @handles(route)
    async def handler(call: Call, query: AnyQuery) -> R:
        book = await call.node.find(call.book)
        if book and uses_readings:
            await book.acts.flush()  # and with them the readings

        def answer(db: sqlite3.Connection, position: int) -> tuple[R, int]:
            lens = Lens(db, position, call.agent, query.as_of)
            return run(lens, query), lens.seq

        reply, seq = await call.node.read(call.book, answer)
        is_current = query.as_of is None or (isinstance(query, queries.Listing) and query.current)
        is_relying = relying and is_current and not call.caller.browsing
        if book and is_relying:
            await book.readings.record(call.agent, reply, seq)
        return reply


_answers(routes.GET, entries.get)
_answers(routes.ENTRIES, entries.listing)
_answers(routes.CONFLICT, conflicts.get)
_answers(routes.CONFLICTS, conflicts.listing)
_answers(routes.SUSPICIONS, suspicions.listing)
_answers(routes.HISTORY, history.listing)
_answers(routes.GRAPH, graph.walk)
_answers(routes.GOVERNING, lineage.governing)
_answers(routes.WHY, lineage.why, uses_readings=True)
_answers(routes.ACTS, acts.listing, uses_readings=True, relying=False)
_answers(routes.KNEW, notices.knew, uses_readings=True, relying=False)
_answers(routes.INBOX, notices.inbox, uses_readings=True)
_answers(routes.MERGES, merges.listing)
_answers(routes.QUEUE, stakes.queue, uses_readings=True)
_answers(routes.RELIANCE, stakes.reliance_on, uses_readings=True)
_answers(routes.SETTLED, outcomes.settled)
_answers(routes.OUTCOME, outcomes.of_conflict)
_answers(routes.MARKUP, markdown.markup)
_answers(routes.CHANGES, outcomes.changes)
_answers(routes.AGENTS, team.agents, uses_readings=True)
_answers(routes.UNHEARD, notices.unheard, uses_readings=True, relying=False)
_answers(routes.TOLD, team.told, uses_readings=True, relying=False)
_answers(routes.STOPS, team.stops, uses_readings=True, relying=False)
_answers(routes.AT_WORK, team.at_work, uses_readings=True, relying=False)


@handles(routes.RECALL)
async def recall(call: Call, query: queries.Search) -> Recalled:
    began = time.perf_counter()
    found = await retrieval.recall(call.node, call.book, call.agent, query, relying=not call.caller.browsing)
    call.node.timings.note(call.book, time.perf_counter() - began)
    return _with_text(found) if query.rendered else found


@handles(routes.FIND)
async def find(call: Call, query: queries.Find) -> Matches:
    return await retrieval.matches(call.node, call.book, call.agent, query)


@handles(routes.TIMINGS)
async def timings(call: Call, _: Request) -> list[Timing]:
    return call.node.timings.of(call.book)


@handles(routes.BRIEF)
async def brief(call: Call, query: queries.Brief) -> Recalled:
    found = await retrieval.briefing(call.node, call.book, call.agent, query)
    return _with_text(found) if query.rendered else found


def _with_text(found: Recalled) -> Recalled:
    return replace(found, text=Recall(found).render())


@handles(routes.CHECK)
async def check(call: Call, command: commands.Check) -> Checked:
    book = await call.node.find(call.book)
    return await dry_run.check(book, call.agent, command) if book else Checked(entries=[], checked=True)


@handles(routes.BANS)
async def bans(call: Call, query: queries.ListBans) -> list[Ban]:
    now = datetime.now(UTC)
    return await call.node.read(call.book, lambda db, at: lineage.bans(Lens(db, at, call.agent), query.paths, now))


@handles(routes.HEALTH)
async def report_health(call: Call, query: queries.Query) -> Health:
    def report(db: sqlite3.Connection, position: int) -> Health:
        lens = Lens(db, position, call.agent, query.as_of)
        return health.report(lens, lens.at if isinstance(query.as_of, int) else query.as_of or datetime.now(UTC))

    if book := await call.node.find(call.book):
        await book.readings.flush()
    return await call.node.read(call.book, report)


async def subscribe(call: Call, request: queries.Subscribe) -> EventStream:
    start = await starting_point(call.node, call.book, call.agent, call.caller.role, request)
    return EventStream(call.node, call.book, Listener(call.agent, request.topics), start, call.readmit)


HANDLERS[routes.SUBSCRIBE] = subscribe
