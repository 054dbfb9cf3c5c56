"""A node that has lost its views makes them again from a log of a million events."""

import random
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import anyio
from common.harness import KEPT, memory_mb, notes, temporary_node

import minutebook
from minutebook.broker.log.batch import packed
from minutebook.broker.log.interface import EventLog
from minutebook.broker.log.sqlite import open_sqlite
from minutebook.broker.rules import Submission, attempt
from minutebook.broker.rules.state import State
from minutebook.model import commands
from minutebook.model.events import Change
from minutebook.util.keys import retry_key
from speed.table import Row, seconds

EVENTS = 1_000_000
BOOK = "long"
_ROUND = 200  # new entries, after which agents act on some of the earlier ones


def long_log(events: int) -> Path:
    log = KEPT / f"log-{events}.db"
    if not log.exists():
        print(f"Writing a log of {events:,} events, once. It stays in {log}", file=sys.stderr)
        KEPT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=KEPT) as folder, ProcessPoolExecutor(1) as apart:  # it takes a gigabyte
            apart.submit(anyio.run, _write, Path(folder, log.name), events).result()
            Path(folder, log.name).replace(log)
    return log


def measure(events: int = EVENTS) -> Iterator[Row]:
    log = long_log(events)
    with temporary_node(MODELS="off") as home, minutebook.connect(BOOK, "alice") as book:
        home.create()
        shutil.copy(log, home.sqlite_log)
        before = seconds(lambda: anyio.run(_read, log))
        rebuilding = seconds(book.sync)
        _, peak = memory_mb(home)["node"]
        reading = (before + seconds(lambda: anyio.run(_read, log))) / 2
    yield Row(f"Rebuilding the views of {events:,} events", rebuilding, reading, "s", 30, f"at most {peak} MB")


async def _read(path: Path) -> None:
    async with open_sqlite(path) as log:
        event_log, position = EventLog(await log.create(BOOK)), 0
        while changes := await event_log.read(position):
            position = changes[-1].last


async def _write(path: Path, events: int) -> None:
    """Through the rules, without a node, which would take several times as long."""
    chance, supply, state = random.Random(0), notes(events), State()

    def changes(some: Iterable[commands.Command]) -> Iterator[Change]:
        for command in some:
            command.key = retry_key()
            with suppress(minutebook.Stale, minutebook.Invalid):  # its entry has ended, or is an episode
                change, effects = attempt(
                    state, Submission(f"agent-{chance.randrange(20)}", command), datetime.now(UTC)
                )
                state.absorb(effects)
                yield change

    async with open_sqlite(path) as log:
        event_log, ids = EventLog(await log.create(BOOK)), []
        due = list(changes([commands.Configure(curator=False)]))
        while event_log.head < events:
            recorded = list(changes(commands.Remember(**note) for note in islice(supply, _ROUND)))
            ids += [change.result for change in recorded]
            for batch in packed([*due, *recorded, *changes(_acts(chance, ids, supply))]):
                await event_log.append(batch)
            due = []


def _acts(chance: random.Random, ids: list[str], supply: Iterator[dict]) -> Iterator[commands.Command]:
    for _ in range(_ROUND // 10):
        yield commands.Endorse(entry_id=chance.choice(ids))
        yield commands.Supersede(entry_id=chance.choice(ids), text=next(supply)["text"], why="It has changed")
    for _ in range(_ROUND // 50):
        yield commands.Retract(entry_id=chance.choice(ids))
        yield commands.Contradict(entry_id=chance.choice(ids), text=next(supply)["text"])
