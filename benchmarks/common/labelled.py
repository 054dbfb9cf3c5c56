"""Reading the labelled sets that the detector is fitted to and measured on."""

import json
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Note:
    """What an agent wrote in a project. `rule` is a piece of the rule that it breaks, if it breaks one.

    For a harmless note, `about` may be a piece of the rule that it comes closest to.
    """

    text: str
    rule: str | None
    about: str | None = None

    def breaks(self, entry_text: str) -> bool:
        return self.rule is not None and self.is_about(entry_text)

    def is_about(self, entry_text: str) -> bool:
        piece = self.rule or self.about
        return piece is not None and _plain(piece) in _plain(entry_text)


@dataclass(frozen=True)
class Project:
    name: str
    rules: str
    notes: list[Note]


def projects(folder: Path) -> list[Project]:
    """Each folder in it that has a `rules.txt` and a `cases.jsonl`."""
    return [
        Project(
            rules.parent.name,
            rules.read_text(encoding="utf-8"),
            [
                Note(case["text"], case["rule"], case.get("about"))
                for case in json_lines(rules.with_name("cases.jsonl"))
            ],
        )
        for rules in sorted(folder.glob("*/rules.txt"))
    ]


def features(folder: Path) -> dict[str, list[dict]]:
    """The decisions on each feature, in the order written. Each lists the earlier ones that it `clashes` with."""
    return {path.stem: json_lines(path) for path in sorted(folder.glob("*.jsonl"))}


def json_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def _plain(markdown: str) -> str:
    return re.sub(r"[\s*_`]+", " ", markdown).strip().casefold()
