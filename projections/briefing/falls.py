"""Which falls and doubts bear on an agent's work: those to tell it first, and those to stop its act for.

An agent can have a decision from a teammate or from the code, so these do not go only by what the book has shown it.
"""

from collections.abc import Collection, Iterable, Sequence

from minutebook.model import imported
from minutebook.model.records import RULE_KINDS, Entry, Notice, Suspicion
from minutebook.projections.briefing.bearing import WorkSearch
from minutebook.projections.briefing.knowledge import Fall, Knowledge
from minutebook.projections.briefing.sessions import Session
from minutebook.projections.queries import lineage, suspicions
from minutebook.projections.queries.lens import Lens, held, seen

# On the scale of relevance, where 1 is enough for an entry to be sent.
_MAY_BEAR = 0.5  # enough to tell of a fall, or to stop an agent that has not been told
_BEARS = 1.0  # enough to tell of a doubt
_SURELY_BEARS = 1.3  # enough to stop an agent that has been told

# Falls of what the book never showed, in one update. Disputes need fewer places, as a search finds live entries too.
_UNSEEN = {"superseded": 3, "contested": 1}
_DOUBTS = 3

_OPEN_SUSPICIONS = f"""
SELECT suspicions.id, entry, by FROM answers CROSS JOIN suspicions ON suspicions.id = suspicion
WHERE {held("answers")} AND status = 'open' AND {seen("suspicions")} ORDER BY suspicions.seq DESC LIMIT 200
"""


def to_tell(
    knowledge: Knowledge, search: WorkSearch, owed: Sequence[Fall], said: Collection[str], paths: Sequence[str]
) -> list[Fall]:
    """The corrections to put first: those that bear on the work, `owed` or not, and those that would stop an act."""
    by = knowledge.lately_fallen() | {fall.entry.id: fall.row["by"] for fall in owed}
    bearing = _bearing(search, by.items())
    near = {entry for entry in by if bearing[entry] >= _MAY_BEAR}
    found = [fall for fall in owed if fall.entry.id in near or _is_relied_on(fall)]
    others = knowledge.unheard(near - {fall.entry.id for fall in owed})
    pairs = {frozenset((f.entry.id, f.row["by"])): f for f in others if _applies(f.entry, paths) and _is_news(f, said)}
    unseen = sorted(pairs.values(), key=lambda fall: -bearing[fall.entry.id])
    for status, most in _UNSEEN.items():
        found += [fall for fall in unseen if fall.entry.status == status][:most]
    return sorted(found, key=lambda fall: -max(bearing[fall.entry.id], _BEARS * _is_relied_on(fall)))


def mirrors(notice: Notice, told: Iterable[Notice]) -> bool:
    """Whether a notice is of the other side of a dispute that has just been told, and so would only repeat that."""
    is_plain = notice.change == "contested" and not notice.dependents
    return is_plain and any((each.entry, each.by) == (notice.by, notice.entry) for each in told)


def doubts(lens: Lens, search: WorkSearch, said: Collection[str], in_use: set[str]) -> list[Suspicion]:
    """The open suspicions that bear most on the work, whoever raised them. Less is asked of an entry `in_use`."""
    sides = {row["id"]: (row["entry"], row["by"]) for row in lens.rows(_OPEN_SUSPICIONS) if row["id"] not in said}
    of_entries = search.bearing_of(entry for pair in sides.values() for entry in pair)
    bearing = {each: max(of_entries.get(entry, 0) for entry in pair) for each, pair in sides.items()}
    near = [each for each in sides if bearing[each] >= (_BEARS if in_use.isdisjoint(sides[each]) else _MAY_BEAR)]
    return suspicions.load(lens, sorted(near, key=lambda each: -bearing[each])[:_DOUBTS])


def may_stop(knowledge: Knowledge, session: Session, paths: Sequence[str]) -> list[Fall]:
    """The falls of rules that apply to these files, for which the context has not been stopped."""
    found = knowledge.unstopped(paths, since=session.began if session.task else knowledge.lens.position)
    return [fall for fall in found if _applies(fall.entry, paths)]


def to_stop(knowledge: Knowledge, search: WorkSearch, session: Session, falls: Sequence[Fall]) -> list[Fall]:
    """Those of the falls that the act may rest on, the untold ones first.

    Paths that an author gave say what a decision governs, and otherwise the node goes by the work. But words do not
    show all that a task rests on, and a stop is the only way to tell an agent in time. So what it was working with, or
    has in its instructions, stops it whatever the work unless it has been told.
    """
    bearing = _bearing(search, ((fall.entry.id, fall.row["by"]) for fall in falls))
    untold = {fall.entry.id for fall in knowledge.unheard(fall.entry.id for fall in falls)}

    def stops(fall: Fall) -> bool:
        entry, known, is_untold = fall.entry, fall.known, fall.entry.id in untold
        if known is None:
            return is_untold and _is_news(fall, session.said) and bearing[entry.id] >= _MAY_BEAR
        if entry.paths and not imported.is_instruction(entry):  # there, they only say where its file is
            return True
        if (is_untold and _is_relied_on(fall)) or (known.specific and not session.task):
            return True
        return bearing[entry.id] >= (_MAY_BEAR if is_untold else _SURELY_BEARS)

    return sorted(filter(stops, falls), key=lambda fall: (fall.entry.id not in untold, -bearing[fall.entry.id]))


def _applies(entry: Entry, paths: Sequence[str]) -> bool:
    """Instructions count whatever their kind, which the importer only guessed."""
    is_rule = imported.is_instruction(entry) or (entry.kind in RULE_KINDS and not imported.is_background(entry))
    return is_rule and (not entry.paths or bool(lineage.covered(entry, paths)))


def _is_relied_on(fall: Fall) -> bool:
    return bool(fall.known and (fall.known.specific or imported.is_instruction(fall.entry)))


def _is_news(fall: Fall, said: Collection[str]) -> bool:
    """To an agent that never saw the entry in force: it has seen neither the successor nor the entry with its mark."""
    if fall.entry.status == "contested":
        return fall.entry.id not in said
    return fall.entry.status == "superseded" and fall.row["by"] not in said


def _bearing(search: WorkSearch, falls: Iterable[tuple[str, str | None]]) -> dict[str, float]:
    """A fall bears on the work as much as its entry does, or the one that replaced or opposes that."""
    by = dict(falls)
    found = search.bearing_of([*by, *filter(None, by.values())])
    return {entry: max(found.get(entry, 0), found.get(other or "", 0)) for entry, other in by.items()}
