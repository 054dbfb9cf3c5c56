"""The judge that runs on the node: a few rules for what is plain at sight, and a small model for the rest.

`make judge` trains the model's adapter, and writes fitted.json: how its answer is weighed, and the bars.
"""

from collections.abc import Sequence
from importlib.resources import files

import msgspec

from minutebook.inference.host import Model, ModelUnavailable
from minutebook.projections.search.language import is_english
from minutebook.workers.detector.explain import difference
from minutebook.workers.detector.judge import Pair, Verdict
from minutebook.workers.language.contrast import contrast

_RULES = 3  # raise it when a change to the rules or the search gives other verdicts
_PLAIN_WORDS = 20  # in each of two statements; on longer ones the model is not right 19 times in 20
_FAR_BEHIND = 0.12  # more counts no more, or an entry that says the same would hide the one that both contradict
_BETWEEN_FILES = 3.0  # the margin that two imported rules need, as a team's files seldom clash


class Fitted(msgspec.Struct, frozen=True):
    version: str
    model: str  # the fingerprint of the one whose answers it weighs
    suspicion: float  # the score from which a pair is questioned
    certainty: float  # and from which two plain statements conflict
    weights: dict[str, float]

    def score(self, pair: Pair, answer: float) -> float:
        return sum(self.weights[name] * value for name, value in signals(pair, answer).items())

    def verdict(self, pair: Pair, answer: float) -> Verdict | None:
        score = self.score(pair, answer)
        margin = score - self.suspicion - _BETWEEN_FILES * pair.imported
        certain = may_be_certain(pair) and score >= self.certainty
        return Verdict(difference(contrast(pair.old, pair.new)), certain, margin) if margin >= 0 else None


class LocalJudge:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._fitted = msgspec.json.decode((files(__package__) / "fitted.json").read_bytes(), type=Fitted)
        self.version = f"{self._fitted.version}.{_RULES}"

    def excuse(self) -> str | None:
        if self.model.ready and self.model.ready.fingerprint != self._fitted.model:
            return f"the detector was not fitted to the model {self.model.name}"
        return self.model.fault()

    async def judge(self, pairs: Sequence[Pair], urgent: bool) -> list[Verdict | None]:
        if excuse := self.excuse():
            raise ModelUnavailable(excuse)
        answers = await self.model.run(list(map(as_read, pairs)), urgent=urgent)
        return list(map(self._fitted.verdict, pairs, answers[:, 0].tolist()))


def at_sight(pair: Pair) -> Verdict | None:
    """The verdict, if it takes no model to reach it."""
    seen = contrast(pair.old, pair.new)
    is_evident = seen.is_evident_contradiction() if _is_english(pair) else seen.has_another_amount
    return Verdict(difference(seen), certain=True) if is_evident else None


def is_set_apart(pair: Pair) -> bool:
    return contrast(pair.old, pair.new).is_vetoed


def as_read(pair: Pair) -> tuple[str, str]:
    old, new = pair.wide or (pair.old, pair.new)
    return new, old


def may_be_certain(pair: Pair) -> bool:
    return _is_plain(pair) and not contrast(pair.old, pair.new).needs_sums


def _is_plain(pair: Pair) -> bool:
    seen = contrast(pair.old, pair.new)
    return not pair.imported and max(len(seen.old.tokens), len(seen.new.tokens)) <= _PLAIN_WORDS


def signals(pair: Pair, answer: float) -> dict[str, float]:
    """The model cannot do sums, and does not know how near the search found the two."""
    seen = contrast(pair.old, pair.new)
    return {
        "bias": 1,
        "answer": answer,
        "nearness": pair.nearness,
        "behind": min(pair.behind, _FAR_BEHIND),
        "other_amount": bool(seen.clash),
        "equal_amounts": seen.has_equal_amounts,
        "rivals": seen.names_rivals,
        "plain": _is_plain(pair),
        "foreign": not _is_english(pair),
    }


def _is_english(pair: Pair) -> bool:
    return is_english(pair.old) and is_english(pair.new)
