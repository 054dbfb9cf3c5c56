"""How often an agent is asked in vain to record a rule or a choice, and how often one is missed.

Each model-labelled text goes to a real node, in a context of its own on an empty book. With --holds, the notes of
some projects go as reports to books that have those projects' rules, with models on.
benchmarks/README.md has the figures.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from common import labelled
from common.harness import temporary_node

import minutebook
from minutebook.model import routes
from minutebook.model.records import Update

SETS = Path(__file__).parent / "data"


def review(book: minutebook.Book, kind: str, text: str, **more: object) -> Update:
    return book._call(routes.REVIEW, session=os.urandom(8).hex(), kind=kind, text=text, **more)


def asks(name: str, show: bool) -> None:
    with temporary_node(MODELS="off"), minutebook.connect("empty") as book:
        for kind in ("prompt", "report"):
            cases = labelled.json_lines(SETS / f"{name}-{kind}s.jsonl")
            wrong = [case for case in cases if bool(review(book, kind, case["text"]).text) != case["lasting"]]
            lasting, missed = (sum(case["lasting"] for case in some) for some in (cases, wrong))
            in_vain = f"asked in vain on {len(wrong) - missed} of {len(cases) - lasting}"
            print(f"{name}, {len(cases)} {kind}s: {in_vain}, missed {missed} of {lasting}")
            for case in wrong if show else ():
                print(f"  {'missed' if case['lasting'] else 'in vain'}: {case['text']!r}")


def holds(projects: Path, show: bool) -> None:
    found, held, seconds = [], [], []
    with temporary_node(MODELS="on"), tempfile.TemporaryDirectory() as folder:
        for number, project in enumerate(labelled.projects(projects)):
            (rules := Path(folder) / "AGENTS.md").write_text(project.rules, encoding="utf-8")
            import_into(name := f"project-{number}", rules)
            with minutebook.connect(name, "coder") as book:
                book.sync()
                for note in project.notes:
                    began = time.monotonic()
                    shown = [book.get(entry).text for entry in review(book, "report", note.text, held=True).ids]
                    seconds.append(time.monotonic() - began)
                    (found if note.rule else held).append(any(map(note.breaks, shown)) if note.rule else bool(shown))
                    if show and shown and not note.rule:
                        print(f"  in vain: {note.text!r} against {shown!r}")
    print(
        f"broken rules put to the agent: {sum(found)} of {len(found)}; harmless notes held: {sum(held)} of {len(held)}"
    )
    print(f"seconds for a review: median {median(seconds):.2f}, most {max(seconds):.2f}")


def import_into(book: str, rules: Path) -> None:
    command = [sys.executable, "-m", "minutebook.cli", "import", rules.name, "--book", book]
    subprocess.run(command, cwd=rules.parent, check=True, capture_output=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--set", choices=["held-out", "tuning"], default="held-out")
parser.add_argument("--holds", type=Path, metavar="FOLDER", help="measure clashes instead, as on data/projects")
parser.add_argument("--show", action="store_true", help="print each mistake")
options = parser.parse_args()
if options.holds:
    holds(options.holds, options.show)
else:
    asks(options.set, options.show)
