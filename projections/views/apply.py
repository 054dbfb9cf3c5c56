"""How each event changes the views. Nothing here reads a clock or draws a conclusion from text."""

import sqlite3
from collections.abc import Iterable
from typing import assert_never

import msgspec

from minutebook.broker.log.derived_file import DerivedFile, digest
from minutebook.model import events, globs, imported
from minutebook.model.events import AnyEvent, Change
from minutebook.projections.views import acts, checks, erasure, links, llm_checks, notices, passages, schema
from minutebook.projections.views.row_buffer import Rows
from minutebook.projections.views.schema import OPEN_END, DetailFields

_SUSPICION_STATUS = {
    events.SuspicionRaised: "open",
    events.SuspicionReopened: "open",
    events.SuspicionConfirmed: "confirmed",
    events.SuspicionCleared: "cleared",
    events.SuspicionLapsed: "lapsed",
}


class Views(DerivedFile):
    version = 15
    last_erasure = 0  # the seq of the latest erasure that this object has applied

    def create_tables(self, db: sqlite3.Connection) -> None:
        schema.create(db)

    def apply(self, changes: list[Change]) -> None:
        with self.writing(changes[-1]) as db:
            rows = Rows(db)
            for change in changes:
                for seq, event in change.numbered():
                    _EventProjection(rows, change, seq, event).project()
                notices.project(rows, change)
                erasure.index_change(rows, change)
            rows.finish()
        erasures = (seq for c in changes for seq, event in c.numbered() if isinstance(event, events.Erasure))
        self.last_erasure = max(erasures, default=self.last_erasure)

    def digests(self, db: sqlite3.Connection) -> dict[str, str]:
        return super().digests(db) | {"words": digest(db, "SELECT * FROM vocabulary")}


class _EventProjection:
    """The projection of one event."""

    def __init__(self, db: Rows, change: Change, seq: int, event: AnyEvent) -> None:
        self._db = db
        self._change = change
        self._seq = seq
        self._event = event
        self._at = schema.to_micros(change.at)

    def project(self) -> None:
        match event := self._event:
            case events.EntryRecorded():
                self._record(event)
                self._add_history(event.entry, event.sources)
            case events.EntryEndorsed():
                self._db.add("endorsements", self._seq, event.entry, self._change.agent, self._at, event.repeat)
                self._note_commit(event.entry, event.commit, event.uncommitted)
                for cause in ("changed", "gone", "review"):
                    self._end("stales", entry=event.entry, cause=cause)
                self._add_history(event.entry)
            case events.EntrySuperseded():
                self._set_status(event.entry, "superseded", event.by)
                if event.merged:
                    self._db.add("absorbed", event.entry, event.by, self._seq, OPEN_END)
                self._add_history(event.entry, [event.by])
            case events.EntryRetracted():
                self._set_status(event.entry, "retracted")
                self._add_history(event.entry)
            case events.EntryRestored():
                self._set_status(event.entry, "active")
                query = "SELECT kind, topic, details FROM entries WHERE id = ?"
                kind, topic, details = self._db.execute(query, [event.entry]).fetchone()
                self._require_checks(event.entry, kind, topic, msgspec.json.decode(details, type=DetailFields).source)
                self._end("absorbed", entry=event.entry)
                self._add_history(event.entry)
            case events.EntryArchived():
                self._set_status(event.entry, "archived")
                self._add_history(event.entry)
            case events.EntryStale():
                self._db.add("stales", event.entry, event.cause, self._seq, OPEN_END)
                self._add_history(event.entry)
            case events.EntryMoved():
                self._move(event)
                self._add_history(event.entry)
            case events.EntryLanded():
                self._end("unmerged", entry=event.entry)
                self._add_history(event.entry)
            case events.EntryOffered():
                self._add_history(event.entry)
            case events.EntryShared():
                self._add_history(event.entry, [event.copy])
            case events.MergeProposed() | events.MergeDeclined():
                self._end("proposals", entry=event.entry)
                if isinstance(event, events.MergeProposed):
                    self._db.add("proposals", event.entry, event.into, self._seq, OPEN_END)
                self._add_history(event.entry, [event.into])
            case events.EntryErased():
                query = "SELECT superseded_by FROM statuses WHERE entry = ? AND until = ?"
                self._set_status(event.entry, "erased", self._db.execute(query, (event.entry, OPEN_END)).fetchone()[0])
                erasure.blank(self._db, self._seq, event)
                self._add_history(event.entry)
            case events.WordsErased():
                erasure.blank(self._db, self._seq, event)
                self._add_history(None)
            case events.BookConfigured() | events.WebhookSet() | events.Withheld():
                self._add_history(None)
            case events.EntryPinned() | events.EntryUnpinned():
                self._end("pins", entry=event.entry)
                if isinstance(event, events.EntryPinned):
                    self._db.add("pins", event.entry, self._seq, OPEN_END)
                self._add_history(event.entry)
            case events.ConflictEvent():
                self._project_conflict(event)
            case events.SuspicionEvent():
                self._project_suspicion(event)
            case events.SuspicionsAsked():
                query = "DELETE FROM questions WHERE suspicion = ?"
                self._db.executemany(query, [(suspicion,) for suspicion in event.suspicions])
                self._add_history(None)
            case events.EntriesChecked():
                checks.note(self._db, self._seq, event.entries, event.detector)
                self._add_history(None)
            case events.LlmRead():
                llm_checks.note(self._db, self._at, event)
                self._add_history(None)
            case events.LlmSpent():
                llm_checks.spend(self._db, self._change.at, event.tokens)
                self._add_history(None)
            case events.CursorMoved():
                checks.note_format_1(self._db, self._seq, self._change.agent, event)
                self._add_history(None)
            case events.ContextMarked():
                acts.add_marks(self._db, self._seq, self._change, event)
                self._add_history(None)
            case events.ActRecorded():
                acts.add_act(self._db, self._seq, self._change.agent, event)
                self._add_history(None)
            case events.EntriesShown() | events.NoticeAcknowledged():
                self._add_history(None)
            case events.TokenIssued() | events.TokenRevoked():
                pass  # their book has no views
            case _:
                assert_never(event)

    def _project_conflict(self, event: events.AnyConflictEvent) -> None:
        if events.is_ruling(event):
            self._db.add("undoable", event.conflict, self._seq, OPEN_END)
        match event:
            case events.ConflictOpened():
                origin = self._seq, event.conflict, self._at, event.audience
                self._db.add("conflicts", *origin, event.cause, event.detector, event.words.why)
                self._set_conflict_status(event.conflict, "open")
                self._add_history(next(iter(event.opposes)), self._oppose(event.conflict, event.opposes))
            case events.ConflictJoined():
                self._add_history(next(iter(event.opposes)), self._oppose(event.conflict, event.opposes))
            case events.ConflictNarrowed():
                self._add_history(event.kept, self._sides(event.conflict))
                self._end_pairs(event.conflict, event.left, event.dismissed or event.withdrawn)
            case events.ConflictResolved():
                self._close(event.conflict, "resolved", event.how, event.kept)
            case events.ConflictDismissed():
                self._close(event.conflict, "dismissed", "dismiss", None)
            case events.ConflictReopened():
                if event.rulings is None:
                    self._end("undoable", conflict=event.conflict)
                for ruling in event.rulings or ():
                    self._end("undoable", conflict=event.conflict, since=ruling)
                self._set_conflict_status(event.conflict, "open")
                self._add_history(None, self._oppose(event.conflict, event.opposes))
            case events.ConflictCommented():
                if event.declares:
                    self._db.add("declarations", self._seq, event.conflict)
                ever = self._db.execute("SELECT entry FROM sides WHERE conflict = ?", (event.conflict,))
                self._add_history(event.backs, [entry for (entry,) in ever])
            case _:
                assert_never(event)

    def _project_suspicion(self, event: events.AnySuspicionEvent) -> None:
        self._end("answers", suspicion=event.suspicion)
        self._db.execute("DELETE FROM questions WHERE suspicion = ?", [event.suspicion])
        if isinstance(event, events.SuspicionRaised):
            origin = self._seq, event.suspicion, self._at, event.audience
            self._db.add("suspicions", *origin, event.entry, event.by, event.detector)
            llm_checks.question(self._db, self._seq, self._change.agent, event)
            if event.asks:
                self._db.add("questions", event.suspicion, event.asks)
        became = event.became if isinstance(event, events.SuspicionConfirmed) else None
        self._db.add("answers", event.suspicion, self._seq, OPEN_END, _SUSPICION_STATUS[type(event)], became)
        self._add_history(event.by, [event.entry])

    def _record(self, event: events.EntryRecorded) -> None:
        words = event.words
        details = DetailFields(
            value=words.value,
            paths=list(words.paths),
            tags=list(words.tags),
            forbid=list(words.forbid),
            depends_on=list(event.depends_on),
            valid_from=event.valid_from,
            valid_until=event.valid_until,
            source=words.source,
            subject=words.subject,
            relation=words.relation,
            object=words.object,
            review_by=event.review_by,
            sources=list(event.sources),
        )
        origin = self._seq, event.entry, self._at, event.audience, self._change.agent
        dated = min(self._at, schema.to_micros(event.valid_from)) if event.valid_from else self._at
        ranking = dated, event.weight or 1.0, bool(words.paths)
        due = min(map(schema.to_micros, filter(None, (event.valid_until, event.review_by))), default=None)
        stored = words.branch, due, msgspec.json.encode(details), words.why, words.text
        self._db.add("entries", *origin, event.kind, words.topic, *ranking, *stored)
        self._db.add("statuses", event.entry, self._seq, OPEN_END, "active", None)
        self._require_checks(event.entry, event.kind, words.topic, words.source)
        self._index_paths(event.entry, words.paths)
        self._note_commit(event.entry, event.commit, event.uncommitted)
        if words.forbid:
            self._db.add("forbidding", event.entry)
        if event.unmerged:
            self._db.add("unmerged", event.entry, self._seq, OPEN_END)
        for source in event.sources:
            self._db.add("sources", source, event.entry)
        passages.index(self._db, self._seq, event)
        links.index(self._db, event)

    def _require_checks(self, entry: str, kind: str, topic: str | None, source: str | None) -> None:
        """An entry has become live. A restored entry is checked again, against what was written meanwhile."""
        if checks.can_conflict(kind, topic):
            checks.require(self._db, self._seq, entry)
            if self._event.audience == events.BOOK:
                llm_checks.require(self._db, self._seq, self._at, entry, imported.is_file(source))

    def _move(self, event: events.EntryMoved) -> None:
        (stored,) = self._db.execute("SELECT details FROM entries WHERE id = ?", [event.entry]).fetchone()
        details = msgspec.json.decode(stored, type=DetailFields)
        self._end("paths", entry=event.entry)
        self._db.add("moves", self._seq, event.entry, msgspec.json.encode(details.paths))
        details.paths = list(event.words.paths)
        query = "UPDATE entries SET details = ? WHERE id = ?"
        self._db.execute(query, (msgspec.json.encode(details), event.entry))
        self._index_paths(event.entry, event.words.paths)
        query = "SELECT edits FROM commits WHERE entry = ? ORDER BY seq DESC LIMIT 1"
        (edits,) = self._db.execute(query, [event.entry]).fetchone() or [""]
        self._note_commit(event.entry, event.commit, edits.split())

    def _index_paths(self, entry: str, paths: Iterable[str]) -> None:
        for pattern in map(globs.normal, paths):
            self._db.add("paths", globs.fixed_folder(pattern), pattern, entry, self._seq, OPEN_END)

    def _note_commit(self, entry: str, commit: str | None, uncommitted: Iterable[str]) -> None:
        if commit:
            self._db.add("commits", entry, self._seq, commit, " ".join(uncommitted))

    def _set_status(self, entry: str, status: str, superseded_by: str | None = None) -> None:
        self._end("proposals", entry=entry)
        self._end("checks", entry=entry)
        llm_checks.end(self._db, entry)
        self._end("statuses", entry=entry)
        self._db.add("statuses", entry, self._seq, OPEN_END, status, superseded_by)

    def _set_conflict_status(
        self, conflict: str, status: str, resolution: str | None = None, kept: str | None = None
    ) -> None:
        agent, why = (self._change.agent, self._event.words.why) if events.is_ruling(self._event) else (None, None)
        self._end("rulings", conflict=conflict)
        self._db.add("rulings", conflict, self._seq, OPEN_END, status, resolution, kept, agent, why)

    def _oppose(self, conflict: str, opposes: events.Oppositions) -> list[str]:
        """Add the pairs, and return the entries in them."""
        held = self._event.audience, self._seq, OPEN_END
        pairs = list(events.pairs(opposes))
        for pair in pairs:
            self._db.add("pairs", conflict, *pair, getattr(self._event, "detector", None), *held)
        involved = list(dict.fromkeys(entry for entry, _ in pairs))
        present = set(self._sides(conflict))
        for entry in involved:
            if entry not in present:
                self._db.add("sides", conflict, entry, *held)
        return involved

    def _end_pairs(self, conflict: str, leaving: Iterable[str], pair: tuple[str, str] | None = None) -> None:
        parted = [pair] if pair else []
        for entry in leaving:
            query = "SELECT entry, other FROM pairs WHERE entry = ? AND until = ? AND conflict = ?"
            parted += self._db.execute(query, (entry, OPEN_END, conflict))
            self._end("sides", entry=entry, conflict=conflict)
        self._db.executemany(
            "UPDATE pairs SET until = ? WHERE entry = ? AND until = ? AND other = ? AND conflict = ?",
            [(self._seq, one, OPEN_END, other, conflict) for one, other in {*parted, *(p[::-1] for p in parted)}],
        )

    def _close(self, conflict: str, status: str, resolution: str, kept: str | None) -> None:
        sides = self._sides(conflict)
        self._add_history(kept, sides)
        self._end_pairs(conflict, sides)
        self._set_conflict_status(conflict, status, resolution, kept)

    def _sides(self, conflict: str) -> list[str]:
        query = "SELECT entry FROM sides WHERE conflict = ? AND until = ?"
        return [entry for (entry,) in self._db.execute(query, (conflict, OPEN_END))]

    def _add_history(self, entry: str | None, others: Iterable[str] = ()) -> None:
        """Add the event to the history of the book, of `entry`, and of the others that it concerns."""
        event, change = self._event, self._change
        about = getattr(event, "conflict", None), getattr(event, "suspicion", None)
        origin = self._seq, change.last, self._at, event.audience, change.agent
        evidence = "\n".join(event.words.evidence) or None
        source = self._source_of_reason()
        why = None if isinstance(event, events.EntryRecorded) else source.words.why  # an entry's is stored with it
        self._db.add("history", *origin, event.type, entry, *about, why, evidence)
        erasure.index_event(self._db, self._seq, source)
        for mentioned in filter(None, dict.fromkeys((entry, *others))):
            self._db.add("mentions", mentioned, self._seq)

    def _source_of_reason(self) -> AnyEvent:
        """A ruling's reason is shown on each entry that it overturned or restored, though the log holds it once."""
        match self._event:
            case events.EntrySuperseded(conflict=str()) | events.EntryRestored():
                return next(filter(_gives_the_reason, self._change.events), self._event)
        return self._event

    def _end(self, table: str, **key: str | int) -> None:
        match = " AND ".join(f"{column} = ?" for column in key)
        self._db.execute(
            f"UPDATE {table} SET until = ? WHERE until = ? AND {match}", (self._seq, OPEN_END, *key.values())
        )


def _gives_the_reason(event: AnyEvent) -> bool:
    """For the entries that its command supersedes or restores."""
    return events.is_ruling(event) or isinstance(event, events.ConflictReopened)
