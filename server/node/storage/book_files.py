"""A book's files on a node, and the note of which log they were made from.

The note outlasts the node's process, so a node that was down during an erasure finds out which files to clear.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from minutebook.broker.log.interface import safe_name
from minutebook.config.home import Home
from minutebook.util import system


class OriginNote(msgspec.Struct, frozen=True):
    book: str
    origin: str  # the log's, when the files were made. If that has changed, they may hold erased words
    owed: bool = False  # an erasure is under way


class BookFiles:
    def __init__(self, home: Home, book: str) -> None:
        self.views = home.views / safe_name(book)
        self.vectors = home.vectors / safe_name(book)
        self._note = home.origins / safe_name(book)
        self._book = book

    def read_note(self) -> OriginNote | None:
        """None if the node has never had the book."""
        try:
            return msgspec.json.decode(self._note.read_bytes(), type=OriginNote)
        except FileNotFoundError:
            return None
        except (msgspec.DecodeError, UnicodeError):
            return OriginNote(self._book, origin="")

    def write_note(self, note: OriginNote) -> None:
        system.make_private_folder(self._note.parent)
        system.write_private(self._note, msgspec.json.encode(note))

    def size(self) -> int:
        return sum(path.stat().st_size for folder in (self.views, self.vectors) for path in folder.glob("*.db"))

    def remove_leftovers(self) -> None:
        """The scratch folders of work that a crash cut short."""
        for folder in filter(Path.is_dir, self.views.glob("*")):
            shutil.rmtree(folder)

    def remove(self) -> None:
        for folder in (self.views, self.vectors):
            if folder.exists():
                shutil.rmtree(folder)
        self._note.unlink(missing_ok=True)


def notes_in(home: Home) -> Iterator[OriginNote]:
    for path in home.origins.glob("*"):
        try:
            yield msgspec.json.decode(path.read_bytes(), type=OriginNote)
        except (FileNotFoundError, msgspec.DecodeError, UnicodeError):  # the book's next opening writes it anew
            continue
