"""A book's life on a node, in process so that its times can be shortened."""

import anyio
import pytest

from minutebook.broker.cluster.interface import Cluster
from minutebook.broker.log.sqlite import open_sqlite
from minutebook.broker.rules import Submission
from minutebook.config.home import Home
from minutebook.config.settings import DEFAULT_MODELS, Settings
from minutebook.inference.host import Models
from minutebook.model import commands, limits
from minutebook.model.errors import Interrupted
from minutebook.model.queries import Search
from minutebook.projections.views.projector import Projector
from minutebook.server.node.node import Node
from minutebook.server.node.open_book import NodeResources
from minutebook.server.node.storage import file_renewal
from minutebook.server.node.storage.book_files import OriginNote
from minutebook.server.operations import erasure, retrieval
from minutebook.workers.read_recorder import ReadRecorder
from minutebook.workers.webhook import Webhooks

pytestmark = pytest.mark.anyio


@pytest.fixture
async def in_process(home):
    Home(home).create()
    async with open_sqlite(home / "log.db") as log:
        node = Node(
            "sqlite",
            NodeResources(log, Home(home), Models({}), None, Cluster(), Webhooks(Settings())),
            most_books=10,
            writes=True,
        )
        async with node.running():
            yield node


async def write(node, name):
    await (await node.create(name)).router.submit([Submission("alice", commands.Remember(text="A fact"))])


@pytest.mark.slow
async def test_an_idle_book_closes_unless_it_is_in_use_and_opens_again(in_process, monkeypatch):
    monkeypatch.setattr(limits, "BOOK_IDLE", 0)
    with in_process.books.using("watched"), anyio.fail_after(30):
        for name in ("watched", "idle"):
            await write(in_process, name)
        while in_process.books.get("idle"):  # noqa: ASYNC110
            await anyio.sleep(0.05)
        assert in_process.books.get("watched")
    assert await in_process.read("idle", lambda _, position: position) == 1


async def test_views_that_are_behind_say_so_and_answer_nothing_stale(in_process, monkeypatch):
    monkeypatch.setattr(limits, "CATCH_UP_WAIT", 0.05)
    monkeypatch.setattr(Projector, "reach", lambda *_: anyio.sleep_forever())
    await write(in_process, "shop")
    with pytest.raises(Interrupted, match="catching up: 0 of 1 events"):
        await in_process.read("shop", lambda _, position: position)


async def test_sync_waits_for_views_for_longer_than_a_read_does(in_process, monkeypatch):
    monkeypatch.setattr(limits, "CATCH_UP_WAIT", 0)
    book = await in_process.create("shop")
    await book.router.submit([Submission("alice", commands.Remember(text=f"Fact {n}")) for n in range(50)])
    await book.sync()
    assert book.projector.views.position == 50


@pytest.mark.parametrize("parts", [["run"], ["run", "flush"]], ids=["at work", "and in closing"])
async def test_a_fault_in_one_book_does_not_end_the_node(in_process, monkeypatch, caplog, parts):
    async def fail(_):
        raise RuntimeError

    await write(in_process, "shop")
    with monkeypatch.context() as patched, anyio.fail_after(30):
        for part in parts:
            patched.setattr(ReadRecorder, part, fail)
        await in_process.create("faulty")
        while sum(record.levelname == "ERROR" for record in caplog.records) < len(parts):  # noqa: ASYNC110
            await anyio.sleep(0.01)
    await write(in_process, "faulty")
    assert [await in_process.read(name, lambda _, position: position) for name in ("shop", "faulty")] == [1, 1]


@pytest.mark.slow
async def test_a_book_that_is_slow_to_close_does_not_hold_up_the_one_that_takes_its_place(in_process, monkeypatch):
    for number in range(10):
        await in_process.create(f"book-{number}")
    answered = anyio.Event()
    monkeypatch.setattr(limits, "LOG_TIMEOUT", 60)
    monkeypatch.setattr(ReadRecorder, "flush", lambda _: answered.wait())
    with anyio.move_on_after(20):
        await in_process.create("next")
    answered.set()
    assert in_process.books.get("next")


@pytest.mark.slow
async def test_an_archived_entry_leaves_recall_and_the_index_in_memory_until_it_is_endorsed(home):
    Home(home).create()
    async with open_sqlite(home / "log.db") as log:
        models = Models({"embedder": DEFAULT_MODELS["embedder"]})
        node = Node(
            "sqlite",
            NodeResources(log, Home(home), models, None, Cluster(), Webhooks(Settings())),
            most_books=10,
            writes=True,
        )
        async with node.running():
            book = await node.create("shop")

            async def after(command):
                (outcome,) = await book.router.submit([Submission("alice", command)])
                await book.sync()
                return outcome.id

            async def found(query, **options):
                reply = await retrieval.recall(node, "shop", "bob", Search(query=query, within=30, **options))
                return [hit.status for hit in reply.hits]

            entry = await after(commands.Remember(text="Deploys happen on Tuesdays", key="1"))
            await after(commands.Remember(text="Invoices are paid by card"))
            await after(commands.Archive(entry_id=entry))
            assert (book.embeddings.stored(1), await found("Tuesdays")) == (None, [])
            assert await found("Tuesdays", archived=True) == ["archived"]
            assert await found("how do customers settle bills?") == ["active"]
            await after(commands.Endorse(entry_id=entry))
            assert await found("which weekday do we ship releases?") == ["active"]


@pytest.mark.slow
async def test_erasing_a_tombstone_leaves_no_work_that_would_keep_the_node_up(in_process):
    book = await in_process.create("shop")
    (written,) = await book.router.submit([Submission("alice", commands.Remember(text="A fact", key="first"))])
    erasing = Submission("alice", commands.Erase(entry_id=written.id, key="k"))
    with anyio.fail_after(30):
        for is_new in (True, False):
            await erasure.put_on_record(book, erasing)
            assert book.purger.has_work() == is_new
            while book.purger.has_work():  # noqa: ASYNC110
                await anyio.sleep(0.05)
    assert book.files.read_note() == OriginNote("shop", book.event_log.partition.origin)


@pytest.mark.slow
async def test_a_book_is_read_and_written_while_its_files_are_made_anew(in_process, monkeypatch):
    begun, may_end, catch_up = anyio.Event(), anyio.Event(), file_renewal._catch_up

    async def held_up(*arguments):
        await catch_up(*arguments)
        begun.set()
        await may_end.wait()

    monkeypatch.setattr(file_renewal, "_catch_up", held_up)
    book = await in_process.create("shop")
    (written,) = await book.router.submit([Submission("alice", commands.Remember(text="Long. " * 900, key="k"))])
    await book.router.submit([Submission("alice", commands.Remember(text="Deploys happen on Tuesdays"))])
    await erasure.put_on_record(book, Submission("alice", commands.Erase(entry_id=written.id)))
    with anyio.fail_after(30):
        await begun.wait()
        await write(in_process, "shop")
        for _ in range(2):
            found = await retrieval.recall(in_process, "shop", "bob", Search(query="a fact about Tuesdays"))
            assert {hit.text for hit in found.hits} == {"A fact", "Deploys happen on Tuesdays"}
            may_end.set()
            await book.sync()
    assert in_process.books.get("shop") is book
    assert (await book.verify()).problems == []
