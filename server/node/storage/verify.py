"""Checks a book: that its log reads whole, and that what was derived from it equals a fresh replay."""

import sqlite3
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, closing
from pathlib import Path

import anyio

from minutebook.broker.log.batch import Unreadable
from minutebook.broker.log.derived_file import Damaged, DerivedFile
from minutebook.broker.log.interface import EventLog, contradictory
from minutebook.broker.rules.state import MissingRow
from minutebook.model.records import Progress, Verification


async def verify(
    event_log: EventLog,
    settle: Callable[[], Awaitable[None]],
    derived: list[DerivedFile],
    report: Callable[[Progress], None],
) -> Verification:
    """`settle` brings the derived files up to the end of the log. Writes may go on meanwhile."""
    problems: list[str] = []
    try:
        await settle()
        for index, live in enumerate(derived):

            def advance(done: int, total: int, finished: int = index) -> None:
                report(Progress((finished * total + done) // len(derived), total))

            problems += await _compare(event_log, live, advance)
    except Unreadable as error:
        problems.append(str(error))
    except MissingRow as missing:
        problems.append(str(contradictory(event_log.partition.book, missing)))
    if problems:
        await event_log.refresh()  # so that the caller can tell whether the log was purged meanwhile
    return Verification(ok=not problems, events=event_log.head, problems=problems)


async def _compare(event_log: EventLog, live: DerivedFile, advance: Callable[[int, int], None]) -> list[str]:
    remedy = "`minutebook rebuild` mends it"
    try:
        position, found = await anyio.to_thread.run_sync(_examine, live)
    except Damaged as damage:
        return [f"{damage}; {remedy}"]
    with ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="verify-", dir=live.path.parent)))
        replay = cleanup.enter_context(closing(type(live)(scratch / live.path.name, event_log.partition.lineage)))
        await anyio.to_thread.run_sync(replay.reset)
        while replay.position < position:
            changes = [change for change in await event_log.read_stored(replay.position) if change.last <= position]
            if not changes:
                return [f"the log ends at event {replay.position}, but {live.path.name} is at {position}"]
            await anyio.to_thread.run_sync(replay.apply, changes)
            advance(replay.position, position)
        _, expected = await anyio.to_thread.run_sync(_examine, replay)
    differing = sorted(table for table in found.keys() | expected.keys() if found.get(table) != expected.get(table))
    return [f"{live.path} differs from a replay of the log in: {', '.join(differing)}; {remedy}"] if differing else []


def _examine(file: DerivedFile) -> tuple[int, dict[str, str]]:
    with file.snapshot() as (db, position):
        (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict)
        return position, file.digests(db)
