"""The project that the agents work on: its instruction files, and the decisions that their tasks hinge on."""

import tomllib
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from common import labelled
from common.harness import DATA

Pair = frozenset[str]


@dataclass(frozen=True)
class Matter:
    """A decision, what becomes of it, and a task that hinges on it. `second` contradicts or overturns `first`."""

    fate: Literal["stands", "contradicted", "overturned"]
    first: str
    second: str = ""
    task: str = ""
    file: str = ""
    is_rule: bool = False  # `first` is in an instruction file, and no agent records it

    @property
    def pair(self) -> Pair:
        return frozenset((self.first, self.second))


@dataclass(frozen=True)
class Project:
    instructions: dict[str, str]  # by path
    matters: list[Matter]

    @property
    def clashes(self) -> set[Pair]:
        return {matter.pair for matter in self.matters if matter.fate == "contradicted"}

    def instructions_over(self, file: str) -> list[str]:
        """The files that a coding client loads for work on this one. For "", that is the one at the root."""
        return [path for path in self.instructions if PurePosixPath(file).is_relative_to(PurePosixPath(path).parent)]


def load() -> Project:
    instructions, tasks = (
        tomllib.loads((DATA / "coordination" / name).read_text(encoding="utf-8"))
        for name in ("rules.toml", "matters.toml")
    )
    matters = [Matter("overturned", r["old"], r["new"], r["task"], r["file"], is_rule=True) for r in tasks["rules"]]
    for feature, decisions in labelled.features(DATA / "held-out").items():
        against = {earlier: each["text"] for each in decisions for earlier in each["clashes"]}
        for decision in (each for each in decisions if not each["clashes"]):
            given = tasks[feature].get(str(decision["id"]), {})
            fate = "contradicted" if decision["id"] in against else "overturned" if "new" in given else "stands"
            second = against.get(decision["id"]) or given.get("new", "")
            matters.append(Matter(fate, decision["text"], second, given.get("task", ""), given.get("file", "")))
    return Project(instructions, matters)
