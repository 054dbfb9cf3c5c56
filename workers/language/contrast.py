"""How two sentences differ, by rule: in numbers, in negation, in scope, and in which words stand where.

The detector needs no model for the plainest of these, and the curator relies on them to keep statements apart.
"""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from minutebook.workers.language import rival_tools
from minutebook.workers.language.quantities import Quantity
from minutebook.workers.language.sentences import Sentence, sentence

_CHOOSING = frozenset("use uses used using chose picked is are".split())  # noqa: SIM905
_BOUNDS = frozenset(("least", "more", "above", "below", "under", "over", "newer", "later"))
_NOT_EXCLUSIVE = _BOUNDS | frozenset(
    "supports support supported also too another than before can against from between was were had took".split()  # noqa: SIM905
)
_ACTORS = ("name:agent", "name:worker", "name:team", "name:user")
_OWNING = frozenset("owns owner owned responsible assigned maintains maintainer approves holds leads".split())  # noqa: SIM905


@dataclass(frozen=True)
class Edit:
    """A place where two sentences differ. `old` or `new` is empty for an insertion or a deletion."""

    old: str
    new: str
    place: float  # from 0, the start, to 1


class Contrast:
    def __init__(self, old: str, new: str) -> None:
        self.old, self.new = sentence(old), sentence(new)

    @cached_property
    def clash(self) -> tuple[Quantity, Quantity] | None:
        """A quantity from each sentence, where both measure the same thing and the other sentence lacks each value."""
        return next((pair for pair in self._unequal if not pair[0].measure.startswith("name:")), None)

    @cached_property
    def other_item(self) -> bool:
        """Whether the sentences are about different members of a series, such as tickets 412 and 413.

        It is false if the member is the answer, as when they name different owners or different buckets.
        """
        serials = [pair for pair in self._unequal if pair[0].measure.startswith("name:")]
        if len(serials) != 1 or self.clash:
            return bool(serials)
        names_an_owner = serials[0][0].measure in _ACTORS and _OWNING & set(self.old.folded)
        return not (names_an_owner or self._ends_with(*serials[0]))

    @cached_property
    def other_scope(self) -> bool:
        """Whether the sentences name different scopes of one class, such as staging and production."""
        theirs = {kind for kind, _ in self.new.scopes - self.old.scopes}
        shared = {kind for kind, _ in self.new.scopes & self.old.scopes}
        return any(kind in theirs and kind not in shared for kind, _ in self.old.scopes - self.new.scopes)

    @property
    def names_rivals(self) -> bool:
        """Whether the sentences name different tools of one family, such as two databases."""
        return rival_tools.name_rivals(self.old.claim_terms, self.new.claim_terms)

    @property
    def is_renumbered(self) -> bool:
        """Whether the sentences have the same words and differ in a number that has no unit."""
        unitless = any(old.measure.partition(":")[0] in ("", "count") for old, _ in self._unequal)
        return unitless and self.old.frame == self.new.frame

    @property
    def is_vetoed(self) -> bool:
        """Whether the sentences are plainly about different things, however much they look like a contradiction."""
        return self.other_item or self.other_scope

    @cached_property
    def edits(self) -> list[Edit]:
        old, new = self.old.tokens, self.new.tokens
        return [
            Edit(" ".join(old[a:b]), " ".join(new[c:d]), (a + c) / max(len(old) + len(new), 1))
            for change, a, b, c, d in self._alignment.get_opcodes()
            if change != "equal"
        ]

    @property
    def shared_words(self) -> float:
        """The share of the longer sentence's telling words that the other has too."""
        old, new = set(self.old.content), set(self.new.content)
        return len(old & new) / max(len(old), len(new), 1)

    @property
    def has_equal_amounts(self) -> bool:
        return any(a.equals(b) for a in self.old.quantities for b in self.new.quantities if _comparable(a, b))

    @property
    def needs_sums(self) -> bool:
        """Whether one amount is another in other units, or may lie within the other's bound."""
        return bool(_BOUNDS & {*self.old.folded, *self.new.folded}) if self.clash else self.has_equal_amounts

    @property
    def has_another_amount(self) -> bool:
        """The same words around another amount, which is a contradiction in any language."""
        old, new = self.old, self.new
        is_one_claim = len(old.frame) > 1 and old.frame == new.frame and old.negated == new.negated
        return is_one_claim and bool(self.clash) and not self.is_vetoed

    def is_evident_contradiction(self) -> bool:
        """Two amounts for one thing, or two tools for one job, in plain English. The model is weak at just these."""
        old, new = self.old, self.new
        words = {*old.folded, *new.folded}
        if self.is_vetoed or old.negated != new.negated or words & _NOT_EXCLUSIVE:
            return False
        if not self.clash:
            one_swap = len(self.edits) == 1 and rival_tools.are_rivals(self.edits[0].old, self.edits[0].new)
            return one_swap and bool(words & _CHOOSING)
        first, second = self.clash
        if first.measure != second.measure or len(self._unequal) > 1:
            return False
        if first.measure.partition(":")[0] not in ("", "count"):
            return self._is_one_subject
        # Without a unit, a number may be a label. It is an amount after a name or "is", or before what it counts.
        lead = old.text.partition(first.written)[0].split()[1:]
        is_amount = lead and (first.measure or lead[-1] in ("is", "to") or lead[-1].casefold() in old.names)
        return bool(is_amount) and old.frame == new.frame and self.edits[0].place > 0.4

    @property
    def is_about_one_thing(self) -> bool:
        """Whether the subject is so clearly the same that a conflict's reason need only name the two amounts."""
        return self._is_one_subject or self.old.frame == self.new.frame or self.shared_words >= 0.5

    @cached_property
    def _is_one_subject(self) -> bool:
        """Whether the content words of each claim are in the other sentence, where "time out" stands for "timeout"."""

        def covered(own: Sentence, other: Sentence) -> bool:
            run = "".join(other.folded)
            return bool(own.subject) and all(w in other.subject or (len(w) > 2 and w in run) for w in own.subject)

        return covered(self.old, self.new) and covered(self.new, self.old)

    @cached_property
    def _alignment(self) -> SequenceMatcher[str]:
        return SequenceMatcher(None, self.old.folded, self.new.folded, autojunk=False)

    @cached_property
    def _unequal(self) -> list[tuple[Quantity, Quantity]]:
        def unmatched(own: Sentence, other: Sentence) -> list[Quantity]:
            return [a for a in own.quantities if not any(_comparable(a, b) and a.equals(b) for b in other.quantities)]

        pairs = [
            (a, b) for a in unmatched(self.old, self.new) for b in unmatched(self.new, self.old) if _comparable(a, b)
        ]
        return sorted(pairs, key=lambda pair: pair[0].measure != pair[1].measure)

    def _ends_with(self, old: Quantity, new: Quantity) -> bool:
        """Whether a serial is the answer ("backups go to bucket-2") and not the subject."""
        return all(each.text.rstrip(" .").endswith(q.written) for each, q in ((self.old, old), (self.new, new)))


contrast = lru_cache(maxsize=256)(Contrast)  # the search and the judge each look at a pair several times


def _comparable(one: Quantity, other: Quantity) -> bool:
    bare = {one.measure.partition(":")[0], other.measure.partition(":")[0]}
    return one.measure == other.measure or bare in ({"", "count"}, {"", "share"}, {"", "version"}, {"count", "version"})
