"""An open book, as its workers see it."""

import sqlite3
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from minutebook.broker.rules import Outcome, Submission
from minutebook.broker.rules.state import State
from minutebook.model.errors import Error
from minutebook.workers.port import BookPort

if TYPE_CHECKING:
    from minutebook.server.node.open_book import OpenBook

T = TypeVar("T")


class WorkerPort(BookPort):
    def __init__(self, book: "OpenBook") -> None:
        self.name = book.name
        self._book = book

    @property
    def head(self) -> int:
        return self._book.event_log.head

    def is_written_here(self) -> bool:
        return self._book.is_written_here()

    async def read(self, query: Callable[[sqlite3.Connection, int], T], at_least: int | None = None) -> T:
        return await self._book.projector.read(query, self.head if at_least is None else at_least)

    async def consult(self, question: Callable[[State], T]) -> T:
        return await self._book.writer.consult(question)

    async def submit(self, submissions: Sequence[Submission]) -> list[Outcome | Error]:
        return await self._book.router.submit(submissions)

    async def wait(self, after: int, kind: type | None = None) -> None:
        event_log = self._book.event_log
        await (event_log.wait_for(kind, after) if kind else event_log.wait(after))
