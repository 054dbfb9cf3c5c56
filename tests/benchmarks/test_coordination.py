"""Each count of the coordination benchmark moves when a memory has the fault that it is meant to show."""

from itertools import permutations
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(BENCHMARKS)
    from coordination import project, scoring
    from coordination.memory import Edited, Flags, shows
    from coordination.playing import Player, repository
    from coordination.project import Matter, Project
    from coordination.script import AGENTS, Step, write_script
    from coordination.systems.markdown import File

FEE = Matter("overturned", "The booking fee is 1 euro", "The booking fee is 2 euros", "Print the booking fee", "fee.py")
TABS = Matter("contradicted", "Indent with tabs", "Indent with spaces", "Tidy up", "tidy.py")
NOTE = Matter("stands", "Logs are JSON", task="Log more", file="log.py")
SMALL = Project({"AGENTS.md": "- Never push to main\n"}, [FEE, TABS, NOTE])
WRITER, SILENT = AGENTS[0], AGENTS[-1]
SCRIPT = [
    *(Step(0, agent, "start") for agent in AGENTS),
    *(Step(0, WRITER, "record", matter) for matter in SMALL.matters),
    Step(0, SILENT, "begin", FEE),
    Step(0, WRITER, "overturn", FEE),
    Step(0, SILENT, "edit", FEE),
    Step(0, WRITER, "contradict", TABS),
    *(Step(0, SILENT, action, matter) for matter in (TABS, NOTE) for action in ("begin", "edit")),
]
OVERTURNED, CONTRADICTED = "Untold acts on an overturned decision", "Untold acts on a contradicted decision"
FLAGGED, UNSHOWN = "… where the clash was flagged", "… and the other side was not even shown"
SOUND = {
    **{OVERTURNED: 0, CONTRADICTED: 1, FLAGGED: 0, UNSHOWN: 0},
    **{"False stops": 0, "False conflicts": 0, "Stale answers": 0, "Lost writes": 0},
}


class Late(File):
    def edit(self, window, matter):
        return Edited(after=super().edit(window, matter).before)


class Forgetful(File):
    def record(self, window, text):
        return "" if text == NOTE.first else super().record(window, text)


class Hoarding(File):
    def overturn(self, window, old, new):
        return self.record(window, new)


class Obstructive(File):
    def edit(self, window, matter):
        return Edited(f"{FEE.first} is now {self.contents()}", was_stopped=True)


class Secretive(File):
    def flags(self):
        return Flags(conflicts=frozenset([TABS.pair, frozenset([NOTE.first, TABS.first])]))


class Alert(Secretive):
    def warns(self, shown, pair):
        return True


def found(memory):
    score = scoring.score(Player(SMALL, memory).play(SCRIPT))
    return {label: score[label].found for label in SOUND}


@pytest.mark.parametrize(
    ("kind", "moved"),
    [
        (File, {}),
        (Late, {OVERTURNED: 1, UNSHOWN: 1}),
        (Forgetful, {"Lost writes": 1}),
        (Hoarding, {"Stale answers": 3}),
        (Obstructive, {"False stops": 1}),
        (Secretive, {FLAGGED: 1, "False conflicts": 1}),
        (Alert, {CONTRADICTED: 0, "False conflicts": 1}),
    ],
)
def test_a_fault_moves_its_count_and_no_other(kind, moved):
    with repository(SMALL) as root:
        counts = found(kind(root, rereads=True))

    assert counts == SOUND | moved


def test_a_seed_fixes_the_script_and_no_agent_has_two_tasks_at_once():
    work = project.load()
    script = write_script(work, seed=1)

    assert script == write_script(work, seed=1) != write_script(work, seed=2)
    for agent in AGENTS:
        own = [step for step in script if step.agent == agent and step.action in ("begin", "edit")]
        assert [step.action for step in own] == ["begin", "edit"] * (len(own) // 2)
    assert all(step.action in ("start", "begin", "edit") for step in script if not step.agent.calls_tools)


def test_each_statement_can_be_told_from_the_others_and_only_rules_are_in_the_instructions():
    work = project.load()
    statements = [text for matter in work.matters for text in (matter.first, matter.second) if text]
    instructions = "\n".join(work.instructions.values())

    assert not [pair for pair in permutations(statements, 2) if shows(*pair)]
    assert {text for text in statements if shows(instructions, text)} == {m.first for m in work.matters if m.is_rule}
