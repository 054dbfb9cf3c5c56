"""Who was shown what. Readings gather here and go to the log in batches, so that no read waits for a write."""

import logging
from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice

import anyio

from minutebook.broker.rules import Submission
from minutebook.commands import NoteShown
from minutebook.errors import Error
from minutebook.records import Checked, Conflict, Entry, Hit, Lineage, Notice, Page, Receipt, Suspicion
from minutebook.server.scribe import Scribe

logger = logging.getLogger(__name__)

_GATHER = 0.5  # seconds
_WAITING = 10_000  # readings kept while the log is out of reach
_IDS_AN_EVENT = 500


class Readings:
    def __init__(self, scribe: Scribe) -> None:
        self._scribe = scribe
        self._waiting: deque[Submission] = deque(maxlen=_WAITING)
        self._arrived = anyio.Event()
        self._flushing = anyio.Lock(fast_acquire=True)

    def note(self, agent: str, reply: object, as_of: int) -> None:
        """The entries in a reply were shown to an agent, as they stood after an event.

        It knows its own anyway, so those count only when a search finds them, which is a use that keeps them alive.
        """
        shown = (entry.id for entry in _entries_in(reply) if entry.agent != agent or isinstance(entry, Hit))
        self._note(agent, shown, as_of)
        if isinstance(reply, Page):
            self.note_told(agent, [item for item in reply.items if isinstance(item, Notice)])

    def note_told(self, agent: str, notices: list[Notice]) -> None:
        for notice in notices:
            if notice.change == "superseded" and notice.by:
                self._note(agent, [notice.by], notice.seq)  # the correction may fall in its turn

    def queue(self, submissions: list[Submission]) -> None:
        """Other records of what was told, which can as well wait for the next batch."""
        if submissions:
            self._waiting += submissions
            self._arrived.set()

    def _note(self, agent: str, shown: Iterable[str], as_of: int) -> None:
        ids = iter(dict.fromkeys(shown))
        while some := tuple(islice(ids, _IDS_AN_EVENT)):
            self._waiting.append(Submission(agent, NoteShown(entries=some, as_of=as_of, at=datetime.now(UTC))))
            self._arrived.set()

    async def run(self) -> None:
        while True:
            await self._arrived.wait()
            await anyio.sleep(_GATHER)
            self._arrived = anyio.Event()
            await self.flush()

    async def flush(self) -> None:
        """What the log does not take is kept for the next time."""
        async with self._flushing:
            submissions = list(self._waiting)
            self._waiting.clear()
            try:
                answers = await self._scribe.submit(submissions) if submissions else []
            except anyio.get_cancelled_exc_class():  # submitting them twice does no harm
                self._waiting.extendleft(reversed(submissions))
                self._arrived.set()
                raise
            failed = [(s, answer) for s, answer in zip(submissions, answers, strict=True) if isinstance(answer, Error)]
            if failed:
                logger.warning("cannot record %d readings yet: %s", len(failed), failed[0][1])
                self._waiting.extendleft(submission for submission, _ in reversed(failed))


def _entries_in(reply: object) -> Iterable[Entry]:
    match reply:
        case Entry():
            return [reply]
        case list():
            return [entry for item in reply for entry in _entries_in(item)]
        case Page():
            return _entries_in(reply.items)
        case Conflict() | Suspicion():
            return reply.entries
        case Receipt():
            return _entries_in([reply.conflicts, reply.suspicions, reply.related])
        case Checked():
            return [*reply.entries, *reply.related]
        case Lineage():
            chains = [reply.replaces, reply.rests_on, reply.replaced_by, reply.supports]
            return _entries_in([reply.entry, reply.conflicts, chains])
    return ()
