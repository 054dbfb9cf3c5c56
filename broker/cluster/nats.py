"""A cluster over plain NATS messages: heartbeats, notices of appends and erasures, and RPCs to a book's writer."""

import logging
from contextlib import suppress

import anyio
import msgspec
import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

from minutebook.broker.cluster.interface import Cluster, Member, Unanswered
from minutebook.broker.cluster.leases import BEAT, Beat, LeasePriority, Leases
from minutebook.model.errors import Interrupted

logger = logging.getLogger(__name__)

_BEATS, _APPENDS, _RPCS = "minutebook-nodes.beats", "minutebook-nodes.appends", "minutebook-nodes.errands"
_ERASURES = "minutebook-nodes.erasures"
_OUT_OF_TOUCH_WAIT = 1.0  # seconds; then the node goes by what it last knew


class _Append(msgspec.Struct, frozen=True):
    book: str
    origin: str  # the partition's lineage, under the name that older nodes expect
    head: int


class _Erasure(msgspec.Struct, frozen=True):
    node: str
    book: str


class NatsCluster(Cluster):
    def __init__(self, client: Client, priority: LeasePriority) -> None:
        super().__init__()
        self._client = client
        self._writes = priority > LeasePriority.NEVER
        self._leases = Leases(self.node, priority, anyio.current_time, self._note_change)
        self._beat_now = anyio.Event()  # set to send the next heartbeat early

    @property
    def nodes(self) -> list[str]:
        return sorted([self.node, *self._leases.others])

    @property
    def detects(self) -> bool:
        return self._leases.detects

    async def others(self) -> list[str]:
        await self._get_in_touch()
        return list(self._leases.others)

    def holder(self, book: str) -> str | None:
        return self._leases.holder(book)

    async def elsewhere(self, book: str) -> str | None:
        await self._get_in_touch()
        if (writer := self._leases.writer(book)) not in (None, self.node):
            return writer
        if not self._writes:
            raise Interrupted("this node keeps views only, and no node that writes is up")
        self._leases.take(book)
        return None

    def take(self, book: str) -> None:
        self._leases.take(book)

    def release(self, book: str) -> None:
        self._leases.release(book)

    async def ask(self, node: str, rpc: bytes, patience: float) -> bytes:
        async def give_up_when_it_lapses() -> None:
            while node in self._leases.others:
                await self.changed.wait()
            waiting.cancel_scope.cancel()

        reply, cause = None, "it fell silent"
        async with anyio.create_task_group() as waiting:
            waiting.start_soon(give_up_when_it_lapses)
            try:
                reply = await self._client.request(f"{_RPCS}.{node}", rpc, patience)
            except nats.errors.NoRespondersError:
                self._leases.forget(node)
                cause = "it is gone"
            except (nats.errors.Error, TimeoutError) as error:
                cause = str(error)
            waiting.cancel_scope.cancel()
        if reply is None:
            raise Unanswered(f"the node {node} did not answer: {cause}")
        return reply.data

    async def tell_of_append(self, book: str, lineage: str, head: int) -> None:
        if self._leases.others:
            await self._send(_APPENDS, msgspec.json.encode(_Append(book, lineage, head)))

    async def tell_of_erasure(self, book: str) -> None:
        await self._send(_ERASURES, msgspec.json.encode(_Erasure(self.node, book)))

    async def run(self, member: Member) -> None:
        async def answer(message: Msg) -> None:
            await self._send(message.reply, await member.answer(message.data))

        async def on_rpc(message: Msg) -> None:
            tasks.start_soon(answer, message)

        async def on_append(message: Msg) -> None:
            append = msgspec.json.decode(message.data, type=_Append)
            member.hear_of_append(append.book, append.origin, append.head)

        async def on_erasure(message: Msg) -> None:
            if (erasure := msgspec.json.decode(message.data, type=_Erasure)).node != self.node:
                member.hear_of_erasure(erasure.book)

        async def on_beat(message: Msg) -> None:
            beat = msgspec.json.decode(message.data, type=Beat)
            if beat.node not in self.nodes:
                logger.info("a node has appeared", extra={"peer": beat.node})
                self._beat_now.set()
            self._leases.hear(beat)

        listeners = {_BEATS: on_beat, _APPENDS: on_append, _ERASURES: on_erasure, f"{_RPCS}.{self.node}": on_rpc}
        async with anyio.create_task_group() as tasks:
            subscriptions = [await self._client.subscribe(subject, cb=hear) for subject, hear in listeners.items()]
            try:
                while True:
                    self._beat_now = anyio.Event()
                    await self._beat()
                    with anyio.move_on_after(BEAT):
                        await self._beat_now.wait()
            finally:
                with anyio.move_on_after(BEAT, shield=True), suppress(nats.errors.Error):  # the client is closing
                    for subscription in subscriptions:
                        await subscription.unsubscribe()

    async def leave(self) -> None:
        self._leases.priority = LeasePriority.NEVER
        for book in list(self._leases.held):
            self._leases.release(book)
        await self._beat()

    async def _get_in_touch(self) -> None:
        if not self._leases.in_touch:
            with anyio.move_on_after(_OUT_OF_TOUCH_WAIT):
                while not self._leases.in_touch:  # noqa: ASYNC110 - time alone can make it true, with no event
                    await anyio.sleep(0.02)

    async def _beat(self) -> None:
        await self._send(_BEATS, msgspec.json.encode(self._leases.beat()))
        self.changed.give()  # other nodes may have lapsed since the last beat

    async def _send(self, subject: str, data: bytes) -> None:
        try:
            await self._client.publish(subject, data)
        except nats.errors.Error as error:  # a node that waits for this times out, and the connection logs its faults
            logger.debug("a message to the other nodes was lost: %s", error)

    def _note_change(self, book: str, how: str) -> None:
        logger.info("a lease was %s", how, extra={"book": book})
        self.lease_changes[how] += 1
        self._beat_now.set()
        self.changed.give()
