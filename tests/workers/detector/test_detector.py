"""The detector on a real node, with its real models."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest

import minutebook
from minutebook.agents.session import AgentSession
from support.frameworks import PATIENT
from support.nodes import InProcessNode, ServedNode, run, run_here
from support.recall import BROKEN, NOTES, PATIENCE, RULE

pytestmark = pytest.mark.slow

LAYER = "All database access goes through the repository layer"
DIRECT = "Handlers skip the repository layer and query the database directly"
SHORT, LONG = "The upload timeout is 30 s", "The upload timeout is 60 s"
EXPIRY = (
    "Cache entries expire after 15 minutes by default (`ttl_seconds=900`, set with `SET ... EX`), overridable per "
    "client; we do not refresh the TTL on a hit so that stale answers age out."
)
FAILS_OPEN = (
    "If Redis is unreachable the cache fails open: log a warning and call the model anyway. A cache outage must never "
    "fail an agent run."
)


@pytest.fixture
def node(detecting_node):
    return detecting_node


def decide(book, text, **details):
    receipt = book.decide(text, wait=PATIENCE, **details)
    assert receipt.checked
    return receipt


def sides(conflicts):
    return [[side.text for side in conflict.entries] for conflict in conflicts]


def test_a_contradiction_with_no_topic_reaches_the_writer_and_the_other_author(alice, bob):
    first = decide(alice, LAYER)
    alice.remember_many({"text": note} for note in NOTES[1:])
    second = decide(bob, DIRECT)
    assert sides(second.conflicts) == [[LAYER, DIRECT]]
    assert second.conflicts[0].detector.startswith("nli-")
    assert bob.get(second.id, as_of=second.seq).status == "contested"
    assert [notice.entry for notice in alice.inbox()] == [first.id]
    assert bob.inbox() == []


@pytest.mark.parametrize(
    ("old", "new", "is_conflict"),
    [
        (SHORT, "Uploads time out after two minutes", True),
        ("The mobile app needs iOS 16", "The mobile app needs iOS 18", True),
        ("The beta opens on 3 February", "The beta opens on March 9", True),
        ("Invoices can be edited after sending", "A sent invoice cannot be changed", True),
        ("The queue is RabbitMQ", "We picked Kafka as the message queue", True),
        ("The main database is PostgreSQL", "The main database is MySQL", True),
        ("The data team owns the export job", "The export job is owned by the platform team", True),
        ("日志保留三十天。", "日志保留七天。", True),
        (SHORT, "Uploads time out after half a minute, so 30 seconds", False),
        ("In staging the upload timeout is 30 s", "In production the upload timeout is 60 s", False),
        ("Northwind is billed monthly", "Contoso is billed yearly", False),
        ("Sessions are kept in Redis", "Redis runs with append-only persistence", False),
        (EXPIRY, FAILS_OPEN, False),
        ("我们明天发布新版本。", "办公室的咖啡机坏了。", False),
    ],
)
def test_it_tells_contradictions_from_their_look_alikes(alice, bob, old, new, is_conflict):
    decide(alice, old)
    assert sides(decide(bob, new).conflicts) == [[old, new]] * is_conflict


@pytest.mark.parametrize(
    ("old", "new", "is_conflict"),
    [
        ("Use npm for all installs.", "Shop > Conventions: Use pnpm for all installs.", True),
        ("Project rules: Use npm for all installs.", "Shop > Code style: Use pnpm for all installs.", True),
        ("Frontend > Conventions: Use npm for installs.", "Backend > Conventions: Use pnpm for installs.", False),
        ("Conventions > Uploads: The timeout is 30 s.", "Rules > Search: The timeout is 5 s.", False),
    ],
)
def test_an_imported_rule_is_judged_without_the_headings_that_only_arrange_its_file(alice, old, new, is_conflict):
    decide(alice, old, source="AGENTS.md")
    assert sides(decide(alice, new, source="CLAUDE.md").conflicts) == [[old, new]] * is_conflict


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"valid_until": "2026-01-01"}, {"valid_from": "2026-01-01"}),
        ({"paths": "video/**"}, {"paths": "avatars/**"}),
        ({"topic": "timeout", "value": "default"}, {"topic": "timeout", "value": "default"}),
    ],
)
def test_what_the_writers_set_apart_or_agreed_on_is_only_related(alice, bob, old, new):
    first = decide(alice, SHORT, **old)
    second = decide(bob, LONG, **new)
    assert (second.conflicts, [entry.id for entry in second.related]) == ([], [first.id])


def test_a_near_miss_is_related_and_can_be_linked(alice, bob):
    first = decide(alice, "Sessions are kept in Redis")
    decide(alice, "The office is closed on Fridays")
    second = decide(bob, "Redis runs with append-only persistence")
    assert [entry.id for entry in second.related] == [first.id]
    assert len(bob.contradict(first.id, by=second.id).conflicts) == 1


def test_a_note_that_breaks_a_rule_raises_a_suspicion_and_its_writer_is_asked(alice, bob):
    rule = decide(alice, RULE)
    alice.remember_many({"text": f"The {part} tests use the database fixture"} for part in "abcdefg")
    alice.sync()
    assert bob.check(BROKEN, wait=PATIENCE).suspected == [rule.id]

    receipt = decide(bob, BROKEN)

    (suspicion,) = receipt.suspicions
    assert (receipt.conflicts, sides([suspicion]), suspicion.status) == ([], [[RULE, BROKEN]], "open")
    assert suspicion.reason.startswith('"Never mock the database in tests" against "The order tests now mock')
    assert (len(receipt.related), receipt.related[0].id) == (5, rule.id)
    assert [entry.status for entry in suspicion.entries] == ["active", "active"]
    assert alice.inbox() == bob.inbox() == []


def test_a_cleared_pair_stays_cleared_through_a_rebuild_a_recheck_and_a_repeat(alice, bob):
    decide(alice, RULE)
    (suspicion,) = decide(bob, BROKEN).suspicions
    bob.clear(suspicion.id)
    bob.rebuild()
    assert bob.recheck() == minutebook.Rechecked(entries=2)
    assert decide(bob, BROKEN).suspicions == bob.check(BROKEN, wait=PATIENCE).suspected == bob.suspicions() == []
    assert [each.settled_by for each in bob.suspicions("cleared")] == ["bob"]


def test_rules_of_one_file_open_no_conflict_nor_do_their_copies_for_another_tool(alice):
    rules = "Tooling: Use npm for all installs.", "Tooling: Use pnpm for all installs."
    for source, title in (("AGENTS.md", "Codex"), ("CLAUDE.md", "Claude")):
        alice.remember_many({"text": f"{title} > {rule}", "source": source} for rule in rules)
    alice.sync()
    assert alice.conflicts() == []
    assert alice.suspicions()


def test_rules_of_two_files_that_may_clash_are_questioned_and_nobody_is_asked(node, alice, bob):
    rules = {"AGENTS.md": f"Testing: {RULE}", "CLAUDE.md": "Tests: Always mock the database; never start Postgres."}
    for source, text in rules.items():
        decide(bob, text, source=source)
    assert (alice.conflicts(), sides(alice.suspicions())) == ([], [list(rules.values())])
    assert "Unanswered" not in AgentSession(bob.name, "bob", url=node.url, token=node.token, **PATIENT).update()


def test_a_node_that_has_only_just_started_catches_what_is_plain_or_says_that_it_has_not_looked(monkeypatch):
    monkeypatch.setenv("MINUTEBOOK_MODELS", "on")
    run_here("decide", "The main database is PostgreSQL", "--agent", "alice")
    run_here("decide", LAYER, "--agent", "alice")
    run_here("stop")
    assert "Conflict c" in run_here("decide", "The main database is MySQL", "--agent", "bob", "--wait", "4").stdout
    run_here("stop")
    assert "is pending" in run_here("decide", DIRECT, "--agent", "bob", "--wait", "0.01").stderr
    assert "is pending" not in run_here("sync").stderr
    assert DIRECT in run_here("conflicts").stdout


def test_check_asks_without_writing(alice, bob):
    first = decide(alice, SHORT)
    found = bob.check(LONG, wait=PATIENCE)
    assert ([entry.id for entry in found], found.checked) == ([first.id], True)
    assert bob.check("The office is closed on Fridays", wait=PATIENCE) == []
    assert (len(list(bob.entries())), bob.conflicts()) == (1, [])


def test_a_writer_who_does_not_wait_gets_a_notice(alice, bob):
    decide(alice, SHORT)
    receipt = bob.decide(LONG, wait=0)
    assert (receipt.checked, receipt.conflicts) == (False, [])
    assert receipt.note.startswith("Checking for contradictions is pending")
    bob.sync()
    assert (bob.get(receipt.id).checked, bob.get(receipt.id, as_of=receipt.seq).checked) == (True, False)
    (notice,) = bob.inbox()
    assert (notice.entry, notice.change, notice.why) == (receipt.id, "contested", "30 s against 60 s")


def test_writes_at_one_instant_are_caught_pair_by_pair(agent):
    books = [agent(f"agent {number}") for number in range(5)]
    together = threading.Barrier(len(books))

    def write(number):
        together.wait()
        return decide(books[number], f"The upload timeout is {10 * (number + 1)} s")

    with ThreadPoolExecutor(len(books)) as pool:
        written = {receipt.id for receipt in pool.map(write, range(len(books)))}
    books[0].sync()
    found = [frozenset(side.id for side in conflict.entries) for conflict in books[0].conflicts()]
    assert Counter(found) == Counter(map(frozenset, combinations(written, 2)))


def test_a_private_entry_warns_only_its_author(agent, alice, bob):
    decide(alice, SHORT)
    (conflict,) = decide(bob, LONG, private=True).conflicts
    assert conflict.private
    later = decide(agent("carol"), "Uploads time out after 30 seconds")
    alice.sync()
    assert (later.conflicts, [entry.text for entry in later.related]) == ([], [SHORT])
    assert (alice.conflicts("all"), alice.inbox()) == ([], [])


def test_a_contradiction_deep_in_a_long_record_is_found(alice, bob):
    filler = " ".join(f"{note} It was agreed in the spring." for note in NOTES * 3)
    record = alice.decide(f"{filler}\n\n{SHORT}.\n\n{filler}", wait=0)
    alice.sync()
    (conflict,) = decide(bob, LONG).conflicts
    assert (conflict.entries[0].id, conflict.reason) == (record.id, "30 s against 60 s")


def test_a_bulk_load_neither_swamps_the_queue_nor_holds_up_a_writer(alice, bob):
    decide(alice, LAYER)
    decide(alice, SHORT)
    filler = [{"text": f"Service {number} keeps its logs for {number % 30 + 1} days"} for number in range(750)]
    filler += [{"text": f"Widget {number} is painted blue"} for number in range(750)]
    alice.remember_many([*filler[:700], {"text": LONG}, *filler[700:]])
    assert sides(decide(bob, DIRECT).conflicts) == [[LAYER, DIRECT]]
    assert (alice.status().checking, bool(alice.status().progress)) == ("behind", True)
    assert any("is behind" in note for note in alice.recall("uploads").notes)
    alice.sync()
    assert sorted(sides(alice.conflicts())) == [[LAYER, DIRECT], [SHORT, LONG]]
    assert (alice.status().checking, alice.status().unchecked, alice.recall("uploads").notes) == ("done", 0, [])
    assert all(entry.checked for entry in alice.entries())


def test_what_was_written_with_models_off_is_checked_later_and_a_dismissal_lasts(home, nats_url, book_name):
    with ServedNode(home, nats_url) as node, node.connect(book_name) as book:
        assert [book.decide(text).checked for text in (SHORT, LONG)] == [False, False]
        assert (book.status().checking, book.status().unchecked) == ("off", 2)
    with ServedNode(home, nats_url, MINUTEBOOK_MODELS="on") as node, node.connect(book_name) as book:
        book.sync()
        (conflict,) = book.conflicts()
        book.resolve(conflict.id, dismiss=True)
        book.sync()
        end = book.status().seq
        node.kill()
        node.start()
        book.rebuild()
        book.sync()
        assert book.status().seq == end  # it found its place in the log, and had nothing to do
        assert decide(book, LONG).conflicts == book.check(LONG, wait=PATIENCE) == book.conflicts() == []


def test_without_its_model_writes_go_on_unchecked(home):
    with InProcessNode(home, MINUTEBOOK_MODELS="on", MINUTEBOOK_JUDGE="./absent") as node, node.connect("shop") as book:
        first = book.decide(SHORT)
        book.sync()
        second = book.decide("Uploads never time out", wait=PATIENCE)
        assert (second.checked, [entry.id for entry in second.related]) == (False, [first.id])
        assert ([entry.id for entry in book.check(LONG)], book.check(LONG).checked) == ([first.id], False)
        assert all("is off, as the model" in note for note in (second.note, book.status().note, book.check(LONG).note))


def test_the_demo_catches_the_contradiction_without_a_topic(detecting_node):  # which has downloaded the models
    shown = run("demo", env={"MINUTEBOOK_MODELS": "on"}).stdout.partition("have none.")[2]
    assert "minutebook confirm s" in shown
    assert "Conflict c" in shown
    assert "Left out" not in shown


def test_the_demo_says_what_it_left_out_when_no_model_can_be_had(tmp_path):
    done = run("demo", env={"MINUTEBOOK_MODELS": "on", "HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"})
    assert done.returncode == 0
    assert "Left out: catching this by meaning" in done.stdout
    assert "cannot be had" in done.stdout


def test_a_records_context_and_rejected_options_contradict_nothing(alice, bob):
    record = f"Uploads\n\nUploads are resumable.\n\n## Context\n\n{SHORT}.\n\n## Considered options\n\n{SHORT}.\n"
    alice.decide(record, wait=PATIENCE)
    assert decide(bob, LONG).conflicts == []
