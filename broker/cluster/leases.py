"""Which node writes which book, as one node sees it.

Twice a second, every node broadcasts a heartbeat that lists its leases. The leases of a node that falls silent lapse.
Nodes can disagree for a moment, which costs only a retry. Leases are advisory: safety comes from the log's fence, which
refuses an append that does not directly follow the last event. So leases need no store, no consensus and no shared
clock, and they go on working while JetStream elects a leader.
"""

import hashlib
from collections.abc import Callable
from enum import IntEnum

import msgspec

BEAT = 0.5  # seconds between heartbeats
LAPSE = 2.5  # seconds of silence after which a node's leases lapse
_SETTLING = 0.15  # seconds for the other nodes to answer a node that has just appeared


class LeasePriority(IntEnum):
    """Of the nodes that are up, only those with the highest priority hold leases."""

    NEVER = 0  # a node that keeps views only, or is stopping
    LOCAL = 1  # a node that was started on demand, perhaps on a laptop
    LOCAL_DETECTING = 2  # the detector runs on a book's writer, so a node with the models is preferred
    SERVED = 3
    SERVED_DETECTING = 4

    @classmethod
    def of(cls, *, writes: bool, served: bool, detects: bool) -> "LeasePriority":
        return cls((cls.SERVED if served else cls.LOCAL) + detects) if writes else cls.NEVER


class Beat(msgspec.Struct, frozen=True):
    node: str
    priority: LeasePriority = msgspec.field(name="standing")  # the name that older nodes send and expect
    leases: frozenset[str]
    sent: float  # by the sender's clock, so only the sender can use it


class Leases:
    """`changed` is called with the book and "taken", "lost" or "released" when a lease of this node changes."""

    def __init__(
        self, node: str, priority: LeasePriority, clock: Callable[[], float], changed: Callable[[str, str], None]
    ) -> None:
        self.node = node
        self.priority = priority
        self.held: set[str] = set()
        self._clock = clock
        self._changed = changed
        self._others: dict[str, tuple[Beat, float]] = {}  # each node's last beat, and when it was heard
        self._echoed = -float("inf")  # when this node sent the latest of its own beats that came back
        self._in_touch_since = 0.0

    @property
    def in_touch(self) -> bool:
        """Whether this node's own beats come back, which shows that it can hear the other nodes and be heard."""
        now = self._clock()
        return now - self._echoed < LAPSE and now - self._in_touch_since >= _SETTLING

    @property
    def others(self) -> dict[str, Beat]:
        now = self._clock()
        return {node: beat for node, (beat, heard) in self._others.items() if now - heard < LAPSE}

    @property
    def detects(self) -> bool:
        """Whether the nodes that may hold leases have the detector's models on."""
        highest = max([self.priority, *(beat.priority for beat in self.others.values())])
        return highest in (LeasePriority.LOCAL_DETECTING, LeasePriority.SERVED_DETECTING)

    def beat(self) -> Beat:
        self._drop_lost_leases()
        return Beat(self.node, self.priority, frozenset(self.held), self._clock())

    def hear(self, beat: Beat) -> None:
        if beat.node != self.node:
            self._others = {node: self._others[node] for node in self.others} | {beat.node: (beat, self._clock())}
        elif self._clock() - beat.sent < LAPSE:
            self._drop_lost_leases()  # first, because recording the echo would hide a gap before it
            if self._clock() - self._echoed >= LAPSE:
                self._in_touch_since = self._clock()
            self._echoed = beat.sent
        self._drop_lost_leases()

    def forget(self, node: str) -> None:
        """Drop a node that is known to be gone, without waiting for its leases to lapse."""
        self._others.pop(node, None)

    def holder(self, book: str) -> str | None:
        return preferred(book, [node for node, leases in self._eligible().items() if book in leases])

    def writer(self, book: str) -> str | None:
        """The lease holder, or else the node that should take the lease. All nodes choose the same node."""
        return self.holder(book) or preferred(book, list(self._eligible()))

    def take(self, book: str) -> None:
        """Take a lease if it is free and this node may hold leases."""
        if self.in_touch and self.node in self._eligible() and self.holder(book) is None:
            self.held.add(book)
            self._changed(book, "taken")

    def release(self, book: str, how: str = "released") -> None:
        if book in self.held:
            self.held.remove(book)
            self._changed(book, how)

    def _drop_lost_leases(self) -> None:
        """Give up every lease if this node was cut off or is outranked, and any lease that a rival claim wins."""
        lapsed, eligible = self._clock() - self._echoed >= LAPSE, self._eligible()
        claimed = {book for node, leases in eligible.items() if node != self.node for book in leases & self.held}
        for book in list(self.held) if lapsed or self.node not in eligible else claimed:
            if lapsed or self.holder(book) != self.node:
                self.release(book, "lost")

    def _eligible(self) -> dict[str, frozenset[str] | set[str]]:
        """The nodes that may hold leases, each with the leases that it claims."""
        nodes: dict[str, tuple[LeasePriority, frozenset[str] | set[str]]] = {self.node: (self.priority, self.held)}
        nodes |= {node: (beat.priority, beat.leases) for node, beat in self.others.items()}
        highest = max(LeasePriority.LOCAL, *(priority for priority, _ in nodes.values()))
        return {node: leases for node, (priority, leases) in nodes.items() if priority == highest}


def preferred(book: str, nodes: list[str]) -> str | None:
    """Rendezvous hashing: each book ranks the nodes in an order of its own."""
    return max(nodes, key=lambda node: hashlib.blake2b(f"{node} {book}".encode()).digest(), default=None)
