"""Carrying out the plan of an import. If an import is interrupted, the next one finishes its work."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from minutebook.client.book import Book
from minutebook.files.importer.agreement import reconciled
from minutebook.files.importer.existing_entries import ExistingEntries, adds_nothing
from minutebook.files.importer.normalize import arguments_of
from minutebook.files.importer.plan import Plan
from minutebook.files.importer.summary import Summary
from minutebook.files.readers.statements import Statement, statement_of
from minutebook.model import imported, limits, routes
from minutebook.model.errors import Forbidden, Invalid, KeyReused, NotFound, Stale, Unauthenticated, WasErased
from minutebook.model.imported import REASON_PREFIX
from minutebook.model.records import STANDING_STATUSES, Entry, Progress, Receipt

_TEXT_HASH_DIGITS = 5  # enough to tell a file's rules apart, and too few to recover an erased text from


class PlanWriter:
    """Each idempotency key is made from the source, a short hash of the text, and how many entries have had both.

    So an import that is run again writes nothing twice. The book refuses a text that was erased from it.
    """

    def __init__(
        self, book: Book, existing: ExistingEntries, summary: Summary, progress: Callable[[Progress], None]
    ) -> None:
        self._book = book
        self._existing = existing
        self._summary = summary
        self._progress = progress
        self._fingerprints = Counter(
            _fingerprint(entry.source, entry.text) for entry in existing.by_id.values() if entry.source
        )
        self._written: dict[str, str] = {}  # the newest entry of each source
        self._written_texts: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._done = self._total = 0

    def apply(self, plan: Plan) -> None:
        self._texts = plan.texts
        self._total = len(plan.retractions) + len(plan.edits) + len(plan.additions) + len(plan.links)
        for entry, why in plan.retractions:
            with self._step(entry.source or ""):
                self._retract(entry, why)
        for entry, statement in plan.edits:
            with self._step(statement.source):
                try:
                    self._edit(entry, statement)
                except WasErased:
                    self._retract(entry, f"it was removed from {entry.source}")
                    raise
        in_force = [statement for statement in plan.additions if statement.standing == "in force"]
        for start in range(0, len(in_force), limits.BATCH_COMMANDS):
            self._add(in_force[start : start + limits.BATCH_COMMANDS])
        # Superseded records come last, and only once their successors are there, as each is live until it is linked.
        outdated = {statement.source: statement for statement in plan.additions if statement.standing != "in force"}
        for source, successor in reversed(plan.links):
            if source in outdated and self._standing_entry_for(successor):
                self._add([outdated[source]])
            elif source in outdated:
                self._summary.skipped.add(source, f"superseded by {successor}, which is not in force")
        for source, successor in plan.links:
            with self._step(source):
                self._link_record(source, successor)

    @contextmanager
    def _step(self, source: str) -> Iterator[None]:
        """Run one step of the plan. If the book refuses it, note that and go on with the next."""
        try:
            yield
        except Unauthenticated:
            raise
        except (KeyReused, WasErased):
            self._note_erased(source)
        except (Forbidden, Invalid, NotFound, Stale) as error:
            self._summary.refused.add(source, str(error))
        self._advance(1)

    def _advance(self, steps: int) -> None:
        self._done += steps
        self._progress(Progress(self._done, self._total, "Writing entries"))

    def _retract(self, entry: Entry, why: str) -> None:
        try:
            self._book.retract(entry.id, REASON_PREFIX + why)
        except Forbidden as error:
            raise type(error)(f"{entry.id} stays, though {why}: {error}") from None
        self._summary.retracted += 1

    def _edit(self, old: Entry, statement: Statement) -> None:
        old = self._book.get(old.id) if old.conflicts else old  # its opponent may have been edited just now
        item, agreed = self._item(statement), reconciled(self._book, old, statement.text)
        if (old.kind, old.topic) == (statement.kind, statement.topic) and (statement.paths or not old.paths):
            del item["kind"], item["topic"]
            if not self._is_new(statement, receipt := self._supersede(old, agreed, **item)):
                self._retract(old, f"it was removed from {old.source}")
                return
            self._check_replaced(old)
            self._warn_of_inherited_conflicts(old, receipt, statement.source)
        elif adds_nothing(statement, statement_of(old)):  # `supersede` would inherit the scope that was dropped
            self._retract(old, f"its scope changed in {statement.source}")
            self._summary.retracted -= 1
            self._is_new(statement, self._book.remember(**item))
        elif self._is_new(statement, receipt := self._book.remember(**item)):
            self._link(self._book.get(old.id), receipt.id, f"it was edited in {statement.source}", agreed)
        self._summary.conflicts_ended += len(agreed)
        self._summary.updated += 1

    def _add(self, statements: list[Statement]) -> None:
        items = [self._item(statement) for statement in statements]
        try:
            receipts = self._book.remember_many(items)
        except (Invalid, NotFound, Stale):  # a batch reports only its first refusal; keys make it safe to retry each
            for statement, item in zip(statements, items, strict=True):
                with self._step(statement.source):
                    self._summary.added += self._is_new(statement, self._book.remember(**item))
        else:
            self._summary.added += sum(map(self._is_new, statements, receipts))
            self._advance(len(items))

    def _link_record(self, source: str, successor: str) -> None:
        old, new = self._entry_of(source), self._standing_entry_for(successor)
        if old is None or old.status not in STANDING_STATUSES:
            return
        if new is None or new.id == old.id:
            self._retract(old, f"{source} is superseded, and {successor} is not in force")
            return
        if new.status == "archived":
            self._book.unarchive(new.id, why=f"{REASON_PREFIX}it supersedes {source}")
        self._link(old, new.id, f"{source} is superseded by {successor}")
        self._summary.superseded += 1

    def _link(self, old: Entry, new: str, why: str, agreed: Sequence[str] = ()) -> None:
        why = REASON_PREFIX + why
        for conflict in map(self._book.conflict, old.conflicts):
            if any(why in said for said in (conflict.reason, *(comment.text for comment in conflict.comments))):
                raise Forbidden(f"{old.id} stays until {conflict.id} is settled")  # a retry would add a comment
        if old.status in STANDING_STATUSES:
            self._supersede(old, agreed, by=new, why=why, wait=0)
            self._check_replaced(old)

    def _supersede(self, old: Entry, agreed: Sequence[str], **arguments: Any) -> Receipt:
        return self._book._call(routes.SUPERSEDE, entry_id=old.id, agrees_with=agreed, **arguments)

    def _check_replaced(self, old: Entry) -> None:
        if (old.pinned or old.conflicts) and (now := self._book.get(old.id)).status in STANDING_STATUSES:
            state = "pinned" if old.pinned else "contested"
            raise Forbidden(f"{old.id} is {state}, so it stays until {', '.join(now.conflicts)} is settled")

    def _warn_of_inherited_conflicts(self, old: Entry, new: Receipt, source: str) -> None:
        """Warn if an edited rule is still in conflict, as its author may have meant the edit to settle that."""
        for conflict in new.conflicts:
            if conflict.id in old.conflicts and conflict.status == "open":
                remedy = f"If the edit settles it, run `minutebook resolve {conflict.id} --dismiss`"
                self._summary.warnings.add(source, f"{new.id} takes the place of {old.id} in a conflict. {remedy}")

    def _entry_of(self, source: str) -> Entry | None:
        known = self._existing.latest(source)
        entry_id = self._written.get(source) or (known.id if known else None)
        return self._book.get(entry_id) if entry_id else None

    def _standing_entry_for(self, source: str) -> Entry | None:
        """What stands for a record now: its entry, what superseded that, or another entry with its text."""
        entry = self._entry_of(source)
        while entry and entry.status == "superseded" and entry.superseded_by:
            entry = self._book.get(entry.superseded_by)
        if entry and entry.status in STANDING_STATUSES:
            return entry
        text = self._texts.get(source, "")
        same_text = [self._written_texts.get(text), *(known.id for known in self._existing.by_text.get(text, []))]
        return next(
            (twin for twin in map(self._book.get, filter(None, same_text)) if twin.status in STANDING_STATUSES), None
        )

    def _item(self, statement: Statement) -> dict[str, Any]:
        fingerprint = _fingerprint(statement.source, statement.text)
        self._fingerprints[fingerprint] += 1
        return arguments_of(statement) | {
            "key": f"{imported.KEY_PREFIX}{fingerprint}-{self._fingerprints[fingerprint]}"
        }

    def _is_new(self, statement: Statement, receipt: Receipt) -> bool:
        """Note a write, and return False if its key led to an old entry that is no longer in force."""
        if (known := self._existing.by_id.get(receipt.id)) and known.status not in STANDING_STATUSES:
            self._note_erased(statement.source)
            return False
        self._written[statement.source] = self._written_texts[statement.text.strip()] = receipt.id
        return True

    def _note_erased(self, source: str) -> None:
        self._summary.skipped.add(source, "an entry was erased from the book, and stays so. Take it out of the file")


def _fingerprint(source: str, text: str) -> str:
    place, words = (hashlib.sha256(part.encode()).hexdigest() for part in (source, text.strip()))
    return f"{place[:16]}-{words[:_TEXT_HASH_DIGITS]}"
