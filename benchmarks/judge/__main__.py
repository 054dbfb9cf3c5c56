"""Makes inference/adapters and workers/detector/fitted.json again. benchmarks/README.md has the method.

It takes about an hour on two cores. Its progress is kept in build/judge, so a run that is stopped resumes.
"""

import argparse

from judge import calibration, comparison, corpus, embedder, reader
from minutebook.config.settings import DEFAULT_MODELS
from minutebook.inference import download, heads

STEPS = ("embedder", "reader", "bars")


def load(role: str) -> heads.Runner:
    return heads.RUNNERS[role](DEFAULT_MODELS[role], download.fetch(DEFAULT_MODELS[role], print))


def examples(books: list[corpus.Book], search: heads.Runner) -> list[reader.Example]:
    return [each for book in books for each in reader.examples_of(book, search)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", nargs="?", choices=STEPS, default=STEPS[0], help="the step from which to start")
    parser.add_argument("--compare", action="store_true", help="only compare other ways to make the reader")
    arguments, books = parser.parse_args(), corpus.books()
    taught, left_out = ([book for book in books if book.is_left_out is wanted] for wanted in (False, True))
    if arguments.compare:
        search = load("embedder")
        comparison.compare(examples(taught, search), examples(left_out, search), load("judge"))
        return
    if arguments.first == "embedder":
        embedder.fit(taught)
    search = load("embedder")
    if arguments.first != "bars":
        reader.trained(DEFAULT_MODELS["judge"], examples(taught, search)).save_adapter()
    judge = load("judge")
    played = list(calibration.play(left_out, search, judge))
    fitted = calibration.fit(played, judge.ready.fingerprint)
    calibration.save(fitted)
    for family, counts in calibration.tally(played, fitted).items():
        print(f"{family:13}", ", ".join(f"{name} {count}" for name, count in counts.items()))


main()
