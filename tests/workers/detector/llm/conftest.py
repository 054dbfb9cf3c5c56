from contextlib import contextmanager

import pytest

from support.llm import LocalJudgeStandIn, scripted_llm
from support.nodes import InProcessNode


@pytest.fixture
def local(monkeypatch):
    return LocalJudgeStandIn(monkeypatch)


@pytest.fixture
def llm():
    with scripted_llm() as scripted:
        yield scripted


@pytest.fixture
def running(home, local, llm):
    """`with running(**settings) as book`: a node on this test's home, with the scripted second judge."""

    @contextmanager
    def run(**settings):
        with InProcessNode(home, **llm.settings | settings) as node, node.connect("shop") as book:
            run.node = node
            yield book

    return run


@pytest.fixture
def shop(running):
    with running() as book:
        yield book
