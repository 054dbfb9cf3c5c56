"""What each agent has been told in its present context window.

Sessions are kept in memory only. After a restart of the node, an entry is repeated if a prompt or a file brings it up
again, and a breach of a `forbid` is stopped again. What corrections and stops rest on is in the log: see knowledge.py.
"""

import hashlib
import time
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio
from cachetools import FIFOCache

from minutebook.model import limits
from minutebook.model.wire import is_under

_SESSIONS = 5000
SILENCE = 1800  # seconds, after which a subagent is taken to have ended


class Delegation(NamedTuple):
    """A task that an agent has given, and for which a subagent has yet to start."""

    parent: str
    call: str
    subagent_type: str
    task: str
    label: str


@dataclass
class Session:
    """One context window of one agent."""

    agent: str
    context: str  # a hash of the session's name, by which the log knows it
    position: int | None = None
    began: int = 0  # the event after which its present task began
    task: str = ""
    label: str = ""  # of the task, for teammates. It is never the user's prompt
    given_by: str = ""  # the tool call that its task is taken to be from
    said: set[str] = field(default_factory=set)
    in_passing: set[str] = field(default_factory=set)  # the entries said only as news or in a general brief
    # The ids that tools have shown since the last update. They count as the `said` of the next query.
    just_said: deque[str] = field(default_factory=lambda: deque(maxlen=limits.LIST_ITEMS))
    asked: set[str] = field(default_factory=set)  # suspicions put to the agent; the log records them a moment later
    put_to_it: set[str] = field(default_factory=set)  # the clashes and requests to record that reviews have raised
    met: set[tuple[str, str, str]] = field(default_factory=set)  # teammates' contexts and files that it was told of
    paths: deque[str] = field(default_factory=lambda: deque(maxlen=20))  # the latest that it read or edited
    announced: tuple[str, ...] = ()  # the files of a tool call that has yet to run
    breaches: dict[tuple[str, str | None, str], bool] = field(default_factory=dict)  # stopped; True once overridden
    # By its call: when each command began, and which files were missing by then.
    commands: FIFOCache[str, tuple[float, tuple[str, ...]]] = field(default_factory=lambda: FIFOCache(50))
    watcher: str | None = None
    has_edited: bool = False
    has_acts: bool = False  # on record since it last ended
    unbriefed: bool = False  # the agent asked for a brief, and none has reached it
    reminded: bool = False
    ended: bool = False
    last_seen: float = 0.0
    seen_before: float = 0.0  # the time of the call before the present one
    turn: anyio.Lock = field(default_factory=anyio.Lock)  # tool calls run side by side, and must not hear the same


class Sessions:
    def __init__(self) -> None:
        # Each use stores a session again. An LRU cache would also count the look of `at_work` as a use.
        self._sessions: FIFOCache[tuple[str, str, str], Session] = FIFOCache(_SESSIONS)
        self._delegations: FIFOCache[tuple[str, str, str], deque[Delegation]] = FIFOCache(_SESSIONS)
        self._by_call: FIFOCache[tuple[str, str, str, str], Delegation] = FIFOCache(_SESSIONS)

    def get(self, book: str, agent: str, name: str) -> Session:
        session = self._sessions.pop((book, agent, name), None)
        session = self._sessions[book, agent, name] = session or Session(agent, _hashed(name))
        session.seen_before, session.last_seen = session.last_seen, time.monotonic()
        return session

    def under(self, book: str, agent: str) -> Iterator[Session]:
        """The sessions of an agent and of its subagents."""
        return (session for key, session in self._sessions.items() if key[0] == book and is_under(key[1], agent))

    def users_prompt(self, book: str, session: Session) -> str:
        """The latest, which is the task of the main agent of the same session."""
        family = self.under(book, _main_agent(session.agent))
        return next((each.task for each in family if each.context == session.context and not each.given_by), "")

    def forget_labels(self, book: str, author: str) -> None:
        """After an erasure, or the next edit of the author or a subagent would record the label again."""
        for session in self.under(book, author):
            session.label = ""

    def at_work(self, book: str) -> set[str]:
        recently = time.monotonic() - SILENCE
        return {
            key[1] for key, s in self._sessions.items() if key[0] == book and not s.ended and s.last_seen > recently
        }

    def delegate(self, book: str, name: str, delegation: Delegation) -> None:
        self._waiting(book, delegation.parent, name).append(delegation)
        self._by_call[book, _main_agent(delegation.parent), name, delegation.call] = delegation

    def claim_task(self, book: str, agent: str, name: str, call: str) -> Delegation | None:
        """The task of a known call. Calls made together arrive in any order, so `take_task` may have been wrong."""
        found, waiting = self._by_call.get((book, _main_agent(agent), name, call)), self._waiting(book, agent, name)
        if found and found in waiting:
            waiting.remove(found)
        return found

    def take_task(self, book: str, agent: str, name: str, subagent_type: str) -> Delegation | None:
        """Remove and return the oldest task that any agent of the session gave to a subagent of this type."""
        waiting = self._waiting(book, agent, name)
        if found := next((each for each in waiting if each.subagent_type == subagent_type), None):
            waiting.remove(found)
        return found

    def drop_tasks(self, book: str, parent: str, name: str, calls: Collection[str] | None) -> None:
        """Forget the tasks of some of an agent's tool calls, or with None of all. Such a call was denied, or failed."""
        waiting = self._waiting(book, parent, name)
        for each in [each for each in waiting if each.parent == parent and (calls is None or each.call in calls)]:
            waiting.remove(each)

    def _waiting(self, book: str, agent: str, name: str) -> deque[Delegation]:
        return self._delegations.setdefault((book, _main_agent(agent), name), deque(maxlen=50))


def _main_agent(agent: str) -> str:
    """Subagents at every depth are named under it, so they share its queue of tasks."""
    return agent.partition("/")[0]


def _hashed(name: str) -> str:
    return hashlib.blake2b(name.encode(), digest_size=8).hexdigest()
