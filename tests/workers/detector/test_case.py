"""Which of an entry's candidates the model is given to read."""

from datetime import UTC, datetime

import pytest

from minutebook.model.records import Entry
from minutebook.workers.detector.candidates import Candidate
from minutebook.workers.detector.case import open_case
from minutebook.workers.detector.judge import Pair

NEW = "Exports are written by the worker"


def entry(name, text, source=None):
    at = datetime.now(UTC)
    return Entry(id=name, seq=1, at=at, agent="alice", kind="decision", text=text, status="active", source=source)


def read(nearness, old="Reports are built on request", imported=False):
    pairs = [Pair(old, NEW, near, imported) for near in nearness]
    found = [Candidate(entry(str(place), old), pair, near=True, open=True) for place, pair in enumerate(pairs)]
    return [int(other) for other in open_case(entry("new", NEW), found, ask=True).doubtful]


@pytest.mark.parametrize(
    ("nearness", "expected"),
    [
        ([0.3, 0.5, 0.4], [1, 2, 0]),
        ([0.5] * 9, [0, 1, 2, 3, 4, 5]),
        ([0.5, 0.15], [0]),
        ([0.2, 0.15], [0, 1]),
        ([0.99, 0.35], [0, 1]),  # an entry that says the same must not hide the rule that both break
        ([], []),
    ],
)
def test_the_nearest_are_read_first_and_the_far_ones_not_at_all(nearness, expected):
    assert read(nearness) == expected


def test_fewer_long_pairs_are_read_so_that_the_writer_is_answered_in_time():
    assert read([0.5] * 9, old="Reports are built on request. " * 20) == [0, 1]


def test_the_nearest_rule_is_read_however_many_notes_are_nearer():
    old = "Reports are built on request"
    found = [Candidate(entry(f"note {n}", old), Pair(old, NEW, 0.8 - n / 100), near=True, open=True) for n in range(9)]
    found.append(Candidate(entry("rule", old, "AGENTS.md"), Pair(old, NEW, 0.4), near=True, open=True))
    doubtful = open_case(entry("new", NEW), found, ask=True).doubtful
    assert [(name, round(pair.behind, 2)) for name, pair in doubtful.items()][:3] == [
        ("note 0", 0),
        ("rule", 0),
        ("note 1", 0.01),
    ]


def test_two_imported_rules_must_be_nearer():
    assert read([0.35, 0.25], imported=True) == [0]
