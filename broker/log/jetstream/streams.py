"""The requests that Minutebook makes of JetStream, and what their errors mean. Nothing here knows of books.

All safety comes from `Nats-Expected-Last-Sequence`, with one message in flight. The per-subject form of that
header, key-value updates and `Nats-Msg-Id` are not used: on three replicas, servers 2.9 and 2.10 let the first two
fork, and let a rejected publish poison its id.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import anyio
import msgspec
import nats.errors
from nats.aio.client import Client
from nats.js import JetStreamContext
from nats.js.api import StorageType, StreamConfig, StreamInfo
from nats.js.errors import APIError, NoStreamResponseError

from minutebook.broker.log.jetstream.quorum import QuorumWatch, is_from_the_leader
from minutebook.model import limits
from minutebook.model.errors import BookGone, Interrupted, Invalid, Unavailable

T = TypeVar("T")

CATALOG = "minutebook-catalog"

_NO_MESSAGE, NO_STREAM, _WRONG_LAST_SEQUENCE = 10037, 10059, 10071
_NO_PLACEMENT, _NOT_CLUSTERED = 10005, 10074
_NO_ROOM = (10002, 10023, 10047)  # in the account; on the server, for a message and for a stream
_TRANSIENT_FAULTS = (
    10008,  # no leader just now
    10063,  # a new leader found its copy behind, and is stepping down
    10164,  # an expected sequence checked while another is in flight
)
_REQUEST_TIMEOUT = 2.0
_PING_TIMEOUT = 1.0
_REPLICAS = 3  # the fewest that outlive a server


class NotYet(Exception):
    """A transient fault: the server's answers disagree, as during an election, or a server of the cluster is down."""


class _Names(msgspec.Struct, frozen=True):
    """The server's reply to a request for names of streams."""

    total: int = 0
    streams: list[str] | None = None
    error: dict[str, Any] | None = None


class Streams:
    """A method makes one attempt, unless it says otherwise. `retry` repeats an attempt."""

    def __init__(self, client: Client, name: str, replicas: int | None) -> None:
        self.client = client
        self.js: JetStreamContext = client.jetstream(timeout=_REQUEST_TIMEOUT)
        self.name = name
        self.is_full = False  # the last publish was refused because the store is full
        self._replicas = replicas  # None: three on a cluster, else one
        self._quorum = QuorumWatch(client)

    async def add(self, name: str, subject: str, description: str, **bounds: Any) -> None:
        config = StreamConfig(name, description, [subject], storage=StorageType.FILE, **bounds)
        replicas = self._replicas or _REPLICAS
        try:
            await self.js.add_stream(config, num_replicas=replicas)
        except APIError as error:
            if error.err_code == _NO_PLACEMENT:
                # Fewer would do for now, but NATS would not add the others once the server is back.
                raise NotYet(
                    f"a new book needs {replicas} servers that are up and have room ({error.description}). "
                    "Start the one that is down, restart one that never joined, or check MINUTEBOOK_NATS_REPLICAS"
                ) from error
            if error.err_code != _NOT_CLUSTERED:
                raise
            self.accept_one_replica()
            await self.js.add_stream(config, num_replicas=1)

    async def check_room(self, size: int, purpose: str) -> None:
        """Raise unless `size` bytes are free. Clients cannot ask that, so try to create a stream that reserves them."""
        cluster = (await self.js.stream_info(CATALOG)).cluster
        if cluster and cluster.name:
            replicas, reserved = self._replicas or _REPLICAS, size
        else:  # a server alone counts reservations, and not what other streams hold
            replicas, reserved = 1, size + (await self.js.account_info()).storage
        probe = f"minutebook-room-{purpose}"
        config = StreamConfig(name=probe, subjects=[probe], max_bytes=reserved, storage=StorageType.FILE)
        await self.delete(probe)  # a crash may have left it
        try:
            await self.js.add_stream(config, num_replicas=replicas)
        except APIError as error:
            if error.err_code not in (_NO_PLACEMENT, *_NO_ROOM):
                raise
            servers = f"{replicas} servers that are up and have room" if replicas > 1 else "room"
            raise Unavailable(
                f"NATS at {self.name} lacks {servers} for {size / 1e6:,.1f} MB more ({error.description})"
            ) from error
        await self.delete(probe)

    def accept_one_replica(self) -> None:
        if self._replicas not in (None, 1):
            raise Invalid(f"MINUTEBOOK_NATS_REPLICAS is {self._replicas}, but NATS at {self.name} is not a cluster")

    async def publish(self, stream: str, subject: str, data: bytes, after: int) -> bool:
        """Whether the message was stored, which it is only if the stream's last sequence was `after`."""
        try:
            await self.js.publish(subject, data, headers={"Nats-Expected-Last-Sequence": str(after)})
        except NoStreamResponseError:
            await self.js.stream_info(stream)  # raises if the stream is gone, and not just between leaders
            raise
        except APIError as error:
            self.is_full |= error.err_code in _NO_ROOM
            if error.err_code != _WRONG_LAST_SEQUENCE:
                raise
            return False
        self.is_full = False
        return True

    async def last_sequence(self, stream: str) -> int:
        """A stream's last sequence, or 0 if it is empty. Unlike `message`, this never trusts a deposed leader."""
        info = await self.js.stream_info(stream)
        if not is_from_the_leader(info):
            if info.cluster and info.cluster.leader:  # else there is an election, which moving would not speed up
                await self._quorum.move_on()
            raise NotYet(f"the stream {stream} has no leader that is in touch with most of its replicas")
        return info.state.last_seq if info.state.messages else 0

    async def message(
        self, stream: str, seq: int | None = None, subject: str | None = None
    ) -> tuple[int, bytes] | None:
        """The message at `seq`, or the last on `subject`, with its sequence."""
        try:
            message = await self.js.get_msg(stream, seq=seq, subject=subject)
        except APIError as error:
            if error.err_code != _NO_MESSAGE:
                raise
            return None
        return message.seq or 0, message.data or b""

    async def retry(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Repeat an attempt while its faults are transient, and translate NATS's errors into Minutebook's."""
        deadline = anyio.current_time() + limits.LOG_TIMEOUT
        while True:
            try:
                result = await attempt()
            except APIError as error:
                if error.err_code == NO_STREAM:
                    remedy = f"Delete the stream {CATALOG} too; then restore that book, or start it afresh"
                    raise BookGone(f"a book's stream is missing from {self.name}. {remedy}") from error
                if error.err_code and error.err_code not in _TRANSIENT_FAULTS:
                    raise Unavailable(f"NATS at {self.name} refused: {error.description}") from error
                cause = error.description or "JetStream does not answer. Does the server run with -js?"
            except nats.errors.MaxPayloadError as error:
                raise Unavailable(f"NATS at {self.name} takes no message this large; raise max_payload") from error
            except (nats.errors.Error, TimeoutError, NotYet) as error:
                cause = str(error) or "no answer"
            else:
                self._quorum.note_answer()
                return result
            await self._quorum.note_failure()
            if anyio.current_time() >= deadline:
                raise Interrupted(f"cannot reach the log on NATS at {self.name}: {cause}")
            await anyio.sleep(0.1)

    async def ping(self, stream: str) -> None:
        try:
            with anyio.fail_after(_PING_TIMEOUT):
                await self.last_sequence(stream)
            self._quorum.note_answer()
        except (nats.errors.Error, TimeoutError, NotYet) as error:
            if not (isinstance(error, APIError) and error.err_code == NO_STREAM):  # that error shows NATS is up
                await self._quorum.note_failure()
                cause = str(error) or "no answer"
                raise Interrupted(f"cannot reach the log on NATS at {self.name}: {cause}") from error

    async def delete(self, stream: str) -> None:
        """Unlike the other methods, this retries after transient faults."""
        with suppress(BookGone):  # another node has deleted the stream
            await self.retry(lambda: self.js.delete_stream(stream))

    async def on(self, subjects: str) -> list[StreamInfo]:
        """The streams that take these subjects."""
        names: list[str] = []
        while True:
            request = msgspec.json.encode({"subject": subjects, "offset": len(names)})
            reply = await self.client.request("$JS.API.STREAM.NAMES", request, _REQUEST_TIMEOUT)
            page = msgspec.json.decode(reply.data, type=_Names)
            if page.error:
                raise NotYet(page.error.get("description"))
            names += page.streams or ()
            if not page.streams or len(names) >= page.total:
                break
        streams = []
        for name in names:
            try:
                streams.append(await self.js.stream_info(name))
            except APIError as error:
                if error.err_code != NO_STREAM:  # a stream may have been deleted since it was listed
                    raise
        return streams
