"""Commands on what the detector suspects."""

from typing import Any

import click

from minutebook.cli import display, options
from minutebook.cli.options import book_command
from minutebook.cli.output import Output
from minutebook.cli.progress import with_progress
from minutebook.client.book import Book
from minutebook.model.records import SUSPICION_STATUSES, Rechecked


@book_command
@click.option(
    "--status", type=click.Choice((*SUSPICION_STATUSES, "all")), default="open", show_default=True, help="Only these."
)
@options.as_of
def suspicions(book: Book, output: Output, status: str, **arguments: Any) -> None:
    """List pairs of entries that may contradict each other.

    \b
    minutebook suspicions
    """
    none = f"No suspicions in {book.name}." if status == "all" else f"No {status} suspicions in {book.name}."
    output.show_all(book.suspicions(status, **arguments), display.suspicion_list, none)
    if not output.as_json:
        display.checking(book.status())


@book_command
@click.argument("suspicion_id")
@options.why
@options.key
def confirm(book: Book, output: Output, **arguments: Any) -> None:
    """Answer that a suspicion's entries clash; opens a conflict.

    \b
    minutebook confirm s15rtk --why "Both set how a charge is retried"
    """
    output.show(book.confirm(**arguments), display.ruling)


@book_command
@click.argument("suspicion_id")
@options.why
@options.key
def clear(book: Book, output: Output, **arguments: Any) -> None:
    """Answer that a suspicion's entries both hold.

    \b
    minutebook clear s15rtk --why "One is about tests only"
    """
    output.show(book.clear(**arguments), display.ruling)


@book_command
def recheck(book: Book, output: Output) -> None:
    """Check every entry for contradictions again.

    It also withdraws the detector's open conflicts that nobody has ruled or commented on, and that it no longer
    supports. Cleared and dismissed pairs stay as they are.

    \b
    minutebook recheck
    """

    def report(done: Rechecked) -> None:
        click.echo(f"Entries checked: {done.entries:,}.")
        found = {
            "Conflicts withdrawn": done.withdrawn,
            "New conflicts": done.conflicts,
            "New suspicions": done.suspicions,
        }
        for title, ids in found.items():
            click.echo(f"{title}: {display.name_list(ids) or 'none'}.")

    output.show(with_progress("Checking again", book.recheck, lambda: book.status().progress), report)
