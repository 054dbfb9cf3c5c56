"""Making a book's files anew from a purged log, beside those in use, and then swapping them in.

That takes longer than deleting rows would, and cannot miss a copy in an index or a free page. The book is served from
the old files meanwhile, in which the words are already hidden.
"""

import shutil
import tempfile
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from minutebook.broker.log.derived_file import DerivedFile
from minutebook.broker.state_file import StateFile
from minutebook.model.errors import Unavailable
from minutebook.projections.search import vector_pruning
from minutebook.projections.views import passages
from minutebook.projections.views.apply import Views
from minutebook.util import system
from minutebook.util.concurrency import at_half_pace

if TYPE_CHECKING:
    from minutebook.server.node.open_book import OpenBook

_SLICE = 300  # changes applied at once; a request may have to wait for one slice
_AFTER_A_MISS = 0.3  # seconds


async def renew_files(book: "OpenBook") -> None:
    book.event_log.forget_recent()
    try:
        await anyio.to_thread.run_sync(_prepare, book)
        with ExitStack() as cleanup:
            scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="scrub-", dir=book.files.views)))
            lineage = book.event_log.partition.lineage
            state = cleanup.enter_context(closing(StateFile(scratch / "rules.db", lineage)))
            views = cleanup.enter_context(closing(Views(scratch / "views.db", lineage)))
            for file in (state, views):
                await anyio.to_thread.run_sync(file.reset)
            await _replace_state(book, state)
            await _replace_views(book, views)
        await anyio.to_thread.run_sync(system.sync_folder, book.files.views)
    except OSError as error:
        raise Unavailable(f"cannot make the book's files anew in {book.files.views}: {error.strerror}") from error


def _prepare(book: "OpenBook") -> None:
    """Checks for room first, as filling the disk would stop the writes of every book."""
    system.make_private_folder(book.files.views)
    book.files.remove_leftovers()
    if shutil.disk_usage(book.files.views).free < (needed := book.files.size() * 5 // 4):
        raise Unavailable(
            f"the node's disk lacks the {needed / 1e6:,.1f} MB that it takes to make the book's files anew"
        )


async def _replace_state(book: "OpenBook", state: StateFile) -> None:
    await _catch_up(book, state)
    while not await book.writer.adopt(state):
        await anyio.sleep(_AFTER_A_MISS)
        await _catch_up(book, state)


async def _replace_views(book: "OpenBook", views: Views) -> None:
    await _catch_up(book, views)
    caches = await anyio.to_thread.run_sync(vector_pruning.copy_caches, book.files.vectors, views.path)
    while True:
        await _catch_up(book, views)
        async with book.embeddings.paused():
            await book.projector.reach(views.position)  # so that both have the same erasures
            if await book.projector.adopt(views, partial(_swap, book, views)):
                await anyio.to_thread.run_sync(vector_pruning.replace_caches, caches)
                return
        await anyio.sleep(_AFTER_A_MISS)


async def _catch_up(book: "OpenBook", file: DerivedFile) -> None:
    """Bring a file to within a slice of the end of the log."""
    while not file.position or book.event_log.head - file.position > _SLICE:
        if not (changes := await book.event_log.read_stored(file.position)):
            return
        for start in range(0, len(changes), _SLICE):
            async with book.renewal_turn:
                await at_half_pace(partial(file.apply, changes[start : start + _SLICE]))


def _swap(book: "OpenBook", fresh: Views) -> bool:
    """An erased entry has fewer passages in the fresh views, so what is kept in memory by passage must follow."""
    with book.projector.views.snapshot() as (old_db, _), fresh.snapshot() as (new_db, _):
        old, new = passages.of_erased_entries(old_db), passages.of_erased_entries(new_db)
    erased = [passage for ids in old.values() for passage in ids]
    dropped = [passage for entry, ids in old.items() for passage in ids[len(new.get(entry, ids)) :]]

    def follow() -> None:
        book.projector.views.last_erasure = fresh.last_erasure
        book.words.clear()
        book.embeddings.renumber(erased, dropped)

    return book.projector.views.adopt(fresh, follow)
