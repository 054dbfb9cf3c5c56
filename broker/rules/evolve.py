"""How each event changes the rules' state."""

from datetime import datetime, timedelta
from typing import assert_never

from msgspec.structs import replace

from minutebook.broker.rules.evolve_conflicts import apply_to_conflict, apply_to_suspicion
from minutebook.broker.rules.state import (
    CLOCK,
    CURSORS,
    ENTRIES,
    ERASED,
    KEYS,
    LEFT,
    ON_TOPIC,
    PINNED,
    SETTINGS,
    SHOWN,
    WEBHOOK,
    WITH_TEXT,
    Clock,
    EntryRow,
    KeyRow,
    ShownRow,
    State,
    WebhookRow,
    digest,
    owned,
)
from minutebook.model import events, imported, limits, validation
from minutebook.model.events import AnyEvent, Change

_RETRY_KEY_LASTS = timedelta(seconds=limits.RETRY_KEY_LASTS)
_READING_LASTS = timedelta(seconds=limits.READING_LASTS)


def evolve(state: State, change: Change) -> None:
    for seq, event in change.numbered():
        apply(state, event, seq, change.at, change.agent)
    use_key(state, change)


def use_key(state: State, change: Change) -> None:
    """Store what a retry of the change will be told. Its events have been applied."""
    if not (change.key and change.result):
        return
    entry = state.get(ENTRIES, change.result)
    disputed = bool(entry and entry.conflicts)
    until = change.at + _RETRY_KEY_LASTS if change.key.startswith(events.EXPIRING) else None
    used = KeyRow(change.digest, change.result, change.last, _is_repeat(change), disputed, _unpinned(change), until)
    state.put(KEYS, owned(change.agent, change.key), used)
    if change.digest is None and not until and any(map(_has_lost_its_text, change.events)):
        state.put(ERASED, change.key, True)  # in format 1, an erasure stored no digest of the text


def _has_lost_its_text(event: AnyEvent) -> bool:
    return isinstance(event, events.EntryRecorded) and event.words.text is None


def _unpinned(change: Change) -> tuple[str, ...]:
    """The entries that lost their pin as a side effect. A requested unpinning is the change's first event."""
    return tuple(event.entry for event in change.events[1:] if isinstance(event, events.EntryUnpinned))


def _is_repeat(change: Change) -> bool:
    kinds = set(map(type, change.events))
    return events.EntryEndorsed in kinds and events.EntryRecorded not in kinds


def apply(state: State, event: AnyEvent, seq: int, at: datetime, agent: str) -> None:
    state.put(CLOCK, "", Clock(seq, at))
    match event:
        case events.EntryRecorded():
            _store_live(state, _with_old_disputes(state, row_of(event, agent)))
            for source in event.sources:
                state.amend(source, promoted=True)
            if event.sources:
                _link_copies(state, event.entry, event.sources[0])
        case events.EntryEndorsed():
            entry = state.entry(event.entry)
            # An endorsement counts as a review, and so clears staleness. It does not extend an expired period.
            if entry.stale or entry.review_by or event.commit:
                stale = tuple(cause for cause in entry.stale if cause == "expired")
                review_by = entry.review_by if entry.review_by and entry.review_by > at else None
                state.amend(entry.id, stale=stale, review_by=review_by, commit=event.commit or entry.commit)
        case events.EntrySuperseded():
            entry = state.entry(event.entry)
            opposed = state.opponents(entry.id, (entry.audience,)) if event.conflict else {}
            if entry.imported and not event.conflict:
                _remember_disputes(state, entry, heir=event.by)
            ended = replace(entry, status="superseded", superseded_by=event.by)
            _store_ended(state, replace(ended, lost_in=event.conflict, opposed=opposed, merged=event.merged))
            if (heir := state.entry(event.by)).unmerged and not (event.conflict or event.merged):
                state.amend(heir.id, replaced=(*heir.replaced, entry.id))
        case events.EntryRetracted():
            entry = state.entry(event.entry)
            if entry.imported:
                _remember_disputes(state, entry)
            _store_ended(state, replace(entry, status="retracted", superseded_by=None, lost_in=None, opposed={}))
        case events.EntryRestored():
            entry = state.entry(event.entry)
            _store_live(
                state, replace(entry, status="live", superseded_by=None, lost_in=None, opposed={}, merged=False)
            )
            for other, conflict_id in entry.opposed.items():
                if (fallen := state.entry(other)).lost_in:  # if the other loser is restored too, they oppose again
                    state.amend(other, opposed=fallen.opposed | {entry.id: conflict_id})
        case events.EntryPinned() | events.EntryUnpinned():
            pinned = isinstance(event, events.EntryPinned)
            state.amend(event.entry, pinned=pinned)
            if event.audience == events.BOOK:
                others = tuple(other for other in state.get(PINNED, "") or () if other != event.entry)
                state.put(PINNED, "", (*others, event.entry) if pinned else others)
        case events.EntryArchived():
            _store_ended(state, replace(state.entry(event.entry), status="archived"))
        case events.EntryErased():  # `superseded_by` stays, so that a chain of supersessions is not broken
            _store_ended(
                state, replace(state.entry(event.entry), status="erased", lost_in=None, opposed={}, merged=False)
            )
            if event.mark:
                state.put(ERASED, event.mark, True)
        case events.EntryStale():
            state.amend(event.entry, stale=(*state.entry(event.entry).stale, event.cause))
        case events.EntryMoved():
            state.amend(event.entry, paths=event.words.paths, commit=event.commit or state.entry(event.entry).commit)
        case events.EntryLanded():
            state.amend(event.entry, unmerged=None, replaced=())
        case events.EntryOffered():
            state.amend(event.entry, offered=True)
        case events.EntryShared():
            _link_copies(state, event.entry, event.copy)
        case events.MergeProposed():
            state.amend(event.entry, proposed=event.into)
        case events.MergeDeclined():
            state.amend(event.entry, proposed=None, declined=(*state.entry(event.entry).declined, event.into))
        case events.WebhookSet():
            url, secret = event.words.source, event.words.value
            state.put(WEBHOOK, "", WebhookRow(url, secret, event.trusted, seq, agent) if url and secret else None)
        case events.BookConfigured():
            chosen = {"secrets": event.secrets, "curator": event.curator}
            state.put(SETTINGS, "", replace(state.settings, **{k: v for k, v in chosen.items() if v is not None}))
        case events.ConflictEvent():
            apply_to_conflict(state, event, seq, agent)
        case events.SuspicionEvent():
            apply_to_suspicion(state, event, agent)
        case events.CursorMoved():
            state.put(CURSORS, owned(agent, event.hash or digest(event.name)), event.after)
        case events.EntriesShown():
            for entry_id in event.entries:
                state.put(SHOWN, owned(agent, entry_id), ShownRow(event.at + _READING_LASTS))
        case events.Withheld() | events.WordsErased() | events.NoticeAcknowledged():
            pass
        case events.LlmRead() | events.LlmSpent():
            pass
        case events.SuspicionsAsked() | events.EntriesChecked() | events.ContextMarked() | events.ActRecorded():
            pass
        case events.TokenIssued() | events.TokenRevoked():
            pass  # these are in the book of tokens, which broker/tokens.py reads without the rules
        case _:
            assert_never(event)


def row_of(event: events.EntryRecorded, agent: str) -> EntryRow:
    words = event.words
    text = (words.text or "").strip()
    return EntryRow(
        id=event.entry,
        agent=agent,
        kind=event.kind,
        audience=event.audience,
        text=digest(text),
        wording=digest(validation.fold(text)),
        value=words.value and digest(validation.fold(words.value)),
        topic=words.topic,
        paths=words.paths,
        tags=words.tags,
        forbid=words.forbid,
        depends_on=event.depends_on,
        valid_from=event.valid_from,
        valid_until=event.valid_until,
        weight=event.weight or 1.0,
        link=(words.subject, words.relation, words.object) if words.subject else (),
        unmerged=digest(words.branch or "") if event.unmerged else None,
        commit=event.commit,
        review_by=event.review_by,
        imported=imported.is_file(words.source),
    )


def _remember_disputes(state: State, entry: EntryRow, heir: str | None = None) -> None:
    """Store the disputes that end with an imported entry, so that they resume if its text returns to the file.

    For a retraction they are stored under both texts, because the other side may also leave and return.
    """
    inherited = state.opponents(heir, (entry.audience,)) if heir else {}
    for other_id, conflict in state.opponents(entry.id, (entry.audience,)).items():
        if other_id not in inherited and other_id != heir:
            other = state.entry(other_id)
            for one, opponent in ((entry, other), (other, entry))[: 1 if heir else 2]:
                key = owned(one.audience, one.text)
                state.put(LEFT, key, (state.get(LEFT, key) or {}) | {opponent.id: conflict})


def _with_old_disputes(state: State, entry: EntryRow) -> EntryRow:
    """Give a newly imported entry the disputes that `_remember_disputes` stored for its text."""
    key = owned(entry.audience, entry.text)
    if not (entry.imported and (left := state.get(LEFT, key))):
        return entry
    state.put(LEFT, key, None)
    return replace(entry, returned_to=left)


def _link_copies(state: State, one: str, other: str) -> None:
    state.amend(one, copies=(*state.entry(one).copies, other))
    state.amend(other, copies=(*state.entry(other).copies, one))


def _count_as_dependent(state: State, entry: EntryRow, weight: int) -> None:
    for dependency in entry.depends_on:
        state.amend(dependency, supports=state.entry(dependency).supports + weight)


def _store_live(state: State, entry: EntryRow) -> None:
    """Store a live entry, and add it to the indexes by text and by topic."""
    state.put(ENTRIES, entry.id, entry)
    _count_as_dependent(state, entry, 1)
    if entry.kind == "episode":  # an episode never repeats or opposes another entry, so it needs no index
        return
    key = owned(entry.audience, entry.text)
    state.put(WITH_TEXT, key, (*(state.get(WITH_TEXT, key) or ()), entry.id)[-limits.TOPIC_ENTRIES :])
    if entry.topic:
        key = owned(entry.audience, entry.topic)
        state.put(ON_TOPIC, key, (*(state.get(ON_TOPIC, key) or ()), entry.id))


def _store_ended(state: State, entry: EntryRow) -> None:
    """Store an entry that is no longer live, and remove it from the indexes by text and by topic."""
    if state.entry(entry.id).live:
        _count_as_dependent(state, entry, -1)
    state.put(ENTRIES, entry.id, replace(entry, proposed=None))
    for table, name in ((WITH_TEXT, entry.text), (ON_TOPIC, entry.topic)):
        if name and (ids := state.get(table, key := owned(entry.audience, name))):
            state.put(table, key, tuple(other for other in ids if other != entry.id) or None)
