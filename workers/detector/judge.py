"""What the detector needs of a judge. Finding the pairs to put to it is the job of candidates.py."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Pair:
    """The passages of two entries that have most to do with each other, and what the search made of them."""

    old: str
    new: str
    nearness: float  # in meaning and in words, from 0 to about 1
    imported: bool = False  # both come from files, whose rules seldom clash
    wide: tuple[str, str] | None = None  # the old and the new again, with as many more sentences as a model can read
    behind: float = 0  # by how much another entry of its sort is nearer to the new one


@dataclass(frozen=True)
class Verdict:
    """That a pair may not both hold. It is `certain` only where such verdicts are right 19 times in 20."""

    reason: str
    certain: bool
    margin: float = math.inf  # the log of how many times likelier it is than the least that is worth asking about


class Judge(Protocol):
    @property
    def version(self) -> str:
        """Recorded with each verdict."""

    def excuse(self) -> str | None:
        """Why it cannot work, as the end of a sentence. None if it can, or only has to load."""

    async def judge(self, pairs: Sequence[Pair], urgent: bool) -> list[Verdict | None]:
        """None for each pair that can both hold. Raises `Unavailable`."""
