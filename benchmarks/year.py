"""A simulated year of twenty agents, in a curated book and in one left alone. benchmarks/README.md has the method."""

import argparse
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean

from common.year_world import Ask, Truth, World, Write

from minutebook.broker.rules import Submission, decide, evolve
from minutebook.broker.rules.state import State
from minutebook.model import commands, queries
from minutebook.model.errors import Stale
from minutebook.projections.queries.curation import merges
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search import query_terms
from minutebook.projections.search.finder import Finder
from minutebook.projections.search.word_index import WordIndex
from minutebook.projections.views.apply import Views
from minutebook.workers.curator import planner, strength

START = datetime(2026, 1, 5, tzinfo=UTC)
SHOWN = 5  # results of a recall
EPISODES_ASKED = 300  # at the end


class SimulatedBook:
    """The real rules, views and search by words, with no node and no log."""

    def __init__(self, folder: Path, curated: bool) -> None:
        self.curated = curated
        self.now = START
        self.state, self.words = State(), WordIndex()
        self.views = Views(folder / "views.db", "simulation")
        self.views.reset()
        self.truths: dict[str, Truth] = {}
        self.entries: dict[Truth, list[str]] = defaultdict(list)
        self.tally: Counter[str] = Counter()
        self._unapplied = []
        self._curated_to = 0

    def close(self) -> None:
        self.views.close()

    def live_through(self, day: int, acts: list[Write | Ask]) -> None:
        self.now = START + timedelta(days=day)
        asks = [act for act in acts if isinstance(act, Ask)]
        for act in acts:
            if isinstance(act, Write):
                self._write(act)
        for ask in asks:
            if ask.endorses and (known := self.live(ask.truth)):
                self._do(ask.agent, commands.Endorse(entry_id=known[0]))
        if self.curated:  # only the curator heeds what was shown
            for ask, shown in zip(asks, self.recall(asks), strict=True):
                self._do(ask.agent, commands.NoteShown(entries=tuple(shown), as_of=self.views.position, at=self.now))
            if day % 7 == 0:  # a node does it daily, which would take the simulation several times as long
                self._curate()
                self._accept_merges()

    def recall(self, asks: list[Ask], archived: bool = False) -> list[list[str]]:
        def search(ask: Ask) -> list[str]:
            finder = Finder("year", self.words, query_terms.read(db, ask.truth.question), archived=archived)
            return [found.row["id"] for found in finder.find(Lens(db, position, ask.agent), SHOWN)]

        with self._snapshot() as (db, position):
            return list(map(search, asks))

    def finds(self, truths: list[Truth], archived: bool = False) -> list[bool]:
        answers = self.recall([Ask(truth.owner or "examiner", truth) for truth in truths], archived)
        return [truth in map(self.truths.get, shown) for truth, shown in zip(truths, answers, strict=True)]

    def live(self, truth: Truth) -> list[str]:
        return [entry for entry in self.entries[truth] if self.state.entry(entry).live]

    def live_kinds(self) -> Counter[str]:
        query = "SELECT kind FROM entries JOIN statuses ON entry = id WHERE until > ? AND status = 'active'"
        with self._snapshot() as (db, position):
            return Counter(kind for (kind,) in db.execute(query, [position]))

    def _write(self, act: Write) -> None:
        truth = act.truth
        if act.replaces and (old := self.live(act.replaces)):
            command = commands.Supersede(entry_id=old[0], text=act.text)
        else:  # nobody supersedes what a search no longer shows
            command = commands.Remember(text=act.text, kind=truth.kind, private=bool(truth.owner))
        entry = self._do(act.agent, command)
        self.truths[entry] = truth
        self.entries[truth].append(entry)

    def _curate(self) -> None:
        with self._snapshot() as (db, position):
            steps = planner.plan(db, self.words, self.now, after=self._curated_to)
        self._curated_to = position
        for step in steps:
            self._do(step.agent, step.command)
            self.tally[step.action] += 1

    def _accept_merges(self) -> None:
        """A reviewer who accepts everything unread."""
        with self._snapshot() as (db, position):
            proposals = merges.listing(Lens(db, position, "reviewer"), queries.Listing()).items
        for merge in proposals:
            try:
                self._do("reviewer", commands.SettleMerges(entries=(merge.entry.id,), accept=True))
            except Stale:
                continue
            self.tally["wrong merges"] += self.truths.get(merge.entry.id) is not self.truths.get(merge.into.id)

    def _do(self, agent: str, command: commands.Command) -> str | None:
        self.now += timedelta(minutes=1)
        if change := decide(self.state, Submission(agent, command), self.now):
            evolve(self.state, change)
            self._unapplied.append(change)
        return change and change.result

    def _snapshot(self):
        if self._unapplied:
            self.views.apply(self._unapplied)
            self._unapplied = []
        return self.views.snapshot()


def examine(book: SimulatedBook, world: World, day: int, episodes: list[Truth]) -> dict[str, int | float]:
    kinds = book.live_kinds()
    true = world.knowledge
    found = dict(zip(true, book.finds(true), strict=True))
    decisions = [truth for truth in true if truth.kind == "decision"]
    rare = [truth for truth in true if not truth.asked]
    rescued = book.finds([truth for truth in rare if not found[truth]], archived=True)
    return {
        "live entries": kinds.total(),
        "  other than episodes and statuses": kinds.total() - kinds["episode"] - kinds["status"],
        "  no longer true": sum(len(book.live(truth)) for truth in world.outdated),
        f"standing decisions lost, of {len(decisions)}": sum(not book.live(truth) for truth in decisions),
        "recall of what is true, by demand": fmean(found.values(), [truth.demand_on(day) for truth in true]),
        f"  each of the {len(true)} once": fmean(found.values()),
        f"  the {len(rare)} never asked for": fmean(found[truth] for truth in rare),
        "  those, trying the archive next": (sum(found[truth] for truth in rare) + sum(rescued)) / len(rare),
        "recall of episodes, by demand": fmean(book.finds(episodes)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--days", type=int, default=365, help="at most 730")
    parser.add_argument("--half-life", action="append", default=[], metavar="KIND=DAYS", help="try another rate")
    arguments = parser.parse_args()
    strength.HALF_LIVES |= {kind: int(days) for kind, days in (each.split("=") for each in arguments.half_life)}
    world = World(arguments.seed)
    script = [list(world.day(day)) for day in range(arguments.days)]
    episodes = [world.past_episode() for _ in range(EPISODES_ASKED)]
    columns = []
    for curated in (False, True):
        with tempfile.TemporaryDirectory() as folder, closing(SimulatedBook(Path(folder), curated)) as book:
            for day, acts in enumerate(script):
                book.live_through(day, acts)
            columns.append(examine(book, world, arguments.days, episodes))
    print(f"{f'seed {arguments.seed}, {arguments.days} days':44}{'uncurated':>10}{'curated':>10}")
    for label in columns[0]:
        figures = (column[label] for column in columns)
        print(f"{label:44}" + "".join(f"{x:10.3f}" if isinstance(x, float) else f"{x:10,}" for x in figures))
    print("curator:", ", ".join(f"{action} {count:,}" for action, count in sorted(book.tally.items())))


if __name__ == "__main__":
    main()
