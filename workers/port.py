"""All that a worker can do with its book: read, submit and wait."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeVar

from minutebook.broker.rules import Outcome, Submission, cursor_of
from minutebook.broker.rules.state import State
from minutebook.model.commands import Command
from minutebook.model.errors import Error

T = TypeVar("T")


class BookPort(ABC):
    name: str

    @property
    @abstractmethod
    def head(self) -> int:
        """The seq of the last event that this node knows of."""

    @abstractmethod
    def is_written_here(self) -> bool:
        """A worker runs on every node that has the book open. Work that must be done once is for the book's writer."""

    @abstractmethod
    async def read(self, query: Callable[[sqlite3.Connection, int], T], at_least: int | None = None) -> T:
        """Run a query on views that include an event, by default the head. It gets a snapshot and its position."""

    @abstractmethod
    async def consult(self, question: Callable[[State], T]) -> T:
        """Ask something of the rules' state. Writes wait meanwhile, so prefer `read`."""

    @abstractmethod
    async def submit(self, submissions: Sequence[Submission]) -> list[Outcome | Error]:
        """The outcome or the refusal of each, whichever node writes the book."""

    @abstractmethod
    async def wait(self, after: int, kind: type | None = None) -> None:
        """Until there is an event past `after`. With `kind`, events that are known to be of others do not count."""

    async def submit_one(self, agent: str, command: Command) -> None:
        """A refusal is raised."""
        (answer,) = await self.submit([Submission(agent, command)])
        if isinstance(answer, Error):
            raise answer

    async def cursor(self, agent: str, name: str) -> int:
        """The place in the log that a worker last saved, or 0."""
        return await self.consult(lambda state: cursor_of(state, agent, name)) or 0
