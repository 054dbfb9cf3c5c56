"""The rules for what the detector finds, and for answering its suspicions."""

from typing import TypedDict

from minutebook.broker.rules.draft import Draft
from minutebook.broker.rules.evolve_conflicts import without
from minutebook.broker.rules.opposition import audience_of, can_oppose, oppose
from minutebook.broker.rules.state import EntryRow, SuspicionRow
from minutebook.model import commands, events
from minutebook.model.errors import Stale
from minutebook.model.events import BOOK, NODE, Words
from minutebook.model.periods import overlap

_ENDS_AN_ENTRY = events.EntrySuperseded | events.EntryRetracted | events.EntryArchived | events.EntryErased


class _Subject(TypedDict):
    """The fields that all events of a suspicion have."""

    audience: str
    suspicion: str
    entry: str
    by: str


def report_checks(draft: Draft, command: commands.ReportChecks) -> None:
    for flag in command.flags:
        _act_on(draft, flag, command.detector, command.told)
    if command.checked:
        draft.emit(events.EntriesChecked(audience=NODE, entries=command.checked, detector=command.detector))


def report_opinions(draft: Draft, command: commands.ReportOpinions) -> None:
    """The second judge can do no more than a writer. What others have answered meanwhile stands."""
    for flag in command.flags:
        suspected = draft.state.entry(flag.entry).suspected.get(flag.other)
        _act_on(draft, flag, command.detector, told=False)
        if suspected and (became := draft.opponents(draft.state.entry(flag.entry)).get(flag.other)):
            subject = _subject(draft.state.suspicion(suspected))
            draft.emit(events.SuspicionConfirmed(**subject, became=became, words=Words(why=flag.reason)))
    for suspicion_id, reason in command.cleared.items():
        suspicion = draft.state.suspicion(suspicion_id)
        if suspicion.status == "open" and not _pinned(draft, suspicion):
            draft.emit(events.SuspicionCleared(**_subject(suspicion), words=Words(why=reason)))
    draft.emit(
        events.LlmRead(
            audience=NODE, entry=command.entry, detector=command.detector, as_of=command.as_of, refused=command.refused
        )
    )


def withdraw_pair(draft: Draft, command: commands.WithdrawPair) -> None:
    """The detector takes back a pair. Unlike a dismissal this is no ruling, so the pair can be raised again."""
    conflict = draft.state.conflict(command.conflict_id)
    if conflict.touched or command.pair[1] not in conflict.sides.get(command.pair[0], ()):
        return
    audience = conflict.audience
    if remaining := without(conflict.sides, (), command.pair):
        left = tuple(side for side in conflict.sides if side not in remaining)
        draft.emit(events.ConflictNarrowed(audience=audience, conflict=conflict.id, left=left, withdrawn=command.pair))
    else:
        draft.emit(events.ConflictResolved(audience=audience, conflict=conflict.id, how="withdraw"))


def confirm(draft: Draft, command: commands.Confirm) -> str:
    """The second judge often answers before the writer who was asked, and must not have the last word for that."""
    suspicion = draft.suspicion(command.suspicion_id)
    entry, by = draft.state.entry(suspicion.entry), draft.state.entry(suspicion.by)
    overrules = (suspicion.status, suspicion.settled_by) == ("cleared", events.SECOND_JUDGE)
    if not (overrules and _is_undecided(draft, by, entry)):
        _with_status(draft, suspicion.id, "open")
    oppose(draft, by, [entry], "confirmation", command.why)
    became = draft.opponents(by)[entry.id]
    draft.emit(events.SuspicionConfirmed(**_subject(suspicion), became=became, words=Words(why=command.why)))
    return suspicion.id


def clear(draft: Draft, command: commands.Clear) -> str:
    suspicion = _with_status(draft, command.suspicion_id, "open")
    if pinned := _pinned(draft, suspicion):
        _require_reviewer(draft, suspicion, f"clear a suspicion against the pinned entry {pinned[0]}")
    draft.emit(events.SuspicionCleared(**_subject(suspicion), words=Words(why=command.why)))
    return suspicion.id


def reopen(draft: Draft, command: commands.ReopenSuspicion) -> str:
    suspicion = _with_status(draft, command.suspicion_id, "cleared")
    _require_reviewer(draft, suspicion, "reopen a suspicion")
    if not _is_undecided(draft, draft.live_entry(suspicion.by), draft.live_entry(suspicion.entry)):
        raise Stale(f"{suspicion.entry} and {suspicion.by} have been in a conflict since {suspicion.id} was cleared")
    draft.emit(events.SuspicionReopened(**_subject(suspicion), words=Words(why=command.why)))
    return suspicion.id


def note_asked(draft: Draft, command: commands.NoteAsked) -> None:
    draft.emit(events.SuspicionsAsked(audience=NODE, suspicions=command.suspicions))


def close_answered(draft: Draft) -> None:
    """Runs after every rule. Confirms a suspicion whose entries now conflict, and lapses one whose entry ended."""
    for event in list(draft.events):
        if isinstance(event, _ENDS_AN_ENTRY):
            for suspicion in map(draft.state.suspicion, draft.state.entry(event.entry).suspected.values()):
                draft.emit(events.SuspicionLapsed(**_subject(suspicion)))
        elif isinstance(event, events.Opposition | events.ConflictReopened):
            for one, other in events.pairs(event.opposes):
                if found := draft.state.entry(one).suspected.get(other):
                    subject = _subject(draft.state.suspicion(found))
                    draft.emit(events.SuspicionConfirmed(**subject, became=event.conflict))


def _act_on(draft: Draft, flag: commands.Flag, detector: str, told: bool) -> None:
    """The judge read views that may lag behind the log, so a flag that no longer applies is ignored."""
    entry, other = draft.state.entry(flag.entry), draft.state.entry(flag.other)
    if other.id in entry.cleared or not _is_undecided(draft, entry, other):
        return
    if flag.certain:
        oppose(draft, entry, [other], "detector", flag.reason, detector=detector, told=entry.agent if told else None)
    elif other.id not in entry.suspected:
        new = SuspicionRow(draft.new_id("s"), audience_of(entry, other), other.id, entry.id)
        asks, words = entry.agent if flag.ask else None, Words(why=flag.reason)
        draft.emit(events.SuspicionRaised(**_subject(new), detector=detector, asks=asks, words=words))


def _pinned(draft: Draft, suspicion: SuspicionRow) -> list[str]:
    return [entry_id for entry_id in (suspicion.entry, suspicion.by) if draft.state.entry(entry_id).pinned]


def _is_undecided(draft: Draft, entry: EntryRow, other: EntryRow) -> bool:
    """Whether two entries could conflict, and are neither in a conflict nor dismissed from one."""
    comparable = other.audience in (BOOK, entry.audience) and can_oppose(entry, other) and overlap(entry, other)
    on_record = other.id in entry.dismissed or other.id in draft.state.opponents(entry.id, (BOOK, entry.audience))
    return entry.live and other.live and comparable and not on_record


def _with_status(draft: Draft, suspicion_id: str, status: str) -> SuspicionRow:
    suspicion = draft.suspicion(suspicion_id)
    if suspicion.status != status:
        fate = {"open": "is open", "lapsed": "has lapsed, as one of its entries is no longer live"}.get(
            suspicion.status, f"was already {suspicion.status} by {suspicion.settled_by}"
        )
        raise Stale(f"suspicion {suspicion.id} {fate}")
    return suspicion


def _require_reviewer(draft: Draft, suspicion: SuspicionRow, to: str) -> None:
    if suspicion.audience == BOOK:  # no reviewer can see a private suspicion, so its owner settles it
        draft.require("reviewer", to, instead="Leave it for review")


def _subject(suspicion: SuspicionRow) -> _Subject:
    return {"audience": suspicion.audience, "suspicion": suspicion.id, "entry": suspicion.entry, "by": suspicion.by}
