"""What to put in an agent's context now: its brief, its notices, its teammates' news, and nothing twice.

This is on the node because hooks and MCP servers hold no state. A session's place in the log is kept in the log.
"""

import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass

import anyio
from msgspec.structs import replace

from minutebook.broker.rules import Submission, cursor_of
from minutebook.model import commands, limits, validation
from minutebook.model.context_requests import AwaitCorrection, CatchUp
from minutebook.model.errors import Stale
from minutebook.model.events import Mark
from minutebook.model.records import Update
from minutebook.projections.briefing import relevant
from minutebook.projections.briefing.compose import ComposedUpdate, compose
from minutebook.projections.briefing.sessions import Delegation, Session, Sessions
from minutebook.projections.queries import notices
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search import query_terms
from minutebook.secrets import redacted
from minutebook.server.node.open_book import OpenBook
from minutebook.server.operations import retrieval

_ENDED = "session:ended"  # a cursor that marks its agent as ended, for a node that never saw it at work
_QUOTE_WORDS = 5  # a label that has so many words of the prompt, in their order, quotes it
_LOOK = 1.0  # seconds between a watcher's looks at whether its agent is still idle


@dataclass(frozen=True)
class ContextCall:
    """A call on behalf of one context window. There is no `book` if nothing was ever written to it."""

    sessions: Sessions
    session: Session
    name: str
    book: OpenBook | None
    caller_left: Callable[[], Awaitable[bool]]


def mark(book: OpenBook, session: Session, as_of: int, marks: Mapping[Mark, Iterable[str]]) -> None:
    """Queue a record of what a context has met. `started` and `ended` are recorded though they name no entry."""
    given = {name: tuple(dict.fromkeys(entries)) for name, entries in marks.items()}
    if kept := {name: entries for name, entries in given.items() if entries or name in ("started", "ended")}:
        command = commands.MarkContext(context=session.context, as_of=as_of, marks=kept)
        book.readings.queue([Submission(session.agent, command)])


async def flush_for_notices(book: OpenBook) -> None:
    """Notices follow from the readings, and list the acts. Acts wait for more, unless an entry has just fallen."""
    await book.readings.flush()
    if (fallen := await book.read(lambda db, _: notices.last_invalidation(db))) > book.acts.flushed_for:
        book.acts.flushed_for = fallen
        await book.acts.flush()


async def catch_up(call: ContextCall, query: CatchUp) -> Update:
    session, book = call.session, call.book
    session.said |= set(query.said)
    if book and (entries := [each for each in query.said if each.startswith("e")]):
        mark(book, session, await book.event_log.refresh(), {"wrote" if query.wrote else "shown": entries})
    if query.said_only:
        session.just_said += query.said
        if book and query.said:
            await book.readings.stored()
        return Update(text="")
    query = _follow_task(call, _follow_tools(session, query))
    session.ended = False  # an ending counts only once the agent has been told all that it is owed
    session.unbriefed |= query.start
    if not query.ending:
        session.watcher = None
    if book is None:
        session.position, session.unbriefed = 0, False
        remind = _reminds(session, query, has_recorded=False)
        session.ended = query.ending and not remind
        return Update(text="", remind=remind)
    return await _tell(call, book, query)


async def await_correction(call: ContextCall, query: AwaitCorrection, stopping: anyio.Event) -> Update:
    session, book = call.session, call.book
    if not query.again:
        session.watcher = query.watcher
    ending = CatchUp(session=query.session, branch=query.branch, adopt=query.adopt, ending=True, within=0)
    looked_at, deadline = -1, anyio.current_time() + query.wait
    while session.watcher == query.watcher and not stopping.is_set():
        # Until the turn has ended, a correction is for the hook that ends it. The client may exit right after that.
        if (
            book
            and session.ended
            and (fallen := await book.read(lambda db, _: notices.last_invalidation(db))) > looked_at
        ):
            looked_at = fallen
            if (update := await _tell(call, book, ending, is_idle=True)).text:
                return update
        if (left := deadline - anyio.current_time()) <= 0 or await call.caller_left():
            return Update(text="")
        with anyio.move_on_after(min(left, _LOOK)):
            await (book.event_log.wait(book.event_log.head) if book else anyio.sleep_forever())
    raise Stale("the agent is no longer idle or has another watcher, or the node is stopping")


def _follow_tools(session: Session, query: CatchUp) -> CatchUp:
    """Takes note of the files in hand and of what tools have shown, and returns the query that is left to answer."""
    if not query.start:  # an empty context holds no earlier reply
        query = replace(query, said=(*session.just_said, *query.said)[-limits.LIST_ITEMS :])
    session.just_said.clear()
    session.paths += query.paths
    session.has_edited |= bool(query.paths) and not query.reading
    was_announced = query.after and query.paths == session.announced
    session.announced = () if query.after else query.paths
    return replace(query, paths=()) if was_announced else query


def _follow_task(call: ContextCall, query: CatchUp) -> CatchUp:
    """Takes note of a task that the agent is given, or gives to a subagent."""
    session, sessions = call.session, call.sessions
    turn_is_over = query.ending or (query.prompt and not query.subagent_type)
    if turn_is_over or query.ended_calls:
        sessions.drop_tasks(call.name, session.agent, query.session, None if turn_is_over else query.ended_calls)
    is_other_task = query.given_by not in ("", session.given_by)
    if is_other_task and (own := sessions.claim_task(call.name, session.agent, query.session, query.given_by)):
        session.task, session.label, session.given_by = own.task, own.label, own.call
        if not query.subagent_type:
            return replace(query, prompt=own.task)  # so that the entries for its real task come now
    if query.subagent_type and not query.start:
        label = _label(query.task_label, sessions.users_prompt(call.name, session))
        given = Delegation(session.agent, query.call, query.subagent_type, query.prompt, label)
        sessions.delegate(call.name, query.session, given)
        return replace(query, prompt="")
    if query.subagent_type and not (query.prompt or session.given_by):
        if taken := sessions.take_task(call.name, session.agent, query.session, query.subagent_type):
            session.task, session.label, session.given_by = taken.task, taken.label, taken.call
    elif query_terms.weigh(query.prompt):  # "Yes, go ahead" is no new task
        session.task = query.prompt
    return query


def _label(description: str, prompt: str) -> str:
    """What teammates may be shown of a task. An agent may describe one in its user's own words, which stay private."""
    words, typed = (" ".join(re.findall(r"\w+", text.casefold())) for text in (description, prompt))
    is_long_part = words in typed and (len(words.split()) >= _QUOTE_WORDS or len(words) > len(typed) / 2)
    if is_long_part or (typed and typed in words):
        return ""
    return validation.clipped(" ".join(redacted(description).split())[: limits.TASK_LABEL])


async def _absent(book: OpenBook, agent: str, at_work: set[str]) -> dict[str, bool]:
    """The agent's subagents that have notices and are not seen at work, each with whether it is known to have ended."""
    waiting = await book.read(lambda db, at: notices.waiting_under(Lens(db, at, agent)))
    if not (absent := [name for name in waiting if name not in at_work]):
        return {}
    return await book.writer.consult(lambda state: {n: cursor_of(state, n, _ENDED) is not None for n in absent})


async def _tell(call: ContextCall, book: OpenBook, query: CatchUp, is_idle: bool = False) -> Update:
    session, agent = call.session, call.session.agent
    async with session.turn:
        await flush_for_notices(book)
        if book.acts.holds_others_edits(agent, session.context, query.paths):
            await book.acts.flush()
        absent = await _absent(book, agent, call.sessions.at_work(call.name)) if query.adopt else {}
        if session.position is None and not session.unbriefed:
            session.position = await book.writer.cursor(agent, _cursor(query))
        starting = not query.ending and (session.unbriefed or session.position is None)
        finder = await retrieval.finder_for(book, relevant.work_in_hand(query, session, starting), query.within)
        update = await book.read(lambda db, at: compose(db, at, agent, query, session, finder, starting, absent))
        await _record_showing(book, session, query, update)
        if await call.caller_left():  # the caller's deadline has passed, so all this must be said again
            return Update(text="")
        if query.compacted and session.position is not None:
            _forget_what_was_said(call)
        else:
            _count_as_told(book, session, query, update, starting)
        remind = not is_idle and _reminds(session, query, update.has_recorded)
        is_ending = session.ended if is_idle else query.ending
        session.ended = is_ending and not (update.text or remind)  # either gives the agent another turn
        if session.ended and not is_idle:
            await _record_ending(book, session, query, update.position)
    return Update(
        text=update.text,
        ids=update.ids,
        corrects=not all(notices.is_question(notice) for _, notice in update.notices),
        open_conflicts=update.open_conflicts,
        new_conflicts=update.new_conflicts,
        remind=remind,
    )


async def _record_showing(book: OpenBook, session: Session, query: CatchUp, update: ComposedUpdate) -> None:
    """Before the reply leaves, so that no crash can cost the context a correction or a stop."""
    told = [notice for _, notice in update.notices]
    shown = [hit.id for hit in update.hits if hit.id not in update.general]
    shown += sorted(update.again)
    shown += [side.id for suspicion in (*update.asked, *update.doubts) for side in suspicion.entries]
    shown += [notice.by for notice in told if notice.by and notice.change == "superseded"]
    marks: dict[Mark, Iterable[str]] = {"briefed": sorted(update.general), "shown": shown}
    if query.start and not query.compacted:
        marks["started"] = ()
    mark(book, session, update.seq, marks)
    if (
        book.readings.note(session.agent, [*update.hits, *update.asked, *update.doubts, *told], update.seq)
        or update.hits
    ):
        await book.readings.stored()


def _count_as_told(book: OpenBook, session: Session, query: CatchUp, update: ComposedUpdate, starting: bool) -> None:
    agent = session.agent
    if starting:
        session.said, session.began = set(query.said), session.began or update.position
        session.unbriefed = False
    session.said.update(update.ids)
    session.in_passing = (session.in_passing | update.general) - update.again
    session.met.update(update.met)
    session.position = max(session.position or 0, update.position)
    records = [Submission(owner, commands.Acknowledge(notice_id=notice.id)) for owner, notice in update.notices]
    if asked := tuple(suspicion.id for suspicion in update.asked):
        session.asked.update(asked)
        records.append(Submission(agent, commands.NoteAsked(suspicions=asked)))
    if starting or update.text or update.new_conflicts or (query.said and query.shared_name):
        records.append(Submission(agent, commands.MoveCursor(name=_cursor(query), after=update.position)))
    book.readings.queue(records)
    heard = [notice.entry for _, notice in update.notices if not notices.is_question(notice)]
    mark(book, session, update.seq, {"heard": heard})


def _forget_what_was_said(call: ContextCall) -> None:
    """A compaction does not say whose context it emptied, the main agent's or a subagent's."""
    call.session.unbriefed = False
    for session in call.sessions.under(call.name, call.session.agent):
        if session.context == call.session.context:
            session.said = {each for each in session.said if each.startswith("n")}  # notices were acknowledged
            session.met.clear()


async def _record_ending(book: OpenBook, session: Session, query: CatchUp, position: int) -> None:
    if not query.shared_name:
        book.readings.queue([Submission(session.agent, commands.MoveCursor(name=_ENDED, after=position))])
    if session.has_acts:
        session.has_acts = False
        await book.acts.flush()
        book.acts.forget(session.agent, session.context)
        mark(book, session, book.event_log.head, {"ended": ()})


def _cursor(query: CatchUp) -> str:
    return f"session:{query.session}"


def _reminds(session: Session, query: CatchUp, has_recorded: bool) -> bool:
    remind = query.ending and session.has_edited and not (has_recorded or session.reminded or query.shared_name)
    session.reminded |= remind
    return remind
