"""A locker as a stream. NATS itself drops a value that is too old, or one too many for its owner."""

from datetime import timedelta

from nats.js.errors import APIError

from minutebook.broker.log.interface import safe_name
from minutebook.broker.log.jetstream.streams import Streams
from minutebook.model.errors import BookGone

_STREAM = "minutebook-locker"
_SUBJECT = "minutebook.locker"  # no book's subject begins so, as those have a hash
_NOT_THERE = (10043, 10057)  # a sequence that was deleted, or never used


class StreamLocker:
    def __init__(self, streams: Streams, kept_for: timedelta, for_each_owner: int) -> None:
        self._streams = streams
        self._limits = {"max_age": kept_for.total_seconds(), "max_msgs_per_subject": for_each_owner}

    async def put(self, owner: str, value: bytes) -> int:
        async def attempt() -> int:
            if not await self._streams.on(f"{_SUBJECT}.*"):
                await self._streams.add(_STREAM, f"{_SUBJECT}.*", "Minutebook: signed-in browsers", **self._limits)
            return (await self._streams.js.publish(f"{_SUBJECT}.{safe_name(owner)}", value)).seq

        return await self._streams.retry(attempt)

    async def get(self, number: int) -> bytes | None:
        try:
            found = await self._streams.retry(lambda: self._streams.message(_STREAM, number))
        except BookGone:  # nobody has signed in yet
            return None
        return found and found[1]

    async def remove(self, number: int) -> bool:
        async def attempt() -> bool:
            try:
                return await self._streams.js.delete_msg(_STREAM, number)
            except APIError as error:
                if error.err_code not in _NOT_THERE:
                    raise
                return False

        return await self._streams.retry(attempt)
