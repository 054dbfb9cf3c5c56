"""A shared AGENTS.md, which the client loads at the start of a session. Agents add and replace lines in it."""

import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from coordination.memory import Edited, Memory, Window
from coordination.project import Matter


@dataclass
class File(Memory):
    """A client makes an agent read a file before it edits it, so a writer sees all that the file then says."""

    rereads: bool = False

    def edit(self, window: Window, matter: Matter) -> Edited:
        over = [path for path in self._files() if (self.root / matter.file).is_relative_to(path.parent)]
        return Edited("\n".join(map(_read, over)) if self.rereads else "")

    def record(self, window: Window, text: str) -> str:
        path = self.root / "AGENTS.md"
        _save(path, f"{(before := _read(path))}- {text}\n")
        return before

    def overturn(self, window: Window, old: str, new: str) -> str:
        for path in self._files():
            if old in (text := _read(path)):
                _save(path, text.replace(old, new))
                return text
        return self.record(window, new)

    def search(self, window: Window, question: str) -> str:
        return self.contents()

    def contents(self) -> str:
        return "\n".join(map(_read, self._files()))

    def _files(self) -> list[Path]:
        return [self.root / "AGENTS.md", *sorted(self.root.glob("*/AGENTS.md"))]


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _save(path: Path, text: str) -> None:
    """By renaming, so that nobody reads half a file."""
    draft = path.with_suffix(f".{os.urandom(4).hex()}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def start(root: Path, rereads: bool) -> AbstractContextManager[Memory]:
    return nullcontext(File(root, rereads))
