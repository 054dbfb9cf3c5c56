"""What a book holds already, as an import needs to see it."""

from collections import defaultdict

from minutebook.client.book import Book
from minutebook.files.readers.statements import Statement
from minutebook.model.imported import REASON_PREFIX
from minutebook.model.records import STANDING_STATUSES, Entry, Event
from minutebook.model.validation import fold


def adds_nothing(new: Statement, known: Statement) -> bool:
    """Whether a book would endorse `known` in place of writing `new`. A test holds this to the rules' own answer."""
    return (
        new.text.strip() == known.text.strip()
        and new.kind in ("fact", known.kind)
        and new.topic in (None, known.topic)
        and (new.value is None or fold(new.value) == fold(known.value or ""))
        and (new.valid_from, new.valid_until) == (known.valid_from, known.valid_until)
        and new.link in (None, known.link)
        and set(new.paths) <= set(known.paths)
        and set(new.tags) <= set(known.tags)
        and set(new.forbid) <= set(known.forbid)
    )


class ExistingEntries:
    """The shared entries at one moment, in any status. Each list is oldest first."""

    def __init__(self, book: Book) -> None:
        self._book = book
        entries = book.entries(status="all", as_of=book.status().seq)  # `as_of` does not record them as shown
        self.by_id = {entry.id: entry for entry in entries if not entry.private}
        self.by_source: dict[str, list[Entry]] = defaultdict(list)
        self.by_text: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.by_id.values():
            self.by_text[entry.text.strip()].append(entry)
            if entry.source:
                self.by_source[entry.source].append(entry)

    def latest(self, source: str) -> Entry | None:
        """A decision record's entry: the one that stands, or else the newest."""
        entries = self.by_source.get(source, [])
        return max(entries, key=lambda entry: (entry.status in STANDING_STATUSES, entry.seq), default=None)

    def standing_successor(self, entry: Entry | None) -> Entry | None:
        """The entry itself if it stands, or else what stands in its place."""
        while entry and entry.status == "superseded":
            entry = self.by_id.get(entry.superseded_by or "")
        return entry if entry and entry.status in STANDING_STATUSES else None

    def latest_narrowing(self, entry: Entry) -> Entry:
        """The entry, or its latest restatement by a `narrow` ruling, which keeps the source and stands for the rule."""
        while (successor := self.by_id.get(entry.superseded_by or "")) and successor.source == entry.source:
            if not any(event.conflict and event.at == successor.at for event in self._endings(entry)):
                break
            entry = successor
        return entry

    def _endings(self, entry: Entry) -> list[Event]:
        return [e for e in self._book.history(entry.id) if (e.entry, e.type) == (entry.id, f"entry.{entry.status}")]

    def was_ended_by_import(self, entry: Entry) -> bool:
        events = self._endings(entry)
        if not events or events[-1].conflict:
            return False
        if (events[-1].why or "").startswith(REASON_PREFIX):
            return True
        # An edit lacks that, as it would become the new entry's reason. It shows as one write with its successor.
        successor = self.by_id.get(entry.superseded_by or "")
        if not (successor and successor.source and successor.at == events[-1].at):
            return False
        return entry.kind != "status" or successor.source == entry.source  # any newer status ends an older one
