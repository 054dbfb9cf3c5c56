"""What the second judge is asked about one entry, and what its opinions then do to the book."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace

from minutebook.model import imported, limits
from minutebook.model.commands import Flag, ReportOpinions
from minutebook.model.records import Entry
from minutebook.projections.queries import entries, llm_checks
from minutebook.projections.queries.lens import Lens
from minutebook.projections.queries.llm_checks import Due
from minutebook.workers.detector.candidates import Candidate
from minutebook.workers.detector.examiner import Examiner
from minutebook.workers.detector.judge import Pair
from minutebook.workers.detector.llm.reply import Opinion
from minutebook.workers.port import BookPort

_LONGEST = 1000  # characters of one text; of a longer entry, the model reads the passage that the search found


@dataclass(frozen=True)
class Question:
    other: str
    pair: Pair
    may_conflict: bool
    clears: str | None  # the suspicion that is cleared if both hold


@dataclass(frozen=True)
class Docket:
    due: Due
    as_of: int
    questions: list[Question]

    def report(self, version: str, opinions: Sequence[Opinion]) -> ReportOpinions:
        answered = list(zip(self.questions, opinions, strict=True))
        flags = [
            Flag(entry=self.due.entry, other=q.other, reason=opinion.reason, certain=q.may_conflict, ask=self.due.fresh)
            for q, opinion in answered
            if opinion.conflict
        ]
        suspected = [flag for flag in flags if not flag.certain][: limits.SUSPICIONS_RAISED]
        return ReportOpinions(
            detector=version,
            entry=self.due.entry,
            as_of=self.as_of,
            flags=(*(flag for flag in flags if flag.certain), *suspected),
            cleared={q.clears: opinion.reason for q, opinion in answered if q.clears and not opinion.conflict},
        )

    def refusal(self, version: str) -> ReportOpinions:
        return ReportOpinions(detector=version, entry=self.due.entry, as_of=self.as_of, refused=True)


async def draw_up(book: BookPort, examiner: Examiner, due: Due, brief: bool) -> Docket:
    """The entry's open suspicions, and its nearest neighbours. If `brief`, only the passages that meet."""
    _, found = await examiner.nearest(due.entry)
    row = await book.consult(lambda state: state.entry(due.entry))
    settled = {*row.cleared, *row.dismissed}
    candidates = {each.entry.id: each for each in found}
    worth_asking = [] if due.was_read else [each.entry.id for each in found if each.open and not each.at_sight_only]

    def read(db: sqlite3.Connection, position: int) -> Docket:
        """The last look before the texts leave. An outsider's lens shows no private entry."""
        suspicions = llm_checks.open_suspicions(db, due.entry)
        loaded = entries.load(Lens(db, position, ""), {due.entry, *worth_asking, *suspicions})
        live = {each.id: each for each in loaded if each.status in ("active", "contested")}
        if not (entry := live.get(due.entry)):
            return Docket(due, position, [])
        for_people = {other for other, suspicion in suspicions.items() if not suspicion}
        unsettled = live.keys() - settled - for_people - {*entry.opposes}
        nearest = [other for other in worth_asking if other in unsettled][: limits.LLM_NEIGHBOURS]
        others = dict.fromkeys([*nearest, *(other for other in suspicions if other in unsettled)])
        asked = [_ask(entry, live[other], candidates.get(other), suspicions.get(other), brief) for other in others]
        return Docket(due, position, asked)

    return await book.read(read)


def _ask(entry: Entry, other: Entry, found: Candidate | None, suspicion: str | None, brief: bool) -> Question:
    def shown(text: str, passage: str) -> str:
        return passage[:_LONGEST] if brief or len(text) > _LONGEST else text

    if found:
        pair = replace(found.pair, old=shown(other.text, found.pair.old), new=shown(entry.text, found.pair.new))
        return Question(other.id, pair, found.may_conflict, suspicion)
    # The search no longer finds a suspected entry, so nothing says which passages meet, or which files a rule is in.
    pair = Pair(other.text[:_LONGEST], entry.text[:_LONGEST], nearness=0)
    may_conflict = not (entry.source and other.source) and imported.ON_REQUEST not in other.tags
    is_whole = (pair.old, pair.new) == (other.text, entry.text)
    return Question(other.id, pair, may_conflict, suspicion if is_whole else None)
