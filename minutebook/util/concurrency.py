"""Waking the tasks that wait for a change, pacing those that nobody waits for, and sharing work between callers."""

from collections.abc import Awaitable, Callable, Coroutine, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import anyio

T = TypeVar("T")

_GATHER = 0.002  # seconds for which a turn waits for its usual callers


async def at_half_pace(work: Callable[[], T]) -> T:
    """Work in a thread, and then rest for as long. A thread that never rests keeps the GIL from every request."""
    began = anyio.current_time()
    result = await anyio.to_thread.run_sync(work)
    await anyio.sleep(anyio.current_time() - began)
    return result


async def all_at_once(work: Callable[[T], Coroutine[Any, Any, None]], items: Iterable[T]) -> None:
    """Work on each item in a task of its own. The first failure stops the others, and is raised as it is."""
    try:
        async with anyio.create_task_group() as tasks:
            for item in items:
                tasks.start_soon(work, item)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


class Signal:
    """Like an event that can be set again and again. A waiter is woken only by signals given while it waits."""

    def __init__(self) -> None:
        self.next = anyio.Event()

    def give(self) -> None:
        self.next.set()
        self.next = anyio.Event()

    async def wait(self) -> None:
        await self.next.wait()


@dataclass
class _Party:
    size: int = 1
    has_begun: bool = False
    complete: anyio.Event = field(default_factory=anyio.Event)
    ended: anyio.Event = field(default_factory=anyio.Event)


class SharedTurn:
    """Callers that come together share one run of `work`, which the first of them does under the lock.

    A caller returns after a run that began later than its call. Cancelling a caller does not stop the run.
    """

    def __init__(self, lock: anyio.Lock, work: Callable[[], Awaitable[None]]) -> None:
        self._lock = lock
        self._work = work
        self._gathering: _Party | None = None
        self._expected = 1  # as many callers as were there at the end of the last run

    async def take(self) -> None:
        while party := self._gathering:
            party.size += 1
            if party.size >= self._expected:
                party.complete.set()
            await party.ended.wait()
            if party.has_begun:  # else its first caller was killed, as happens when a server's grace runs out
                return
        party = self._gathering = _Party()
        try:
            with anyio.CancelScope(shield=True):
                await self._lead(party)
        finally:
            if not party.has_begun:
                self._gathering = None
            party.ended.set()

    async def _lead(self, party: _Party) -> None:
        await anyio.lowlevel.checkpoint()  # lets the other callers that are ready join
        if party.size < self._expected:
            with anyio.move_on_after(_GATHER):
                await party.complete.wait()
        async with self._lock:
            self._gathering, party.has_begun = None, True
            await self._work()
            self._expected = party.size + (self._gathering.size if self._gathering else 0)
