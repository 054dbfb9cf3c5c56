"""Loading 10,000 entries until they can be found by meaning, and recalling from them, beside Mem0."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from statistics import median

from common.harness import notes, questions, temporary_node
from peers import running_mem0

import minutebook
from minutebook.client import node_control
from speed.table import Row, in_turns, seconds

ENTRIES = 10_000
_PEERS = {"plain Mem0": False, "hybrid Mem0": True}


def measure() -> Iterator[Row]:
    texts = [note["text"] for note in notes(ENTRIES)]
    with ExitStack() as held:
        peers = {name: held.enter_context(running_mem0(hybrid)) for name, hybrid in _PEERS.items()}
        home = held.enter_context(temporary_node(MODELS="on"))
        book = held.enter_context(minutebook.connect("bench", "alice"))
        book.sync()  # all have their models loaded before the clock starts
        loading = {name: sum(mem0.add(text).seconds for text in texts) for name, mem0 in peers.items()}
        ours = seconds(partial(_load, book, texts))
        for name, theirs in loading.items():
            what = f"Loading {ENTRIES:,} entries until searchable, beside {name}"
            yield Row(what, ENTRIES / ours, ENTRIES / theirs, "/s", 3)

        with minutebook.connect("bench", "bob") as early:
            busy = median(seconds(partial(early.recall, query, within=10)) for query in questions())
        remark = f"{1000 * busy:.3g} ms while the load is being checked"
        node_control.stop(home)
        os.environ["MINUTEBOOK_JUDGE"] = "off"  # in place of waiting most of an hour for those checks
        book = held.enter_context(minutebook.connect("bench", "alice"))
        book.sync()

        searches = {name: lambda query, mem0=mem0: mem0.search(query).seconds for name, mem0 in peers.items()}
        searches["ours"] = lambda query: seconds(partial(book.recall, query, within=10))
        trials = {name: partial(_ask_next, search, iter(questions())) for name, search in searches.items()}
        taken = in_turns(trials, len(questions()))
        for name in peers:
            yield Row(f"A recall from them, beside {name}", taken["ours"], taken[name], "s", 0.1, remark)


def _ask_next(search: Callable[[str], float], queries: Iterator[str]) -> list[float]:
    return [search(next(queries))]


def _load(book: minutebook.Book, texts: list[str]) -> None:
    book.remember_many({"text": text} for text in texts)
    while book.recall(texts[0], within=10).partial:  # as it is while entries lack their vectors
        time.sleep(0.25)
