"""A write from its command to its receipt."""

import sqlite3

from msgspec.structs import replace

from minutebook.broker.rules import Outcome, Submission
from minutebook.model import commands, limits
from minutebook.model.errors import Error
from minutebook.model.records import Conflict, Entry, Receipt, Suspicion
from minutebook.projections.queries import conflicts, entries, suspicions
from minutebook.projections.queries.dashboard import stakes
from minutebook.projections.queries.lens import Lens
from minutebook.server.node.open_book import OpenBook
from minutebook.server.node.write_router import CheckResult


async def write_many(book: OpenBook, submissions: list[Submission]) -> list[Receipt | Error]:
    """The receipts show the conflicts that the rules found. The detector comes to these entries in its own time."""
    answers = await book.router.submit(submissions)
    note = book.router.checking().note_on_write
    receipts = [
        _receipt(submission.command, answer, note) if isinstance(answer, Outcome) else answer
        for submission, answer in zip(submissions, answers, strict=True)
    ]
    disputed = {
        place: receipt
        for place, (answer, receipt) in enumerate(zip(answers, receipts, strict=True))
        if isinstance(answer, Outcome) and isinstance(receipt, Receipt) and answer.disputed
    }

    def look_up(db: sqlite3.Connection, position: int) -> dict[int, Receipt]:
        return {
            place: _with_disputes(Lens(db, position, submissions[place].agent, r.seq), submissions[place].command, r)
            for place, r in disputed.items()
        }

    try:
        found = await book.projector.read(look_up, max(r.seq for r in disputed.values())) if disputed else {}
    except Error as error:
        raise type(error)(f"the write is on record and in a conflict, which cannot be shown: {error}") from error
    is_news = False
    for place, receipt in found.items():
        is_news |= book.readings.note(submissions[place].agent, receipt, receipt.seq)
        receipts[place] = receipt
    if is_news:
        await book.readings.stored()
    return receipts


async def write(book: OpenBook, submission: Submission) -> Receipt:
    """Like `write_many`, but a new statement also waits a bounded time for the detector."""
    (receipt,) = await write_many(book, [submission])
    if isinstance(receipt, Error):
        raise receipt
    command = submission.command
    if not isinstance(command, commands.Statement) or receipt.checked or not command.wait:
        return receipt
    verdict = await book.router.examine(submission.agent, receipt.id, command.wait)
    if not verdict.checking:
        return receipt
    receipt = replace(
        receipt, checked=verdict.checked, note=None if verdict.checked else verdict.checking.note_on_write
    )
    return await _with_verdict(book, submission.agent, receipt, verdict)


def related(suspected: list[Entry], near: list[Entry], opposed: set[str]) -> list[Entry]:
    """The entries to put to a writer as a question."""
    distinct = {entry.id: entry for entry in (*suspected, *near) if entry.id not in opposed}
    return list(distinct.values())[: limits.RELATED_ENTRIES]


def _receipt(command: commands.Command, outcome: Outcome, note: str) -> Receipt:
    is_episode = isinstance(command, commands.Remember) and command.kind == "episode"  # which never conflicts
    rewords = isinstance(command, commands.Resolve) and bool(command.merge or command.narrow)
    awaits_check = (isinstance(command, commands.Statement) or rewords) and not is_episode
    return Receipt(
        id=outcome.id,
        seq=outcome.seq,
        repeat=outcome.repeat,
        checked=is_episode,
        note=note if awaits_check else None,
        warnings=list(outcome.warnings),
    )


def _with_disputes(lens: Lens, command: commands.Command, receipt: Receipt) -> Receipt:
    """Adds the conflict or suspicion that the command was about, and the open conflicts of the resulting entry."""
    if isinstance(command, commands.SuspicionCommand):
        (suspicion,) = suspicions.load(lens, [command.suspicion_id])
        became = conflicts.load(lens, filter(None, [suspicion.conflict]))
        return replace(receipt, suspicions=[suspicion], conflicts=became)
    ruled = conflicts.load(lens, [command.conflict_id]) if isinstance(command, commands.ConflictCommand) else []
    if isinstance(command, commands.Ruling):
        overturned, told, ended = stakes.effects_of_ruling(lens, command.conflict_id)
        receipt = replace(receipt, overturned=overturned, told=told, ended=ended)
    return replace(receipt, conflicts=ruled + [c for c in conflicts.of_entry(lens, receipt.id) if c not in ruled])


async def _with_verdict(book: OpenBook, agent: str, receipt: Receipt, verdict: CheckResult) -> Receipt:
    def look_up(db: sqlite3.Connection, position: int) -> tuple[list[Conflict], list[Suspicion], list[Entry]]:
        lens = Lens(db, position, agent, head)
        (entry,) = entries.load(lens, [receipt.id])
        raised = suspicions.load(lens, entry.suspicions[: limits.RELATED_ENTRIES])
        return conflicts.load(lens, entry.conflicts), raised, entries.load(lens, verdict.related)

    head = book.event_log.head
    present, raised, near = await book.projector.read(look_up, head)
    fresh = [conflict for conflict in present if conflict not in receipt.conflicts]
    shown = list({conflict.id: conflict for conflict in (*receipt.conflicts, *fresh)}.values())
    suspected = [side for suspicion in raised for side in suspicion.entries]
    asked = related(suspected, near, {receipt.id, *(side.id for conflict in shown for side in conflict.entries)})
    if book.readings.note(agent, fresh, head) | book.readings.note(agent, asked, receipt.seq):
        await book.readings.stored()
    known = {conflict.id for conflict in receipt.conflicts}
    seq = max([receipt.seq, *(c.seq for c in fresh if c.id not in known), *(suspicion.seq for suspicion in raised)])
    return replace(receipt, seq=seq, conflicts=shown, suspicions=raised, related=asked)
