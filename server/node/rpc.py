"""Asking another node, and answering one. A refusal travels as a problem, and is raised again where it arrives."""

from typing import TypeVar

import msgspec

from minutebook.broker.cluster.interface import Cluster
from minutebook.model import errors
from minutebook.model.errors import Error
from minutebook.model.records import Problem

T = TypeVar("T")


class Answer(msgspec.Struct):
    """The result or the error of a whole RPC, or of one submission in it."""

    result: msgspec.Raw = msgspec.Raw(b"\xc0")  # nil
    problem: Problem | None = None

    @classmethod
    def of(cls, result: object) -> "Answer":
        if isinstance(result, Error):
            return cls(problem=Problem.of(result))
        return cls(msgspec.Raw(msgspec.msgpack.encode(result)))

    def read(self, kind: type[T]) -> T | Error:
        if self.problem:
            return errors.from_code(self.problem.code, self.problem.message)
        return msgspec.msgpack.decode(self.result, type=kind)


def answer_with(result: object) -> bytes:
    return msgspec.msgpack.encode(Answer.of(result))


async def ask(cluster: Cluster, node: str, rpc: msgspec.Struct, reply: type[T], patience: float) -> T:
    raw = await cluster.ask(node, msgspec.msgpack.encode(rpc), patience)
    result = msgspec.msgpack.decode(raw, type=Answer).read(reply)
    if isinstance(result, Error):
        raise result
    return result
