"""What a statement would contradict, and what a ruling would overturn. Neither question writes anything."""

import sqlite3
from contextlib import suppress
from datetime import UTC, datetime

import anyio

from minutebook.broker.rules import Submission, would_oppose, would_overturn
from minutebook.inference.host import ModelUnavailable
from minutebook.model import commands
from minutebook.model.records import Checked, Entry, Receipt
from minutebook.projections.queries import conflicts, entries
from minutebook.projections.queries.dashboard import stakes
from minutebook.projections.queries.lens import Lens
from minutebook.projections.views.schema import OPEN_END
from minutebook.server.node.check_status import CheckStatus
from minutebook.server.node.open_book import OpenBook
from minutebook.server.operations import receipts

_NOT_IN_TIME = (
    "Checking for contradictions is pending: the models did not answer in time, so this may have missed some."
)


async def check(book: OpenBook, agent: str, command: commands.Check) -> Checked:
    head = await book.event_log.refresh()
    reply = await examine(book, agent, command)
    await book.readings.record(agent, reply, head)
    return reply


async def examine(book: OpenBook, agent: str, command: commands.Check, least_margin: float = 0) -> Checked:
    """As `check`, but nothing counts as shown to the agent. A suspicion needs the judge's `least_margin`."""
    examiner = book.detector.examiner
    ids, settled = await book.writer.consult(lambda state: would_oppose(state, agent, command))
    if command.kind == "episode":
        return Checked(entries=[], checked=True)
    draft, deadline = _draft(agent, command), anyio.current_time() + command.wait
    found, whole = await examiner.search(draft, command.wait / 2)
    case = examiner.open_case(draft, [each for each in found if each.entry.id not in settled], ask=False)
    if case.doubtful:
        with anyio.CancelScope(deadline=deadline), suppress(ModelUnavailable):  # the reply says that it is unchecked
            await examiner.await_model()
            await examiner.decide([case], urgent=True)
    ids += [flag.other for flag in case.flags if flag.certain]
    opposed = await book.read(lambda db, position: entries.load(Lens(db, position, agent), dict.fromkeys(ids)))
    likely = {flag.other for flag in case.flags if case.verdicts[flag.other].margin >= least_margin}
    suspected = [each.entry for each in found if each.entry.id in likely - set(ids)]
    checked = whole and not case.doubtful and not examiner.excuse()
    return Checked(
        entries=opposed,
        related=receipts.related(suspected, [each.entry for each in found if each.near], set(ids)),
        suspected=[entry.id for entry in suspected],
        checked=checked,
        note=None if checked else CheckStatus(excuse=examiner.excuse()).note or _NOT_IN_TIME,
    )


async def preview(book: OpenBook, submission: Submission, ruling: commands.Ruling) -> Receipt:
    """What a ruling would do. The preview is refused wherever the ruling would be."""
    await book.readings.flush()  # so that the latest readers count among those who would be told
    falling, ended = await book.writer.consult(lambda state: would_overturn(state, submission, datetime.now(UTC)))

    def describe(db: sqlite3.Connection, position: int) -> Receipt:
        lens = Lens(db, position, submission.agent)
        return Receipt(
            id=ruling.conflict_id,
            seq=position,
            conflicts=conflicts.load(lens, [ruling.conflict_id]),
            overturned=list(falling),
            told=stakes.would_be_told(lens, falling),
            ended=[conflict_id for conflict_id in ended if conflict_id != ruling.conflict_id],
            dry_run=True,
        )

    return await book.read(describe)


def _draft(agent: str, command: commands.Check) -> Entry:
    """The entry that the command would write. It has no id, and comes after all others."""
    return Entry(
        id="",
        seq=OPEN_END,
        at=datetime.now(UTC),
        agent=agent,
        kind=command.kind,
        text=command.text,
        status="active",
        topic=command.topic,
        private=command.private,
        paths=list(command.paths),
        valid_from=command.valid_from,
        valid_until=command.valid_until,
    )
