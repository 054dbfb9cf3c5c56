"""Keeps the tables of what agents did, and of what each of their context windows has met."""

from minutebook.model import events
from minutebook.projections.views.row_buffer import Rows
from minutebook.projections.views.schema import to_micros

_STOPS = {"stopped": "fallen", "barred": "forbidden"}


def add_marks(db: Rows, seq: int, change: events.Change, event: events.ContextMarked) -> None:
    for mark, entries in event.marks.items():
        for entry in entries or [None]:
            db.add("context_marks", change.agent, event.context, mark, entry, event.as_of)
            if mark in _STOPS:
                db.add("stops", seq, to_micros(change.at), change.agent, _STOPS[mark], entry)


def add_act(db: Rows, seq: int, agent: str, act: events.ActRecorded) -> None:
    words = act.words
    db.add("acts", seq, to_micros(act.at), agent, act.context, act.kind, act.commit, words.branch, words.text)
    for path in words.paths:
        db.add("act_paths", seq, path)
    for entry, places in act.rested_on.items():
        db.add("act_bases", seq, entry, None)
        if act.kind == "override":
            db.add("stops", seq, to_micros(act.at), agent, act.kind, entry)
        for place in places if words.paths else ():  # the paths may have been erased
            db.add("act_bases", seq, entry, words.paths[place])
