"""Runs the coordination benchmark and prints its table. From benchmarks/: python -m coordination"""

import argparse
import sys
from collections.abc import Iterator

from coordination import project, scoring
from coordination.playing import Player, Run, repository
from coordination.script import write_script
from coordination.systems import SET_UPS


def mistakes(run: Run) -> Iterator[str]:
    for act in run.acts:
        if act.has_fallen and not (act.saw_other if act.matter.fate == "overturned" else act.was_warned):
            yield f"untold ({act.matter.fate}, {act.source}{', flagged' * act.was_flagged}): {act.matter.task}"
        if scoring.is_false_stop(act):
            yield f"false stop: {act.matter.task} | {act.stop[:300]!r}"
    for pair in (run.flags.conflicts | run.flags.doubts) - run.project.clashes:
        yield f"false flag: {' | '.join(sorted(pair))}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SET_UPS, default=list(SET_UPS), help="the set-ups to run")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print each untold act, false stop and false flag")
    arguments = parser.parse_args()
    work = project.load()
    script, scores = write_script(work, arguments.seed), []
    for name in arguments.only:
        with repository(work) as root, SET_UPS[name](root) as memory:
            run = Player(work, memory).play(script)
        scores.append(scoring.score(run))
        print(f"{name} is done", *(mistakes(run) if arguments.verbose else ()), sep="\n  ", file=sys.stderr)
    rows = [["", *arguments.only], ["---"] * (len(scores) + 1)]
    rows += [[label, *(str(score[label]) for score in scores)] for label in scores[0]]
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()
