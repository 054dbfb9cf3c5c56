import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing
from datetime import timedelta

import anyio
import pytest

from minutebook.broker import rules
from minutebook.broker.log.batch import read_header
from minutebook.broker.log.interface import EventLog
from minutebook.broker.rules import Submission, entries
from minutebook.broker.state_file import StateFile
from minutebook.broker.writer import Writer
from minutebook.model import commands, limits
from minutebook.model.errors import NotFound, TooLarge, Unavailable
from minutebook.util.keys import retry_key
from support.batches import texts_after
from support.desk import START

pytestmark = pytest.mark.anyio


@pytest.fixture
def open_writer(open_log, book_name, tmp_path):
    @asynccontextmanager
    async def opened(node="one", **options):
        async with open_log() as log:
            event_log = EventLog(await log.create(book_name))
            file = StateFile(tmp_path / node / "rules.db", event_log.partition.origin)
            await file.open(event_log)
            writer = Writer(event_log, file, **options)
            yield writer, event_log
            await writer.close()

    return opened


def remember(text, **fields):
    return Submission("alice", commands.Remember(text=text, key=text[:20], **fields))


async def test_commands_that_wait_together_share_an_append(open_writer):
    async with open_writer() as (writer, event_log):
        async with anyio.create_task_group() as callers:
            for number in range(40):
                callers.start_soon(writer.submit, [remember(f"text {number}")])
        assert len(await texts_after(event_log)) == 40
        assert len(await event_log.partition.read(0)) <= 2


async def test_a_command_is_written_though_the_caller_who_was_to_write_it_is_killed(open_writer):
    async with open_writer() as (writer, event_log):
        first, second = (asyncio.create_task(writer.submit([remember(text)])) for text in "AB")
        await anyio.lowlevel.checkpoint()
        first.cancel()  # as uvicorn does, which no shield stops
        with anyio.fail_after(10):
            (outcome,) = await second
        assert (first.cancelled(), outcome.seq, await texts_after(event_log)) == (True, 2, ["A", "B"])


async def test_each_command_sees_those_before_it_and_a_refusal_spoils_no_other(open_writer):
    unknown = Submission("alice", commands.Retract(entry_id="e9xyz", key="r"))
    async with open_writer() as (writer, _):
        first, refused, retry, second = await writer.submit(
            [remember("A", topic="t"), unknown, remember("A", topic="t"), remember("B", topic="t")]
        )
    assert isinstance(refused, NotFound)
    assert retry == first
    assert (first.disputed, second.disputed) == (False, True)


@pytest.mark.slow
async def test_batches_are_capped_in_bytes_and_one_command_is_never_split(open_writer):
    large = [remember(f"{number}" + "x" * 300_000, topic="t") for number in range(7)]
    async with open_writer() as (writer, event_log):
        *written, refused = await writer.submit([*large, remember("\x01" * 300_000)])
        batches = await event_log.partition.read(0)
    assert isinstance(refused, TooLarge)
    assert all(len(data) <= limits.BATCH_BYTES for data in batches)
    assert {read_header(data).last for data in batches} == {written[n].seq for n in (2, 5, 6)}


async def test_a_writer_that_lost_a_race_catches_up_and_runs_the_rules_again(open_writer):
    async with open_writer("one") as (one, _), open_writer("other") as (other, _):
        (first,) = await one.submit([remember("A", topic="t")])
        (second,) = await other.submit([remember("B", topic="t")])
        (retracted,) = await one.submit([Submission("bob", commands.Retract(entry_id=second.id, key="r"))])
        (retry,) = await other.submit([remember("A", topic="t")])
    assert second.disputed
    assert retracted.id == second.id
    assert retry == first


async def test_a_failed_append_leaves_no_trace_in_the_state(open_writer, monkeypatch):
    async def fail(*_):
        raise Unavailable("the disk is full")

    async with open_writer() as (writer, event_log):
        with monkeypatch.context() as patch:
            patch.setattr(event_log.partition, "append", fail)
            (failed,) = await writer.submit([remember("A", topic="t")])
        (written,) = await writer.submit([remember("B", topic="t")])
    assert isinstance(failed, Unavailable)
    assert (written.seq, written.disputed) == (1, False)


@pytest.mark.slow
@pytest.mark.parametrize("state_file", ["kept", "deleted", "garbled"])
async def test_keys_hold_across_a_restart(open_writer, tmp_path, state_file):
    submissions = [remember(f"text {number}") for number in range(900)]
    async with open_writer() as (writer, _):
        written = await writer.submit(submissions)
    path = tmp_path / "one" / "rules.db"
    if state_file == "deleted":
        path.unlink()
    if state_file == "garbled":
        path.write_bytes(path.read_bytes()[: 3 * 4096].ljust(path.stat().st_size, b"\xa5"))
    async with open_writer() as (writer, event_log):
        assert await writer.submit(submissions) == written
        assert await event_log.refresh() == 900


async def test_a_bug_that_one_command_meets_fails_no_other(open_writer, monkeypatch, caplog):
    def faulty(draft, command):
        entries.remember(draft, command)
        return 1 / (command.text != "B") and draft.events[0].entry

    monkeypatch.setitem(rules._RULES, commands.Remember, faulty)
    async with open_writer() as (writer, event_log):
        first, failed, last = await writer.submit([remember("A"), remember("B"), remember("C")])
        assert await texts_after(event_log) == ["A", "C"]
    assert (first.seq, str(failed), last.seq) == (1, "the node failed on this write; its log has the details", 2)
    assert "ZeroDivisionError" in caplog.text


async def test_a_key_that_a_client_made_up_lasts_a_week_and_a_callers_own_for_ever(open_writer, tmp_path):
    def episode(key):
        return Submission("alice", commands.Remember(text="Ran the tests", kind="episode", key=key))

    async def written_after(days, submissions):
        async with open_writer(clock=lambda: START + timedelta(days=days)) as (writer, _):
            await writer.submit([episode(retry_key())])
            await writer.save()
            return await writer.submit(submissions)

    submissions = [episode("0123456789abcdef01234567"), episode(retry_key())]
    own, made_up = await written_after(0, submissions)
    assert await written_after(6.9, submissions) == [own, made_up]
    still_own, anew = await written_after(7.1, submissions)
    assert still_own == own
    assert anew.id != made_up.id


async def test_the_state_of_a_book_in_steady_use_stops_growing_by_keys_and_readings(open_writer, tmp_path):
    def rows():
        with closing(sqlite3.connect(tmp_path / "one" / "rules.db")) as db:
            return db.execute("SELECT name, key, value FROM rows").fetchall()

    sizes, now = [], START
    async with open_writer(clock=lambda: now) as (writer, _):
        (entry,) = await writer.submit([remember("A")])
        for day in range(30):
            now = START + timedelta(days=day)
            endorsing = commands.Endorse(entry_id=entry.id, key=retry_key())
            reading = commands.NoteShown(entries=(entry.id,), as_of=1, at=now)
            await writer.submit([Submission(f"agent-{day}", command) for command in (endorsing, reading)])
            await writer.save()
            sizes.append(len(rows()))
        written = rows()
        await writer.rebuild()
        assert rows() == written
    assert sizes[0] < sizes[9] == sizes[-1]


async def test_time_never_runs_backwards_in_a_book(open_writer):
    times = (START - timedelta(hours=hours) for hours in range(9))
    async with open_writer(clock=lambda: next(times)) as (writer, event_log):
        await writer.submit([remember(text) for text in "ABC"])
        first, second, third = (change.at for change in await event_log.read(0))
    assert START == first < second < third
