"""A recall or a brief from start to finish: what waits for what, and what is given up when time runs out."""

import sqlite3
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import anyio
from msgspec.structs import replace

from minutebook.inference.host import Models, ModelUnavailable
from minutebook.model import limits
from minutebook.model.queries import Brief, Find, Search
from minutebook.model.records import Hit, Recalled
from minutebook.model.records.dashboard import Matches
from minutebook.projections.briefing import brief
from minutebook.projections.queries import checks
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search import browsing, query_terms, work
from minutebook.projections.search.finder import Finder
from minutebook.prompt.budget import Selection, select_brief
from minutebook.server.node.open_book import OpenBook

if TYPE_CHECKING:
    from minutebook.server.node.node import Node

T = TypeVar("T")
_Embed = Callable[[], Awaitable[bool]]  # gives a finder its vectors, and says whether the model could read any text

_RERANKED = 20
_RERANKER_SHARE = 0.5
_FOR_THE_SEARCH = 0.25  # the share of the time that earlier waits must leave
_TIME_TO_LOAD = 2.0  # seconds; a caller with fewer would wait for a loading model in vain


@dataclass
class _Retrieval:
    """One call's time budget, and notes on whatever had to be left out."""

    models: Models
    within: float
    started: float = field(default_factory=anyio.current_time)
    notes: dict[str, None] = field(default_factory=dict)
    partial: bool = False
    finders: list[Finder] = field(default_factory=list)
    books: list[tuple[OpenBook, int]] = field(default_factory=list)  # each with the event that it was read at

    def left(self, keeping: float = 0) -> float:
        return self.started + self.within * (1 - keeping) - anyio.current_time()

    def fall_short(self, note: str) -> None:
        self.notes[note] = None
        self.partial = True

    async def finder(self, book: OpenBook, text: str) -> Finder:
        asked = await book.read(lambda db, _: query_terms.read(db, text), small=True)
        finder = Finder(book.name, book.words, asked)

        async def embed() -> bool:
            finder.query_vector = await book.embeddings.query_vector(asked.gist)
            return finder.query_vector is not None

        return await self._with_meaning(book, finder, embed if asked.terms else None)

    async def work_finder(self, book: OpenBook, in_hand: work.Work) -> Finder:
        finder = Finder(book.name, book.words, query_terms.Question({}, "", frozenset()), work=in_hand)
        # The wholes come before the parts, in case the time runs out.
        texts = [(place, each, text) for each in (in_hand.task, in_hand.files) for place, text in enumerate(each.texts)]

        async def embed() -> bool:
            for place, subject, text in sorted(texts, key=lambda each: each[0]):
                if (subject.vectors or not place) and (vector := await book.embeddings.recurring_vector(text)):
                    subject.vectors.append(vector)
            return bool(in_hand.task.vectors or in_hand.files.vectors)

        return await self._with_meaning(book, finder, embed if texts else None)

    async def _with_meaning(self, book: OpenBook, finder: Finder, embed: _Embed | None) -> Finder:
        self.finders.append(finder)
        embedder = self.models.embedder
        if embedder.name is None:
            self.notes[f"Searched by words only, as {embedder.excuse()}."] = None
        elif embed:
            try:
                await self._wait_for_vectors(book, finder, embed)
            except ModelUnavailable as error:
                self.fall_short(f"Searched by words only, as {error}.")
        return finder

    async def _wait_for_vectors(self, book: OpenBook, finder: Finder, embed: _Embed) -> None:
        head, embedder, has_vector = book.event_log.head, self.models.embedder, False
        with anyio.move_on_after(self.left(_FOR_THE_SEARCH)) as patience, finder.timed("embedding"):
            if self.within >= _TIME_TO_LOAD:
                await embedder.settled(through_download=False)
            has_vector = await embed()
        if patience.cancelled_caught:
            self.fall_short("Searched by words only, as the time ran out.")
        elif has_vector and not book.embeddings.covers(head):
            with anyio.move_on_after(self.left(_FOR_THE_SEARCH) if book.embeddings.nearly_covers else 0):
                await book.embeddings.reach(head)
            if not book.embeddings.covers(head):
                self.fall_short("Some entries are still being embedded, and were searched by words only.")

    async def read(self, book: OpenBook, query: Callable[[sqlite3.Connection, int], T], as_of: object) -> T:
        checking = book.router.checking()

        def answer(db: sqlite3.Connection, position: int) -> tuple[T, int, int]:
            return query(db, position), position, 0 if checking.excuse else checks.count_unchecked(db)

        found, position, unchecked = await book.read(answer)
        self.books.append((book, position))
        if as_of is None and (note := replace(checking, unchecked=unchecked).note):
            self.notes[note] = None
        return found

    async def rerank(self, query: str, groups: list[list[Hit]]) -> list[list[Hit]]:
        """Reorders the best results. Their first scores still count, for what the reranker cannot see."""
        best, reranker = groups[:_RERANKED], self.models.reranker
        if len(best) < 2:
            return groups
        try:
            with anyio.fail_after(self.left()), self.finders[0].timed("reranking"):
                await reranker.settled()
                logits = (await reranker.run([(query, group[0].text) for group in best], urgent=True))[:, 0]
        except (ModelUnavailable, TimeoutError) as error:
            self.fall_short(
                f"Not reranked, as {str(error) or ('the time ran out' if reranker.ready else reranker.excuse())}."
            )
            return groups
        scaled = ((logits - logits.min()) / max(float(logits.max() - logits.min()), 1e-6)).tolist()
        top = best[0][0].score or 1.0
        for group, verdict in zip(best, scaled, strict=True):
            score = (1 - _RERANKER_SHARE) * group[0].score + _RERANKER_SHARE * top * verdict
            signals = group[0].signals and group[0].signals | {"reranker": round(verdict, 3)}
            group[0] = replace(group[0], score=round(score, 4), signals=signals)
        return sorted(best, key=lambda group: -group[0].score) + groups[_RERANKED:]

    async def note_shown(self, agent: str, selection: Selection, as_of: object) -> None:
        for book, position in self.books if as_of is None else ():  # reading the past is not relying on it
            await book.readings.record(agent, [hit for hit in selection.hits if hit.book == book.name], position)

    def reply(self, selection: Selection, books: list[str], explain: bool = False) -> Recalled:
        seconds: dict[str, float] = {}
        for finder in self.finders if explain else ():
            seconds |= {stage: seconds.get(stage, 0) + spent for stage, spent in finder.seconds.items()}
        return Recalled(
            hits=selection.hits,
            at=selection.now,
            books=books,
            partial=self.partial,
            notes=list(self.notes),
            seconds=seconds,
        )


async def finder_for(book: OpenBook, in_hand: work.Work, within: float) -> Finder:
    """A finder for an agent's task and files, with their meaning if that can be had in time."""
    return await _Retrieval(book.models, within).work_finder(book, in_hand)


async def recall(node: "Node", name: str, agent: str, query: Search, relying: bool = True) -> Recalled:
    usual = limits.RERANK_WITHIN if query.rerank else limits.RECALL_WITHIN
    call = _Retrieval(node.models, usual if query.within is None else query.within)
    names = list(dict.fromkeys((name, *query.also)))
    count = max(query.k, _RERANKED if query.rerank else 0)

    def search(finder: Finder, db: sqlite3.Connection, position: int) -> list[list[Hit]]:
        finder.archived = query.archived
        return finder.recall(Lens(db, position, agent, query.as_of), count, query.kind, query.paths, query.explain)

    groups: list[list[Hit]] = []
    for each in names:
        if book := await node.find(each):
            groups += await call.read(book, partial(search, await call.finder(book, query.query)), query.as_of)
        elif each != name:
            call.notes[f"There is no book {each}."] = None
    groups.sort(key=lambda group: -group[0].score)
    if query.rerank:
        groups = await call.rerank(query.query, groups)
    focus = {term for finder in call.finders for term in finder.question.terms}
    selection = Selection(query.k, query.budget, labelled=len(names) > 1, focus=focus)
    for group in groups:
        selection.offer(group)
    if relying:
        await call.note_shown(agent, selection, query.as_of)
    return call.reply(selection, names, query.explain)


async def matches(node: "Node", name: str, agent: str, query: Find) -> Matches:
    call = _Retrieval(node.models, limits.BRIEF_WITHIN)
    if (book := await node.find(name)) is None:
        return Matches(items=[], total=0, as_of=0)
    finder = await call.finder(book, query.query)
    found = await book.read(lambda db, position: browsing.find(Lens(db, position, agent, query.as_of), finder, query))
    return replace(found, notes=list(call.notes))


async def briefing(node: "Node", name: str, agent: str, query: Brief) -> Recalled:
    call = _Retrieval(node.models, query.within)
    if (book := await node.find(name)) is None:
        return call.reply(Selection(0, 0), [name])
    finder = await call.work_finder(book, work.read(query.task, query.paths))

    def select(db: sqlite3.Connection, position: int) -> Selection:
        found = brief.gather(Lens(db, position, agent, query.as_of), finder)
        return select_brief(found.groups, query.budget, found.foremost)

    selection = await call.read(book, select, query.as_of)
    await call.note_shown(agent, selection, query.as_of)
    return call.reply(selection, [name])
