"""The log's interface. Back ends move batches as bytes; `EventLog` decodes and checks them for every back end."""

import hashlib
import re
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Protocol

import anyio

from minutebook.broker.log.batch import Batch, Header, Unreadable, decode, read_header
from minutebook.model.errors import BookGone, Interrupted
from minutebook.model.events import AnyEvent, Change
from minutebook.util.concurrency import Signal

READ_BYTES = 2 << 20  # a read stops once it has this much
_RECENT_BYTES = 1 << 20


class AppendConflict(Exception):
    """Another writer appended first, so this batch was not stored."""


def erased_under(book: str) -> BookGone:
    return BookGone(f"the book {book!r} was erased, so the node is opening it again")


def contradictory(book: str, cause: Exception) -> Unreadable:
    return Unreadable(f"the log of {book!r} contradicts itself: {cause}. Restore it from a backup")


class Readable(Protocol):
    async def read(self, after: int) -> list[bytes]:
        """Some batches, starting with the one that holds event `after + 1`; none if there is no such event."""


class Partition(Readable, Protocol):
    """One book's batches, in order."""

    book: str
    lineage: str  # identifies the partition for life. A book that is removed and created again has a new lineage

    @property
    def origin(self) -> str:
        """Identifies the present copy of the events. It equals the lineage until a purge, and each purge changes it.

        A call of `head` brings it up to date.
        """

    async def head(self) -> int:
        """The seq of the last event."""

    async def unfinished(self) -> int:
        """The head, if the last batch says that more must follow; else 0."""

    async def append(self, header: Header, data: bytes) -> None:
        """Store a batch durably if it directly follows the head, else raise `AppendConflict`.

        After `Unavailable` the outcome is unknown, until the next append or read shows it.
        """

    async def purge(self) -> None:
        """Rewrite the events without the words that pending erasures name. `Log.tidy` then removes the old bytes.

        Reads and appends go on meanwhile, and also if this fails or is cut short at any point.
        """

    async def remove(self, head: int | None = None) -> None:
        """Remove the partition with all its events. Using it then raises `BookGone`, and the book can be created anew.

        With `head`, raise `AppendConflict` unless that is the seq of the last event.
        """


class Log(Protocol):
    async def find(self, book: str) -> Partition | None:
        """A book's partition, if it has one. Creates nothing."""

    async def create(self, book: str) -> Partition:
        """A book's partition, created if there is none. Callers that race get the same partition."""

    async def books(self) -> list[str]: ...

    async def tidy(self, book: str) -> None:
        """Remove the bytes that purging or removing a book has left."""

    async def compact(self) -> None:
        """Free the space of removed books. This blocks all writes, so a node does it only as it starts."""

    async def ping(self) -> None:
        """Try the log once, for about a second, and raise `Interrupted` if it does not answer."""

    async def weaknesses(self) -> list[str]:
        """A warning, with its remedy, for each thing that weakens durability. No warning names a book.

        Raises `Unavailable` if the log is known to take no writes.
        """


def safe_name(book: str) -> str:
    """A book's name as it may stand in a path or a NATS subject, distinct even where case is ignored."""
    readable = re.sub(r"[^a-z0-9]+", "-", book.lower())[:40].strip("-") or "book"
    return f"{readable}-{hashlib.sha256(book.encode()).hexdigest()[:16]}"


async def stored_batches(partition: Readable, after: int, through: int) -> AsyncIterator[list[bytes]]:
    """Lists of the batches that hold events `after + 1` to `through`. The first and last may hold other events too."""
    while after < through:
        if not (batches := await partition.read(after)):
            raise Unreadable(f"the log did not return event {after + 1}")
        yield batches
        after = read_header(batches[-1]).last


@dataclass
class _Watch:
    latest: int  # no later event is of the kind that is watched for
    moved: Signal = field(default_factory=Signal)


class EventLog:
    """A partition as changes: decoded, checked for gaps, and announced to those who wait for more."""

    def __init__(self, partition: Partition) -> None:
        self.partition = partition
        self.head = 0  # as far as is known; `refresh` asks the log
        self._recent: deque[tuple[list[Change], int]] = deque()  # spares the views a read of what was just written
        self._recent_bytes = 0
        self._grown = Signal()
        self._watches: dict[type, _Watch] = {}

    async def refresh(self) -> int:
        known = self.head
        head = await self.partition.head()
        if head < known:
            raise BookGone(f"the log of {self.partition.book!r} is shorter than it was: {head} events, not {known}")
        self.advance(head)
        return head

    async def append(self, batch: Batch) -> None:
        header, data = batch.seal()
        await self.partition.append(header, data)
        self._recent.append((batch.changes, len(data)))
        self._recent_bytes += len(data)
        while self._recent_bytes > _RECENT_BYTES:
            self._recent_bytes -= self._recent.popleft()[1]
        if header.first == self.head + 1:
            self._grow(header.last, [event for change in batch.changes for event in change.events])
        self.advance(header.last)

    async def read(self, after: int) -> list[Change]:
        """Some changes that directly follow `after`; none at the end of the log."""
        found: list[Change] = []
        for changes, _ in reversed(self._recent):
            if found and changes[-1].last + 1 != found[-1].seq:
                break
            found += reversed(changes)
            if changes[0].seq == after + 1:
                return found[::-1]
        return await self.read_stored(after)

    async def read_known(self, after: int) -> list[Change]:
        """As `read`, for a caller who knows that events follow `after`. Raises if the log returns none."""
        if not (changes := await self.read(after)):
            raise Interrupted(f"the log of {self.partition.book!r} did not return event {after + 1}")
        return changes

    async def read_stored(self, after: int) -> list[Change]:
        """As `read`, but never from the recent changes that are kept in memory."""
        try:
            batches = await self.partition.read(after)
            changes = await anyio.to_thread.run_sync(_following, batches, after)
        except Unreadable as error:
            raise Unreadable(f"this node cannot serve the book {self.partition.book!r}: {error}") from None
        if changes:
            self.advance(changes[-1].last)
        return changes

    async def wait(self, after: int) -> None:
        """Return once the log is known to have an event past `after`."""
        while self.head <= after:
            await self._grown.wait()

    async def wait_for(self, kind: type, after: int) -> None:
        """Return once the log may have an event of a kind past `after`. What other nodes append may be of any kind."""
        watch = self._watches.setdefault(kind, _Watch(self.head))
        while watch.latest <= after:
            await watch.moved.wait()

    def forget_recent(self) -> None:
        """Call this after a purge, when the recent changes in memory still hold the erased words."""
        self._recent.clear()
        self._recent_bytes = 0

    def advance(self, head: int) -> None:
        """Take note that the log is at least this long."""
        if head > self.head:
            self._grow(head, None)

    def _grow(self, head: int, events: list[AnyEvent] | None) -> None:
        self.head = head
        self._grown.give()
        for kind, watch in self._watches.items():
            if events is None or any(isinstance(event, kind) for event in events):
                watch.latest = head
                watch.moved.give()


def _following(batches: list[bytes], after: int) -> list[Change]:
    changes = [change for data in batches for change in decode(data) if change.last > after]
    for change in changes:
        if change.seq != after + 1:
            raise Unreadable(f"its log has a gap: event {change.seq} follows event {after}")
        after = change.last
    return changes
