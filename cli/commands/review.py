"""The queue of conflicts and suspicions in a terminal."""

from typing import Any

import click

from minutebook.cli import display
from minutebook.cli.options import book_command
from minutebook.cli.output import Output, safe
from minutebook.client.book import Book
from minutebook.model import conflict_groups
from minutebook.model.errors import Forbidden, Invalid, Stale
from minutebook.model.records import Conflict, Suspicion

_BACK = "x"


@book_command
def review(book: Book, output: Output) -> None:
    """Settle the open conflicts and suspicions, one by one.

    For a conflict, type the number of the side to keep, or m to merge, n to narrow, d to dismiss or c to comment.
    You see what a ruling would do before it is made. For a suspicion, type y if both entries can hold, or n if they
    clash. At any point, s skips, u undoes your last ruling, and q quits.

    \b
    minutebook review
    """
    if output.as_json:
        raise Invalid("review is for people; scripts can use `conflicts --json` and `resolve`")
    _Review(book).run()


class _Review:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._conflicts = [conflict.id for group in conflict_groups.together(book.conflicts()) for conflict in group]
        self._suspicions = book.suspicions()
        self._done: list[tuple[str, int] | Suspicion] = []  # each ruling by its conflict and seq, and each clearing

    def run(self) -> None:
        while self._conflicts or self._suspicions:
            try:
                if self._conflicts:
                    self._take_conflict(self._book.conflict(self._conflicts[0]))  # another reviewer may have changed it
                else:
                    self._take_suspicion(self._suspicions[0])
            except (Stale, Invalid, Forbidden) as refusal:
                click.secho(f"Not done: {safe(str(refusal))}", fg="red")
        left = len(self._book.conflicts())
        click.echo(f"Open conflicts: {left}." if left else f"No open conflicts in {self._book.name}.")
        display.besides_conflicts(len(self._book.suspicions()), self._book.status())

    def _take_conflict(self, conflict: Conflict) -> None:
        if conflict.status != "open":
            self._conflicts.pop(0)
            return
        click.secho(f"\n{len(self._conflicts)} to go", dim=True)
        display.conflict_in_full(conflict)
        sides = {key: side.id for number, side in enumerate(conflict.entries, 1) for key in (str(number), side.id)}
        match _choose(f"Keep 1-{len(conflict.entries)}, merge, narrow, dismiss, comment, skip, undo, quit"):
            case side if side in sides:
                self._rule(conflict, keep=sides[side])
            case "m" | "merge":
                self._rule(conflict, merge=_ask("The text that replaces all sides") or "")
            case "n" | "narrow":
                texts = {side.id: _ask(f"Restate {side.id} (nothing leaves it as it is)") for side in conflict.entries}
                self._rule(conflict, narrow={side: text for side, text in texts.items() if text})
            case "d" | "dismiss":
                self._rule(conflict, dismiss=True)
            case "c" | "comment":
                self._book.comment(conflict.id, _ask("Comment") or "")
            case other:
                self._navigate(other, self._conflicts, "Type the number of a side, or one of m, n, d, c, s, u and q.")

    def _take_suspicion(self, suspicion: Suspicion) -> None:
        if suspicion.id not in self._book.get(suspicion.entries[0].id).suspicions:  # someone has answered it
            self._suspicions.pop(0)
            return
        click.secho(f"\nSuspicions: {len(self._suspicions)} to go", dim=True)
        display.suspicion_in_full(suspicion, length=2000)
        match _choose("Can both hold? yes, no, skip, undo, quit"):
            case "y" | "yes":
                self._book.clear(suspicion.id)
                self._done.append(suspicion)
            case "n" | "no":
                self._conflicts += [conflict.id for conflict in self._book.confirm(suspicion.id).conflicts]
            case other:
                self._navigate(other, self._suspicions, "Type one of y, n, s, u and q.")

    def _navigate(self, choice: str, queue: list[Any], help_text: str) -> None:
        match choice:
            case "s" | "skip":
                queue.pop(0)
            case "u" | "undo" if self._done:
                self._undo(self._done.pop())
            case "u" | "undo":
                click.echo("You have made no ruling to undo.")
            case "q" | "quit":
                self._conflicts, self._suspicions = [], []
            case _:
                click.echo(help_text)

    def _undo(self, last: tuple[str, int] | Suspicion) -> None:
        if isinstance(last, Suspicion):
            self._book.reopen(last.id, why="Undone in review")
            self._suspicions.insert(0, last)
            return
        conflict_id, ruling = last
        (undone, *_) = self._book.reopen(conflict_id, ruling=ruling, why="Undone in review").conflicts
        self._conflicts = list(dict.fromkeys([undone.id, *undone.related, *self._conflicts]))

    def _rule(self, conflict: Conflict, **ruling: Any) -> None:
        display.effects(self._book.resolve(conflict.id, seen=conflict.seq, dry_run=True, **ruling))
        if (why := _ask(f"Why (optional; {_BACK} goes back)")) == _BACK:
            return
        (settled, *_) = self._book.resolve(conflict.id, why=why, seen=conflict.seq, **ruling).conflicts
        self._done.append((conflict.id, settled.rulings[-1]))
        click.secho("Part of it is still open." if settled.status == "open" else display.outcome(settled), fg="green")


def _choose(question: str) -> str:
    return "q" if (answer := _ask(question)) is None else answer.lower()


def _ask(question: str) -> str | None:
    """The answer, or None at the end of input."""
    try:
        return input(f"{question}: ").strip()
    except EOFError:
        click.echo()
        return None
