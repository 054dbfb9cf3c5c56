"""A log that an earlier version wrote stays readable."""

from typing import get_args

import pytest

from minutebook.broker import rules
from minutebook.model import commands, events
from support.nodes import InProcessNode
from support.stored import restore


def test_the_stored_logs_hold_every_event_type():
    changes = [change for form in range(1, events.FORMAT + 1) for change in restore(form)]
    assert {type(event) for change in changes for event in change.events} == set(get_args(events.AnyEvent))


@pytest.mark.parametrize(
    ("command", "stored"),
    [
        (commands.Remember(text="Use Postgres", kind="decision", topic="db", paths=("src/**",)), "45b5c5b1c0ef79cc"),
        (commands.Supersede(entry_id="e1abc", text="Use MySQL", why="Cost"), "3de5c07deaa8246a"),
        (commands.Resolve(conflict_id="c3abc", keep="e1abc"), "cb2192a14150cd77"),
        (commands.AddComment(conflict_id="c3abc", text="Agreed"), "35693851a88f283a"),
        (commands.Retract(entry_id="e1abc"), "cffa7353506a8b06"),
    ],
)
def test_a_command_has_the_digest_that_the_first_release_stored_with_its_key(command, stored):
    command.key = "k"
    assert rules._digest(command) == stored


def test_the_tags_of_the_first_release_still_name_commands():
    released = """Abandon Acknowledge AddComment Archive Concede Configure Contradict Endorse Erase EraseEntries
        EraseWords KeepWebhook Land Lapse MarkStale Move MoveCursor NoteShown Offer Pin Promote ProposeMerge Publish
        Remember Reopen Resolve Restore Retract SettleMerges Supersede"""
    assert set(released.split()) <= set(rules.COMMANDS)


@pytest.mark.slow
def test_a_node_opens_a_log_of_format_1_whole(home):
    home.mkdir()
    stored = [event for change in restore(1, home / "log.db", "shop") for event in change.events]
    with InProcessNode(home) as node, node.connect("shop", "bob") as bob, node.connect("shop", "rita") as rita:
        tokens = node.request("GET", "/v1/tokens")[1]
        assert [(token["agent"], token["status"]) for token in tokens] == [("ana", "revoked"), ("ci", "active")]
        verification = bob.verify()
        assert (verification.problems, verification.events) == ([], len(stored))
        assert [event.type for event in bob.history()] == [e.type for e in stored if e.audience != events.NODE]
        assert [(entry.text, entry.needs_review) for entry in bob.entries()] == [
            ("billing reads orders", True),
            ("Open orders are in Postgres", False),
            ("Old orders are in MySQL", False),
            ("Requests may take 60 s", False),
            ("The timeout is 45 s", False),
            ("Café naïve: only mine", False),
        ]
        rulings = [(conflict.resolution, conflict.detector) for conflict in bob.conflicts("all")]
        assert rulings == [("narrow", None), ("dismiss", "1"), ("lapse", None)]
        assert [(notice.new, notice.why) for notice in rita.inbox()] == [
            ("Open orders are in Postgres", "Both are true")
        ]
        assert len(bob.decide("Orders are in files", topic="db").conflicts[0].entries) == 3


@pytest.mark.slow
def test_a_node_opens_a_curated_book_of_format_1_whole(home):
    home.mkdir()
    restore(1, home / "log.db")
    with InProcessNode(home) as node, node.connect("curated", "bo") as book:
        assert book.verify().problems == []
        assert [(e.text, e.paths, e.stale, e.coauthors, len(e.sources)) for e in book.entries()] == [
            ("The build was flaky (0)", [], [], [], 4),
            ("Handlers use the repository", ["lib/**"], ["changed"], [], 0),
            ("CI runs nightly", [], [], ["bo"], 0),
            ("Nightly CI", [], [], [], 0),
            ("Staging resets", [], [], [], 0),
        ]
        assert [len(list(book.entries(status=status))) for status in ("archived", "erased")] == [4, 1]
        assert book.configure().secrets == "redact"


@pytest.mark.slow
def test_the_many_sided_conflicts_of_format_1_open_whole_and_can_be_settled_and_undone(home):
    home.mkdir()
    restore(1, home / "log.db")
    with InProcessNode(home) as node, node.connect("noisy", "rita") as book:
        assert book.verify().problems == []
        chain, commented, settled = book.conflicts("all")
        assert [len(conflict.entries) for conflict in (chain, commented, settled)] == [5, 2, 4]
        assert [entry.text for entry in book.entries() if not entry.checked] == ["Releases go out on Tuesdays"]

        *_, short, long = chain.entries
        assert book.resolve(chain.id, keep=long.id).overturned == [short.id]
        assert len(book.reopen(chain.id).conflicts[0].entries) == 5
        assert len(book.contradict(long.id, "There is no timeout").conflicts[0].entries) == 2

        book.reopen(settled.id)
        assert [book.get(side.id).status for side in settled.entries] == [
            "active",
            "superseded",
            "contested",
            "contested",
        ]
        assert book.conflict(settled.id).rulings == settled.rulings[:1]


@pytest.mark.slow
def test_a_node_opens_a_log_of_format_2_whole(home):
    home.mkdir()
    restore(2, home / "log.db")
    with InProcessNode(home) as node, node.connect("questioned", "bob") as book:
        assert book.verify().problems == []
        assert [(suspicion.status, suspicion.why) for suspicion in book.suspicions("all")] == [
            ("confirmed", "One store"),
            ("cleared", "Mine is about uploads"),
            ("open", None),
            ("lapsed", None),
        ]
        assert [(c.status, c.resolution) for c in book.conflicts("all")] == [("open", None), ("resolved", "withdraw")]
        assert [entry.checked for entry in book.entries()] == [True, False, True, True, False]


@pytest.mark.slow
def test_a_node_opens_the_acts_of_format_2_whole(home):
    home.mkdir()
    restore(2, home / "log.db")
    with InProcessNode(home) as node, node.connect("acted", "bob") as book:
        assert book.verify().problems == []
        rule, _ = book.entries()
        assert (rule.forbid, book.conflicts()[0].detector) == (["pickle.loads", "re:^import pickle"], None)
        assert [(act.paths, act.task, act.commit) for act in book.acts(entry=rule.id)] == [
            (["src/cache.py"], "Add a cache", None),
            (["src/cache.py"], None, "abcdef1"),
        ]


@pytest.mark.slow
def test_a_node_opens_what_a_second_judge_did_in_format_2_whole(home):
    home.mkdir()
    restore(2, home / "log.db")
    with InProcessNode(home) as node, node.connect("judged", "bob") as book:
        assert book.verify().problems == []
        assert [(each.settled_by, each.why) for each in book.suspicions("cleared")] == [("minutebook/llm", "Both hold")]
