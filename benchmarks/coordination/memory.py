"""What the script needs of a memory. It passes plain text, and each call returns what the agent is shown."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from coordination.project import Matter, Pair
from coordination.script import Agent

RESULTS = 10
_RECOGNISED_BY = 60  # characters


def shows(text: str, statement: str) -> bool:
    """Whether a text quotes at least the start of a statement, perhaps inside JSON."""
    return statement[:_RECOGNISED_BY] in text.replace('\\"', '"')


class Window(NamedTuple):
    """One session of one agent."""

    agent: Agent
    session: str


class Edited(NamedTuple):
    before: str = ""  # what the agent saw while it could still change its mind
    after: str = ""
    was_stopped: bool = False


class Flags(NamedTuple):
    """The pairs that a memory has said cannot both hold, and those that it has only asked about."""

    conflicts: frozenset[Pair] = frozenset()
    doubts: frozenset[Pair] = frozenset()


@dataclass
class Memory(ABC):
    """A write that returns is acknowledged. One that raises ends the run."""

    root: Path  # of the repository

    def start(self, window: Window) -> str:
        return ""

    def begin(self, window: Window, prompt: str, matter: Matter) -> str:
        """The agent gets a prompt, and reads the matter's file."""
        return ""

    def edit(self, window: Window, matter: Matter) -> Edited:
        """The agent edits the matter's file, and ends its turn."""
        return Edited()

    @abstractmethod
    def record(self, window: Window, text: str) -> str: ...

    @abstractmethod
    def overturn(self, window: Window, old: str, new: str) -> str:
        """The agent looks for the old statement and replaces it. If it finds none, it just records the new one."""

    @abstractmethod
    def search(self, window: Window, question: str) -> str: ...

    @abstractmethod
    def contents(self) -> str:
        """Every statement in force."""

    def answer(self, window: Window, shown: str, clashes: Collection[Pair]) -> str:
        """The agent truthfully answers each question on one particular pair in what it was just shown."""
        return ""

    def flags(self) -> Flags:
        return Flags()

    def warns(self, shown: str, pair: Pair) -> bool:
        """Whether a text says that these two statements clash, or may."""
        return False
