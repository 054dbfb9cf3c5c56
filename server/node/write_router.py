"""Gets a book's writes, and questions for its detector, to the node that holds its lease: this one or another.

An RPC can be sent twice, or to a node that has just lost the lease. Neither does harm: commands carry their
idempotency keys, and the log's fence orders the appends.
"""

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
from minutebook.model.records import Problem
from minutebook.server.node import metrics
from minutebook.server.node.check_status import CheckStatus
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


class _Answer(msgspec.Struct):
    """The result or the error of a whole RPC, or of one submission in it."""

    result: msgspec.Raw = msgspec.Raw(b"\xc0")  # nil
    problem: Problem | None = None

    @classmethod
    def of(cls, result: object) -> "_Answer":
        if isinstance(result, Error):
            return cls(problem=Problem.of(result))
        return cls(msgspec.Raw(msgspec.msgpack.encode(result)))

    def read(self, kind: type[T]) -> T | Error:
        if self.problem:
            return errors.from_code(self.problem.code, self.problem.message)
        return msgspec.msgpack.decode(self.result, type=kind)


def decode_rpc(raw: bytes) -> Rpc:
    rpc: Rpc = msgspec.msgpack.decode(raw, type=Rpc)
    return rpc


def answer_with(result: object) -> bytes:
    return msgspec.msgpack.encode(_Answer.of(result))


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

    async def submit(self, submissions: Sequence[Submission]) -> list[Outcome | Error]:
        """`Writer.submit`, on the book's writer. Once this has returned, this node's reads include the writes."""
        answers: list[Outcome | Error] = []
        deadline = anyio.current_time() + limits.LOG_TIMEOUT
        try:
            while rest := submissions[len(answers) :]:
                if (node := await self._cluster.elsewhere(self._book)) is None:
                    return answers + await self._write(rest)
                if not (packed := list(_pack(rest))):
                    answers.append(TooLarge(f"this write takes more than the limit of {limits.BATCH_BYTES:,} bytes"))
                elif replies := await self._try(node, _Submit(self._book, packed), list[_Answer], deadline):
                    answers += [reply.read(Outcome) for reply in replies]
                    self._event_log.advance(max((a.seq for a in answers if isinstance(a, Outcome)), default=0))
                    deadline = anyio.current_time() + limits.LOG_TIMEOUT
        except Error as error:
            answers += [error] * (len(submissions) - len(answers))
        return answers

    async def examine(self, agent: str, entry_id: str, wait: float) -> CheckResult:
        """`Detector.check`, on the book's writer. The entry is already on record, so a lost result is no failure."""
        rpc = _Examine(self._book, agent, entry_id, wait)
        if (node := self._cluster.holder(self._book)) in (None, self._cluster.node):
            return await self._examine(rpc)
        try:
            verdict = await self._ask(str(node), rpc, CheckResult, wait + _PATIENCE) if wait else CheckResult()
        except errors.Unavailable:
            return CheckResult()
        self._event_log.advance(verdict.seq)
        return verdict

    async def backlog(self, seq: int, wait: float = 0, again: bool = False) -> DetectorProgress:
        """`Detector.reach`, on the book's writer, for `wait` seconds at most."""
        rpc = _Follow(self._book, seq, wait, again)
        deadline = anyio.current_time() + limits.LOG_TIMEOUT
        while node := await self._cluster.elsewhere(self._book):
            if backlog := await self._try(node, rpc, DetectorProgress, deadline):
                self._event_log.advance(backlog.seq)
                return backlog
        return await self._follow(rpc)

    async def purge_obstacle(self, retry: bool = False) -> str | None:
        """`Purger.obstacle` of the book's writer, if that is another node."""
        deadline = anyio.current_time() + limits.LOG_TIMEOUT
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
            await self._ask(node, _Follow(self._book, 0, 0), DetectorProgress, _PATIENCE)

    async def serve_rpc(self, rpc: Rpc) -> object:
        """Answer another node. An RPC is never forwarded, so two nodes that disagree cannot pass it to and fro."""
        self._cluster.take(self._book)
        match rpc:
            case _Submit():
                return list(map(_Answer.of, await self._write(list(map(_unpack, rpc.submissions)))))
            case _Examine():
                await self._event_log.refresh()
                return await self._examine(rpc)
            case _Follow():
                await self._event_log.refresh()
                return await self._follow(rpc)
            case _Purge():
                return self._purge_obstacle(rpc.retry) or ""

    async def _write(self, submissions: Sequence[Submission]) -> list[Outcome | Error]:
        before = self._event_log.head
        with metrics.APPEND_SECONDS.time():
            answers = await self._writer.submit(submissions)
        if self._event_log.head > before:
            await self._cluster.tell_of_append(self._book, self._event_log.partition.lineage, self._event_log.head)
        return answers

    async def _examine(self, rpc: _Examine) -> CheckResult:
        began = anyio.current_time()
        finding = await self._detector.check(rpc.agent, rpc.entry_id, rpc.wait)
        if rpc.wait and self._detector.examiner.enabled:
            metrics.DETECTOR_SECONDS.observe(anyio.current_time() - began)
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
            return await self._ask(node, rpc, reply, _PATIENCE)
        except Unanswered:
            if anyio.current_time() >= deadline:
                raise
            await anyio.sleep(_PAUSE)
            return None

    async def _ask(self, node: str, rpc: Rpc, reply: type[T], patience: float) -> T:
        raw = await self._cluster.ask(node, msgspec.msgpack.encode(rpc), patience)
        result = msgspec.msgpack.decode(raw, type=_Answer).read(reply)
        if isinstance(result, Error):
            raise result
        return result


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
