"""What one context window of an agent has written or seen, and which of that has fallen since.

Notices belong to an agent's name, which several terminals can share. These queries go by the context.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from minutebook.model import imported
from minutebook.model.events import Mark
from minutebook.model.records import LIVE_STATUSES, RULE_KINDS, Entry, Notice
from minutebook.projections.queries import entries, lineage, notices
from minutebook.projections.queries.lens import Lens, held, seen
from minutebook.prompt.render import quoted

_OF_CONTEXT = "FROM context_marks WHERE agent = :agent AND context = :context"
_SEEING = "mark IN ('briefed', 'shown', 'wrote')"
_MARKED = f"SELECT entry, as_of, mark != 'briefed' AS specific {_OF_CONTEXT} AND {_SEEING}"
# What was written or read under the agent's name with no context given, as through the SDK or the command line, is
# taken to be known to each context of that name that had started by then.
_UNCLAIMED = f"""
SELECT entry, as_of, 1 FROM (
    SELECT * FROM (SELECT id AS entry, seq AS as_of, seq FROM entries WHERE agent = :agent ORDER BY seq DESC LIMIT 200)
    UNION ALL SELECT * FROM (SELECT entry, as_of, seq FROM readings WHERE agent = :agent ORDER BY rowid DESC LIMIT 500)
) AS used
WHERE seq > coalesce((SELECT min(as_of) {_OF_CONTEXT} AND mark = 'started'), 0)
AND NOT EXISTS (SELECT 1 FROM context_marks WHERE entry = used.entry AND agent = :agent AND {_SEEING})
"""
# Whoever knew an entry that the curator merged into another knows that one.
_KNOWN = f"""
WITH RECURSIVE met (entry, as_of, specific) AS (
    {{sources}}
    UNION SELECT target, as_of, specific FROM met CROSS JOIN absorbed USING (entry) WHERE {held("absorbed")}
)
SELECT entry, max(as_of), max(specific) FROM met GROUP BY entry
"""
_AS_NOTICE = "'n' || event || '-' || fall.entry AS name, fall.*, history.at, history.agent, history.conflict"
_FALLS = f"""
SELECT {_AS_NOTICE} FROM (
    SELECT event, entry, change, by, why, told FROM json_each(:ids) CROSS JOIN invalidations ON entry = value
    WHERE {seen("invalidations")} AND change IN ({{changes}}) {{more}}
) AS fall CROSS JOIN history ON history.seq = event ORDER BY event
"""
_TO_TELL = _FALLS.format(changes="'superseded', 'retracted', 'erased', 'contested'", more="")
# A conflict that the detector opened is a model's guess. It stops an act only from the moment that someone declares it.
_CONTESTED_AT = """CASE WHEN coalesce(conflicts.detector, pairs.detector) IS NULL THEN since
    ELSE max(since, (SELECT min(seq) FROM declarations WHERE conflict = conflicts.id)) END"""
_TO_STOP = _FALLS.format(
    changes="'superseded', 'retracted'",
    more=f"""UNION ALL SELECT history.seq, pairs.entry, 'contested', other, history.why, history.agent
    FROM json_each(:ids) CROSS JOIN pairs ON pairs.entry = value CROSS JOIN conflicts ON conflicts.id = pairs.conflict
    CROSS JOIN history ON history.seq = {_CONTESTED_AT} WHERE {held("pairs")} AND {seen("pairs")}""",
)
_LATEST = 200  # of the falls of entries that the book never showed to a context, so many are looked at
_LATELY_FALLEN = f"""
SELECT entry, by FROM (
    SELECT * FROM invalidations WHERE event > :since AND event <= :seq AND {seen("invalidations")}
    AND change IN ('superseded', 'contested') ORDER BY event DESC LIMIT {_LATEST}
) ORDER BY event
"""
_STARTED = f"SELECT coalesce(max(as_of), :seq) {_OF_CONTEXT} AND mark = 'started'"
_SOURCE = "json_extract(CAST({}.details AS TEXT), '$.source')"
# Each with the event as of which a context's copy of the file is current on it.
_FALLEN_FROM_FILES = f"""
SELECT entry, event,
    CASE WHEN fall.why GLOB :by_import OR {_SOURCE.format("new")} = {_SOURCE.format("old")} THEN ({_STARTED}) ELSE 0 END
FROM (
    SELECT * FROM invalidations WHERE event <= :seq AND {seen("invalidations")} ORDER BY event DESC LIMIT {_LATEST}
) AS fall CROSS JOIN entries AS old ON old.id = entry LEFT JOIN entries AS new ON new.id = by
WHERE change IN ('superseded', 'retracted') AND {_SOURCE.format("old")} NOTNULL ORDER BY event
"""
_LAST_MARKS = f"SELECT entry, max(as_of) {_OF_CONTEXT} AND mark = :mark GROUP BY entry"
_WRITTEN_ELSEWHERE = """
SELECT 1 FROM context_marks
WHERE entry = :entry AND agent = :agent AND context != :context AND mark = 'wrote' AND as_of >= :event
"""


@dataclass(frozen=True)
class Known:
    as_of: int  # the latest event as of which the context has seen the entry
    specific: bool  # it wrote the entry, or was shown it other than in a general brief or as news


class Fall(NamedTuple):
    """The latest time that an entry was overturned or contested."""

    entry: Entry
    row: sqlite3.Row  # as `notices.from_row` takes it
    known: Known | None  # None if the book never showed the entry to the context, and no instruction file has it


@dataclass(frozen=True)
class Knowledge:
    lens: Lens
    context: str

    def corrections(self, paths: Sequence[str]) -> list[Fall]:
        """The falls of entries that this context has seen, of which it has not heard. It is at work on `paths`."""
        return self._untold(self._instructions(paths) | self._known(_MARKED))

    def unstopped(self, paths: Sequence[str], since: int) -> list[Fall]:
        """The falls for which it has not been stopped: of what it has seen, and of anything after an event."""
        known: dict[str, Known | None] = dict.fromkeys(self.lately_fallen(since))
        known |= self._instructions(paths) | self._known(f"{_MARKED} UNION {_UNCLAIMED}")
        found = self._falls(_TO_STOP, known, "stopped")
        return [
            fall
            for fall in found
            if fall.entry.status == fall.row["change"] and (fall.known or fall.row["event"] > since)
        ]

    def lately_fallen(self, since: int = 0) -> dict[str, str | None]:
        """The entries that were last replaced or contested, whoever knew them, each with the other entry."""
        return dict(map(tuple, self._rows(_LATELY_FALLEN, since=since)))

    def unheard(self, ids: Iterable[str]) -> list[Fall]:
        """The falls of these entries of which it has not heard, though it may never have seen them."""
        known: dict[str, Known | None] = dict.fromkeys(ids)
        known |= {entry: how for entry, how in self._known(_MARKED).items() if entry in known} if known else {}
        return self._untold(known)

    def notice(self, fall: Fall) -> Notice:
        notice = notices.from_row(self.lens, self.lens.agent, fall.row)
        if imported.is_instruction(fall.entry) and notice.change != "contested":
            source = quoted(fall.entry.source or "")
            return replace(notice, text=f"{notice.text} Your copy of {source} may still have the old rule.")
        return notice

    def bases(self, paths: Sequence[str]) -> dict[str, list[str]]:
        """The live entries that an act on these files rests on, each with the files that it governs."""
        known = self._known(f"{_MARKED} UNION {_UNCLAIMED}")
        live = (entry for entry in entries.load(self.lens, known) if entry.status in LIVE_STATUSES)
        return {entry.id: files for entry in live if (files := _governed(entry, known[entry.id], paths)) is not None}

    def _known(self, sources: str) -> dict[str, Known]:
        rows = self._rows(_KNOWN.format(sources=sources))
        return {entry: Known(as_of, bool(specific)) for entry, as_of, specific in rows}

    def _instructions(self, paths: Sequence[str]) -> dict[str, Known]:
        """The overturned rules that the context has from its instruction files, though the book never showed them.

        A rule that fell in the book is still in its file. One that an import ended was there until that import.
        """
        rows = self._rows(_FALLEN_FROM_FILES, by_import=f"{imported.REASON_PREFIX}*")
        as_of = {entry: current for entry, event, current in rows if event > current}
        return {
            rule.id: Known(as_of[rule.id], specific=False)
            for rule in entries.load(self.lens, as_of)
            if imported.is_instruction(rule) and (not rule.paths or lineage.covered(rule, paths))
        }

    def _untold(self, known: Mapping[str, Known | None]) -> list[Fall]:
        return [fall for fall in self._falls(_TO_TELL, known, "heard") if fall.entry.status != "active"]

    def _falls(self, query: str, known: Mapping[str, Known | None], mark: Mark) -> Iterator[Fall]:
        """Each entry's latest fall, if that came after the context saw the entry and after this mark."""
        latest = {row["entry"]: row for row in self._rows(query, ids=json.dumps(list(known)))}
        marked = dict(map(tuple, self._rows(_LAST_MARKS, mark=mark))) if latest else {}
        for entry_id, row in latest.items():
            how = known[entry_id]
            if row["event"] > max(how.as_of if how else 0, marked.get(entry_id, 0)) and not self._is_own(row):
                yield from (Fall(entry, row, how) for entry in entries.load(self.lens, [entry_id]))

    def _is_own(self, fall: sqlite3.Row) -> bool:
        """A change under the agent's name is this context's, unless another context is known to have made it."""
        elsewhere = self._rows(_WRITTEN_ELSEWHERE, entry=fall["entry"], event=fall["event"])
        return fall["told"] == self.lens.agent and not list(elsewhere)

    def _rows(self, query: str, **parameters: object) -> Iterator[sqlite3.Row]:
        return self.lens.rows(query, agent=self.lens.agent, context=self.context, **parameters)


def _governed(entry: Entry, known: Known, paths: Sequence[str]) -> list[str] | None:
    """The files that an entry governs for a context; None if it does not govern the act at all."""
    if entry.kind not in RULE_KINDS or imported.is_background(entry):
        return None
    if entry.paths:
        return lineage.covered(entry, paths) or None
    return list(paths) if known.specific else None
