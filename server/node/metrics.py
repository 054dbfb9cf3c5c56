"""What a node tells Prometheus. A token sees the series of the books that it covers, and no sign of others."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

from cachetools import LRUCache
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from minutebook.model.records.dashboard import Timing

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_REGISTRY = CollectorRegistry()
_TIMINGS, _TIMED_BOOKS = 500, 200
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


def _seconds(name: str, meaning: str) -> Histogram:
    return Histogram(f"minutebook_{name}_seconds", meaning, buckets=_BUCKETS, registry=_REGISTRY)


APPEND_SECONDS = _seconds("append", "From a write's reaching its book's writer until it is durable")
RECALL_SECONDS = _seconds("recall", "To answer a recall")
DETECTOR_SECONDS = _seconds("detector", "That a writer waited for the detector's verdict")
_REQUESTS = Counter("minutebook_requests", "Requests answered", ("route", "status"), registry=_REGISTRY)
ProcessCollector(registry=_REGISTRY)


@cache
def requests_to(route: str, status: int) -> Counter:
    return _REQUESTS.labels(route, status)


class Timings:
    """Each book's latest recalls, for the review page to plot."""

    def __init__(self) -> None:
        self._books = LRUCache[str, deque[Timing]](_TIMED_BOOKS)

    def note(self, book: str, seconds: float) -> None:
        RECALL_SECONDS.observe(seconds)
        latest = self._books.setdefault(book, deque(maxlen=_TIMINGS))
        latest.append(Timing(at=datetime.now(UTC), seconds=round(seconds, 5)))

    def of(self, book: str) -> list[Timing]:
        return list(self._books.get(book, ()))


@dataclass(frozen=True)
class BookFigures:
    name: str
    events: int
    lag: int
    open_conflicts: int | None  # unknown while its views cannot be read
    unchecked: int | None
    written_here: bool


@dataclass(frozen=True, eq=False)  # a registry hashes its collectors
class Figures(Collector):
    """What is measured at the moment of a scrape."""

    books: list[BookFigures]
    nodes: int
    lease_changes: dict[str, int]
    whole_node: bool  # the node's totals would tell a token for some books that there are others

    def collect(self) -> Iterable[Metric]:
        gauges = {
            "events": ("minutebook_events", "The length of the book's log"),
            "lag": ("minutebook_view_lag_events", "Events that this node's views have yet to apply"),
            "open_conflicts": ("minutebook_open_conflicts", "Shared conflicts that nobody has settled"),
            "unchecked": ("minutebook_unchecked_entries", "Entries that the detector has yet to check"),
            "written_here": ("minutebook_lease_held", "1 if this node is the book's writer"),
        }
        for field, (name, meaning) in gauges.items():
            gauge = GaugeMetricFamily(name, meaning, labels=["book"])
            for book in self.books:
                if (value := getattr(book, field)) is not None:
                    gauge.add_metric([book.name], value)
            yield gauge
        yield GaugeMetricFamily("minutebook_nodes", "The nodes that this one hears, itself included", self.nodes)
        if not self.whole_node:
            return
        changes = CounterMetricFamily("minutebook_lease_changes", "Leases of this node's", labels=["change"])
        for change in ("taken", "lost", "released"):
            changes.add_metric([change], self.lease_changes.get(change, 0))
        yield changes
        yield from _REGISTRY.collect()


def render(figures: Figures) -> bytes:
    scrape = CollectorRegistry()
    scrape.register(figures)
    return generate_latest(scrape)
