"""Stopping an act that rests on a fallen decision or breaks a `forbid`, and putting acts on record."""

import sqlite3
import time
from datetime import UTC, datetime

from minutebook.broker.rules import Submission
from minutebook.files.git.rule_files import states_rules
from minutebook.model import commands, limits
from minutebook.model.context_requests import Breach, ContextRequest, Intend, ReportAct, ReportBreaches
from minutebook.model.records import Ban, Clearance, Entry, Notice
from minutebook.projections.briefing import falls
from minutebook.projections.briefing.bearing import WorkSearch
from minutebook.projections.briefing.knowledge import Fall, Knowledge
from minutebook.projections.briefing.sessions import Session
from minutebook.projections.queries import acts, entries, lineage
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search import work
from minutebook.prompt.render import quoted, start_of
from minutebook.server.node.open_book import OpenBook
from minutebook.server.operations import retrieval
from minutebook.server.operations.updates import ContextCall, flush_for_notices, mark
from minutebook.util.wording import listed
from minutebook.workers.act_recorder import Actor

_IN_FULL = 4  # reasons in one stop; the others are named by id
_QUOTED = 400  # characters
_FOR_MEANING = 0.4  # seconds to wait for the work's vectors, which the update that follows uses too
_CLOCK_SLACK = 0.02  # seconds; the time of a file's change is coarse
_COMMIT_SLACK = 1.5  # and that of a commit is in whole seconds


async def intend(call: ContextCall, query: Intend) -> Clearance:
    session, book = call.session, call.book
    session.commands[query.call] = time.monotonic(), query.missing
    if book is None:
        return Clearance()

    def look(db: sqlite3.Connection, position: int) -> tuple[list[Fall], list[Ban], int]:
        lens = Lens(db, position, session.agent)
        found = falls.may_stop(Knowledge(lens, session.context), session, query.paths) if query.writes else []
        return found, lineage.bans(lens, query.paths, datetime.now(UTC)), position

    async with session.turn:
        await flush_for_notices(book)
        found, bans, position = await book.read(look)
        fallen = await _resting_on(book, session, query, found) if found else []
        if not fallen or await call.caller_left():  # a stop that nobody receives is still owed
            return Clearance(bans=bans)
        distinct = [notice for place, notice in enumerate(fallen) if not falls.mirrors(notice, fallen[:place])]
        quoted_in_full = distinct[:_IN_FULL]
        told = [notice for notice in fallen if notice in quoted_in_full or falls.mirrors(notice, quoted_in_full)]
        successors = [notice.by for notice in told if notice.by and notice.change == "superseded"]
        session.said.update([*successors, *(notice.id for notice in told)])
        book.readings.note(session.agent, told, position)
        book.readings.queue([Submission(session.agent, commands.Acknowledge(notice_id=n.id)) for n in told])
        stopped, heard = ([notice.entry for notice in some] for some in (fallen, told))  # the rest follow as news
        mark(book, session, position, {"stopped": stopped, "heard": heard, "shown": successors})
    lines = ["A decision that bears on this has been overturned or contested:"]
    lines += [f"- {notice.text}" for notice in quoted_in_full]
    if rest := [notice.entry for notice in distinct[_IN_FULL:]]:
        lines.append(f"So have {listed(rest, 20)}: use history to see how.")
    return Clearance(stop="\n".join(lines), bans=bans)


async def _resting_on(book: OpenBook, session: Session, query: Intend, found: list[Fall]) -> list[Notice]:
    finder = await retrieval.finder_for(book, work.read(session.task, query.paths, query.about), _FOR_MEANING)

    def choose(db: sqlite3.Connection, position: int) -> list[Notice]:
        knowledge = Knowledge(Lens(db, position, session.agent), session.context)
        return list(map(knowledge.notice, falls.to_stop(knowledge, WorkSearch(knowledge.lens, finder), session, found)))

    return await book.read(choose)


async def report_breaches(call: ContextCall, query: ReportBreaches, may_write: bool) -> Clearance:
    """A line is stopped once. When it comes again the agent is going on regardless, which is recorded once."""
    session, book = call.session, call.book
    if book is None:
        return Clearance()
    ids = dict.fromkeys(breach.entry for breach in query.breaches)
    rules, position = await book.read(lambda db, at: (entries.load(Lens(db, at, session.agent), ids), at))
    by_id = {rule.id: rule for rule in rules}
    breaches = [b for b in query.breaches if b.entry in by_id and b.forbid < len(by_id[b.entry].forbid)]
    breaches = [b for b in breaches if not (b.path and states_rules(b.path, "", by_id[b.entry]))]
    new = [breach for breach in breaches if _key(breach) not in session.breaches]
    if await call.caller_left():
        return Clearance()
    session.breaches |= dict.fromkeys(map(_key, new), False)
    if query.going_on or not new:
        overridden = [breach for breach in breaches if not session.breaches[_key(breach)]]
        session.breaches |= dict.fromkeys(map(_key, overridden), True)
        if overridden and query.record and may_write:
            _record_override(book, _actor(session, query), overridden)
    if not new:
        return Clearance()
    broken = [by_id[entry] for entry in dict.fromkeys(breach.entry for breach in new)]
    session.said.update(rule.id for rule in broken)
    book.readings.note(session.agent, broken, position)
    shown = [rule.id for rule in broken]
    mark(book, session, position, {"shown": shown, "barred": [] if query.going_on else shown})
    lines = [_breach_line(rule, [breach for breach in new if breach.entry == rule.id]) for rule in broken]
    more = [f"It also breaks {listed([rule.id for rule in broken[_IN_FULL:]], 20)}."] if broken[_IN_FULL:] else []
    return Clearance(stop="\n".join(["This has something that the team forbids:", *lines[:_IN_FULL], *more]))


async def record(call: ContextCall, book: OpenBook, query: ReportAct) -> None:
    session, actor = call.session, _actor(call.session, query)
    began, missing = session.commands.get(query.call) or (session.seen_before or time.monotonic(), ())
    ran_for = time.monotonic() - began + _CLOCK_SLACK
    changed = [
        path
        for path, age in query.ages.items()
        if age <= ran_for and path not in missing and not book.acts.was_edited_by_another(actor, path, ran_for)
    ]
    commit = query.commit if query.commit_age <= ran_for + _COMMIT_SLACK else None
    edited = changed if query.commit else list(dict.fromkeys([*query.paths, *changed]))
    await book.readings.flush()  # what the context was shown last

    def bases_of(paths: list[str], lens: Lens) -> dict[str, list[str]]:
        return dict(list(Knowledge(lens, session.context).bases(paths).items())[-limits.LIST_ITEMS :])

    def bases_of_commit(db: sqlite3.Connection, position: int) -> dict[str, list[str]] | None:
        lens = Lens(db, position, session.agent)
        if commit is None or acts.has_commit(lens, commit):
            return None
        bases = bases_of(list(query.paths), lens)
        for path in query.paths:
            for entry in acts.uncommitted_bases(lens, path):
                bases[entry] = list(dict.fromkeys([*bases.get(entry, []), path]))
        return bases

    if edited:
        session.has_edited = session.has_acts = True
        book.acts.note_edits(
            actor, edited, await book.read(lambda db, at: bases_of(edited, Lens(db, at, session.agent)))
        )
    if commit:
        await book.acts.flush()
        if (bases := await book.read(bases_of_commit)) is not None:
            book.acts.note_act(actor, "commit", query.paths, bases, commit)


def _actor(session: Session, query: ContextRequest) -> Actor:
    return Actor(session.agent, session.context, query.branch, session.label or None)


def _key(breach: Breach) -> tuple[str, str | None, str]:
    return breach.entry, breach.path, breach.line


def _record_override(book: OpenBook, actor: Actor, breaches: list[Breach]) -> None:
    def paths_of(some: list[Breach]) -> list[str]:
        return list(dict.fromkeys(breach.path for breach in some if breach.path))

    bases = {each.entry: paths_of([b for b in breaches if b.entry == each.entry]) for each in breaches}
    book.acts.note_act(actor, "override", paths_of(breaches), bases, None)


def _breach_line(rule: Entry, breaches: list[Breach]) -> str:
    items = ", ".join(dict.fromkeys(quoted(rule.forbid[breach.forbid]) for breach in breaches))
    places = listed(list(dict.fromkeys(quoted(b.path) if b.path else "the command" for b in breaches)), 5)
    why = f" Why: {quoted(start_of(rule.why, _QUOTED))}." if rule.why else ""
    said = f"{rule.id} by {quoted(rule.agent)} says {quoted(start_of(rule.text, _QUOTED))}"
    return f"- {said}, and forbids {items}, which is in {places}.{why}"
