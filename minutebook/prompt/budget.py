"""What a text costs in a prompt, and which results fit a budget."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from functools import lru_cache

from msgspec.structs import replace

from minutebook.model.records import Hit
from minutebook.prompt.render import HEADER, as_line, heading

_CORE_AT_MOST = 0.75  # of a brief, if labels make the pinned entries outgrow their share even at their shortest
# The sections of a brief in their order, and the share of the budget that each may take in the first round.
_SHARES = {"checkpoint": 0.5, "core": 0.6, "conflicts": 0.35, "pitfalls": 0.2, "decisions": 0.35, "relevant": 0.1}
_FOR_FOREMOST = 0.4  # of what the checkpoint and the pinned entries leave

_SHORTEST_EXCERPT = 40  # characters
_SENTENCE = re.compile(r".+?(?:[.!?]\s+|[\n\u3002]+|\Z)", re.S)
_WORD = re.compile(r"(?<![^\W_])[A-Z]?[a-z]+(?![^\W_])")
_FREE_SPACE = re.compile(r" (?<!  )(?=[!-/:-~])")  # joins the token after it, unless that is a number
# The commonest pairs of letters in English. Tokenizers tend to cut a word at any other pair.
_COMMON_PAIRS = frozenset(
    """ac ad ag ai al am an ap ar as at au ay ba be bo by ca ce ch ck cl co ct de di do ds ea eb ec ed ee ef el em en
    ep eq er es et ev ew ex ey fi fl fo fr ft ge ha he hi ho ic id ie if ig il im in io ip ir is it iv ke la ld le li
    ll lo ly ma me mi mo mp na nc nd ne nf ng no ns nt nu oc od of og ok ol om on oo op or os ot ou ow pa pe pi pl po
    pp pr pt qu ra rd re ri ro rs rt ru ry sa se sh si so ss st su ta te th ti to tr ts tt tu ub ue ul un up ur us ut
    va ve vi wa we wh wi wr xt""".split()  # noqa: SIM905
)


def tokens(text: str) -> int:
    """An estimate that errs high, as the caller's tokenizer is unknown.

    A plain word costs a token for every four letters and for each unusual pair of them; anything else, one a byte.
    """
    return len(text.encode()) - len(_FREE_SPACE.findall(text)) - sum(map(_saving, _WORD.findall(text)))


@lru_cache(maxsize=20_000)
def _saving(word: str) -> int:
    """How many fewer tokens than letters a word costs."""
    unusual = sum(pair.lower() not in _COMMON_PAIRS for pair in map(str.__add__, word, word[1:]))
    return max(len(word) - (len(word) + 3) // 4 - unusual, 0)


class Selection:
    """Takes results, best first, for as long as there is room. A shortened result keeps the words in `focus`."""

    def __init__(self, most: int, budget: int | None, labelled: bool = False, focus: Collection[str] = ()) -> None:
        self.hits: list[Hit] = []
        self.now = datetime.now(UTC)
        self.spent = 0
        self._most = most
        self._budget = budget
        self._labelled = labelled
        self._focus = focus
        self._taken: set[tuple[str, str]] = set()

    def offer(self, group: Sequence[Hit], up_to: int | None = None) -> None:
        """Take an entry with as many of its opponents as fit. `up_to` lowers the budget for this call.

        A conflict gets two sides even if only one place is left. Only a first result is shortened to fit.
        """
        if len(self.hits) >= self._most or (group[0].book, group[0].id) in self._taken:
            return
        fresh = [hit for hit in group if (hit.book, hit.id) not in self._taken]
        alone = len(fresh) < len(group)  # another side is there already
        sides = fresh[: max(self._most - len(self.hits), 1 if alone else 2)]
        if self._budget is not None:
            room = min(self._budget, self._budget if up_to is None else up_to) - self.spent - self._overhead(sides[0])
            sides = self._fitting(sides, room, essential=1 if alone else 2, shorten=not self.hits and up_to is None)
            self.spent += (self._overhead(sides[0]) + sum(map(self._cost, sides))) if sides else 0
        ids = {hit.id for hit in group}
        same_conflict = [n for n, hit in enumerate(self.hits, 1) if hit.book == group[0].book and hit.id in ids]
        place = max(same_conflict, default=len(self.hits))
        self.hits[place:place] = sides
        self._taken |= {(hit.book, hit.id) for hit in sides}

    def _fitting(self, sides: list[Hit], room: int, essential: int, shorten: bool) -> list[Hit]:
        costs = list(map(self._cost, sides))
        count = next((n for n in range(len(sides), 0, -1) if sum(costs[:n]) <= room), 0)
        if count >= min(essential, len(sides)):
            return sides[:count]
        for wanted in (sides[:essential], sides[:1]) if shorten else ():
            length = max(len(hit.text) for hit in wanted)
            while True:
                cut = [_shortened(hit, length, self._focus) for hit in wanted]
                if sum(map(self._cost, cut)) <= room:
                    return cut
                if (length := length * 4 // 5) < _SHORTEST_EXCERPT:
                    break
        return []

    def _cost(self, hit: Hit) -> int:
        return tokens(as_line(hit, self.now, self._labelled)) + 1

    def _overhead(self, hit: Hit) -> int:
        opens_section = hit.section and all(taken.section != hit.section for taken in self.hits)
        return (0 if self.hits else tokens(HEADER)) + (tokens(heading(hit.section or "")) + 1 if opens_section else 0)


def part_of(text: str, length: int, focus: Collection[str]) -> str:
    """So many characters from the start, or from the sentence with the most words of `focus` if that lies beyond."""
    start = 0
    if len(text) > length:
        best = max(_SENTENCE.finditer(text), key=lambda found: sum(word in found[0].casefold() for word in focus))
        start = best.start() if best.end() > length else 0
    return text[start : start + length]


def _shortened(hit: Hit, length: int, focus: Collection[str]) -> Hit:
    text = part_of(hit.text, length, focus)
    return replace(hit, text=text, why=None, excerpt=hit.excerpt or (text, None) != (hit.text, hit.why))


def select_brief(groups: Sequence[list[Hit]], budget: int, foremost: Collection[str] = ()) -> Selection:
    """Each section gets its share of the budget, and a second round hands out what is left.

    The `foremost` entries, which bear most on the task, get a share of their own whichever section they are in.
    """
    selection = Selection(most=budget, budget=budget)
    by_section = {name: [group for group in groups if group[0].section == name] for name in _SHARES}
    for name, share in _SHARES.items():
        limit = selection.spent + int((_CORE_AT_MOST if name == "core" else share) * budget)
        for group in _shortened_to_fit(by_section[name], share * budget) if name == "core" else by_section[name]:
            selection.offer(group, up_to=limit)
        if name == "core":
            limit = selection.spent + int(_FOR_FOREMOST * (budget - selection.spent))
            for group in sorted((each for each in groups if each[0].id in foremost), key=lambda each: -each[0].score):
                selection.offer(group, up_to=limit)
    for name in ("checkpoint", "core", "decisions", "conflicts", "pitfalls", "relevant"):
        for group in by_section[name]:
            selection.offer(group)
    selection.hits.sort(key=lambda hit: list(_SHARES).index(hit.section or ""))
    return selection


def _shortened_to_fit(groups: list[list[Hit]], room: float) -> list[list[Hit]]:
    """Every pinned entry has a place, so the long ones are shortened until all fit."""
    now, length = datetime.now(UTC), max((len(hit.text) for group in groups for hit in group), default=0)
    room -= tokens(HEADER + heading("core")) + 2
    while length >= _SHORTEST_EXCERPT and sum(tokens(as_line(hit, now, False)) + 1 for g in groups for hit in g) > room:
        groups, length = [[_shortened(hit, length, ()) for hit in group] for group in groups], length * 4 // 5
    return groups
