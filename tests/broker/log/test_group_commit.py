"""Several books append to one SQLite file, and workers wait for the events that concern them."""

import sqlite3
from contextlib import closing

import anyio
import pytest

from minutebook.broker.log.batch import Batch
from minutebook.broker.log.interface import AppendConflict, EventLog
from minutebook.broker.log.sqlite import open_sqlite
from minutebook.model import events
from support.desk import START

pytestmark = pytest.mark.anyio


def batch_at(seq, event=None):
    batch = Batch()
    event = event or events.LlmSpent(audience=events.NODE, tokens=1)
    batch.add(events.Change(seq=seq, at=START, agent="alice", events=(event,)))
    return batch


async def test_books_share_a_commit_and_one_that_is_fenced_fails_alone(tmp_path):
    outcomes = {}

    async def append(event_log, seq):
        try:
            outcomes[event_log.partition.book] = await event_log.append(batch_at(seq))
        except AppendConflict:
            outcomes[event_log.partition.book] = "fenced"

    async with open_sqlite(tmp_path / "log.db") as log:
        books = [EventLog(await log.create(name)) for name in "abcdefgh"]
        with closing(sqlite3.connect(tmp_path / "log.db")) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            async with anyio.create_task_group() as tasks:
                for book in books:
                    tasks.start_soon(append, book, 5 if book is books[2] else 1)
            _, pages_written, _ = db.execute("PRAGMA wal_checkpoint").fetchone()
        assert [await book.refresh() for book in books] == [1, 1, 0, 1, 1, 1, 1, 1]
    assert outcomes == dict.fromkeys("abdefgh") | {"c": "fenced"}
    assert pages_written < 7  # a commit each would write a page or more


@pytest.mark.parametrize("by", ["this node", "another node"])
async def test_a_wait_for_one_kind_of_event_outlasts_others_unless_their_kind_is_unknown(tmp_path, by):
    async def wait():
        await event_log.wait_for(events.WebhookSet, 0)
        woken_at.append(event_log.head)

    woken_at = []
    async with open_sqlite(tmp_path / "log.db") as log, anyio.create_task_group() as tasks:
        event_log, other = (EventLog(await log.create("shop")), EventLog(await log.create("shop")))
        tasks.start_soon(wait)
        await anyio.wait_all_tasks_blocked()
        await event_log.append(batch_at(1))
        await anyio.wait_all_tasks_blocked()
        if by == "this node":
            await event_log.append(batch_at(2, events.WebhookSet(audience=events.NODE)))
        else:
            await other.append(batch_at(2))
            await event_log.refresh()
    assert woken_at == [2]
