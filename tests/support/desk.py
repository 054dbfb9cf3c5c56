"""A book without a node or a log: the rules and the views, joined by a list of changes."""

import itertools
from datetime import UTC, datetime, timedelta

from minutebook.broker.rules import Submission, attempt, evolve, outcome_of
from minutebook.broker.rules.state import State
from minutebook.model import commands, events, queries
from minutebook.projections.queries import conflicts, entries, history, notices, suspicions
from minutebook.projections.queries.lens import Lens
from minutebook.projections.views.apply import Views

START = datetime(2026, 1, 1, tzinfo=UTC)


def replay(path, changes):
    views = Views(path, "desk")
    views.reset()
    if changes:
        views.apply(changes)
    return views


class Desk:
    def __init__(self, folder):
        self.state = State()
        self.changes = []
        self.views = replay(folder / "views.db", [])
        self.now = START
        self._keys = (f"key-{number}" for number in itertools.count())

    def close(self):
        self.views.close()

    def do(self, agent, command, role="admin"):
        command.key = command.key or next(self._keys)
        submission = Submission(agent, command, role)
        self.now += timedelta(minutes=1)
        change, effects = attempt(self.state, submission, self.now)
        if change:
            evolve(replayed := State(self.state), change)
            assert effects.rows == replayed.rows  # a writer keeps the first, and a replay makes the second
            self.state.absorb(effects)
            self.changes.append(change)
            self.views.apply([change])
        return outcome_of(self.state, submission)

    def write(self, agent, text, **fields):
        return self.do(agent, commands.Remember(text=text, **fields)).id

    def flag(self, entry, other, certain=False, detector="test", reason="They differ"):
        """As the detector would, on checking `entry`."""
        flag = commands.Flag(entry=entry, other=other, reason=reason, certain=certain, ask=True)
        return self.do(events.DETECTOR, commands.ReportChecks(detector=detector, flags=(flag,)))

    def ask(self, run, query, agent="alice", views=None):
        with (views or self.views).snapshot() as (db, position):
            return run(Lens(db, position, agent, query.as_of), query)

    def get(self, entry_id, agent="alice", **fields):
        return self.ask(entries.get, queries.GetEntry(entry_id=entry_id, **fields), agent)

    def entries(self, agent="alice", views=None, **fields):
        return self.ask(entries.listing, queries.ListEntries(**fields), agent, views).items

    def conflicts(self, agent="alice", views=None, **fields):
        return self.ask(conflicts.listing, queries.ListConflicts(**fields), agent, views).items

    def suspicions(self, agent="alice", views=None, **fields):
        return self.ask(suspicions.listing, queries.ListSuspicions(**fields), agent, views).items

    def inbox(self, agent, views=None, **fields):
        return self.ask(notices.inbox, queries.Listing(**fields), agent, views).items

    def history(self, agent="alice", views=None, **fields):
        return self.ask(history.listing, queries.History(**fields), agent, views).items
