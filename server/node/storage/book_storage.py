"""An open book's bytes on disk, as the purger needs them. `workers.purger.Storage` describes each part."""

from typing import TYPE_CHECKING

import anyio.to_thread
from msgspec.structs import replace

from minutebook.model.errors import Unavailable
from minutebook.server.node.storage import file_renewal
from minutebook.server.node.storage.book_files import OriginNote

if TYPE_CHECKING:
    from minutebook.server.node.open_book import OpenBook


class BookStorage:
    def __init__(self, book: "OpenBook", note: OriginNote) -> None:
        self.upkeep = anyio.Lock()
        self._book = book
        self._note = note
        self._writing_note = anyio.Lock()

    @property
    def is_owed(self) -> bool:
        return self._note.owed

    @property
    def files_are_outdated(self) -> bool:
        return self._note.origin != self._book.event_log.partition.origin

    async def set_owed(self, owed: bool) -> None:
        await self._update_note(owed=owed)

    async def refresh(self) -> None:
        await self._book.event_log.refresh()

    async def purge_log(self) -> None:
        await self._book.event_log.partition.purge()
        await self._book.cluster.tell_of_erasure(self._book.name)

    async def tidy_log(self) -> None:
        await self._book.log.tidy(self._book.name)

    async def renew_files(self) -> None:
        if self.files_are_outdated:
            origin = self._book.event_log.partition.origin
            await file_renewal.renew_files(self._book)
            await self._update_note(origin=origin, owed=True)  # the log has yet to be tidied

    async def _update_note(self, **fields: str | bool) -> None:
        async with self._writing_note:
            if (note := replace(self._note, **fields)) == self._note:
                return
            try:
                await anyio.to_thread.run_sync(self._book.files.write_note, note)
            except OSError as error:
                raise Unavailable(f"the words are hidden, but the node cannot note so: {error.strerror}") from error
            self._note = note
