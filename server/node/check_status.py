"""How checking for contradictions stands in a book, in the words that every reply uses."""

import msgspec

from minutebook.model import limits
from minutebook.model.records import Progress, SecondJudge

_LATER = "A conflict found later comes as a notice."


class CheckStatus(msgspec.Struct, frozen=True, kw_only=True):
    unchecked: int = 0
    excuse: str | None = None  # why checking is off
    progress: Progress | None = None
    second_judge: SecondJudge | None = None

    @property
    def state(self) -> str:
        if self.excuse:
            return "off"
        return "behind" if self.unchecked > limits.CHECKS_BEHIND else "pending" if self.unchecked else "done"

    @property
    def note(self) -> str | None:
        """A sentence on the whole book, unless checking is done."""
        if self.excuse:
            return f"Checking for contradictions is off, as {self.excuse}. Only entries on one topic are compared."
        waiting = "1 entry is" if self.unchecked == 1 else f"{self.unchecked:,} entries are"
        return f"Checking for contradictions is {self.state}: {waiting} unchecked." if self.unchecked else None

    @property
    def note_on_write(self) -> str:
        """A sentence for the receipt of a statement that is not checked."""
        if self.state in ("off", "behind"):
            return f"{self.note}" if self.excuse else f"{self.note} This is one of them. {_LATER}"
        return f"Checking for contradictions is pending: this is not checked yet. {_LATER}"
