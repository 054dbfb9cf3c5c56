"""The rules for writing, replacing, disputing and withdrawing entries. Each returns the id for its receipt."""

from collections.abc import Callable

from minutebook.broker.rules.draft import Draft
from minutebook.broker.rules.evolve import row_of
from minutebook.broker.rules.opposition import (
    audience_of,
    can_oppose,
    differ,
    inherit_opponents,
    on_topic,
    oppose,
    oppose_on_topic,
    withdraw,
)
from minutebook.broker.rules.pins import inherit_pin, live_pins
from minutebook.broker.rules.state import ON_TOPIC, WITH_TEXT, EntryRow, digest, owned
from minutebook.model import commands, events, limits
from minutebook.model.errors import Invalid, Stale, TooLarge
from minutebook.model.events import BOOK, Cause, Words


def remember(draft: Draft, command: commands.Remember) -> str:
    audience = events.only(draft.agent) if command.private else BOOK
    entry = record(draft, command, command.text, command.kind, audience, command.topic)
    outdated = [
        other
        for other in (on_topic(draft, entry) if command.kind == "status" else ())
        if (other.kind, other.agent, other.audience) == ("status", draft.agent, audience)
        and not _is_protected(draft, other)
    ]
    if entry.topic:  # without one, it can neither replace nor oppose another entry here
        _replace(draft, outdated, entry)
    if entry.topic and len(draft.state.get(ON_TOPIC, owned(audience, entry.topic)) or ()) > limits.TOPIC_ENTRIES:
        raise TooLarge(
            f"the topic {entry.topic!r} has {limits.TOPIC_ENTRIES:,} live entries, which is the limit. "
            "Supersede some; for a running record, use the kind 'episode'"
        )
    return entry.id


def supersede(draft: Draft, command: commands.Supersede) -> str:
    """Compare-and-swap: if the old entry has been replaced already, the new entry opposes its replacement."""
    old = restore_if_archived(draft, draft.entry(command.entry_id))
    if not old.live and (old.kind == "episode" or not draft.successor(old.id)):
        fate = old.status if old.kind == "episode" or not old.superseded_by else "replaced, and then withdrawn"
        raise Stale(f"entry {old.id} was already {fate}. Record your text as a new entry")
    new = _entry_of_reply(draft, command, old)
    if new.audience not in (BOOK, old.audience):
        raise Invalid(f"the private entry {new.id} cannot supersede the shared entry {old.id}")
    if old.live and _is_protected(draft, old):
        _dispute(draft, new, old, "supersession", command.why or _why_protected(old), always=command.by is not None)
        return new.id
    if old.live:
        inherit_opponents(draft, old, new, sparing=command.agrees_with)
        _replace(draft, [old], new, command.why)
        return new.id
    heirs = filter(None, map(draft.successor, (old.id, *old.latecomers)))
    rivals = [heir for heir in heirs if differ(heir, new) and audience_of(heir, new) == old.audience]
    if not oppose(draft, new, rivals, "supersession", replacing=old.id) and command.by:
        raise Stale(f"entry {old.id} was already superseded by {old.superseded_by}")
    oppose_on_topic(draft, new)
    return new.id


def contradict(draft: Draft, command: commands.Contradict) -> str:
    disputed = _live_or_restored(draft, command.entry_id)
    new = _entry_of_reply(draft, command, disputed)
    if new.text == disputed.text and not command.by and not command.value:
        raise Invalid(f"that is the text of {disputed.id} itself")
    _dispute(draft, new, disputed, "claim", command.why, always=command.by is not None)
    return new.id


def endorse(draft: Draft, command: commands.Endorse) -> str:
    entry = _live_or_restored(draft, command.entry_id)
    _endorse(draft, entry, command)
    return entry.id


def retract(draft: Draft, command: commands.Retract) -> str:
    entry = draft.entry(command.entry_id)
    if entry.pinned or entry.agent != draft.agent:
        draft.require("reviewer", "retract a pinned entry or another agent's", instead="Contradict it instead")
    if not (entry.lost_in or entry.status == "archived"):  # retracting either kind keeps it from being restored
        draft.live_entry(entry.id)
    draft.emit(events.EntryRetracted(audience=entry.audience, entry=entry.id, words=Words(why=command.why)))
    withdraw(draft, [entry])
    return entry.id


def pin(draft: Draft, command: commands.Pin) -> str:
    draft.require("reviewer", "pin or unpin an entry")
    entry = _live_or_restored(draft, command.entry_id)
    core = live_pins(draft)
    if command.pinned and entry.audience == BOOK and entry.id not in core and len(core) >= limits.PINNED:
        raise TooLarge(f"{limits.PINNED} entries are pinned, which is as many as every brief can hold. Unpin one")
    event = events.EntryPinned if command.pinned else events.EntryUnpinned
    draft.emit(event(audience=entry.audience, entry=entry.id, words=Words(why=command.why)))
    return entry.id


def restore_if_archived(draft: Draft, entry: EntryRow) -> EntryRow:
    """An agent that acts on an archived entry shows that it is still in use."""
    if entry.status == "archived":
        revive(draft, entry, "It is in use again")
    return draft.state.entry(entry.id)


def revive(draft: Draft, entry: EntryRow, why: str | None) -> None:
    """Make an entry live again, together with any archived entries that it depends on."""
    draft.emit(events.EntryRestored(audience=entry.audience, entry=entry.id, words=Words(why=why)))
    restore_dependencies(draft, entry)
    oppose_on_topic(draft, entry)


def restore_dependencies(draft: Draft, entry: EntryRow) -> None:
    waiting = list(entry.depends_on)
    while waiting:
        if (dependency := draft.state.entry(waiting.pop())).status == "archived":
            words = Words(why="A live entry depends on it")
            draft.emit(events.EntryRestored(audience=dependency.audience, entry=dependency.id, words=words))
            oppose_on_topic(draft, dependency)
            waiting += dependency.depends_on


def record(
    draft: Draft,
    statement: commands.Statement,
    text: str,
    kind: str,
    audience: str,
    topic: str | None,
    paths: tuple[str, ...] = (),
    may_repeat: Callable[[EntryRow], bool] = lambda _: True,
    sources: tuple[str, ...] = (),
) -> EntryRow:
    """Write a new entry, or endorse a live entry that already says all of this. Returns whichever it was."""
    for dependency in map(draft.entry, statement.depends_on):
        if dependency.audience not in (BOOK, audience):
            raise Invalid(f"a shared entry cannot depend on the private entry {dependency.id}")
    event = events.EntryRecorded(
        audience=audience,
        entry=draft.new_id("e"),
        kind=kind,
        depends_on=statement.depends_on,
        valid_from=statement.valid_from,
        valid_until=statement.valid_until,
        weight=None if statement.weight == 1 else statement.weight,
        review_by=statement.review_by,
        commit=statement.commit if statement.paths or paths or statement.unmerged else None,
        uncommitted=statement.uncommitted if statement.paths or paths else (),
        unmerged=statement.unmerged,
        sources=sources,
        words=Words(
            text=text,
            why=statement.why,
            topic=topic,
            value=statement.value,
            paths=statement.paths or paths,
            tags=statement.tags,
            forbid=statement.forbid,
            source=statement.source,
            subject=statement.subject,
            relation=statement.relation,
            object=statement.object,
            branch=statement.branch,
        ),
    )
    same_text = () if kind == "episode" else draft.state.get(WITH_TEXT, owned(audience, digest(text.strip()))) or ()
    for known in map(draft.state.entry, same_text):
        if may_repeat(known) and _adds_nothing(row_of(event, draft.agent), known):
            _endorse(draft, known, statement)
            if known.unmerged and statement.branch and not statement.unmerged:  # the repeat came from the trunk
                draft.emit(events.EntryLanded(audience=known.audience, entry=known.id))
            return known
    draft.emit(event)
    restore_dependencies(draft, new := draft.state.entry(event.entry))
    return new


def _adds_nothing(new: EntryRow, known: EntryRow) -> bool:
    """Whether `new` only repeats `known`. The same text with another topic, value, period or path does not."""
    return (
        new.kind in ("fact", known.kind)
        and new.topic in (None, known.topic)
        and new.value in (None, known.value)
        and (new.valid_from, new.valid_until) == (known.valid_from, known.valid_until)
        and (None in (new.unmerged, known.unmerged) or new.unmerged == known.unmerged)  # either may be abandoned
        and new.review_by in (None, known.review_by)
        and new.weight in (1, known.weight)
        and new.link in ((), known.link)
        and set(new.paths) <= set(known.paths)
        and set(new.tags) <= set(known.tags)
        and set(new.forbid) <= set(known.forbid)
        and set(new.depends_on) <= set(known.depends_on)
    )


def _live_or_restored(draft: Draft, entry_id: str) -> EntryRow:
    return draft.live_entry(restore_if_archived(draft, draft.entry(entry_id)).id)


def _entry_of_reply(draft: Draft, reply: commands.Reply, target: EntryRow) -> EntryRow:
    """The existing entry that a reply names, or a new entry with the target's kind, audience, topic and paths."""
    if reply.text is not None:
        inherited = target.kind, target.audience, target.topic, target.paths
        return record(draft, reply, reply.text, *inherited, may_repeat=lambda known: known.id != target.id)
    if reply.by == target.id:
        raise Invalid(f"entry {target.id} cannot be linked with itself")
    return draft.live_entry(str(reply.by))


def _dispute(draft: Draft, new: EntryRow, disputed: EntryRow, cause: Cause, why: str | None, always: bool) -> None:
    """Make `new` oppose `disputed`.

    With `always`, a pair that is already in conflict gets a comment, so that the command still writes an event.
    """
    if not can_oppose(new, disputed):
        raise Invalid("an episode records what happened, and never conflicts")
    if conflict := new.dismissed.get(disputed.id):
        raise Stale(f"{new.id} and {disputed.id} were found not to conflict. A reviewer can reopen {conflict}")
    if not oppose(draft, new, [disputed], cause, why) and always:
        known = draft.state.conflict(draft.opponents(new)[disputed.id])
        words = Words(why=why or f"{new.id} contradicts {disputed.id}")
        draft.emit(
            events.ConflictCommented(audience=known.audience, conflict=known.id, declares=cause == "claim", words=words)
        )
    oppose_on_topic(draft, new)


def _is_protected(draft: Draft, old: EntryRow) -> bool:
    """A writer cannot end a dispute by replacing the other side, nor replace what a reviewer has pinned."""
    contested = draft.state.opponents(old.id, (BOOK,)) and old.agent != draft.agent
    return bool(old.pinned or contested) and not draft.is_at_least("reviewer")


def _why_protected(old: EntryRow) -> str:
    return f"It was written to replace {old.id}, which is {'pinned' if old.pinned else 'contested'}"


def _replace(draft: Draft, outdated: list[EntryRow], new: EntryRow, why: str | None = None) -> None:
    # The new entry joins first, so that a conflict carries on under its id when a side is reworded.
    oppose_on_topic(draft, new, sparing=outdated)
    for old in outdated:
        draft.emit(events.EntrySuperseded(audience=old.audience, entry=old.id, by=new.id, words=Words(why=why)))
    inherit_pin(draft, outdated, new)
    withdraw(draft, outdated)


def _endorse(draft: Draft, entry: EntryRow, command: commands.Endorse | commands.Statement) -> None:
    draft.emit(
        events.EntryEndorsed(
            audience=entry.audience,
            entry=entry.id,
            repeat=isinstance(command, commands.Statement),
            commit=command.commit if entry.paths else None,
            uncommitted=command.uncommitted if entry.paths else (),
            words=Words(why=command.why),
        )
    )
