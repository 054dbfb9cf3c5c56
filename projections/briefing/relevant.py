"""Choosing the entries for an update: those that bear on the files and the prompt in hand, and then the news."""

from typing import NamedTuple

from msgspec.structs import replace

from minutebook.model.context_requests import CatchUp
from minutebook.model.records import RULE_KINDS, Hit
from minutebook.projections.briefing import bearing, brief, news, pools
from minutebook.projections.briefing.bearing import Candidate, WorkSearch
from minutebook.projections.briefing.sessions import Session
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search import work
from minutebook.projections.search.finder import Finder
from minutebook.prompt.budget import Selection, select_brief

_FOR_FILES = 5
_FOR_PROMPT = 3
_FOR_LAST_PLACE = 1.5  # the relevance that a prompt's last place takes, as the first read may have a better use for it
_BY_BROAD_PATHS = 2  # at a read, the places for rules that have only a broad pattern in their favour
_NARROW = 0.6  # the fit from which a pattern is not broad
_RANKED = 100  # of the rules that govern the files, so many are ranked whatever their words and their standing


class Chosen(NamedTuple):
    selection: Selection
    general: frozenset[str] = frozenset()  # the hits that are there whatever the task, as in a general brief
    governing_left: int = 0  # one more than `pools.MOST_COUNTED` stands for any greater number
    news_left: int = 0
    again: frozenset[str] = frozenset()  # the entries that bear on the work, and were said before only in passing


def work_in_hand(query: CatchUp, session: Session, starting: bool) -> work.Work:
    """What the finder of an update is to search for."""
    return work.read(session.task if starting or query.paths else query.prompt, query.paths, query.about)


def for_brief(lens: Lens, query: CatchUp, finder: Finder, said: set[str], budget: int) -> Chosen:
    found = brief.gather(lens, finder)
    selection = select_brief(_unsaid(found.groups, said), budget, found.foremost)
    return Chosen(selection, frozenset(hit.id for hit in selection.hits) - found.specific)


def for_update(
    lens: Lens, query: CatchUp, session: Session, finder: Finder, search: WorkSearch | None, said: set[str], budget: int
) -> Chosen:
    """There is no `search` if the update has neither a prompt nor files to go by."""
    selection = Selection(most=budget, budget=budget)
    governing: dict[str, int] = {}
    again: frozenset[str] = frozenset()
    if search:
        governing = pools.governing(lens, search.fitting, said, pools.MOST_COUNTED + _RANKED)
        ranked = search.assess(
            [*search.like_task(), *search.like_files(), *search.first_passages(_pool(lens, governing))]
        )
        chosen, places = _for_prompt(search, ranked), _FOR_PROMPT
        again = _again(lens, ranked, chosen, session.in_passing)
        if query.paths:
            # A read shares its places with the prompt, as many files are read and never changed.
            places = _FOR_FILES - query.reading * sum(each.id in said for each in chosen)
            chosen = _for_files(ranked, said, places if query.reading else None)
        for candidate in chosen[:_RANKED]:
            taken = {hit.id for hit in selection.hits}
            if places and candidate.id not in said and candidate.id not in taken:
                section = "governing" if candidate.governs else "relevant"
                selection.offer([hit for hit in search.group(candidate, section) if hit.id not in said])
                places -= len(selection.hits) > len(taken)
        selection.hits.sort(key=lambda hit: hit.section != "governing")
    but = None if query.shared_name else lens.agent
    fresh, count = news.new_entries(lens, session.position or 0, but, session.task, list(session.paths))
    for entry in fresh:
        if entry.id not in said:
            selection.offer([replace(finder.hit(entry), section="news")])
    heard = said | {hit.id for hit in selection.hits}
    return Chosen(
        selection,
        general=frozenset(hit.id for hit in selection.hits if hit.section == "news"),
        again=again,
        governing_left=min(len(governing.keys() - heard), pools.MOST_COUNTED + 1),
        news_left=count - sum(entry.id in heard for entry in fresh),
    )


def _pool(lens: Lens, governing: dict[str, int]) -> list[int]:
    """The governing rules that are ranked whatever their words: the closest, and any with a high standing."""
    pool = list(governing.values())[:_RANKED]
    if len(governing) > _RANKED:
        pool += [*pools.pinned(lens), *pools.contested(lens), *pools.forbidding(lens)]
        pool += [seq for kind in RULE_KINDS for seq in pools.backed(lens, kind)]
    return pool


def _for_prompt(search: WorkSearch, ranked: list[Candidate]) -> list[Candidate]:
    """The best few, whether or not they have been said: a second prompt on a subject does not bring the next best."""
    best = search.on_task(ranked)[:_FOR_PROMPT]
    return best[:-1] if len(best) == _FOR_PROMPT and best[-1].on_task < _FOR_LAST_PLACE else best


def _for_files(ranked: list[Candidate], said: set[str], places_at_read: int | None) -> list[Candidate]:
    here = [each for each in ranked if not (each.is_elsewhere or each.standing.is_background)]
    bears = bearing.on_files(here)
    found = [each for each in here if each.id not in said and (each.governs or each.id in bears)]
    if places_at_read is None or len(found) <= places_at_read:
        return found
    held_back = [each.id for each in found if each.fit < _NARROW and each.id not in bears][_BY_BROAD_PATHS:]
    return [each for each in found if each.id not in held_back]


def _again(lens: Lens, ranked: list[Candidate], for_prompt: list[Candidate], said: set[str]) -> frozenset[str]:
    """Those of `said` that bear on the work. Not a contested one, which would then count as seen with that mark."""
    bears = {each.id for each in for_prompt} | bearing.on_files([each for each in ranked if not each.is_elsewhere])
    contested = set(pools.contested(lens)) if bears & said else set()
    return frozenset(each.id for each in ranked if each.id in bears & said and each.row["seq"] not in contested)


def _unsaid(groups: list[list[Hit]], said: set[str]) -> list[list[Hit]]:
    return [fresh for group in groups if (fresh := [hit for hit in group if hit.id not in said])]
