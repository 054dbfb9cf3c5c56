"""Snapshots of a book's files, for a node that would otherwise replay the whole log.

A snapshot is made when it is asked for, and is kept only while it is being fetched. It is lent only to a node that
reads the same copy of the log. So an erasure outdates the borrower's files like any others, and it removes a snapshot
that is still here with the book's other scratch folders.
"""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import anyio
import msgspec

from minutebook.broker.log.derived_file import DerivedFile
from minutebook.model import limits
from minutebook.model.errors import NotFound, Unavailable

if TYPE_CHECKING:
    from minutebook.server.node.open_book import OpenBook

PIECE = limits.BATCH_BYTES  # as much as fits in a message
_ABANDONED = 30.0  # seconds without a request, after which a snapshot is deleted

CacheName = Annotated[str, msgspec.Meta(pattern=r"^\w+\.db$")]


class CopyFile(msgspec.Struct, tag=True):
    """Asks for a snapshot of a derived file, if that has this version and has come further than `past`."""

    book: str
    origin: str
    name: str
    version: int
    past: int


class CopyVectors(msgspec.Struct, tag=True):
    book: str
    origin: str
    name: CacheName


class Fetch(msgspec.Struct, tag=True):
    book: str
    snapshot: str
    offset: int


class Return(msgspec.Struct, tag=True):
    book: str
    snapshot: str


class Offer(msgspec.Struct):
    snapshot: str
    size: int
    vectors: list[CacheName]  # the caches that may be asked for too


Rpc = CopyFile | CopyVectors | Fetch | Return


class Lender:
    def __init__(self, book: "OpenBook", files: Sequence[DerivedFile]) -> None:
        self._book = book
        self._files = {file.path.name: file for file in files}
        self._last_asked: dict[str, float] = {}  # by the name of a snapshot's folder

    async def run(self) -> None:
        """Deletes the snapshots whose borrowers have gone, and all of them when it is cancelled."""
        try:
            while True:
                await anyio.sleep(_ABANDONED / 3)
                for snapshot, asked in list(self._last_asked.items()):
                    if time.monotonic() - asked > _ABANDONED:
                        await self._delete(snapshot)
        finally:
            for snapshot in list(self._last_asked):
                await self._delete(snapshot)

    async def serve_rpc(self, rpc: Rpc) -> Offer | bytes | None:
        try:
            match rpc:
                case CopyFile():
                    file = self._files.get(rpc.name)
                    if not (file and file.version == rpc.version and file.position > rpc.past):
                        raise NotFound(f"its {rpc.name} is from another version, or is behind too")
                    return await self._offer(file.path, rpc.origin)
                case CopyVectors():
                    return await self._offer(self._book.files.vectors / rpc.name, rpc.origin)
                case Fetch():
                    return await self._piece(rpc.snapshot, rpc.offset)
                case Return():
                    await self._delete(rpc.snapshot)
                    return None
        except (OSError, sqlite3.DatabaseError) as error:
            raise Unavailable(f"it cannot lend its files: {error}") from error

    async def _offer(self, source: Path, origin: str) -> Offer:
        book = self._book
        await book.event_log.refresh()
        if book.purger.is_under_way or origin != book.event_log.partition.origin:
            raise Unavailable("an erasure is under way")
        if shutil.disk_usage(source.parent).free < 2 * book.files.size():  # a full disk would stop every book's writes
            raise Unavailable("its disk has no room for a snapshot")
        snapshot = Path(tempfile.mkdtemp(prefix="lent-", dir=book.files.views)).name
        try:
            size = await anyio.to_thread.run_sync(self._copy, source, self._path_of(snapshot))
        finally:
            self._last_asked[snapshot] = time.monotonic()
        return Offer(snapshot, size, [cache.name for cache in book.files.vectors.glob("*.db")])

    def _copy(self, source: Path, target: Path) -> int:
        """Writes go on meanwhile. A derived file is read as a query reads it, so that it is not swapped or reset."""
        file = self._files.get(source.name)
        with ExitStack() as held:
            if file:
                db, _ = held.enter_context(file.snapshot())
            else:
                db = held.enter_context(closing(sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro", uri=True)))
            copy = held.enter_context(closing(sqlite3.connect(target)))
            copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            db.backup(copy)
        return target.stat().st_size

    async def _piece(self, snapshot: str, offset: int) -> bytes:
        def read() -> bytes:
            with self._path_of(snapshot).open("rb") as file:
                file.seek(offset)
                return file.read(PIECE)

        if snapshot not in self._last_asked:
            raise NotFound("its snapshot has expired")
        self._last_asked[snapshot] = time.monotonic()
        return await anyio.to_thread.run_sync(read)

    async def _delete(self, snapshot: str) -> None:
        if self._last_asked.pop(snapshot, None):
            with anyio.CancelScope(shield=True), suppress(FileNotFoundError):  # an erasure has removed it
                await anyio.to_thread.run_sync(shutil.rmtree, self._path_of(snapshot).parent)

    def _path_of(self, snapshot: str) -> Path:
        return self._book.files.views / snapshot / "copy.db"
