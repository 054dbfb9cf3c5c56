"""The command that finds secrets and personal data in a book, and erases them."""

import sys
from collections.abc import Iterator, Sequence

import click
import msgspec

from minutebook.cli.options import book_command
from minutebook.cli.output import FOUND, Output, note, table
from minutebook.client.book import Book
from minutebook.model.errors import Forbidden
from minutebook.model.events import Words
from minutebook.secrets import personal_data_in, secrets_in
from minutebook.secrets.found import merged, positions
from minutebook.util.wording import counted

_REASON = "Found by an audit"


class SensitiveText(msgspec.Struct, kw_only=True):
    """Where a secret or personal datum is, without its value. `entry` is None if it is in a reason or a comment."""

    kind: str
    secret: bool
    entry: str | None
    seq: int
    event: str
    field: str
    item: int | None
    line: int
    column: int
    erased: bool = False


class _Passage(msgspec.Struct, frozen=True):
    """One field of an entry or another event."""

    entry: str | None
    seq: int
    event: str
    field: str
    content: str | Sequence[str] | None


@book_command
@click.option("--secrets-only", is_flag=True, help="Leave personal data out.")
@click.option("--erase", is_flag=True, help="Erase whatever holds a finding, without asking.")
def audit(book: Book, output: Output, secrets_only: bool, erase: bool) -> None:
    """Find secrets and personal data, and offer to erase them.

    Reads the shared entries and your own private ones, in any status, with all reasons and comments. Shows kinds and
    places, never values. Exits with 3 if it found any, erased or not.

    \b
    minutebook audit
    minutebook audit --secrets-only --erase
    """
    findings = _search([*_of_entries(book), *_of_events(book)], secrets_only)
    if not output.as_json:
        _show(findings, secrets_only)
        erase = erase or (bool(findings) and _user_confirms(findings))
    if findings and erase:
        _erase(book, findings, secrets_only)
    output.show(findings, lambda _: _say_what_is_next(findings, erase))
    if findings:
        sys.exit(FOUND)


def _of_entries(book: Book) -> Iterator[_Passage]:
    for entry in book.entries(status="all"):
        for field in Words.__struct_fields__:
            if content := getattr(entry, field, None):
                yield _Passage(entry.id, entry.seq, "entry.recorded", field, content)


def _of_events(book: Book) -> Iterator[_Passage]:
    for event in book.history():
        if event.why and event.type not in ("entry.recorded", "conflict.commented"):
            yield _Passage(None, event.seq, event.type, "why", event.why)
    for conflict in book.conflicts("all"):
        for comment in conflict.comments:
            yield _Passage(None, comment.seq, "conflict.commented", "text", comment.text)
            yield _Passage(None, comment.seq, "conflict.commented", "evidence", comment.evidence)


def _search(passages: list[_Passage], secrets_only: bool) -> list[SensitiveText]:
    findings: list[SensitiveText] = []
    for passage in sorted(passages, key=lambda passage: passage.seq):
        if isinstance(passage.content, str):
            findings += _in_text(passage.content, passage, None, secrets_only)
        else:
            for item, text in enumerate(passage.content or (), 1):
                findings += _in_text(text, passage, item, secrets_only)
    return findings


def _in_text(text: str, passage: _Passage, item: int | None, secrets_only: bool) -> Iterator[SensitiveText]:
    secrets = secrets_in(text)
    secret_kinds = {found.kind for found in secrets}
    everything = secrets if secrets_only else merged([*secrets, *personal_data_in(text)])
    for found, (line, column) in zip(everything, positions(text, everything), strict=True):
        yield SensitiveText(
            kind=found.kind,
            secret=found.kind in secret_kinds,
            entry=passage.entry,
            seq=passage.seq,
            event=passage.event,
            field=passage.field,
            item=item,
            line=line,
            column=column,
        )


def _erase(book: Book, findings: list[SensitiveText], secrets_only: bool) -> None:
    """Erase all that the caller may. A finding counts as erased only if a second search no longer finds it."""
    for entry_id in dict.fromkeys(finding.entry for finding in findings if finding.entry):
        try:
            book.erase(entry_id, why=_REASON)
        except Forbidden as refusal:
            note(f"{entry_id} stays: {refusal}")
    # Erasing an entry also erases the reasons given about it, so fewer events may be left than were found.
    shown = {finding.seq for finding in findings}
    if seqs := shown & {finding.seq for finding in _search(list(_of_events(book)), secrets_only)}:
        try:
            book.erase_events(sorted(seqs), why=_REASON)
        except Forbidden as refusal:
            note(f"Comments and reasons stay: {refusal}")
    book.sync()
    left = {finding.seq for finding in _search([*_of_entries(book), *_of_events(book)], secrets_only)}
    for finding in findings:
        finding.erased = finding.seq not in left


def _user_confirms(findings: list[SensitiveText]) -> bool:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    return click.confirm(f"Erase all the words of {_count_of_places(findings)}? This cannot be undone")


def _show(findings: list[SensitiveText], secrets_only: bool) -> None:
    if findings:
        table(("IN", "FOUND", "AT"), map(_row, findings))
    else:
        click.echo("Found no secrets." if secrets_only else "Found no secrets or personal data.")
    note("Other agents' private entries were not read.")


def _row(finding: SensitiveText) -> tuple[str, str, str]:
    holder = finding.entry or f"event {finding.seq} ({finding.event})"
    field = f"item {finding.item} of {finding.field}" if finding.item else finding.field
    return holder, finding.kind, f"{field}, line {finding.line}, column {finding.column}"


def _say_what_is_next(findings: list[SensitiveText], tried_to_erase: bool) -> None:
    if erased := [finding for finding in findings if finding.erased]:
        click.echo(f"Erased {_count_of_places(erased)}.")
    if left := [finding for finding in findings if not finding.erased]:
        remedy = "An admin can erase what is left" if tried_to_erase else "To erase, run this again with --erase"
        click.echo(f"Still in the book: {_count_of_places(left)}. {remedy}.")
    if any(finding.secret for finding in findings):
        click.echo("Revoke each secret too: agents may have read it, and backups keep it.")


def _count_of_places(findings: list[SensitiveText]) -> str:
    entries = len({finding.seq for finding in findings if finding.entry})
    events = len({finding.seq for finding in findings if not finding.entry})
    counts = (entries, "entry", "entries"), (events, "comment or reason", "comments or reasons")
    return " and ".join(counted(count, one, many) for count, one, many in counts if count)
