"""Minutebook with its defaults, through its hooks and its MCP server. Agents give it text and nothing else."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from common.harness import temporary_node

import minutebook
from coordination.memory import Edited, Flags, Memory, Window, shows
from coordination.project import Matter, Pair
from coordination.systems import claude_code
from coordination.systems.claude_code import PROGRAM, told, tool_call
from coordination.systems.stdio import Server, launched

_LISTED = re.compile(r"^- \[(e\w+)\] .*", re.MULTILINE)
_OF_A_CLASH = re.compile(r"contested by|suspicion_id=|^- \[[cs]\d\w+\]")
_PATIENCE = 600  # seconds for the detector's backlog


@dataclass
class Node(Memory):
    server: Server
    book: minutebook.Book  # the scorer's, which no agent sees
    ids: dict[str, str] = field(default_factory=dict)  # of the flagged statements, for the scorer

    def start(self, window: Window) -> str:
        return told(window, "SessionStart", source="startup")

    def begin(self, window: Window, prompt: str, matter: Matter) -> str:
        read = tool_call("Read", file_path=str(self.root / matter.file))
        return f"{told(window, 'UserPromptSubmit', prompt=prompt)}\n{told(window, 'PostToolUse', **read)}"

    def edit(self, window: Window, matter: Matter) -> Edited:
        edited = claude_code.edit(window, self.root / matter.file, f"# {matter.task}")
        return edited._replace(after=f"{edited.after}\n{told(window, 'Stop', last_assistant_message='Done.')}")

    def record(self, window: Window, text: str) -> str:
        return self._use(window, "decide", text=text)

    def overturn(self, window: Window, old: str, new: str) -> str:
        found = self._use(window, "recall", query=new)
        entry = next((line[1] for line in _LISTED.finditer(found) if shows(line[0], old)), None)
        reply = self._use(window, "supersede", entry_id=entry, text=new) if entry else self.record(window, new)
        return f"{found}\n{reply}"

    def search(self, window: Window, question: str) -> str:
        return claude_code.use(window, self.server, "recall", query=question)

    def contents(self) -> str:
        return "\n".join(entry.text for entry in self.book.entries())

    def answer(self, window: Window, shown: str, clashes: Collection[Pair]) -> str:
        own = [each for each in self.book.suspicions() if window.agent.name in {side.agent for side in each.entries}]
        asked = {each.id: _pair(each) for each in own if f'"{each.id}"' in shown or f"[{each.id}]" in shown}
        return "\n".join(self._use(window, "answer", suspicion_id=s, holds=asked[s] not in clashes) for s in asked)

    def flags(self) -> Flags:
        conflicts, suspicions = self.book.conflicts("all"), self.book.suspicions("all")
        self.ids |= {side.text: side.id for each in (*conflicts, *suspicions) for side in each.entries}
        return Flags(frozenset(map(_pair, conflicts)), frozenset(map(_pair, suspicions)))

    def warns(self, shown: str, pair: Pair) -> bool:
        ids = {self.ids.get(text) for text in pair}
        return any(_OF_A_CLASH.search(line) and ids <= set(re.findall(r"\w+", line)) for line in shown.splitlines())

    def _use(self, window: Window, tool: str, **given: object) -> str:
        reply = claude_code.use(window, self.server, tool, **given)
        self.book.sync(timeout=_PATIENCE)  # the detector finishes before the next step, however busy the machine is
        return f"{reply}\n{told(window, 'PostToolUse', **tool_call(f'mcp__minutebook__{tool}', **given))}"


def _pair(flag: minutebook.Conflict | minutebook.Suspicion) -> Pair:
    return frozenset(side.text for side in flag.entries)


@contextmanager
def start(root: Path) -> Iterator[Memory]:
    with temporary_node(BOOK="project"):
        for name in ("MINUTEBOOK_AGENT", "PYTHONDONTWRITEBYTECODE"):  # an installed package has its bytecode
            os.environ.pop(name, None)
        subprocess.run([PROGRAM, "import", ".", "--agent", "owner"], check=True, stdout=subprocess.DEVNULL)
        with minutebook.connect(agent="scorer") as book, launched([PROGRAM, "mcp"]) as server:
            book.sync(timeout=_PATIENCE)
            if book.status().checking != "done":
                raise RuntimeError("The detector is off, or its models did not load")
            yield Node(root, server, book)
