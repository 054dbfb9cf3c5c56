"""A node that is far behind starts from another node's files."""

import logging
import sqlite3
import threading
from contextlib import ExitStack, closing

import anyio
import pytest

from minutebook.model import limits
from minutebook.projections.views.apply import Views
from minutebook.server.node.storage import borrowing, lending
from support import wait_until
from support.nodes import InProcessNode

pytestmark = pytest.mark.slow

WORD = "quokkaberry"


@pytest.fixture
def start(own_nats, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(limits, "REPLAYED_EVENTS", 20)
    for module in (lending, borrowing):
        monkeypatch.setattr(module, "PIECE", 50_000)
    caplog.set_level(logging.INFO)
    with ExitStack() as stack:
        yield lambda name, **settings: stack.enter_context(InProcessNode(tmp_path / name, own_nats.url, **settings))


def fill(node):
    """Returns the connection, and the entry that holds the word."""
    book = node.connect("shop")
    marked = book.remember(f"The supplier is called {WORD}", key="mine")
    book.remember_many({"text": f"Shelf {number} holds tins"} for number in range(50))
    assert book.verify().ok  # which also saves the rules' state
    return book, marked


def copied(caplog):
    return sorted(record.args[0] for record in caplog.records if record.msg.startswith("copied another"))


def holding_the_word(*nodes):
    files = (path for node in nodes for path in node.home.rglob("*") if path.is_file())
    return [path for path in files if WORD[:-1].encode() in path.read_bytes()]


def scratch_folders(node):
    return [path for path in node.home.glob("views/*/*") if path.is_dir()]


def test_a_new_node_copies_both_files_replays_nothing_and_equals_a_replay(start, caplog, monkeypatch):
    _, marked = fill(first := start("first"))
    applied, apply = [], Views.apply
    monkeypatch.setattr(Views, "apply", lambda views, changes: (applied.extend(changes), apply(views, changes)))
    book = (second := start("second")).connect("shop")
    assert len(list(book.entries())) == 51
    wait_until(lambda: copied(caplog) == ["rules.db", "views.db"])
    assert [change for change in applied if change.seq <= 51] == []
    assert book.verify().problems == []
    assert scratch_folders(first) == scratch_folders(second) == []
    with closing(sqlite3.connect(next(second.home.glob("views/*/views.db")))) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    first.stop()
    assert book.remember(f"The supplier is called {WORD}", key="mine").seq == marked.seq


def test_verify_finds_a_fault_that_came_with_the_copy(start):
    fill(first := start("first"))
    with closing(sqlite3.connect(next(first.home.glob("views/*/views.db")))) as db, db:
        db.execute("UPDATE entries SET text = 'Tampered' WHERE seq = 5")
    (problem,) = start("second").connect("shop").verify().problems
    assert "differs from a replay of the log in: entries" in problem


def test_a_node_replays_when_no_other_has_the_files(start, caplog):
    fill(first := start("first"))
    first.stop()
    bystander = start("bystander")
    assert len(list(start("second").connect("shop").entries())) == 51
    assert copied(caplog) == []
    assert "it has no files of the book shop" in caplog.text
    assert list(bystander.home.glob("views/*")) == []


def test_a_node_replays_when_the_copy_breaks_off(start, caplog, monkeypatch):
    fill(start("first"))
    piece = lending.Lender._piece

    async def failing(lender, snapshot, offset):
        if offset:
            raise OSError("the disk failed")
        return await piece(lender, snapshot, offset)

    monkeypatch.setattr(lending.Lender, "_piece", failing)
    book = (second := start("second")).connect("shop")
    assert len(list(book.entries())) == 51
    assert "cannot copy another node's views.db: it cannot lend its files: the disk failed" in caplog.text
    assert book.verify().ok
    assert scratch_folders(second) == []


def test_an_erasure_reaches_files_that_were_copied(start, caplog):
    book, marked = fill(first := start("first"))
    other = (second := start("second")).connect("shop")
    other.sync()
    assert "views.db" in copied(caplog)
    assert holding_the_word(second)
    book.erase(marked.id)
    book.sync()
    other.sync()
    assert holding_the_word(first, second) == []
    assert other.verify().ok


@pytest.mark.parametrize("held_up", ["_fetch", "_take_file"], ids=["at the lender", "at the borrower"])
def test_an_erasure_reaches_a_snapshot_that_is_on_its_way(start, monkeypatch, held_up):
    book, marked = fill(first := start("first"))
    reached, erased, fetch = threading.Event(), threading.Event(), borrowing.Borrower._fetch

    async def slow_fetch(borrower, *arguments):
        if held_up == "_take_file":
            await fetch(borrower, *arguments)
        reached.set()
        await anyio.to_thread.run_sync(erased.wait, 30)
        if held_up == "_fetch":
            await fetch(borrower, *arguments)

    monkeypatch.setattr(borrowing.Borrower, "_fetch", slow_fetch)
    other = (second := start("second")).connect("shop")
    assert other.status().progress.stage == "Copying another node's files"
    wait_until(lambda: reached.is_set() and holding_the_word(second if held_up == "_take_file" else first))
    book.erase(marked.id)
    book.sync()
    assert holding_the_word(first) == []
    erased.set()
    other.sync()
    assert holding_the_word(second) == []
    assert other.get(marked.id).status == "erased"


def test_the_vectors_come_too(start, caplog):
    models = {"MINUTEBOOK_MODELS": "on", "MINUTEBOOK_JUDGE": "off"}
    fill(first := start("first", **models))
    first.connect("shop").sync()
    book = start("second", **models).connect("shop")
    book.sync()
    (cache,) = first.home.glob("vectors/*/*.db")
    assert cache.name in copied(caplog)
    assert book.recall("what is our vendor's name?", within=10)[0].text.endswith(WORD)
