"""How much of a node each token may take, so that a client that floods the node leaves room for the others."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from cachetools import TLRUCache

from minutebook.model import limits
from minutebook.model.errors import Throttled
from minutebook.server.access.grant import Grant

_BURST = 2.0  # seconds' worth of requests that may come at once


class Rate:
    """A rate limit for each caller: `a_second` requests a second, of which `burst` seconds' worth may come at once."""

    def __init__(self, a_second: float, burst: float) -> None:
        self.a_second = a_second
        self._burst = burst
        # For each caller, the time at which its requests so far would have ended had they come at the steady rate.
        # A caller is forgotten at that time and no sooner, or a crowd of other callers could lift its limit.
        self._paid_until: TLRUCache[str, float] = TLRUCache(math.inf, lambda _caller, until, _now: until)

    def is_spent(self, caller: str) -> bool:
        return self._paid_until.get(caller, 0) - time.monotonic() >= self._burst

    def charge(self, caller: str, count: float = 1) -> None:
        self._paid_until[caller] = self._paid_until.get(caller, time.monotonic()) + count / self.a_second


class Quotas:
    def __init__(self, rate: int, streams: int) -> None:
        self._rate = Rate(rate, _BURST)
        self._most = {"requests": limits.CALLS, "MCP requests": limits.MCP_CALLS, "subscriptions": streams}
        self._under_way: Counter[tuple[str, str]] = Counter()

    def charge(self, grant: Grant) -> None:
        if self._rate.is_spent(grant.id):
            raise Throttled(f"this token is past its limit of {self._rate.a_second:,} requests a second")
        self.add(grant, 1)

    def add(self, grant: Grant, requests: float) -> None:
        """Charge more for an admitted request that proves large. It is still served, and later requests are delayed."""
        if not grant.is_own:
            self._rate.charge(grant.id, requests)

    @contextmanager
    def occupy(self, grant: Grant, kind: str) -> Iterator[None]:
        key = grant.id, kind
        if self._under_way[key] >= self._most[kind] and not grant.is_own:
            raise Throttled(f"this token has {self._most[kind]} {kind} under way, which is its limit")
        self._under_way[key] += 1
        try:
            yield
        finally:
            self._under_way[key] -= 1
            if not self._under_way[key]:
                del self._under_way[key]
