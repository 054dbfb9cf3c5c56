"""docs/promises.md names tests that exist. Here too is what it promises and no other test holds."""

import re

import pytest

from minutebook.model import commands
from support.manual import read

PAGE = read("docs/promises.md")
TESTS = {label: (name, file) for label, file, name in re.findall(r'(?m)^\[(\w+)\]: \.\./(\S+) "(\w+)"$', PAGE)}
PROMISES = re.split(r"^## ", PAGE, flags=re.MULTILINE)[1:]


@pytest.mark.parametrize("promise", PROMISES, ids=lambda promise: promise.partition(".")[0])
def test_a_promise_names_its_limits_and_tests_that_exist(promise):
    named = [TESTS[label] for label in re.findall(r"\[test\]\[(\w+)\]", promise)]

    assert named
    assert [name for name, file in named if f"def {name}(" not in read(file)] == []
    assert "**Limits.**" in promise


def test_a_dismissed_pair_stays_apart_under_a_new_model(desk):
    def flag(entry, other, detector):
        desk.flag(entry, other, certain=True, detector=detector)

    one, other, third = (desk.write("alice", f"The timeout is {seconds} s") for seconds in (30, 60, 90))
    flag(other, one, "old")
    (conflict,) = desk.conflicts()
    desk.do("dana", commands.Resolve(conflict_id=conflict.id, dismiss=True))

    flag(other, one, "new")
    flag(one, other, "new")
    assert desk.conflicts() == []

    flag(third, one, "new")
    assert [conflict.detector for conflict in desk.conflicts()] == ["new"]
