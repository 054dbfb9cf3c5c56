"""One stream of a book's batches. Each purge copies the book to a new stream, its heir, of the next generation."""

import os
from typing import Self

import msgspec
from cachetools import LRUCache

from minutebook.broker.log.batch import Header, Unreadable, read_header
from minutebook.broker.log.interface import READ_BYTES, AppendConflict, erased_under, safe_name
from minutebook.broker.log.jetstream.streams import NotYet, Streams
from minutebook.model.events import FORMAT
from minutebook.util.concurrency import all_at_once

# The ids of closing records, after which nobody can append. A purge's id also has the name of the heir.
PURGED, REMOVED, ABANDONED = "purged", "removed", "abandoned"
DESCRIPTION = "Minutebook: the book "

_LINEAGE_DIGITS, _GENERATION_DIGITS = 12, 8
_READ_AHEAD = 32  # messages asked for at once, if they are small
_REMEMBERED_SEQUENCES = 256


class BookStream:
    """Callers give positions as event seqs. JetStream numbers messages, and those sequences stay in this class.

    A message holds a batch of events, so the sequence for an event is found by bisection, and then cached.
    """

    def __init__(self, streams: Streams, book: str, name: str) -> None:
        start, _, tail = name.rpartition("-")
        self.book = book
        self.name = name
        self.subject = f"minutebook.{safe_name(book)}.{tail}"
        self.lineage = f"{start}-{tail[:_LINEAGE_DIGITS]}"
        self.generation = int(tail[_LINEAGE_DIGITS:][:_GENERATION_DIGITS] or "0", 16)
        self._streams = streams
        self._sequences: LRUCache[int, int] = LRUCache(_REMEMBERED_SEQUENCES)  # by the message's last event seq
        self._newest: tuple[int, int] | None = None  # the highest stream sequence seen, and its last event seq
        self._read_ahead = 4

    @classmethod
    def first(cls, streams: Streams, book: str) -> Self:
        return cls(streams, book, f"minutebook-{safe_name(book)}-{os.urandom(_LINEAGE_DIGITS // 2).hex()}")

    def heir(self) -> Self:
        name = f"{self.lineage}{self.generation + 1:0{_GENERATION_DIGITS}x}{os.urandom(4).hex()}"
        return type(self)(self._streams, self.book, name)

    async def create(self) -> None:
        """Create the stream with an empty first batch, because old servers do not check an expected sequence of 0."""
        await self._streams.retry(lambda: self._streams.add(self.name, self.subject, DESCRIPTION + self.book))
        empty = msgspec.json.encode(Header(FORMAT, "start", first=1, last=0))
        await self._streams.retry(lambda: self._streams.publish(self.name, self.subject, empty, after=0))

    async def head(self) -> int:
        async def attempt() -> int:
            end = await self._streams.last_sequence(self.name)
            if self._newest and self._newest[0] == end:
                return self._newest[1]
            sequence, header = await self._last()
            if sequence < end:
                raise NotYet(f"the stream {self.name} has no message {end}")
            return header.last

        return await self._streams.retry(attempt)

    async def append(self, header: Header, data: bytes) -> None:
        async def attempt() -> int:
            previous = self._sequences.get(header.first - 1) or await self._sequence_up_to(header.first - 1)
            if self._sequences.get(header.first - 1) != previous:
                raise AppendConflict  # no message ends where this batch begins
            stored = await self._streams.publish(self.name, self.subject, data, previous)
            # A refusal may mean that an earlier attempt was stored but not answered, so see whose batch is there.
            if not stored and (await self._header(previous + 1)).id != header.id:
                raise AppendConflict
            return previous + 1

        self._remember_sequence(header.last, await self._streams.retry(attempt))

    async def read(self, after: int) -> list[bytes]:
        async def attempt() -> list[bytes]:
            last, _ = await self._last()
            previous = self._sequences.get(after) or await self._sequence_up_to(after)
            if batches := await self._following(previous, last):
                self._remember_sequence(read_header(batches[-1]).last, previous + len(batches))
            return batches

        return await self._streams.retry(attempt)

    async def close(self, fate: str, head: int) -> None:
        """Append a closing record with the id `fate`. Raises `AppendConflict` unless the stream ends at `head`."""
        record = Header(FORMAT, fate, first=head + 1, last=head)
        closer = BookStream(self._streams, self.book, self.name)  # `self` must not cache the record as a batch
        await closer.append(record, msgspec.json.encode(record))

    async def last_record(self) -> bytes | None:
        """The stream's last message, which is a batch or a closing record."""
        found = await self._streams.retry(lambda: self._streams.message(self.name, subject=self.subject))
        return found[1] if found else None

    async def fate(self) -> str | None:
        """The id of the stream's closing record, or None if the stream is open."""
        last = await self.last_record()
        return closing_id(read_header(last)) if last else None

    async def _following(self, previous: int, last: int) -> list[bytes]:
        """The messages after `previous`. Large ones are fetched a few at a time, as they block the connection."""
        batches: list[bytes] = []
        size = 0
        while (start := previous + len(batches) + 1) <= last and size < READ_BYTES:
            window = await self._messages(range(start, min(start + self._read_ahead, last + 1)))
            batches += window
            size += sum(map(len, window))
            self._read_ahead = max(min(READ_BYTES // max(map(len, window)), _READ_AHEAD), 1)
        return batches

    async def _last(self) -> tuple[int, Header]:
        found = await self._streams.message(self.name, subject=self.subject)
        if found is None:
            raise Unreadable(f"the stream {self.name} is empty. Was it purged?")
        header = read_header(found[1])
        if closing_id(header):
            raise erased_under(self.book)
        self._remember_sequence(header.last, found[0])
        return found[0], header

    async def _sequence_up_to(self, seq: int) -> int:
        """The sequence of the last message that holds no event past `seq`."""
        high, header = await self._last()
        if header.last <= seq:
            return high
        low, last = 1, 0
        while high - low > 1:
            middle = (low + high) // 2
            header = await self._header(middle)
            if header.last <= seq:
                low, last = middle, header.last
            else:
                high = middle
        self._remember_sequence(last, low)
        return low

    async def _header(self, sequence: int) -> Header:
        return read_header(await self._message(sequence))

    async def _message(self, sequence: int) -> bytes:
        found = await self._streams.message(self.name, sequence)
        if found is None:
            raise NotYet(f"the stream {self.name} has no message {sequence}")
        return found[1]

    async def _messages(self, sequences: range) -> list[bytes]:
        """Fetched by number, not through a consumer, which can skip messages and is slow to resume."""
        found: dict[int, bytes] = {}

        async def fetch(sequence: int) -> None:
            found[sequence] = await self._message(sequence)

        await all_at_once(fetch, sequences)
        return [found[sequence] for sequence in sequences]

    def _remember_sequence(self, seq: int, sequence: int) -> None:
        self._sequences[seq] = sequence
        if self._newest is None or sequence >= self._newest[0]:
            self._newest = sequence, seq


class ClosedStream(BookStream):
    """Reads a closed stream as it was before its closing record."""

    async def head(self) -> int:
        return (await self._streams.retry(self._last))[1].last

    async def _last(self) -> tuple[int, Header]:
        sequence = await self._streams.last_sequence(self.name) - 1
        return sequence, await self._header(sequence)


def closing_id(header: Header) -> str | None:
    """The id of a closing record, or None for an ordinary batch."""
    return header.id if header.id.startswith((PURGED, REMOVED, ABANDONED)) else None
