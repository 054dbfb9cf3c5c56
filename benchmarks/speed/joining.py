"""A new node opens a book of a million events that another node has, beside the first node's replay of it."""

from collections.abc import Iterator
from pathlib import Path

import anyio
from common.harness import modelless_node

import minutebook
from minutebook.broker.log.batch import read_header
from minutebook.broker.log.interface import stored_batches
from minutebook.broker.log.jetstream.log import open_jetstream
from minutebook.broker.log.sqlite import open_sqlite
from minutebook.config.settings import Settings
from speed.logs import durable_nats
from speed.rebuilding import BOOK, EVENTS, long_log
from speed.table import Row, seconds


def measure(events: int = EVENTS) -> Iterator[Row]:
    with durable_nats() as nats_url:
        anyio.run(_load, long_log(events), nats_url)
        with modelless_node(nats_url) as (_, url, token):
            replaying = _opening(minutebook.connect(BOOK, "alice", url=url, token=token))
            with modelless_node(nats_url) as (_, url, token):
                copying = _opening(book := minutebook.connect(BOOK, "alice", url=url, token=token))
                remark = "; ".join(book.verify().problems) or "`verify` finds it equal to a replay"
    yield Row(f"A new node opens {events:,} events from a snapshot", copying, replaying, "s", 0.08, remark)


def _opening(book: minutebook.Book) -> float:
    """Until the node's views and its rules' state are both at the end of the log."""
    return seconds(book.sync) + seconds(book.configure)


async def _load(path: Path, nats_url: str) -> None:
    async with open_sqlite(path) as stored, open_jetstream(Settings(nats_url=nats_url)) as log:
        source, target = await stored.create(BOOK), await log.create(BOOK)
        async for batches in stored_batches(source, 0, await source.head()):
            for data in batches:
                await target.append(read_header(data), data)
