"""Promise: erased text leaves the log, the views and the files on disk. These tests search the bytes."""

import os
import sqlite3
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

import minutebook
from minutebook.projections.search import passages
from support import wait_until
from support.cluster import NatsCluster
from support.nats import nats_server
from support.nodes import ServedNode, run, run_json

pytestmark = pytest.mark.slow

WORD = "xylocarp"  # which the stemmer leaves as it is
TEXT = f"The customer {WORD} pays by invoice"


def files_with(folder, *needles):
    found = []
    for path in (Path(at, name) for at, _, names in os.walk(folder) for name in names):  # folders vanish meanwhile
        try:
            found += [path] if any(needle in path.read_bytes() for needle in needles or [WORD.encode()]) else []
        except FileNotFoundError:
            continue
    return found


def spread(alice, bob):
    """Writes the word into every field and every kind of copy, and returns the entry."""
    details = {"why": f"{WORD} asked", "value": WORD, "paths": [f"{WORD}/**"], "tags": [WORD], "source": f"{WORD}.md"}
    link = {"subject": WORD, "relation": "pays", "object": "invoices"}
    entry = alice.remember(TEXT + " More of it." * 200 + WORD, "decision", topic=f"{WORD}.terms", **details, **link)
    rival = bob.decide("Everyone pays by card")
    bob.remember("Invoices go out monthly", depends_on=[entry.id])
    bob.endorse(entry.id, why=f"I know {WORD}")
    (conflict,) = bob.contradict(entry.id, by=rival.id, why=f"{WORD} against card").conflicts
    bob.comment(conflict.id, f"Is {WORD} still with us?", evidence=[f"crm/{WORD}"])
    alice.resolve(conflict.id, keep=entry.id, why=f"{WORD} has a contract")
    alice.reopen(conflict.id, why=f"{WORD} left")
    assert bob.recall(WORD)
    bob.sync()
    return entry


def everything_shown(book, entry):
    past = entry.seq + 6
    return repr(
        [
            *(list(book.entries(status="all", as_of=as_of)) for as_of in (None, past)),
            *(book.conflicts("all", as_of=as_of) for as_of in (None, past)),
            *(book.recall(f"{WORD} customer invoice", as_of=as_of) for as_of in (None, past)),
            *(list(book.history()), book.inbox(), book.why(entry.id), book.graph(as_of=past), book.brief()),
        ]
    )


@pytest.fixture(params=["sqlite", "one NATS server", "three NATS servers"])
def nodes(request, tmp_path):
    """One node on SQLite; else two, of which the second keeps views only."""
    with ExitStack() as stack:
        if request.param == "sqlite":
            yield [stack.enter_context(ServedNode(tmp_path / "first"))]
            return
        log = stack.enter_context(NatsCluster(tmp_path) if "three" in request.param else nats_server(tmp_path / "nats"))
        yield [
            stack.enter_context(ServedNode(tmp_path / "first", log.url)),
            stack.enter_context(ServedNode(tmp_path / "second", log.url, MINUTEBOOK_WRITES="off")),
        ]


def test_an_entry_and_then_its_book_leave_every_file_while_writes_go_on(nodes, tmp_path):
    alice, bob = nodes[0].connect("shop", timeout=120), nodes[-1].connect("shop", "bob", timeout=120)
    entry = spread(alice, bob)
    before = [(event.seq, event.at, event.type) for event in bob.history()]
    assert files_with(tmp_path)

    written, enough = [], threading.Event()

    def write():
        while not enough.is_set():
            written.append(bob.remember(f"Meanwhile {len(written)}", "episode").id)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        wait_until(lambda: written)
        alice.erase(entry.id)
        assert WORD not in everything_shown(bob, entry)
        for book in (alice, bob):
            book.sync()
        count = len(written)
        wait_until(lambda: len(written) > count)
    finally:
        enough.set()
        writer.join()

    wait_until(lambda: not files_with(tmp_path))  # NATS's followers delete a moment after its leader
    assert [found.id for found in alice.entries(kind="episode")] == written
    assert [(event.seq, event.at, event.type) for event in bob.history()][: len(before)] == before
    tombstone = bob.get(entry.id)
    assert (tombstone.status, tombstone.text, tombstone.agent) == ("erased", "", "alice")
    assert bob.get(entry.id, as_of=entry.seq).status == "active"
    assert next((notice.entry, notice.change) for notice in bob.inbox()) == (entry.id, "erased")
    assert [found.text for found in bob.entries(kind="decision", status="active")] == ["Everyone pays by card"]
    assert [book.verify().problems for book in (alice, bob)] == [[], []]

    nodes[0].connect("blog").remember("Another book stays")
    bob.erase_book()
    wait_until(lambda: not files_with(tmp_path, b"pays by card", b"Meanwhile"))
    assert [book["name"] for book in nodes[0].request("GET", "/v1/books")[1]] == ["blog"]
    assert alice.remember("A fresh start").seq == 1
    assert [found.text for found in bob.entries()] == ["A fresh start"]


def test_a_node_that_was_down_clears_its_files_unasked(own_nats, tmp_path):
    with ServedNode(tmp_path / "first", own_nats.url) as first:
        alice, blog = first.connect("shop"), first.connect("blog")
        blog.remember(TEXT)
        with ServedNode(tmp_path / "second", own_nats.url, MINUTEBOOK_WRITES="off") as second:
            entry = spread(alice, second.connect("shop", "bob"))
            assert second.connect("blog").recall(WORD)
        alice.erase(entry.id)
        alice.sync()
        blog.erase_book()
        assert {path.relative_to(tmp_path).parts[0] for path in files_with(tmp_path)} == {"second"}
        with second:
            wait_until(lambda: not files_with(tmp_path))


def test_a_node_killed_as_it_acknowledges_finishes_unasked(nats_url, own_nats, home, tmp_path):
    with ServedNode(home, nats_url and own_nats.url) as node:
        entry = spread(node.connect("shop"), node.connect("shop", "bob"))
        node.connect("shop").erase(entry.id)
        node.kill()
        node.start()
        wait_until(lambda: not files_with(tmp_path))
        assert node.connect("shop").get(entry.id).status == "erased"


def test_only_the_erased_vectors_leave_the_cache(model_node, model_book, book_name):
    def cached():
        (path,) = model_node.home.glob(f"vectors/{book_name}-*/*.db")
        with closing(sqlite3.connect(path)) as cache:
            return dict(cache.execute("SELECT digest, vector FROM vectors"))

    text, kept = f"{TEXT} in {book_name}", "Deploys happen on Tuesdays"
    entry = model_book.remember(text)
    model_book.remember(kept)
    model_book.sync()
    before = cached()
    model_book.erase(entry.id)
    model_book.sync()
    assert cached()[passages.digest(kept)] == before[passages.digest(kept)]
    assert not files_with(model_node.home, passages.digest(text), before[passages.digest(text)][:64])
    assert [hit.text for hit in model_book.recall("when do we ship?", within=30)] == [kept]


def test_erasing_an_author_takes_its_private_entries_subagents_and_comments(tmp_path):
    with ServedNode(tmp_path / "home") as node:
        ana, helper, anna = (node.connect("shop", name) for name in ("ana", "ana/helper", "anna"))
        ana.remember_many({"text": f"{WORD} {number}"} for number in range(450))
        ana.remember(f"Privately, {WORD}", private=True)
        helper.remember(f"Helping {WORD}")
        anna.decide("Use Postgres", topic="db", why="It is ours")
        (conflict,) = node.connect("shop", "bob").decide("Use MySQL", topic="db").conflicts
        ana.comment(conflict.id, f"{WORD} prefers it")
        anna.comment(conflict.id, "So do I")
        with pytest.raises(minutebook.Forbidden):
            node.connect("shop", "anna", role="reviewer").erase_author("ana")

        assert run("erase", "--author", "ana", "--book", "shop").returncode == 2
        assert run_json("erase", "--author", "ana", "--book", "shop", "--yes")["entries"] == 452
        assert not files_with(tmp_path)
        assert [(entry.text, entry.why) for entry in anna.entries()] == [
            ("Use Postgres", "It is ours"),
            ("Use MySQL", None),
        ]
        comments = anna.conflict(conflict.id).comments
        assert [comment.text for comment in comments] == ["", "So do I"]

        assert run("erase", "--event", str(comments[1].seq), "--book", "shop").returncode == 0
        assert not files_with(tmp_path, b"So do I")


def test_a_retry_of_an_erased_write_does_not_bring_it_back_and_the_copy_of_a_shared_one_goes_too(alice):
    private = alice.remember(TEXT, private=True, key="k")
    shared = alice.share(private.id)
    alice.erase(shared.id)
    alice.sync()
    assert alice.remember(TEXT, private=True, key="k").id == private.id
    assert [(entry.status, entry.text) for entry in alice.entries(status="all")] == [("erased", "")] * 2
    assert alice.erase(shared.id).id == shared.id


def test_an_author_erases_all_but_what_is_pinned_and_cannot_reach_that_through_its_copy(tmp_path):
    with ServedNode(tmp_path / "home") as node:
        admin, ana = node.connect("shop"), node.connect("shop", "ana", role="writer")
        private = ana.remember("Deploys need two approvals", private=True)
        admin.pin(pinned := ana.share(private.id).id)
        ana.remember(TEXT)
        with pytest.raises(minutebook.Forbidden, match=f"copy {pinned} is pinned"):
            ana.erase(private.id)
        with pytest.raises(minutebook.Forbidden, match="2 of 3 entries were not erased"):
            ana.erase_author("ana")
        assert [entry.status for entry in ana.entries(status="all")] == ["superseded", "active", "erased"]
        with pytest.raises(minutebook.Invalid, match="blank"):
            admin.erase_author("")
        assert admin.erase_author("ana").entries == 2


def test_sync_says_what_keeps_the_bytes_on_disk_and_succeeds_once_that_has_gone(tmp_path):
    with ServedNode(tmp_path / "home") as node, closing(sqlite3.connect(node.home / "log.db")) as reader:
        alice = node.connect("shop")
        entry = alice.remember(TEXT)
        reader.executescript("BEGIN; SELECT count(*) FROM batches")
        alice.erase(entry.id)
        with pytest.raises(minutebook.Unavailable, match="another program is reading"):
            alice.sync()
        reader.rollback()
        alice.sync()
        assert not files_with(tmp_path)
