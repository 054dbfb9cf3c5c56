"""How a node works with the other nodes on its log. A lone node, as on SQLite, holds the lease of every book."""

import os
import re
import socket
from collections import Counter
from typing import Protocol

from minutebook.broker.cluster.leases import preferred
from minutebook.model.errors import Interrupted
from minutebook.util.concurrency import Signal


class Unanswered(Interrupted):
    """Another node did not answer. It may have done what was asked."""


class Member(Protocol):
    """What a node does when a message arrives from another node."""

    async def answer(self, rpc: bytes) -> bytes: ...

    def hear_of_append(self, book: str, lineage: str, head: int) -> None: ...

    def hear_of_erasure(self, book: str) -> None: ...


class Cluster:
    """A cluster of one. `NatsCluster` extends it to several."""

    def __init__(self) -> None:
        host = re.sub(r"[^A-Za-z0-9]+", "-", socket.gethostname().partition(".")[0])[:40]
        self.node = f"{host}-{os.urandom(3).hex()}"  # new at each start, and valid in a NATS subject
        self.changed = Signal()  # fires when a lease changes hands, or a node joins or leaves
        self.lease_changes: Counter[str] = Counter()

    @property
    def nodes(self) -> list[str]:
        return [self.node]

    @property
    def detects(self) -> bool:
        """Whether the nodes that hold leases have the detector's models on. Always true for a lone node."""
        return True

    async def others(self) -> list[str]:
        """The other nodes, once they have had time to answer a node that has just started."""
        return []

    def looks_after(self, book: str) -> bool:
        """Whether this is the one node that does a book's chores, whoever has it open."""
        return preferred(book, self.nodes) == self.node

    def holder(self, book: str) -> str | None:
        return self.node

    def holds(self, book: str) -> bool:
        return self.holder(book) == self.node

    async def elsewhere(self, book: str) -> str | None:
        """The node to which a write must be sent, or None if this node is to write it."""
        return None

    def take(self, book: str) -> None:
        """Take a book's lease if nobody holds it."""

    def release(self, book: str) -> None:
        """Give up a book's lease."""

    async def ask(self, node: str, rpc: bytes, patience: float) -> bytes:
        raise Unanswered(f"there is no node {node}")

    async def tell_of_append(self, book: str, lineage: str, head: int) -> None:
        """Announce an append, so that the other nodes need not wait until they next poll the log."""

    async def tell_of_erasure(self, book: str) -> None:
        """Announce an erasure, so that the other nodes clear their files now, and not at their next sweep."""

    async def run(self, member: Member) -> None:
        """Exchange messages with the other nodes until cancelled."""

    async def leave(self) -> None:
        """Give up every lease, and take no more."""
