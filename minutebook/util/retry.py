"""The one loop in which a book's background work runs, and how long a server asks it to wait."""

import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NoReturn, TypeVar

import anyio

from minutebook.model.errors import BookGone, Error

T = TypeVar("T")


def seconds_in(retry_after: str, now: datetime) -> float:
    """The header Retry-After is a number of seconds or a date. Anything else asks for no wait."""
    if retry_after.isascii() and retry_after.isdecimal():
        return float(retry_after)
    try:
        date = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return 0
    return max((date.replace(tzinfo=date.tzinfo or UTC) - now).total_seconds(), 0)


class RetryLoop:
    """Repeats a step of work, and after a failure pauses and tries again.

    Such work has no caller to tell, and one book's fault must not end the node. So a fault is logged, once however
    often it recurs, and kept in `fault` until a step succeeds. The pause doubles up to `longest_pause`.
    """

    def __init__(
        self,
        logger: logging.Logger,
        failure: str,
        book: str,
        pause: float,
        longest_pause: float = 0,
        matters: Callable[[Error], bool] = lambda _: True,
    ) -> None:
        """An `Error` is logged only if it `matters`. Any other exception is a bug, and is always logged."""
        self.fault: Exception | None = None
        self._logger = logger
        self._failure = failure
        self._book = book
        self._first_pause = pause
        self._longest_pause = max(pause, longest_pause)
        self._matters = matters
        self._pausing = anyio.CancelScope()

    async def run(
        self, step: Callable[[], Awaitable[T]], rest: Callable[[T], Awaitable[None]] | None = None
    ) -> NoReturn:
        """Runs until it is cancelled, or raises `BookGone`. `rest` waits for more work, given a step's result."""
        pause = self._first_pause
        while True:
            try:
                result = await step()
                self.fault, pause = None, self._first_pause
                if rest:
                    await rest(result)
            except BookGone:
                raise
            except Exception as fault:  # noqa: BLE001
                self._note(fault)
                with anyio.CancelScope() as self._pausing:
                    await anyio.sleep(pause)
                pause = min(2 * pause, self._longest_pause)

    def end_pause(self) -> None:
        self._pausing.cancel()

    def _note(self, fault: Exception) -> None:
        is_new = self.fault is None or str(fault) != str(self.fault)
        if is_new and (not isinstance(fault, Error) or self._matters(fault)):
            is_bug = not isinstance(fault, Error)
            self._logger.error("%s: %s", self._failure, fault, exc_info=is_bug, extra={"book": self._book})
        self.fault = fault
