"""Choosing and wording what fits in one update. It changes nothing, as the update may never reach its agent."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from minutebook.model import limits
from minutebook.model.context_requests import CatchUp
from minutebook.model.records import Act, Hit, Notice, Recalled, Suspicion, ids_in
from minutebook.projections.briefing import falls, news, relevant
from minutebook.projections.briefing.bearing import WorkSearch
from minutebook.projections.briefing.knowledge import Knowledge
from minutebook.projections.briefing.sessions import SILENCE, Session
from minutebook.projections.queries import acts, conflicts, history, notices, suspicions
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search.finder import Finder
from minutebook.prompt.budget import Selection, tokens
from minutebook.prompt.render import Recall, age, quoted, start_of

_FOR_NOTICES, _FOR_CONFLICTS, _FOR_SUSPICIONS = 0.5, 0.15, 0.25  # the largest share of the budget for each
_NOTICES = 20  # of each inbox
_SLACK = 100  # tokens for the frame, the headings and the dashes
_COUNTED = 1000
_QUOTED = 200  # characters
_ASKING = (
    "Unanswered: can these both hold? Call answer with the id as suspicion_id, or supersede the "
    "other entry by yours if yours replaces it. You will not be asked again."
)
_DOUBTS = "These bear on your work and may clash. If they do, call answer with holds=false or tell your user:"
_MORE_NEWS = "{count} more new entries did not fit: use recall."
_MORE_GOVERNING = "{count} more entries govern it: use recall with paths."


@dataclass
class ComposedUpdate:
    """An update that has yet to reach its agent."""

    seq: int  # the event as of which it was composed
    position: int  # how far the agent has then heard the news
    text: str
    hits: list[Hit]
    general: frozenset[str]  # the hits that are there whatever the task
    again: frozenset[str]  # the entries that bear on the work, and were said before only in passing
    met: list[tuple[str, str, str]]  # the teammates at work that it tells of, as in `Session.met`
    notices: list[tuple[str, Notice]]  # each with the agent whose inbox has it
    asked: list[Suspicion]
    doubts: list[Suspicion]  # those that it only mentions, as they bear on the work
    ids: list[str]  # of the records that the text shows
    open_conflicts: int
    new_conflicts: bool
    has_recorded: bool


def compose(
    db: sqlite3.Connection,
    position: int,
    agent: str,
    query: CatchUp,
    session: Session,
    finder: Finder,
    starting: bool,
    absent: dict[str, bool],
) -> ComposedUpdate:
    lens = Lens(db, position, agent)
    said = set(query.said) if starting else set(session.said)
    budget = query.budget or (limits.BRIEF_TOKENS if starting else limits.NEWS_TOKENS)
    room = budget - tokens(_MORE_NEWS + _MORE_GOVERNING * bool(query.paths)) - 20  # for the frame around it
    lines: list[str] = []
    ids: list[str] = []
    met: list[tuple[str, str, str]] = []
    doubts: list[Suspicion] = []

    def say(heading: str, line: str, share: float) -> bool:
        nonlocal room
        added = [line] if heading in lines else [heading, line]
        cost = sum(tokens(each) + 1 for each in added)
        if cost > room - (1 - share) * budget and (lines or cost > room):
            return False
        lines.extend(added)
        room -= cost
        return True

    has_work = not query.ending and (query.paths or finder.work.task.terms)
    search = WorkSearch(lens, finder) if has_work else None
    owed = [(o, n) for o, n in _notices(lens, session, search, said, absent, query.ending) if n.id not in session.said]
    if not (query.budget or starting):  # corrections that queue would come after the acts that rest on them
        wanted = sum(tokens(notice.text) for _, notice in owed[:_NOTICES])
        room += min(max(wanted - int(_FOR_NOTICES * budget) + _SLACK, 0), limits.CORRECTION_TOKENS)
    told: list[tuple[str, Notice]] = []
    for owner, notice in owed:
        whose = "" if owner == agent else f"(for your subagent {quoted(owner)}, which has ended) "
        fits = tokens(whose + notice.text) < budget - 100  # a longer notice would never find room
        words = notice.text if fits else f"{notice.entry} was {notice.change}: use history to see how."
        is_repeat = owner == agent and falls.mirrors(notice, (each for _, each in told))
        if is_repeat or say("Corrections:", f"- {whose}{words}", _FOR_NOTICES):
            told.append((owner, notice))
            ids += ids_in(notice) if fits else [notice.id]
    said.update(ids)
    opened = [] if starting or query.ending else news.new_conflicts(lens, session.position or 0)
    for conflict in opened:
        sides = ", ".join(side.id for side in conflict.entries[:6])
        line = f"- [{conflict.id}] between {sides}: {quoted(conflict.reason[:_QUOTED])}"
        if conflict.id not in said and say("New conflicts:", line, _FOR_NOTICES + _FOR_CONFLICTS):
            ids.append(conflict.id)

    # A suspicion that a tool's reply has just shown waits for the next update, as the agent may be about to answer.
    waiting = [] if query.ending else suspicions.unasked(lens, limits.SUSPICIONS_ASKED)
    fresh = [each for each in waiting if each.id not in query.said and each.id not in session.asked]
    asked = [each for each in fresh if say(_ASKING, _question(each), _FOR_NOTICES + _FOR_CONFLICTS + _FOR_SUSPICIONS)]
    known = said | session.asked | {each.id for each in fresh}
    for each in falls.doubts(lens, search, known, in_use=said - session.in_passing) if search else ():
        if say(_DOUBTS, _question(each), _FOR_NOTICES + _FOR_CONFLICTS + _FOR_SUSPICIONS):
            doubts.append(each)

    for key, act in _at_work(lens, query, session).items():
        if say("At work on the same file:", _teammate(act), 1):
            met.append(key)

    chosen = relevant.Chosen(Selection(0, 0))
    if starting:
        chosen = relevant.for_brief(lens, query, finder, said, max(room, 0))
    elif not query.ending:
        chosen = relevant.for_update(lens, query, session, finder, search, said, max(room, 0))
    selection = chosen.selection
    entries = Recall(Recalled(hits=selection.hits, at=selection.now, books=[finder.book]), query.branch).render()
    left = {_MORE_GOVERNING: chosen.governing_left, _MORE_NEWS: chosen.news_left}
    open_conflicts = conflicts.count_open(lens)
    return ComposedUpdate(
        seq=position,
        position=(session.position or 0) if query.ending else position,
        text="\n".join(
            filter(None, [*lines, entries, *(line.format(count=_count(n)) for line, n in left.items() if n)])
        ),
        hits=selection.hits,
        general=chosen.general,
        again=chosen.again,
        met=met,
        notices=told,
        asked=asked,
        doubts=doubts,
        ids=list(dict.fromkeys([*ids, *(each.id for each in asked + doubts), *(hit.id for hit in selection.hits)])),
        open_conflicts=open_conflicts,
        new_conflicts=bool(open_conflicts if starting else opened),
        has_recorded=query.ending and history.has_written_after(lens, session.began),
    )


def _notices(
    lens: Lens, session: Session, search: WorkSearch | None, said: set[str], absent: dict[str, bool], ending: bool
) -> list[tuple[str, Notice]]:
    """The corrections that this context is owed, the notices of its name, and those of its absent subagents.

    Those that bear on the work come first, as an update has room for few.
    Of the subagents' notices only those on shared entries are passed on. An agent that is ending is asked nothing.
    """
    now = datetime.now(UTC)
    knowledge = Knowledge(lens, session.context)
    unheard = knowledge.corrections(paths := list(session.paths))
    pressing = falls.to_tell(knowledge, search, unheard, said, paths) if search else []
    owed = {fall.entry.id: fall for fall in [*pressing, *unheard][:_NOTICES]}
    by_name = [
        (owner, notice)
        for owner, notice in notices.most_pressing(lens, [lens.agent, *absent], _NOTICES)
        if not (ending and notices.is_question(notice))
        and (
            owner == lens.agent
            or ((absent[owner] or (now - notice.at).total_seconds() > SILENCE) and notices.is_shared(lens, notice))
        )
    ]
    covered = {notice.entry for _, notice in by_name if not notices.is_question(notice)}
    own = [(lens.agent, knowledge.notice(fall)) for entry, fall in owed.items() if entry not in covered]
    places = {fall.entry.id: place for place, fall in enumerate(pressing)}
    return sorted([*own, *by_name], key=lambda each: places.get(each[1].entry, len(places)))


def _count(left: int) -> str:
    """Governing entries are counted only so far, so that the cost does not grow with the book."""
    return f"{left}" if left <= _COUNTED else f"Over {_COUNTED:,}"


def _at_work(lens: Lens, query: CatchUp, session: Session) -> dict[tuple[str, str, str], Act]:
    since = datetime.now(UTC) - timedelta(seconds=limits.AT_WORK)
    found = acts.others_at_work(lens, session.context, query.paths, since) if query.paths else {}
    return {key: act for key, act in found.items() if key not in session.met}


def _teammate(act: Act) -> str:
    branch = f" on the branch {quoted(act.branch)}" if act.branch else ""
    task = f", for the task {quoted(act.task)}" if act.task else ""
    return f"- {quoted(act.agent)} changed {quoted(act.paths[0])} {age(act.at)}{branch}{task}"


def _question(suspicion: Suspicion) -> str:
    sides = (f"{side.id} by {quoted(side.agent)} {quoted(start_of(side.text, _QUOTED))}" for side in suspicion.entries)
    return f"- [{suspicion.id}] {' and '.join(sides)}"
