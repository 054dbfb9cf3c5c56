"""The rules of a book: a pure function from its state and a command to events or a refusal.

No I/O, no clock and no randomness: the time comes in as an argument, and ids are made from it. `decide` leaves
the state as it was; `evolve` is the only way in which state changes, on a write and on a replay alike.
"""

import hashlib
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from minutebook.broker.rules import (
    conflicts,
    curation,
    entries,
    erasure,
    internal,
    pins,
    reopening,
    staleness,
    suspicions,
)
from minutebook.broker.rules.draft import Draft
from minutebook.broker.rules.evolve import evolve, use_key
from minutebook.broker.rules.state import CURSORS, ENTRIES, KEYS, KeyRow, State, digest, owned
from minutebook.model import commands, limits, wire
from minutebook.model.commands import Command
from minutebook.model.errors import KeyReused
from minutebook.model.events import EXPIRING, Change, ConflictResolved, EntrySuperseded, audiences
from minutebook.secrets import redacted, screened

__all__ = [
    "COMMANDS",
    "TAGS",
    "Outcome",
    "Submission",
    "attempt",
    "cursor_of",
    "decide",
    "evolve",
    "outcome_of",
    "would_oppose",
    "would_overturn",
]


class Submission(msgspec.Struct, frozen=True):
    """A command, and who gives it."""

    agent: str
    command: Command
    role: str = "admin"


class Outcome(msgspec.Struct, frozen=True):
    """What a receipt is made from."""

    id: str
    seq: int
    repeat: bool = False
    disputed: bool = False  # the receipt has a conflict or a suspicion to show
    warnings: tuple[str, ...] = ()


# Each command's tag, class and rule. A tag must never change: it is in the stored digest of every idempotency key,
# and names the command between nodes.
_TABLE: list[tuple[str, type[Command], Callable[[Draft, Any], str | None]]] = [
    ("Remember", commands.Remember, entries.remember),
    ("Supersede", commands.Supersede, entries.supersede),
    ("Contradict", commands.Contradict, entries.contradict),
    ("Endorse", commands.Endorse, entries.endorse),
    ("Retract", commands.Retract, entries.retract),
    ("Pin", commands.Pin, entries.pin),
    ("Resolve", commands.Resolve, conflicts.resolve),
    ("Concede", commands.Concede, conflicts.concede),
    ("Reopen", commands.Reopen, reopening.reopen),
    ("AddComment", commands.AddComment, conflicts.comment),
    ("Archive", commands.Archive, curation.archive),
    ("BringBack", commands.BringBack, curation.bring_back),
    ("Restore", commands.Restore, curation.restore),
    ("Promote", commands.Promote, curation.promote),
    ("Offer", commands.Offer, curation.offer),
    ("Publish", commands.Publish, curation.publish),
    ("ProposeMerge", commands.ProposeMerge, curation.propose_merge),
    ("SettleMerges", commands.SettleMerges, curation.settle_merges),
    ("Configure", commands.Configure, curation.configure),
    ("KeepWebhook", commands.KeepWebhook, curation.keep_webhook),
    ("MarkStale", commands.MarkStale, staleness.mark_stale),
    ("Lapse", commands.Lapse, staleness.lapse),
    ("Move", commands.Move, staleness.move),
    ("Land", commands.Land, staleness.land),
    ("Abandon", commands.Abandon, staleness.abandon),
    ("Erase", commands.Erase, erasure.erase),
    ("EraseEntries", commands.EraseEntries, erasure.erase_entries),
    ("EraseWords", commands.EraseWords, erasure.erase_words),
    ("MoveCursor", commands.MoveCursor, internal.move_cursor),
    ("NoteShown", commands.NoteShown, internal.note_shown),
    ("MarkContext", commands.MarkContext, internal.mark_context),
    ("RecordAct", commands.RecordAct, internal.record_act),
    ("Acknowledge", commands.Acknowledge, internal.acknowledge),
    ("ReportChecks", commands.ReportChecks, suspicions.report_checks),
    ("ReportOpinions", commands.ReportOpinions, suspicions.report_opinions),
    ("NoteSpent", commands.NoteSpent, internal.note_spent),
    ("WithdrawPair", commands.WithdrawPair, suspicions.withdraw_pair),
    ("Confirm", commands.Confirm, suspicions.confirm),
    ("Clear", commands.Clear, suspicions.clear),
    ("ReopenSuspicion", commands.ReopenSuspicion, suspicions.reopen),
    ("NoteAsked", commands.NoteAsked, suspicions.note_asked),
]
COMMANDS = {tag: command for tag, command, _ in _TABLE}
TAGS = {command: tag for tag, command, _ in _TABLE}
_RULES = {command: rule for _, command, rule in _TABLE}
_OPEN_TO_READERS = (
    commands.MarkContext | commands.MoveCursor | commands.NoteShown | commands.NoteAsked | commands.Acknowledge
)
# The first two have no text, and the last holds a secret.
_UNSCREENED = commands.NoteShown | commands.MarkContext | commands.KeepWebhook
# Workers give these, so there is nobody to refuse, and a secret is redacted.
_QUOTING = commands.ReportChecks | commands.ReportOpinions | commands.Promote | commands.RecordAct
_NOT_IN_DIGEST = ("wait", "commit", "uncommitted", "branch", "unmerged", "secret")  # fields a retry may change


def decide(state: State, submission: Submission, now: datetime) -> Change | None:
    """The change that a command makes; None if it is a retry, or has no effect. Raises if it is refused."""
    return attempt(state, submission, now)[0]


def attempt(state: State, submission: Submission, now: datetime) -> tuple[Change | None, State]:
    """As `decide`, and also a layer over `state` that holds what `evolve` would make of the change."""
    given = submission.command
    if isinstance(given, commands.Statement) and given.branch and (name := redacted(given.branch)) != given.branch:
        given = replace(given, branch=name)  # the client added the name, so a secret in it is redacted, never refused
    command = given if isinstance(given, _UNSCREENED) else screened(given, redact=True)
    erasure.refuse_reimport(state, command)
    key = command.key and _stored_key(command.key)
    content = _digest(command) if key else None
    if key and (used := state.get(KEYS, owned(submission.agent, key))):
        if used.digest not in (content, None):  # an erasure removes the digest
            raise KeyReused(f"the key {command.key!r} was already used for a different write")
        return None, State(state)
    draft = Draft(state, submission.agent, now, submission.role)
    if not isinstance(command, _OPEN_TO_READERS):
        draft.require("writer", "write")
    if command is not given and state.settings.secrets == "refuse" and not isinstance(command, _QUOTING):
        screened(given, redact=False)
    result = _RULES[type(command)](draft, command)
    reopening.bring_back_disputes(draft)
    pins.keep_within_limit(draft)
    suspicions.close_answered(draft)
    if change := draft.finish(key=key, digest=content, result=result):
        use_key(draft.state, change)
    return change, draft.state


def outcome_of(state: State, submission: Submission) -> Outcome:
    """What to tell the caller of a command whose change is in `state`. A retry is told the same."""
    key = submission.command.key
    used = state.get(KEYS, owned(submission.agent, _stored_key(key))) if key else None
    if used is None:
        return Outcome(getattr(submission.command, "entry_id", ""), state.clock.seq)
    disputed = isinstance(submission.command, commands.ConflictCommand | commands.SuspicionCommand) or used.disputed
    repeat = used.repeat and not isinstance(submission.command, commands.Endorse)
    return Outcome(used.result, used.seq, repeat, disputed, tuple(_warnings(state, submission.command, used)))


def _warnings(state: State, command: Command, used: KeyRow) -> Iterator[str]:
    for entry_id in used.unpinned:
        yield f"{entry_id} is back without its pin, as {limits.PINNED} entries are pinned."
    for entry_id in _restated(command):
        old, new = state.get(ENTRIES, entry_id), state.get(ENTRIES, used.result)
        if old and new and old.value and not (old.live or new.value):
            remedy = "If it still holds, supersede the new entry and give the value"
            yield f"The value of {old.id} was dropped, as the answer may have changed. {remedy}."
    merged = (
        state.conflict(command.conflict_id).members if isinstance(command, commands.Resolve) and command.merge else ()
    )
    for old in filter(None, (state.get(ENTRIES, entry_id) for entry_id in (*_restated(command), *merged))):
        if old.forbid and old.superseded_by and not state.entry(old.superseded_by).forbid:
            remedy = f"If it still holds, supersede {old.superseded_by} and give forbid"
            yield f"What {old.id} forbade is allowed again, as the new text may allow it. {remedy}."


def _restated(command: Command) -> list[str]:
    """The ids of the entries to which the command gives a new text."""
    if isinstance(command, commands.Supersede) and command.text:
        return [command.entry_id]
    return list(command.narrow) if isinstance(command, commands.Resolve) else []


def cursor_of(state: State, agent: str, name: str) -> int | None:
    return state.get(CURSORS, owned(agent, digest(name)))


def would_oppose(state: State, agent: str, command: commands.Remember) -> tuple[list[str], set[str]]:
    """The entries that a new entry would conflict with.

    If the new entry repeats an existing one, the second result has the entries already found not to oppose that one.
    """
    draft = Draft(state, agent, state.clock.at)
    entry = draft.entry(entries.remember(draft, command))
    return list(draft.opponents(entry)), {*entry.dismissed, *entry.cleared}


def would_overturn(state: State, submission: Submission, now: datetime) -> tuple[dict[str, str | None], list[str]]:
    """The entries that a ruling would supersede, each with its successor; and the conflicts that it would close."""
    change = decide(state, replace(submission, command=replace(submission.command, key=None)), now)
    seen = [event for event in (change.events if change else ()) if event.audience in audiences(submission.agent)]
    return (
        {event.entry: event.by for event in seen if isinstance(event, EntrySuperseded)},
        [event.conflict for event in seen if isinstance(event, ConflictResolved)],
    )


def _stored_key(key: str) -> str:
    """A key is free text, and only `Words` may store free text."""
    return EXPIRING + digest(key) if key.startswith(wire.RETRY_KEY_PREFIX) else digest(key)


def _digest(command: Command) -> str:
    """A hash of a command's content, which tells a retry from another write with the same idempotency key."""
    content = {field: value for field, value in msgspec.to_builtins(command).items() if field not in _NOT_IN_DIGEST}
    encoded = msgspec.json.encode((TAGS[type(command)], content), order="sorted")
    return hashlib.blake2b(encoded, digest_size=8).hexdigest()
