"""Warnings from `status`, `doctor` and `init`: unfinished erasures, a stuck LLM, and two books for one project."""

import re
from collections.abc import Iterator, Sequence

from minutebook.agents.install.doctor import Diagnosis
from minutebook.config.default_book import book_of_other_machines
from minutebook.config.home import Home
from minutebook.config.settings import FILE_NAME, Settings
from minutebook.model.records import BookStatus
from minutebook.util.wording import counted

_DEFAULT_NAME = re.compile(r"(.+)-[0-9a-f]{8}")


def owed_erasures(settings: Settings, status: BookStatus | None) -> Iterator[Diagnosis]:
    """Erasures whose words are still on disk. The node reports this book's, and the local node's files the rest."""
    from minutebook.server.node.storage.book_files import notes_in

    if status and status.erasures_owed:
        detail = f"erasures owed in {status.name}: {status.erasures_owed:,}. The words are hidden, but still on disk"
        if status.erasure_obstacle:
            mend = "Mend that. The node keeps trying, and `minutebook sync` tries at once."
            yield Diagnosis("erasure", False, f"{detail}, as {status.erasure_obstacle}", mend)
        else:
            yield Diagnosis("erasure", True, detail, "`minutebook sync` waits until they are gone.", warning=True)
    for note in () if settings.url else notes_in(Home(settings.home)):
        if note.owed and not (status and status.name == note.book):
            detail = f"an erasure is owed in {note.book}. The words are hidden, but may still be on disk"
            yield Diagnosis("erasure", True, detail, f"`minutebook sync --book {note.book}` finishes it.", warning=True)


def second_judge(status: BookStatus | None) -> Iterator[Diagnosis]:
    llm = status.second_judge if status else None
    if llm and llm.fault:
        yield Diagnosis("llm", True, f"the second judge waits: {llm.fault}", "No entry is dropped.", warning=True)
    if llm and llm.refused:
        detail = f"the second judge got no answer on {counted(llm.refused, 'entry', 'entries')}"
        yield Diagnosis("llm", True, detail, "It asks again after a day. The node's log says why.", warning=True)


def split_memory(settings: Settings, books: Sequence[BookStatus]) -> Iterator[Diagnosis]:
    """Signs that the project's entries are in two books. That is no mistake if a setting names the book."""
    if settings.get("book") is not None:
        return
    if (elsewhere := book_of_other_machines(settings.folder)) not in (None, settings.book):
        detail = f"the remote is newer than the book, so a clone on another machine would open {elsewhere}"
        yield Diagnosis("book", True, detail, f'Commit a {FILE_NAME} with book = "{settings.book}".', warning=True)
    same_name = [book for book in books if _without_hash(book.name) == _without_hash(settings.book)]
    if same_name and settings.book not in (book.name for book in same_name):
        likeliest = max(same_name, key=lambda book: book.seq).name
        detail = f"{settings.book} is empty, but there is a book {likeliest}"
        mend = f'If that is this project\'s, put book = "{likeliest}" in {FILE_NAME}.'
        yield Diagnosis("book", True, detail, mend, warning=True)


def as_sentences(finding: Diagnosis) -> str:
    return f"Warning: {finding.detail}. {finding.mend}"


def _without_hash(book: str) -> str:
    found = _DEFAULT_NAME.fullmatch(book)
    return (found[1] if found else book).lower()
