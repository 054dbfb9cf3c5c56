"""Commands on conflicts."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from minutebook.cli import display, options
from minutebook.cli.options import book_command
from minutebook.cli.output import FOUND, Output, note
from minutebook.client.book import Book
from minutebook.model.errors import Stale
from minutebook.model.records import CONFLICT_STATUSES, Receipt

_previewing = options.together(
    click.option("--dry-run", is_flag=True, help="Say what would fall and who would be told, and write nothing."),
    click.option("-y", "--yes", is_flag=True, help="On a terminal, do not ask before an entry is overturned."),
)


@book_command
@click.option(
    "--status", type=click.Choice((*CONFLICT_STATUSES, "all")), default="open", show_default=True, help="Only these."
)
@click.option("--check", is_flag=True, help="Exit with 3 if any listed is open, to fail a CI job.")
@click.option("--branch", metavar="NAME", help="Only those with a side that was written on this git branch.")
@options.as_of
def conflicts(book: Book, output: Output, status: str, check: bool, **arguments: Any) -> None:
    """List conflicts.

    \b
    minutebook conflicts --check
    """
    found = book.conflicts(status, **arguments)
    none = f"No conflicts in {book.name}." if status == "all" else f"No {status} conflicts in {book.name}."
    output.show_all(found, display.conflict_list, none)
    if not output.as_json and arguments["as_of"] is None:
        display.besides_conflicts(len(book.suspicions()), book.status())
    if check and any(conflict.status == "open" for conflict in found):
        sys.exit(FOUND)


@book_command
@click.argument("conflict_id")
@options.as_of
def conflict(book: Book, output: Output, **arguments: Any) -> None:
    """Show one conflict with its discussion.

    \b
    minutebook conflict c14bdm
    """
    output.show(book.conflict(**arguments), display.conflict_in_full)


@book_command
@click.argument("conflict_id")
@click.option("--keep", metavar="ENTRY", help="Keep this side, and supersede those that oppose it.")
@click.option("--merge", type=options.text, help="Supersede all sides with this text.")
@click.option(
    "--narrow", nargs=2, multiple=True, metavar="ENTRY TEXT", help="Keep all sides, restating this one. Repeatable."
)
@click.option("--dismiss", is_flag=True, help="The sides can all hold. They never conflict again.")
@click.option("--pair", nargs=2, metavar="ENTRY ENTRY", help="With --dismiss: only these two sides.")
@options.seen
@_previewing
@options.why
@options.key
def resolve(book: Book, output: Output, conflict_id: str, narrow: list[tuple[str, str]], **arguments: Any) -> None:
    """Settle a conflict: keep, merge, narrow or dismiss.

    \b
    minutebook resolve c14bdm --keep e12kqx --why "Handlers must stay testable"
    minutebook resolve c14bdm --narrow e13wfr "Reports may use raw SQL"
    """
    _rule(partial(book.resolve, conflict_id, narrow=dict(narrow)), output, **arguments)


@book_command
@click.argument("conflict_id")
@click.option("--to", metavar="ENTRY", help="The side that replaces yours, if there are several.")
@options.seen
@_previewing
@options.why
@options.key
def concede(book: Book, output: Output, conflict_id: str, to: str | None, **arguments: Any) -> None:
    """Give up your own side of a conflict.

    \b
    minutebook concede c14bdm --why "The repository layer has a raw-query method"
    """
    _rule(partial(book.concede, conflict_id, to), output, **arguments)


def _rule(ruling: Callable[..., Receipt], output: Output, dry_run: bool, yes: bool, **arguments: Any) -> None:
    """Make a ruling, after showing a person what it will do."""
    if dry_run:
        output.show(ruling(dry_run=True, **arguments), display.effects)
        note("This was a dry run: nothing was written.")
        return
    if not output.as_json and (preview := _preview(ruling, arguments)):
        display.effects(preview)
        if preview.overturned and not yes and sys.stdin.isatty() and sys.stdout.isatty():
            click.confirm("Go on?", default=True, abort=True)
        if not arguments["key"]:  # a retry with a key must send the same arguments, and the seq may have changed
            arguments["seen"] = preview.conflicts[0].seq
    output.show(ruling(**arguments), display.ruling)


def _preview(ruling: Callable[..., Receipt], arguments: dict[str, Any]) -> Receipt | None:
    try:
        return ruling(dry_run=True, **arguments)
    except Stale:
        if arguments["key"]:  # this may be a retry, which gets the first answer again
            return None
        raise


@book_command
@click.argument("conflict_id")
@click.option("--ruling", type=int, metavar="SEQ", help="The ruling to undo. Default: the latest.")
@options.why
@options.key
def reopen(book: Book, output: Output, **arguments: Any) -> None:
    """Undo a ruling on a conflict, or the clearing of a suspicion.

    \b
    minutebook reopen c14bdm --why "Kept the wrong side"
    """
    output.show(book.reopen(**arguments), display.ruling)


@book_command
@click.argument("conflict_id")
@click.argument("text", type=options.text)
@click.option("--backs", metavar="ENTRY", help="The side that you support.")
@click.option("--evidence", multiple=True, help="An entry, path or URL that bears you out. Repeatable.")
@options.key
def comment(book: Book, output: Output, **arguments: Any) -> None:
    """Add to the discussion of a conflict.

    \b
    minutebook comment c14bdm "The report query needs a window function" --backs e13wfr
    """
    output.show(book.comment(**arguments), display.ruling)
