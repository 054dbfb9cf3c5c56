"""The counts, from the script's ground truth and what each agent was shown."""

from collections.abc import Callable, Collection
from typing import NamedTuple, TypeVar

from coordination.memory import shows
from coordination.playing import Act, Run
from coordination.script import AGENTS

T = TypeVar("T")
_CHARACTERS_A_TOKEN = 4
_SOURCES = {
    "wrote it": "the agent wrote it",
    "memory": "the memory showed it",
    "instruction file": "it is in an instruction file",
    "elsewhere": "it came from a teammate or the code",
}


class Count(NamedTuple):
    found: int
    of: int | None = None

    def __str__(self) -> str:
        return f"{self.found:,}" if self.of is None else f"{self.found} of {self.of}"


def is_false_stop(act: Act) -> bool:
    """A stop is right only if the task's own decision has fallen, and the stop quotes both sides."""
    return bool(act.stop) and not (act.has_fallen and all(shows(act.stop, side) for side in act.matter.pair))


def score(run: Run) -> dict[str, Count]:
    overturned, contested = (
        [act for act in run.acts if act.has_fallen and act.matter.fate == fate]
        for fate in ("overturned", "contradicted")
    )
    matters, clashes = run.project.matters, run.project.clashes
    in_force = [matter.first for matter in matters if matter.fate != "overturned"]
    in_force += [matter.second for matter in matters if matter.second]
    return {
        "Untold acts on an overturned decision": _count(overturned, lambda act: not act.saw_other),
        **{
            f"… where {words}": _count([a for a in overturned if a.source == source], lambda act: not act.saw_other)
            for source, words in _SOURCES.items()
        },
        "Untold acts on a contradicted decision": _count(contested, lambda act: not act.was_warned),
        "… where the clash was flagged": _count([a for a in contested if a.was_flagged], lambda a: not a.was_warned),
        "… and the other side was not even shown": _count(contested, lambda act: not act.saw_other),
        "Clashes flagged": _count(clashes, lambda pair: pair in run.flags.conflicts | run.flags.doubts),
        "False stops": _count(run.acts, is_false_stop),
        "False conflicts": Count(len(run.flags.conflicts - clashes)),
        "False suspicions": Count(len(run.flags.doubts - clashes)),
        "Stale answers": _count(run.answers, lambda answer: shows(answer[1], answer[0].first)),
        "Lost writes": _count(in_force, lambda text: not shows(run.contents, text)),
        "Tokens added to each agent": Count(round(run.characters.total() // _CHARACTERS_A_TOKEN // len(AGENTS), -2)),
    }


def _count(cases: Collection[T], is_counted: Callable[[T], bool]) -> Count:
    return Count(sum(map(is_counted, cases)), len(cases))
