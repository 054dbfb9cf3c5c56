"""Gathering the passages that may answer a query. Filters apply here, before any cut."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable

import numpy as np

from minutebook.projections.queries.entries import LIVE, WITH_STATUS
from minutebook.projections.queries.lens import Condition, Lens, held
from minutebook.projections.search.word_index import Ids

Source = Callable[[int, Ids | None], Ids]  # the best so many passages, of all or among some

_COLUMNS = """passages.id AS passage, start, stop, turn, speaker,
    entries.id, entries.seq, entries.at, entries.agent, entries.dated, entries.weight"""
_HAS_PATTERN = f"""EXISTS (SELECT 1 FROM paths
    WHERE paths.entry = entries.id AND {held("paths")} AND +pattern IN (SELECT value FROM json_each(:patterns)))"""
_ROUNDS = 3  # of further searches, to look past entries whose many passages fill the list


class SearchFilter:
    """The passages of the entries that a query's filters allow. These are live ones, unless `among` says which."""

    def __init__(
        self,
        lens: Lens,
        kinds: Collection[str] | None,
        near: dict[str, float] | None,
        archived: bool = False,
        before: int | None = None,
        patterns: Collection[str] | None = None,
        most_listed: int = -1,
        among: Condition | None = None,
    ) -> None:
        self._lens = lens
        lists = {"kinds": kinds, "near": near, "patterns": patterns}
        standing, parameters = among or ("statuses.status IN ('active', 'archived')" if archived else LIVE, {})
        self._parameters = parameters | {name: json.dumps(list(values or ())) for name, values in lists.items()}
        filters = [standing, "entries.seq <= :seq", "typeof(entries.text) = 'text'"]  # leaves out erased entries
        if before is not None:
            filters.append(f"entries.seq < {before:d}")
        if kinds:
            filters.append("entries.kind IN (SELECT value FROM json_each(:kinds))")
        if near is not None:  # an entry about other files is out; one about no files in particular is not
            filters.append("(NOT entries.scoped OR entries.id IN (SELECT value FROM json_each(:near)))")
        if patterns is not None:  # likewise, without a list of all the entries under a broad pattern
            filters.append(f"(NOT entries.scoped OR {_HAS_PATTERN})")
        self._filters = " AND ".join(filters)
        self._all: Ids | None = None
        self._most_listed = most_listed  # -1 is no limit

    def rows(self, column: str, values: Iterable[int]) -> list[sqlite3.Row]:
        """The allowed passages whose `id` or `turn` is one of these."""
        query = f"""
            SELECT {_COLUMNS} FROM json_each(:values) AS wanted
            CROSS JOIN passages ON passages.{column} = wanted.value
            CROSS JOIN entries ON entries.seq = passages.entry CROSS {WITH_STATUS} WHERE {self._filters}
        """
        return list(self._lens.rows(query, values=json.dumps(list(values)), **self._parameters))

    def ids(self) -> Ids:
        return self._ids("entries")

    def near_ids(self) -> Ids:
        return self._ids("json_each(:near) AS nearby CROSS JOIN entries ON entries.id = nearby.value", by_kind=False)

    def _ids(self, entries: str, by_kind: bool = True) -> Ids:
        # A plus keeps SQLite from using the index of kinds, and so from scanning a whole kind for each id.
        filters = self._filters if by_kind else self._filters.replace("entries.kind", "+entries.kind")
        query = f"""
            SELECT passages.id FROM {entries} CROSS {WITH_STATUS}
            CROSS JOIN passages ON passages.entry = entries.seq WHERE {filters} LIMIT {self._most_listed:d}
        """
        return np.array(self._lens.column(query, **self._parameters), np.int64)

    def best(self, source: Source, depth: int) -> list[sqlite3.Row]:
        """A source's best allowed passages, from `depth` / 2 entries or more if there are as many.

        Most filters allow most passages, so it is cheapest to check the best of all. Only if too few of them are
        allowed is the whole scope listed, up to `most_listed` passages.
        """
        for count in (depth, 8 * depth):
            ids = source(count, None)
            rows = self.rows("id", ids.tolist())
            if len(ids) < count or _entries(rows) >= depth / 2:
                return rows
        if self._all is None:
            self._all = self.ids()
        among = self._all
        for _ in range(_ROUNDS):
            among = np.setdiff1d(among, [row["passage"] for row in rows], assume_unique=True)
            ids = source(8 * depth, among)
            rows += self.rows("id", ids.tolist())
            if len(ids) < 8 * depth or _entries(rows) >= depth / 2:
                break
        return rows


def _entries(rows: list[sqlite3.Row]) -> int:
    return len({row["seq"] for row in rows})
