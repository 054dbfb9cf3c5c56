"""Whether two texts say the same. A model's similarity score cannot decide that, so the rules must agree too."""

import re
from collections.abc import Set
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import combinations, pairwise

from minutebook.projections.views.terms import STOP_WORDS, terms
from minutebook.workers.language import quantities
from minutebook.workers.language.contrast import Contrast
from minutebook.workers.language.sentences import Sentence, sentence
from minutebook.workers.language.vocabulary import FILLERS, POLE, SYNONYM, plain, stem

LIKE_A_SIGHTING = 0.64
_LIKE_A_PARAPHRASE = 0.89
_SHARED_WORDS = 0.6  # share of their words that two reports must have in common, unless a model finds them alike
_NEARLY_IDENTICAL = 0.7  # share of aligned words, from which any differing word is taken to be deliberate
_OWN_WORDS = 2  # the most words that either paraphrase may have and the other lack
_MOST_WORDS = 60  # in longer texts, any change of word order counts as a change of meaning

_NEGATIONS = frozenset(("not", "no", "never", "nor", "without", "non"))
_POINTERS = frozenset(("from", "to", "into", "than", "before", "after"))
_IDENTIFIER = re.compile(r"`[^`]+`|\w+(?:[-_/.:]\w+)*[_/.:]\w+|\w+-(?:bot|agent)\b|\bagent-\w+|(?<!\w)-+\w+|[<>=!]=?")
_DENYING_AFFIX = re.compile(r"^(?:un|non|dis|in|im|de)|less?$")  # of a stem
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


class _Wording:
    def __init__(self, text: str) -> None:
        self._text = plain(text)
        uncounted = quantities.find(self._text)[1]
        spoken = [SYNONYM.get(word, word) for word in map(stem, terms(uncounted))]
        self.denials = sum(word in _NEGATIONS for word in spoken)
        self.words = [word for word in spoken if word not in FILLERS and word not in _NEGATIONS]
        self.telling = {word for word in self.words if word not in STOP_WORDS}
        claims = [word for word in spoken if word in _NEGATIONS or word in self.telling]
        self.denied = {POLE.get(word, word) for before, word in pairwise(claims) if before in _NEGATIONS}
        self.lacking = {POLE.get(word, word) for before, word in pairwise(claims) if before in ("no", "without")}
        self.affirmed = {POLE.get(word, word) for word in self.telling} - self.denied
        self.poles = {POLE[word] for word in self.words if word in POLE}
        self.identifiers = {found.strip("`").casefold() for found in _IDENTIFIER.findall(uncounted)}
        self.pointed = {pair for pair in pairwise(self.words) if pair[0] in _POINTERS}
        after_by = spoken[spoken.index("by") + 1 :] if "by" in spoken else []
        self.doer = next((word for word in after_by if word in self.telling), None)

    @cached_property
    def sentence(self) -> Sentence:
        return sentence(self._text)


_wording = lru_cache(maxsize=4096)(_Wording)


def is_paraphrase(one: str, other: str, likeness: float | None) -> bool:
    """Whether either text could replace both. It errs towards no, since a wrong merge loses a statement."""
    a, b = _wording(one), _wording(other)
    own = set(a.words) - set(b.words), set(b.words) - set(a.words)
    if any(own):
        if likeness is None or likeness < _LIKE_A_PARAPHRASE or max(map(len, own)) > _OWN_WORDS:
            return False
        if any({_DENYING_AFFIX.sub("", word) for word in these} & those for these, those in (own, own[::-1])):
            return False
        if SequenceMatcher(None, a.sentence.frame, b.sentence.frame, autojunk=False).ratio() >= _NEARLY_IDENTICAL:
            return False
    agree = (a.poles, a.denials, a.identifiers) == (b.poles, b.denials, b.identifiers) and not _negates(a, b, but=set())
    if not (agree and a.words and a.sentence.scopes == b.sentence.scopes and _same_amounts(a.sentence, b.sentence)):
        return False
    return not (_own_names(a, b) or _own_names(b, a) or _differ(a, b) or _swap_roles(a, b))


def is_same_matter(one: str, other: str, likeness: float | None) -> bool:
    """Whether both texts report the same thing, though either may add detail."""
    a, b = _wording(one), _wording(other)
    shared = len(a.telling & b.telling) / max(len(a.telling | b.telling), 1)
    if shared < _SHARED_WORDS and (likeness is None or likeness < LIKE_A_SIGHTING):
        return False
    opposed = {axis for axis, _ in a.poles - b.poles} & {axis for axis, _ in b.poles - a.poles}
    other_things = (_own_names(a, b) and _own_names(b, a)) or (
        a.identifiers - b.identifiers and b.identifiers - a.identifiers
    )
    # Where the wording differs, "no X" is not taken as a denial: "no space left" is "ran out of space".
    negated = _negates(a, b, but=a.lacking | b.lacking if shared < _SHARED_WORDS else set())
    return not (opposed or other_things or negated or _differ(a, b) or _swap_one_word(a, b))


def _negates(a: _Wording, b: _Wording, but: Set[object]) -> bool:
    """Whether one text denies what the other affirms. Outside English, any negation on one side counts."""
    unread = a.sentence.negated != b.sentence.negated and not (a.denials or b.denials)
    return bool(unread or (a.denied & b.affirmed | b.denied & a.affirmed) - but)


def _differ(a: _Wording, b: _Wording) -> bool:
    contrast = Contrast(a.sentence.text, b.sentence.text)
    one, other = (set(_NUMBER.findall(each.sentence.text)) for each in (a, b))
    renumbered = one - other and other - one and not _same_amounts(a.sentence, b.sentence)
    return bool(renumbered or contrast.clash or contrast.is_vetoed or contrast.names_rivals)


def _same_amounts(one: Sentence, other: Sentence) -> bool:
    """Compares the amounts in order and exactly: the detector's tolerance would let 100 MB pass for 105."""

    def amounts(each: Sentence) -> list[tuple[str, float | str]]:
        return [
            (q.measure.partition(":")[0], q.value if isinstance(q.value, str) else round(q.value, 9))
            for q in each.quantities
        ]

    a, b = (_NUMBER.findall(each.text) for each in (one, other))
    years = [[number for number in numbers if len(number) == 4] for numbers in (a, b)]  # a parsed date has no year
    has_date = any(q.measure == "date" for q in one.quantities)
    signs = [re.findall(r"[$€£¥]|(?<!\w)-(?=\d)", each.text) for each in (one, other)]
    return amounts(one) == amounts(other) and signs[0] == signs[1] and not (has_date and years[0] != years[1])


def _own_names(one: _Wording, other: _Wording) -> bool:
    theirs = set(terms(other.sentence.text))
    return any(not theirs.issuperset(terms(name)) for name in one.sentence.names - {"i"})


def _swap_one_word(a: _Wording, b: _Wording) -> bool:
    """Whether only one content word differs: "restarted the billing worker", and "the search worker"."""
    changed = [pair for pair in zip(a.words, b.words, strict=False) if pair[0] != pair[1]]
    return len(a.words) == len(b.words) and len(changed) == 1 and a.telling.issuperset(changed[0][:1])


def _swap_roles(a: _Wording, b: _Wording) -> bool:
    """Whether the same words are arranged to reverse who does what to whom."""
    if any((word, thing) not in b.pointed for word, thing in a.pointed if word in dict(b.pointed)):
        return True
    first, second = ([w for w in dict.fromkeys(x.words) if w in y.words] for x, y in ((a, b), (b, a)))
    if len(first) > _MOST_WORDS:
        return first != second
    if bool(a.doer) != bool(b.doer):  # what follows "by" in the passive comes early in the active
        passive, active = (first, second) if a.doer else (second, first)
        doer = a.doer or b.doer
        return doer in active and active.index(doer) > active.index(passive[0])
    places = [second.index(word) for word in first]
    return any(x > y > z for x, y, z in combinations(places, 3))
