"""Gets a book's writes, and questions for its detector, to the node that holds its lease: this one or another.

An RPC can be sent twice, or to a node that has just lost the lease. Neither does harm: commands carry their
idempotency keys, and the log's fence orders the appends.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import anyio
import msgspec

from minutebook.broker.cluster.interface import Cluster, Unanswered
from minutebook.broker.log.interface import EventLog
from minutebook.broker.rules import COMMANDS, TAGS, Outcome, Submission
from minutebook.broker.writer import Writer
from minutebook.model import errors, limits
from minutebook.model.errors import Error, TooLarge
from minutebook.server.node import metrics
from minutebook.server.node.check_status import CheckStatus
from minutebook.server.node.rpc import Answer, ask
from minutebook.workers.detector.llm.follower import LlmFollower
from minutebook.workers.detector.service import Detector

T = TypeVar("T")

_PATIENCE = 3.0  # seconds for an answer, after which the RPC or its answer is taken to be lost
_PAUSE = 0.05


class _Packed(msgspec.Struct, array_like=True):
    agent: str
    role: str
    command: str
    fields: msgspec.Raw


class _Submit(msgspec.Struct, tag="_Submit"):
    book: str
    submissions: list[_Packed]


class _Examine(msgspec.Struct, tag="_Examine"):
    book: str
    agent: str
    entry_id: str
    wait: float


class _Follow(msgspec.Struct, tag="_Follow"):
    book: str
    seq: int
    wait: float
    again: bool = False


class _Purge(msgspec.Struct, tag="_Purge"):
    book: str
    retry: bool


Rpc = _Submit | _Examine | _Follow | _Purge


class CheckResult(msgspec.Struct, frozen=True):
    """What the detector says of a new entry. Any conflict that it opened is in the log by `seq`."""

    seq: int = 0
    related: list[str] = []
    checked: bool = False
    checking: CheckStatus | None = None  # if the book's writer answered


class DetectorProgress(msgspec.Struct, frozen=True):
    """Whether the detector has reached the event that was asked for, and the end of the log at that moment."""

    seq: int
    done: bool
    checking: CheckStatus


class WriteRouter:
    def __init__(
        self,
        event_log: EventLog,
        writer: Writer,
        detector: Detector,
        second_judge: LlmFollower | None,
        cluster: Cluster,
        purge_obstacle: Callable[[bool], str | None],
    ) -> None:
        self._book = event_log.partition.book
        self._event_log = event_log
        self._writer = writer
        self._detector = detector
        self._second_judge = second_judge
        self._cluster = cluster
        self._purge_obstacle = purge_obstacle
        self._announced = event_log.head

    async def submit(self, submissions: Sequence[Submission]) -> list[Outcome | Error]:
        """`Writer.submit`, on the book's writer. Once this has returned, this node's reads include the writes."""
        answers: list[Outcome | Error] = []
        deadline = time.monotonic() + limits.LOG_TIMEOUT
        try:
            while rest := submissions[len(answers) :]:
                if (node := await self._cluster.elsewhere(self._book)) is None:
                    return answers + await self._write(rest)
                if not (packed := list(_pack(rest))):
                    answers.append(TooLarge(f"this write takes more than the limit of {limits.BATCH_BYTES:,} bytes"))
                elif replies := await self._try(node, _Submit(self._book, packed), list[Answer], deadline):
                    answers += [reply.read(Outcome) for reply in replies]
                    self._event_log.advance(max((a.seq for a in answers if isinstance(a, Outcome)), default=0))
                    deadline = time.monotonic() + limits.LOG_TIMEOUT
        except Error as error:
            answers += [error] * (len(submissions) - len(answers))
        return answers

    async def examine(self, agent: str, entry_id: str, wait: float) -> CheckResult:
        """`Detector.check`, on the book's writer. The entry is already on record, so a lost result is no failure."""
        rpc = _Examine(self._book, agent, entry_id, wait)
        if (node := self._cluster.holder(self._book)) in (None, self._cluster.node):
            return await self._examine(rpc)
        try:
            verdict = await ask(self._cluster, str(node), rpc, CheckResult, wait + _PATIENCE)
        except errors.Unavailable:
            return CheckResult()
        self._event_log.advance(verdict.seq)
        return verdict

    async def backlog(self, seq: int, wait: float = 0, again: bool = False) -> DetectorProgress:
        """`Detector.reach`, on the book's writer, for `wait` seconds at most."""
        rpc = _Follow(self._book, seq, wait, again)
        deadline = time.monotonic() + limits.LOG_TIMEOUT
        while node := await self._cluster.elsewhere(self._book):
            if backlog := await self._try(node, rpc, DetectorProgress, deadline):
                self._event_log.advance(backlog.seq)
                return backlog
        return await self._follow(rpc)

    async def purge_obstacle(self, retry: bool = False) -> str | None:
        """`Purger.obstacle` of the book's writer, if that is another node."""
        deadline = time.monotonic() + limits.LOG_TIMEOUT
        while node := await self._cluster.elsewhere(self._book):
            if (obstacle := await self._try(node, _Purge(self._book, retry), str, deadline)) is not None:
                return obstacle or None
        return None

    def checking(self) -> CheckStatus:
        """What this node knows without asking the book's writer."""
        if self._cluster.holds(self._book):
            return self._checking()
        return CheckStatus(
            excuse=None if self._cluster.detects else "the node that writes this book has its models off",
            second_judge=self._second_judge.status() if self._second_judge else None,
        )

    async def hand_over(self) -> None:
        """Have the next writer take the lease now, and not at the next write."""
        if node := await self._cluster.elsewhere(self._book):
            await ask(self._cluster, node, _Follow(self._book, 0, 0), DetectorProgress, _PATIENCE)

    async def serve_rpc(self, rpc: Rpc) -> object:
        """Answer another node. An RPC is never forwarded, so two nodes that disagree cannot pass it to and fro."""
        self._cluster.take(self._book)
        match rpc:
            case _Submit():
                return list(map(Answer.of, await self._write(list(map(_unpack, rpc.submissions)))))
            case _Examine():
                await self._event_log.refresh()
                return await self._examine(rpc)
            case _Follow():
                await self._event_log.refresh()
                return await self._follow(rpc)
            case _Purge():
                return self._purge_obstacle(rpc.retry) or ""

    async def _write(self, submissions: Sequence[Submission]) -> list[Outcome | Error]:
        began = time.monotonic()
        answers = await self._writer.submit(submissions)
        metrics.APPEND_SECONDS.observe(time.monotonic() - began)
        if self._event_log.head > self._announced:  # once for all the callers who shared an append
            self._announced = self._event_log.head
            await self._cluster.tell_of_append(self._book, self._event_log.partition.lineage, self._announced)
        return answers

    async def _examine(self, rpc: _Examine) -> CheckResult:
        began = time.monotonic()
        finding = await self._detector.check(rpc.agent, rpc.entry_id, rpc.wait)
        if rpc.wait and self._detector.examiner.enabled:
            metrics.DETECTOR_SECONDS.observe(time.monotonic() - began)
        return CheckResult(self._event_log.head, finding.related, finding.checked, self._checking())

    async def _follow(self, rpc: _Follow) -> DetectorProgress:
        done = self._detector.covers(rpc.seq)
        if rpc.wait:
            with anyio.move_on_after(rpc.wait) as waiting:
                await self._detector.reach(rpc.seq, rpc.again)
            done = not waiting.cancelled_caught
        return DetectorProgress(self._event_log.head, done, self._checking())

    def _checking(self) -> CheckStatus:
        backlog = self._detector.backlog
        return CheckStatus(
            unchecked=backlog.unchecked,
            excuse=self._detector.examiner.excuse(),
            progress=backlog.progress,
            second_judge=self._second_judge.status() if self._second_judge else None,
        )

    async def _try(self, node: str, rpc: Rpc, reply: type[T], deadline: float) -> T | None:
        """The reply; or None if the node did not answer and there is time to try again, perhaps with another."""
        try:
            return await ask(self._cluster, node, rpc, reply, _PATIENCE)
        except Unanswered:
            if time.monotonic() >= deadline:
                raise
            await anyio.sleep(_PAUSE)
            return None


def _pack(submissions: Sequence[Submission]) -> Iterator[_Packed]:
    """As many of the submissions as fit in one message."""
    size = 0
    for each in submissions[: limits.BATCH_COMMANDS]:
        fields = msgspec.msgpack.encode(each.command)
        if (size := size + len(fields) + limits.NAME_BYTES + 50) > limits.BATCH_BYTES:
            return
        yield _Packed(each.agent, each.role, TAGS[type(each.command)], msgspec.Raw(fields))


def _unpack(packed: _Packed) -> Submission:
    return Submission(packed.agent, msgspec.msgpack.decode(packed.fields, type=COMMANDS[packed.command]), packed.role)
