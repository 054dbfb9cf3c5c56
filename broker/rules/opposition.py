"""Who opposes whom, and how conflicts open, grow and shrink as entries come and go."""

from collections.abc import Collection, Iterable

from minutebook.broker.rules.draft import Draft
from minutebook.broker.rules.evolve_conflicts import without
from minutebook.broker.rules.state import ON_TOPIC, ConflictRow, EntryRow, owned
from minutebook.model import events
from minutebook.model.events import BOOK, Cause, Words
from minutebook.model.periods import overlap
from minutebook.model.records import CHECKPOINT_TOPIC


def agree(one: EntryRow, other: EntryRow) -> bool:
    """Compare values if both entries have one. Otherwise compare the texts, or one's text with the other's value."""
    if one.value and other.value:
        return one.value == other.value
    return one.wording in (other.wording, other.value) or other.wording == one.value


def can_oppose(one: EntryRow, other: EntryRow) -> bool:
    return "episode" not in (one.kind, other.kind)


def differ(one: EntryRow, other: EntryRow) -> bool:
    return one.id != other.id and can_oppose(one, other) and not agree(one, other)


def audience_of(one: EntryRow, other: EntryRow) -> str:
    """A dispute is private if either side is."""
    return other.audience if one.audience == BOOK else one.audience


def on_topic(draft: Draft, entry: EntryRow) -> list[EntryRow]:
    """The other live entries with the same topic and an overlapping period. A shared entry sees no private ones."""
    if not entry.topic or entry.kind == "episode":
        return []
    audiences = dict.fromkeys((BOOK, entry.audience))
    ids = [i for audience in audiences for i in draft.state.get(ON_TOPIC, owned(audience, entry.topic)) or ()]
    return [other for other in map(draft.state.entry, ids) if other.id != entry.id and overlap(entry, other)]


def oppose_on_topic(draft: Draft, entry: EntryRow, sparing: Iterable[EntryRow] = ()) -> None:
    if entry.topic in (None, CHECKPOINT_TOPIC):  # each agent has its own checkpoint, so those do not conflict
        return
    spared = {other.id for other in sparing}
    rivals = [other for other in on_topic(draft, entry) if other.id not in spared and not agree(entry, other)]
    oppose(draft, entry, rivals, "topic")


def oppose(
    draft: Draft,
    entry: EntryRow,
    rivals: Iterable[EntryRow],
    cause: Cause,
    why: str | None = None,
    replacing: str | None = None,
    detector: str | None = None,
    told: str | None = None,
    leaving: str | None = None,
) -> bool:
    """Record that an entry opposes its rivals. Returns False if every pair was already in conflict or dismissed.

    The entries on one topic share a conflict, and every other pair has its own. If the entry rewords a side, `leaving`
    names that side, and the entry takes its place in the conflict.
    """
    entry = draft.state.entry(entry.id)
    known = set(draft.state.opponents(entry.id, (entry.audience, *events.audiences(draft.agent))))
    fresh = {r.id: draft.state.entry(r.id) for r in rivals if r.id not in known and r.id not in entry.dismissed}
    groups: dict[tuple[str, str | None], list[EntryRow]] = {}
    for rival in fresh.values():
        apart = None if entry.topic and rival.topic == entry.topic else rival.id
        groups.setdefault((audience_of(entry, rival), apart), []).append(rival)
    for (audience, _), group in groups.items():
        newcomers = [row.id for row in (*group, entry)]
        present = map(draft.state.conflict, dict.fromkeys(i for row in (*group, entry) for i in row.conflicts))
        joined = next(
            (c.id for c in present if c.audience == audience and has_room(draft, c, newcomers, leaving)), None
        )
        draft.emit(
            (events.ConflictJoined if joined else events.ConflictOpened)(
                audience=audience,
                conflict=joined or draft.new_id("c"),
                cause=cause,
                opposes={entry.id: tuple(rival.id for rival in group)},
                replacing=replacing,
                detector=detector,
                told=told,
                words=Words(why=why),
            )
        )
    return bool(fresh)


def has_room(draft: Draft, conflict: ConflictRow, newcomers: Iterable[str], leaving: str | None = None) -> bool:
    """Whether the conflict, with the newcomers, would still have only two sides, or only sides on one topic."""
    sides = {*conflict.sides, *newcomers} - {leaving}
    topics = {draft.state.entry(side).topic for side in sides if side}
    return len(sides) == 2 or (len(topics) == 1 and None not in topics)


def inherit_opponents(draft: Draft, old: EntryRow, new: EntryRow, sparing: Collection[str] = ()) -> None:
    """Make `new`, which replaces `old`, oppose what `old` opposed, except for the entries in `sparing`.

    If `new` is itself an opponent of `old`, then `old` is giving way, and nothing is inherited.
    """
    opponents = draft.state.opponents(old.id, (old.audience,))
    if new.id not in opponents and new.audience == old.audience:
        others = (draft.state.entry(other) for other in opponents if other not in sparing)
        rivals = [other for other in others if differ(other, new) and overlap(other, new)]
        oppose(draft, new, rivals, "supersession", leaving=old.id)


def withdraw(draft: Draft, ended: Iterable[EntryRow]) -> None:
    """Take entries that are no longer live out of their conflicts, private ones of other agents included."""
    ids = dict.fromkeys(conflict for entry in ended for conflict in draft.state.entry(entry.id).conflicts)
    for conflict_id in ids:
        narrow(draft, draft.state.conflict(conflict_id))


def narrow(
    draft: Draft,
    conflict: ConflictRow,
    kept: str | None = None,
    dismissed: tuple[str, str] | None = None,
    why: str | None = None,
) -> None:
    """Drop the sides that are not live or oppose nobody any more, and close the conflict if none is left."""
    ended = tuple(side for side in conflict.sides if not draft.state.entry(side).live)
    remaining = without(conflict.sides, ended, dismissed)
    audience, words = conflict.audience, Words(why=why)
    if remaining:
        left = tuple(side for side in conflict.sides if side not in remaining)
        draft.emit(
            events.ConflictNarrowed(
                audience=audience, conflict=conflict.id, left=left, kept=kept, dismissed=dismissed, words=words
            )
        )
    elif dismissed:
        draft.emit(events.ConflictDismissed(audience=audience, conflict=conflict.id, words=words))
    else:
        draft.emit(
            events.ConflictResolved(
                audience=audience, conflict=conflict.id, how="keep" if kept else "lapse", kept=kept, words=words
            )
        )
