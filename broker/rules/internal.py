"""The rules for what the node records by itself: cursors, readings, acknowledgements, spending and acts."""

from minutebook.broker.rules.draft import Draft
from minutebook.broker.rules.state import CURSORS, SHOWN, digest, owned
from minutebook.model import commands, events
from minutebook.model.events import NODE


def move_cursor(draft: Draft, command: commands.MoveCursor) -> None:
    after, name = min(command.after, draft.state.clock.seq), digest(command.name)
    if draft.state.get(CURSORS, owned(draft.agent, name)) != after:
        draft.emit(events.CursorMoved(audience=NODE, hash=name, after=after))


def note_shown(draft: Draft, command: commands.NoteShown) -> None:
    def is_news(entry_id: str) -> bool:
        last = draft.state.get(SHOWN, owned(draft.agent, entry_id))
        return last is None or command.at >= last.until

    if entries := tuple(filter(is_news, command.entries)):
        draft.emit(events.EntriesShown(audience=NODE, entries=entries, as_of=command.as_of, at=command.at))


def acknowledge(draft: Draft, command: commands.Acknowledge) -> None:
    draft.emit(events.NoticeAcknowledged(audience=NODE, notice=command.notice_id))


def note_spent(draft: Draft, command: commands.NoteSpent) -> None:
    draft.emit(events.LlmSpent(audience=NODE, tokens=command.tokens))


def mark_context(draft: Draft, command: commands.MarkContext) -> None:
    draft.emit(events.ContextMarked(audience=NODE, context=command.context, as_of=command.as_of, marks=command.marks))


def record_act(draft: Draft, command: commands.RecordAct) -> None:
    draft.emit(
        events.ActRecorded(
            audience=NODE,
            kind=command.kind,
            context=command.context,
            at=command.at,
            rested_on=command.rested_on,
            commit=command.commit,
            words=events.Words(paths=command.paths, branch=command.branch, text=command.task),
        )
    )
