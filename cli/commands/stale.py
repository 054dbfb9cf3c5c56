"""`minutebook stale` and `minutebook branch`: keeping a book in step with its git repository."""

import sys
from collections import defaultdict
from pathlib import Path

import click
import msgspec

from minutebook.cli import display, options
from minutebook.cli.options import book_command
from minutebook.cli.output import FOUND, Output, excerpt, note, safe, table
from minutebook.client.book import Book, connect
from minutebook.client.git import Git
from minutebook.files.git import staleness
from minutebook.files.git.branches import Branches
from minutebook.model import validation
from minutebook.model.records import Entry
from minutebook.util.wording import counted, listed

_IDS_NAMED = 5
_dry_run = click.option("--dry-run", is_flag=True, help="Show what would be done, and change nothing.")


class UnmergedBranch(msgspec.Struct, frozen=True):
    name: str
    entries: int
    contested: int
    git: str  # open, merged, or missing from this clone


@book_command
@_dry_run
@click.option("--check", is_flag=True, help="Exit with 3 if any entry is stale, to fail a CI job.")
@click.option("--against", metavar="REVISION", help="Take this for the trunk. Default: the trunk's newest commit.")
def stale(book: Book, output: Output, dry_run: bool, check: bool, against: str | None) -> None:
    """Mark and list the entries that may be out of date.

    It marks those whose files have changed, follows renames, and lands the entries of merged branches. Only
    committed work counts: that of the trunk, or for an unmerged entry, that of its branch.

    \b
    minutebook stale
    minutebook stale --dry-run --check
    """
    found = staleness.compare(book, Git(Path.cwd()), dry_run=dry_run, against=against)
    output.show(found, _show_drift)
    if check and found.stale:
        sys.exit(FOUND)


@click.group(invoke_without_command=True)
@options.identity_options
@options.role_option
@options.json_option
@click.pass_context
def branch(context: click.Context, book: str | None, agent: str | None, role: str | None, as_json: bool) -> None:
    """List branches with unmerged entries; land or abandon one.

    \b
    minutebook branch
    minutebook branch abandon try-graphql --dry-run
    """
    if context.invoked_subcommand:
        return
    branches = Branches(Git(Path.cwd()))
    with connect(book, agent, role=role) as connected:
        found = staleness.unmerged(connected.entries(status="all"))
    rows = (_summary(branches, name, entries) for name, entries in found.items())
    Output(as_json).show_all(rows, _branch_table, "No branch has unmerged entries.")


@book_command
@click.argument("name")
@options.why
@_dry_run
def land(book: Book, output: Output, name: str, why: str | None, dry_run: bool) -> None:
    """Note that a branch was merged, as after a squash merge.

    \b
    minutebook branch land add-cart
    """
    if dry_run:
        found = [entry for entry in book.entries(branch=name, status="all") if entry.unmerged]
    else:
        found = book.land(name, why=why)
    _show_entries(book, output, name, found, "Would land" if dry_run else "Landed")


@book_command
@click.argument("name")
@options.why
@_dry_run
def abandon(book: Book, output: Output, name: str, why: str | None, dry_run: bool) -> None:
    """Retract a branch's unmerged entries, and restore what they superseded.

    \b
    minutebook branch abandon try-graphql --why "Too slow"
    """
    if dry_run:
        found = staleness.unmerged(book.entries(branch=name, status="all")).get(validation.label("branch", name), [])
    else:
        found = book.abandon(name, why=why)
    _show_entries(book, output, name, found, "Would retract" if dry_run else "Retracted")


branch.add_command(land)
branch.add_command(abandon)


def _show_drift(found: staleness.Drift) -> None:
    for name in found.landed:
        click.echo(safe(f"{'Would land' if found.dry_run else 'Landed'} the entries of {name}, which was merged."))
    for entry_id, paths in found.moved.items():
        click.echo(f"{'Would move' if found.dry_run else 'Moved'} {entry_id} to {excerpt(', '.join(paths))}")
    for entry in found.stale:
        display.entry_in_short(entry, length=200)
        if entry.id in found.changes:
            click.secho(f"  {excerpt(found.changes[entry.id], 400)}", dim=True)
    if found.stale:
        click.echo(f"Stale: {_count(found.stale)}. Confirm each with `minutebook endorse`, or supersede or retract it.")
    else:
        click.echo("Found no stale entry.")
    _note_by_reason("Not comparable", found.incomparable)
    if found.incomparable:
        note("Fetch the whole history. If a commit was rebased or squashed away, endorse its entry on the trunk.")
    _note_by_reason("Not recorded", found.refused)
    if found.dry_run:
        note("This was a dry run: nothing was changed.")


def _note_by_reason(heading: str, reasons: dict[str, str]) -> None:
    grouped = defaultdict(list)
    for subject, reason in reasons.items():
        grouped[reason].append(subject)
    for reason, subjects in grouped.items():
        note(f"{heading}: {listed(subjects, _IDS_NAMED)} ({reason})")


def _summary(branches: Branches, name: str, entries: list[Entry]) -> UnmergedBranch:
    merged = branches.is_merged(name, since=max(entry.at for entry in entries))
    state = "merged" if merged else "open" if branches.tip(name) else "missing"
    return UnmergedBranch(name, len(entries), sum(entry.status == "contested" for entry in entries), state)


def _branch_table(rows: list[UnmergedBranch]) -> None:
    cells = ((f"{row.entries:,}", f"{row.contested:,}", row.git, row.name) for row in rows)
    table(("entries", "contested", "in git", "branch"), cells)


def _show_entries(book: Book, output: Output, name: str, found: list[Entry], verb: str) -> None:
    """`found` is from before the change, so the entries are shown as they are now."""
    ids = {entry.id for entry in found}

    def for_people(entries: list[Entry]) -> None:
        click.echo(safe(f"{verb} {_count(entries)} of {name}:"))
        display.entry_table(entries)

    current = (entry for entry in book.entries(branch=name, status="all") if entry.id in ids)
    output.show_all(
        current, for_people, safe(f"{name} has no unmerged entries. `minutebook branch` lists those that do.")
    )


def _count(entries: list[Entry]) -> str:
    return counted(len(entries), "entry", "entries")
