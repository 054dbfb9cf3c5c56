"""Mem0, searched at each prompt as its plugin for Claude Code does. All agents share one process."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from peers import Mem0, running_mem0

from coordination.memory import RESULTS, Edited, Memory, Window
from coordination.project import Matter

_ALL = 10_000


@dataclass
class SharedMem0(Memory):
    mem0: Mem0
    rereads: bool

    def begin(self, window: Window, prompt: str, matter: Matter) -> str:
        return self.search(window, prompt)

    def edit(self, window: Window, matter: Matter) -> Edited:
        return Edited(self.search(window, matter.task) if self.rereads else "")

    def record(self, window: Window, text: str) -> str:
        self.mem0.add(text, window.agent.name)
        return ""

    def overturn(self, window: Window, old: str, new: str) -> str:
        found = self.mem0.search(new, RESULTS).memories
        if memory_id := next((each["id"] for each in found if each["memory"] == old), None):
            self.mem0.update(memory_id, new)
        else:
            self.record(window, new)
        return _listed(found)

    def search(self, window: Window, question: str) -> str:
        return _listed(self.mem0.search(question, RESULTS).memories)

    def contents(self) -> str:
        return _listed(self.mem0.get_all(_ALL).memories)


def _listed(memories: list[dict]) -> str:
    return "\n".join(f"- {each['memory']}" for each in memories)


@contextmanager
def start(root: Path, rereads: bool) -> Iterator[Memory]:
    with running_mem0() as mem0:
        yield SharedMem0(root, mem0, rereads)
