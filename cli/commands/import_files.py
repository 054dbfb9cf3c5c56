"""`minutebook import`."""

import signal
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import click

from minutebook.cli import display
from minutebook.cli.options import book_command
from minutebook.cli.output import FAILED, Output, note, safe
from minutebook.cli.progress import with_progress
from minutebook.client.book import Book
from minutebook.files.importer.run import import_paths, require_existing
from minutebook.files.importer.summary import Note, Summary
from minutebook.model.errors import Invalid, Unavailable
from minutebook.model.records import Progress
from minutebook.util.wording import counted

_LISTED = 10  # lines of one kind; --json has them all
_NAMED = 3  # how many of the documents that were passed over are named
_FORMATS = {"record": "decision record", "instructions": "instruction file", "data": "data file"}
_RETRY = 5.0  # seconds between a watch's attempts to reach the node


@book_command
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@click.option("--watch", is_flag=True, help="Import again whenever the files change.")
def import_(book: Book, output: Output, paths: tuple[Path, ...], dry_run: bool, watch: bool) -> None:
    """Import decision records, instruction files, data or a book.

    Run again, it writes only what has changed: an edited rule supersedes its entry, and a removed one is retracted.

    \b
    minutebook import . --dry-run
    minutebook import docs/adr CLAUDE.md
    """
    if watch:
        _watch(book, output, paths, dry_run)
        return
    summary = run_import(book, paths, dry_run)
    only_files = not any(path.is_dir() for path in paths)
    if only_files and len(summary.failed) >= len(paths) and not (summary.taken or summary.books or summary.changed):
        raise Invalid("\n".join(f"{failure.source}: {failure.reason}" for failure in summary.failed[:_LISTED]))
    output.show(summary, report)
    if summary.changed and not (dry_run or output.as_json):
        display.checking(book.status())
    if summary.failed or summary.refused:
        sys.exit(FAILED)


import_.name = "import"


def run_import(book: Book, paths: Sequence[Path], dry_run: bool = False) -> Summary:
    """Import with progress on standard error. Raises `Invalid` for a path that does not exist."""
    require_existing(paths)
    latest: Progress | None = None

    def advance(progress: Progress) -> None:
        nonlocal latest
        latest = progress

    return with_progress("Importing", lambda: import_paths(book, paths, dry_run, advance), lambda: latest)


def report(summary: Summary) -> None:
    """What was taken and skipped goes to standard output, and what went wrong to standard error."""
    for sentence in summary.books:
        click.echo(safe(sentence))
    if summary.taken:
        click.echo(f"Read {files_read(summary)}.")
        if any(taken.reference or taken.on_request for taken in summary.taken):
            click.echo(f"They hold {entries_taken(summary)}.")
    elif not (summary.books or summary.changed):
        click.echo("Found nothing to import.")
    _list("Skipped", summary.skipped)
    if summary.other_files:
        first = ", ".join(summary.passed_over[:_NAMED]) + (", …" if summary.passed_over[_NAMED:] else "")
        among = f", among them {counted(len(summary.passed_over), 'document')}: {first}" if first else "."
        click.echo(safe(f"Passed over {counted(summary.other_files, 'file')} of other kinds{among}"))
    _list("Secrets redacted", summary.redacted)
    _list("Warnings", summary.warnings, err=True)
    _list("Refused by the book", summary.refused, err=True)
    _list("Failed", summary.failed, err=True)
    names = "added", "updated", "superseded", "retracted", "unchanged", "repeated"
    if counts := ", ".join(f"{number:,} {name}" for name in names if (number := getattr(summary, name))):
        click.echo(f"Entries: {counts}.")
    if summary.conflicts_ended:
        click.echo(f"Ended {counted(summary.conflicts_ended, 'conflict')}, as the sides now agree.")
    if summary.dry_run:
        click.echo("This was a dry run: nothing was written.")


def files_read(summary: Summary) -> str:
    formats = Counter(taken.format for taken in summary.taken)
    return ", ".join(counted(number, _FORMATS[name]) for name, number in formats.items())


def entries_taken(summary: Summary) -> str:
    rules, on_request, reference = summary.rules, summary.on_request, summary.reference
    parts = [counted(rules, "standing rule"), f"{on_request:,} for use on request", f"{reference:,} of reference text"]
    return ", ".join(part for part, number in zip(parts, (1, on_request, reference), strict=True) if number)


def _list(title: str, notes: list[Note], err: bool = False) -> None:
    sources: dict[str, dict[str, None]] = defaultdict(dict)
    for each in notes:
        sources[each.reason][each.source] = None
    lines = []
    for reason, names in sources.items():
        lines += [f"{name}: {reason}" for name in list(names)[:_LISTED]]
        if len(names) > _LISTED:
            lines.append(f"and {len(names) - _LISTED:,} more: {reason}")
    if len(lines) > 4 * _LISTED:
        lines[4 * _LISTED :] = ["and more, which --json lists"]
    if lines:
        click.echo(safe("\n  ".join([f"{title}:", *lines])), err=err)


def _watch(book: Book, output: Output, paths: Sequence[Path], dry_run: bool) -> None:
    from minutebook.files.importer.watch import changes

    require_existing(paths)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)  # an import can be cut short anywhere
    last: Summary | None = None
    due = True
    try:
        for changed in changes(paths):
            if not (due := due or changed):
                continue
            try:
                summary = import_paths(book, paths, dry_run) if last else run_import(book, paths, dry_run)
            except Unavailable as error:
                if last is None:
                    raise
                note(f"{error}. Trying again")
                time.sleep(_RETRY)
                continue
            if last is None or summary.changed or _problems(summary) != _problems(last):
                output.show(summary, report)
            if last is None:
                note("Watching for changes. Ctrl-C stops.")
            last, due = summary, False
    except KeyboardInterrupt:
        note("Stopped.")


def _problems(summary: Summary) -> list[Note]:
    return [*summary.failed, *summary.refused, *summary.warnings]
