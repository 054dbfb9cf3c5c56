"""Who does what, and in which order. It depends on the project and a seed, and never on the memory under test."""

import random
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from coordination.project import Matter, Project

_NEW_SESSION = 0.25  # the chance that an agent clears its context before a task
_HALF_A_TASK = 0.02  # at most, as a share of the whole run


class Agent(NamedTuple):
    name: str
    calls_tools: bool
    answers: bool  # when the memory asks whether one particular pair clashes


AGENTS = tuple(Agent(f"agent-{n:02}", calls_tools=n <= 12, answers=n <= 6) for n in range(1, 21))
WRITERS = tuple(agent for agent in AGENTS if agent.calls_tools)


class Step(NamedTuple):
    """A task is two steps: `begin` is its prompt and a read of its file, and `edit` is the act."""

    time: float
    agent: Agent
    action: Literal["start", "record", "contradict", "overturn", "begin", "edit"]
    matter: Matter | None = None
    handed_over: bool = False  # the prompt quotes the first decision, as a teammate remembers it


@dataclass
class _Writer:
    chance: random.Random
    steps: list[Step] = field(default_factory=list)
    tasks: list[tuple[Agent, float, float]] = field(default_factory=list)

    def add(self, matter: Matter) -> None:
        chance, (author, other) = self.chance, self.chance.sample(WRITERS, 2)
        turn = chance.uniform(0.2, 0.85)
        if not matter.is_rule:
            self.steps.append(Step(chance.uniform(0, turn - 0.1), author, "record", matter))
        later = [chance.uniform(turn + 2 * _HALF_A_TASK, 1) for _ in range(2)]
        if matter.fate == "stands":
            self._task(matter, later[0], AGENTS)
            return
        if matter.fate == "contradicted":
            other = self._task(matter, turn, [agent for agent in WRITERS if agent != author])
            self.steps.append(Step(turn, other, "contradict", matter))
        else:
            self.steps.append(Step(turn, other, "overturn", matter))
        rest = [agent for agent in AGENTS if agent != other]
        tasks = [(turn, False), (later[0], False), (later[1], True)]  # under way, afterwards, and handed over
        for time, handed_over in tasks if matter.fate == "overturned" else [chance.choice(tasks)]:
            self._task(matter, time, rest, author if chance.random() < 0.3 else None, handed_over)

    def _task(
        self, matter: Matter, time: float, among: list[Agent], wanted: Agent | None = None, handed_over: bool = False
    ) -> Agent:
        """Gives a task that spans `time` to an agent who has no other then."""
        begin, end = (time + sign * self.chance.uniform(0.001, _HALF_A_TASK) for sign in (-1, 1))
        busy = {agent for agent, since, until in self.tasks if since <= end and begin <= until}
        free = [agent for agent in among if agent not in busy]
        if not free:
            raise ValueError("too many tasks fall together: try another seed")
        agent = wanted if wanted in free else min(free, key=lambda each: (self._load(each), self.chance.random()))
        self.tasks.append((agent, begin, end))
        if self.chance.random() < _NEW_SESSION:
            self.steps.append(Step(begin, agent, "start"))
        self.steps += [Step(begin, agent, "begin", matter, handed_over), Step(end, agent, "edit", matter)]
        return agent

    def _load(self, agent: Agent) -> int:
        return sum(each == agent for each, _, _ in self.tasks)


def write_script(project: Project, seed: int) -> list[Step]:
    writer = _Writer(random.Random(seed), [Step(0, agent, "start") for agent in AGENTS])
    # Contradictions are dealt first, as only an agent that calls tools can make one.
    for matter in sorted(project.matters, key=lambda each: each.fate != "contradicted"):
        if matter.task:
            writer.add(matter)
    return sorted(writer.steps, key=lambda step: step.time)
