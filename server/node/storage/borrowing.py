"""A node that opens a book far behind its log starts from another node's files. Failing that, it replays the log."""

import logging
import os
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import anyio

from minutebook.broker.log.derived_file import Damaged, DerivedFile
from minutebook.model import limits
from minutebook.model.errors import Error
from minutebook.model.records import Progress
from minutebook.server.node.rpc import ask
from minutebook.server.node.storage.lending import PIECE, CopyFile, CopyVectors, Fetch, Offer, Return
from minutebook.util import system
from minutebook.util.concurrency import all_at_once

if TYPE_CHECKING:
    from minutebook.server.node.open_book import OpenBook

logger = logging.getLogger(__name__)

_IN_FLIGHT = 4  # pieces of one file
_COPY_PATIENCE = 120.0  # seconds, for the lender to copy a file of some gigabytes
_PIECE_PATIENCE = 10.0


class Borrower:
    def __init__(self, book: "OpenBook", files: Sequence[DerivedFile]) -> None:
        """Nothing replays into a file that is far behind until `run` has ended."""
        self.ended = anyio.Event()
        self._book = book
        self._origin = book.event_log.partition.origin
        self._wanted = [file for file in files if book.event_log.head - file.position > limits.REPLAYED_EVENTS]
        self._vectors: dict[str, str] = {}  # a cache's name -> a node that has it
        self._fetched = self._size = 0
        for file in self._wanted:
            file.arriving = anyio.Event()

    @property
    def progress(self) -> Progress | None:
        return Progress(self._fetched >> 20, self._size >> 20, "Copying another node's files") if self._wanted else None

    async def run(self) -> None:
        try:
            if self._wanted and not self._book.storage.files_are_outdated:
                await self._borrow_all()
        finally:
            for file in self._wanted:
                _release(file)
            self._wanted = []
            self.ended.set()

    async def _borrow_all(self) -> None:
        cluster = self._book.cluster
        nodes = sorted(await cluster.others(), key=lambda node: node != cluster.holder(self._book.name))
        async with anyio.create_task_group() as tasks:
            for file in self._wanted:
                tasks.start_soon(self._borrow_file, file, nodes)
        for name, node in self._vectors.items() if self._book.models.embedder.name else ():
            if not (self._book.files.vectors / name).exists():
                await self._tried(node, name, partial(self._take_vectors, node, name))

    async def _borrow_file(self, file: DerivedFile, nodes: list[str]) -> None:
        for node in nodes:
            if await self._tried(node, file.path.name, partial(self._take_file, node, file)):
                break
        _release(file)

    async def _tried(self, node: str, name: str, taking: Callable[[], Awaitable[None]]) -> bool:
        fields = {"book": self._book.name, "peer": node}
        try:
            await taking()
        except (Error, OSError) as error:
            logger.warning("cannot copy another node's %s: %s", name, error, extra=fields)
            return False
        logger.info("copied another node's %s", name, extra=fields)
        return True

    async def _take_file(self, node: str, file: DerivedFile) -> None:
        event_log = self._book.event_log
        rpc = CopyFile(self._book.name, self._origin, file.path.name, file.version, file.position)
        async with self._copy_of(node, rpc) as path:
            with closing(type(file)(path, event_log.partition.lineage)) as copy:
                await copy.open(event_log)  # which empties a file that does not match the log
                if not copy.position:
                    raise Damaged("it does not match the log")
                while not await anyio.to_thread.run_sync(file.adopt, copy):
                    pass  # each try waits for the file's readers

    async def _take_vectors(self, node: str, name: str) -> None:
        async with self._copy_of(node, CopyVectors(self._book.name, self._origin, name)) as path:
            system.make_private_folder(self._book.files.vectors)
            path.replace(self._book.files.vectors / name)

    @asynccontextmanager
    async def _copy_of(self, node: str, rpc: CopyFile | CopyVectors) -> AsyncIterator[Path]:
        """A snapshot, fetched into a scratch folder and synced."""
        offer = await ask(self._book.cluster, node, rpc, Offer, _COPY_PATIENCE)
        self._size += offer.size
        with tempfile.TemporaryDirectory(prefix="borrowed-", dir=self._book.files.views) as scratch:
            with (path := Path(scratch, rpc.name)).open("wb") as target:
                await self._fetch(node, offer, target)
                target.flush()
                await anyio.to_thread.run_sync(os.fsync, target.fileno())
            yield path
        if isinstance(rpc, CopyFile):
            self._vectors |= dict.fromkeys(offer.vectors, node)

    async def _fetch(self, node: str, offer: Offer, target: BinaryIO) -> None:
        book = self._book

        async def fetch_pieces(offsets: Iterator[int]) -> None:
            for offset in offsets:
                piece = await ask(book.cluster, node, Fetch(book.name, offer.snapshot, offset), bytes, _PIECE_PATIENCE)
                target.seek(offset)
                self._fetched += target.write(piece)

        offsets = iter(range(0, offer.size, PIECE))
        await all_at_once(fetch_pieces, [offsets] * _IN_FLIGHT)
        with suppress(Error):  # the lender deletes it unasked a little later
            await ask(book.cluster, node, Return(book.name, offer.snapshot), type(None), _PIECE_PATIENCE)


def _release(file: DerivedFile) -> None:
    if arriving := file.arriving:
        file.arriving = None
        arriving.set()
