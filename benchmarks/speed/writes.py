"""Durable writes: how many a second from eight processes, and how long one takes."""

import multiprocessing
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count

from common.harness import notes

import minutebook
from speed.empty import empty_server, poster
from speed.logs import LOGS, node_on
from speed.table import Row, in_turns, seconds

PROCESSES = 8
_SPELL = 2.0  # seconds of each round
_ROUNDS = 5

Write = Callable[[str], object]


def texts() -> Iterator[str]:
    """No two alike, in any process, so that none is taken for a repeat."""
    stock, mark = [note["text"] for note in notes(500)], os.urandom(4).hex()
    return (f"{stock[number % len(stock)]} {mark}{number}" for number in count())


def writer(node: dict[str, str], books: int = 1) -> Write:
    """Each write goes to one of so many books, at random."""
    connected = [minutebook.connect(f"bench-{number}", f"agent-{os.getpid()}", **node) for number in range(books)]
    return lambda text: random.choice(connected).remember(text, wait=0)


def measure() -> Iterator[Row]:
    with empty_server() as port:
        for log in LOGS:
            for books in (1, 20):
                with node_on(log) as node:
                    yield _rate(log, node, port, books)
            with node_on(log) as node:
                yield _latency(log, node, port)


def _rate(log: str, node: dict[str, str], port: int, books: int) -> Row:
    def rate(connect: Callable[[], Write], finish: Callable[[], object]) -> list[float]:
        start = time.monotonic() + 0.5
        done = sum(pool.map(_write_a_while, [connect] * PROCESSES, [start] * PROCESSES))
        finish()
        return [done / (time.monotonic() - start)]

    def sync() -> None:
        for reader in readers:
            reader.sync()

    readers = [minutebook.connect(f"bench-{number}", "reader", **node) for number in range(books)]
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(PROCESSES, spawning) as pool:
        trials = {
            "ours": partial(rate, partial(writer, node, books), sync),  # the views must keep up too
            "empty": partial(rate, partial(poster, port), lambda: None),
        }
        in_turns(trials, 1)  # starts the processes
        rates = in_turns(trials, _ROUNDS)
    where = "one book" if books == 1 else f"{books} books"
    return Row(f"Durable writes from {PROCESSES} processes to {where}, {log}", rates["ours"], rates["empty"], "/s", 0.3)


def _write_a_while(connect: Callable[[], Write], start: float) -> int:
    write, supply, done = connect(), texts(), 0
    write(next(supply))
    time.sleep(max(start - time.monotonic(), 0))
    while time.monotonic() < start + _SPELL:
        write(next(supply))
        done += 1
    return done


def _latency(log: str, node: dict[str, str], port: int) -> Row:
    def times(write: Write) -> list[float]:
        return [seconds(partial(write, next(supply))) for _ in range(200)]

    def append_and_sync(text: str) -> None:
        file.write(text.encode())
        os.fsync(file.fileno())

    supply = texts()
    with tempfile.TemporaryFile(buffering=0) as file:
        writes = {"ours": writer(node), "empty": poster(port), "fsync": append_and_sync}
        taken = in_turns({name: partial(times, write) for name, write in writes.items()}, 2 * _ROUNDS)
    return Row(f"One such write, {log}", taken["ours"], taken["empty"] + taken["fsync"], "s", 2)
