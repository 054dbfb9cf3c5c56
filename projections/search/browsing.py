"""A person's search. Unlike a recall it takes any filter and status, and keeps the weak matches too."""

from collections.abc import Iterator

from minutebook.model import limits
from minutebook.model.queries import Find
from minutebook.model.records.dashboard import Match, Matches
from minutebook.projections.queries import entries
from minutebook.projections.queries.dashboard import markdown
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search import ranking
from minutebook.projections.search.candidates import SearchFilter
from minutebook.projections.search.finder import Finder
from minutebook.projections.views.terms import terms
from minutebook.prompt.budget import part_of

_BY_MEANING = 100  # passages
_EXCERPT = 280  # characters
_MOST_COMMON_WORDS = 8  # that are looked up, of a query that has no others


def find(lens: Lens, finder: Finder, query: Find) -> Matches:
    named = {entry.id: slice(0) for entry in entries.load(lens, [query.query.strip()])}
    ranked = list((named or _best_passages(lens, finder, query)).items())[: limits.MATCHES]

    def found() -> Iterator[tuple[int, int, Match]]:
        for place, (entry_id, passage) in enumerate(ranked[query.after :], query.after + 1):
            (entry,) = entries.load(lens, [entry_id])
            excerpt = part_of(markdown.plain(entry.text[passage]), _EXCERPT, finder.question.terms)
            yield place, entries.size(entry), Match(entry=entry, excerpt=excerpt + "…" * (len(excerpt) == _EXCERPT))

    page = lens.page(found(), query.limit)
    following = page.next if page.next != len(ranked) else None
    return Matches(items=page.items, total=len(ranked), as_of=page.as_of, next=following)


def _best_passages(lens: Lens, finder: Finder, query: Find) -> dict[str, slice]:
    """By entry, the best first."""
    scope, vector = SearchFilter(lens, None, None, among=entries.filters(lens, query)), finder.query_vector
    wanted = finder.question.terms or dict.fromkeys(terms(query.query)[:_MOST_COMMON_WORDS], 1.0)
    words = finder.words.match(lens.db, wanted)
    rows = scope.best(words.best, 2 * limits.MATCHES)
    if vector:
        rows += scope.best(lambda count, among: vector.nearest(count, among, ranking.LEAST_LIKENESS), _BY_MEANING)
    best: dict[str, slice] = {}
    for each in sorted(ranking.assess(rows, words, vector), key=lambda each: (-each.relevance, -each.row["seq"])):
        if each.fits:
            best.setdefault(each.row["id"], slice(each.row["start"], each.row["stop"]))
    return best
