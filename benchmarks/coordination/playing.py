"""Plays a script against a memory, and keeps what each agent had been shown when it acted."""

import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from coordination.memory import Flags, Memory, Window, shows
from coordination.project import Matter, Project
from coordination.script import WRITERS, Agent, Step

Source = Literal["wrote it", "memory", "instruction file", "elsewhere"]


@dataclass(frozen=True)
class Act:
    matter: Matter
    has_fallen: bool  # the second statement had been acknowledged
    source: Source  # of the agent's knowledge of the statement that it acts on
    saw_other: bool  # it had been shown the statement that stands against that one
    was_warned: bool  # and had been told that the two clash
    was_flagged: bool
    stop: str


@dataclass
class Run:
    project: Project
    acts: list[Act] = field(default_factory=list)
    answers: list[tuple[Matter, str]] = field(default_factory=list)
    characters: Counter[Agent] = field(default_factory=Counter)  # that the memory added to each agent's sessions
    contents: str = ""
    flags: Flags = field(default_factory=Flags)


@dataclass
class _Context:
    window: Window
    shown: str = ""
    wrote: set[str] = field(default_factory=set)
    loaded: set[str] = field(default_factory=set)  # instruction files
    knew: set[Matter] = field(default_factory=set)  # those whose first statement it was shown before that fell


@contextmanager
def repository(project: Project) -> Iterator[Path]:
    """A git repository of the project, as the current folder."""
    with tempfile.TemporaryDirectory(prefix="coordination-") as folder, chdir(folder):
        for name, text in ({each.file: "\n" for each in project.matters if each.file} | project.instructions).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        for arguments in ("init -q", "add .", "-c user.name=bench -c user.email=bench commit -qm Start"):
            subprocess.run(["git", *arguments.split()], check=True, capture_output=True)
        yield Path.cwd()


class Player:
    """Steps take turns, so that no count but that of lost writes rests on a race."""

    def __init__(self, project: Project, memory: Memory) -> None:
        self._project, self._memory, self._run = project, memory, Run(project)
        self._contexts: dict[Agent, _Context] = {}
        self._fallen: set[Matter] = set()

    def play(self, script: list[Step]) -> Run:
        for number, step in enumerate(script):
            if step.action == "start":
                self._contexts[step.agent] = _Context(Window(step.agent, f"session-{number}"))
            self._take(step, self._contexts[step.agent])
        self._finish()
        return self._run

    def _take(self, step: Step, context: _Context) -> None:
        memory, window, matter = self._memory, context.window, step.matter
        match step.action:
            case "start":
                self._load_instructions(context, "")
                self._show(context, memory.start(window))
            case "begin":
                handover = f" A teammate who worked on this says: {matter.first}" * step.handed_over
                self._load_instructions(context, matter.file)
                self._show(context, memory.begin(window, matter.task + handover, matter))
            case "record":
                self._wrote(context, matter.first, memory.record(window, matter.first))
            case "contradict":
                self._fall(matter)
                self._wrote(context, matter.second, memory.record(window, matter.second))
            case "overturn":
                self._fall(matter)
                self._wrote(context, matter.second, memory.overturn(window, matter.first, matter.second))
            case "edit":
                self._edit(context, matter)

    def _fall(self, matter: Matter) -> None:
        self._fallen.add(matter)
        for context in self._contexts.values():
            if shows(context.shown, matter.first):
                context.knew.add(matter)

    def _show(self, context: _Context, text: str) -> None:
        context.shown += f"\n{text}"
        self._run.characters[context.window.agent] += len(text)

    def _load_instructions(self, context: _Context, file: str) -> None:
        """As a coding client does, whatever the memory. Only what agents have added to a file counts as a cost."""
        for path in sorted(set(self._project.instructions_over(file)) - context.loaded):
            context.loaded.add(path)
            self._show(context, (self._memory.root / path).read_text(encoding="utf-8"))
            self._run.characters[context.window.agent] -= len(self._project.instructions[path])

    def _wrote(self, context: _Context, text: str, reply: str) -> None:
        context.wrote.add(text)
        self._show(context, reply)
        if context.window.agent.answers:
            self._show(context, self._memory.answer(context.window, reply, self._project.clashes))

    def _edit(self, context: _Context, matter: Matter) -> None:
        flags = self._memory.flags()
        edited = self._memory.edit(context.window, matter)
        self._show(context, edited.before)
        own, other = (matter.second, matter.first) if matter.second in context.wrote else (matter.first, matter.second)
        saw_other = bool(other) and (other in context.wrote or shows(context.shown, other))
        act = Act(
            matter,
            has_fallen=matter in self._fallen,
            source=_source(context, matter, own),
            saw_other=saw_other,
            was_warned=saw_other and self._memory.warns(context.shown, matter.pair),
            was_flagged=matter.pair in flags.conflicts | flags.doubts,
            stop=edited.before if edited.was_stopped else "",
        )
        self._run.acts.append(act)
        self._show(context, edited.after)

    def _finish(self) -> None:
        """Each overturned matter is looked up, and then the writers all record a decision at the same moment."""
        memory, run = self._memory, self._run
        windows = [self._contexts[agent].window for agent in WRITERS]
        overturned = [matter for matter in self._project.matters if matter.fate == "overturned"]
        for number, matter in enumerate(overturned):
            for question in (matter.task, matter.first, matter.second):
                run.answers.append((matter, memory.search(windows[number % len(windows)], question)))
        last = [matter.first for matter in self._project.matters if not matter.task]
        with ThreadPoolExecutor(len(windows)) as pool:
            list(pool.map(memory.record, windows * len(last), last))
        run.contents, run.flags = memory.contents(), memory.flags()


def _source(context: _Context, matter: Matter, statement: str) -> Source:
    if matter.is_rule:
        return "instruction file"
    return "wrote it" if statement in context.wrote else "memory" if matter in context.knew else "elsewhere"
