"""`minutebook init`: from a repository to a book that knows what the team has decided."""

import sys
from collections.abc import Callable
from pathlib import Path

import click

from minutebook.agents.install import installer
from minutebook.agents.install.clients import NAMES, Client
from minutebook.cli import book_warnings, doctor_checks, init_summary
from minutebook.cli.commands import import_files
from minutebook.cli.init_summary import ClientOutcome
from minutebook.cli.options import book_command
from minutebook.cli.output import FAILED, Output, note, safe
from minutebook.cli.progress import with_progress
from minutebook.client.book import Book
from minutebook.config import worktree
from minutebook.config.settings import Settings
from minutebook.model import routes
from minutebook.model.commands import Request
from minutebook.model.errors import Error, Invalid
from minutebook.model.records import Progress

_CHECKING = "Looking for contradictions"


@book_command
@click.option("-y", "--yes", is_flag=True, help="Set up each client found that keeps its settings in the project.")
@click.option("--client", "chosen", type=click.Choice(NAMES), multiple=True, help="Set up just this one. Repeatable.")
def init(book: Book, output: Output, yes: bool, chosen: tuple[str, ...]) -> None:
    """Set up this repository: connect clients, import its rules.

    It ends on what was taken, and what is worth a look. Running it again is safe. Without a terminal it
    asks nothing, and changes a client's settings only with --yes or --client.

    \b
    minutebook init
    minutebook init --client claude-code
    """
    settings = Settings()
    root = worktree.root_or_folder(settings.folder)
    if root in (Path.home(), Path(root.anchor)):
        raise Invalid(f"{root} is no project's folder. Run `minutebook init` in a repository")
    book.status()  # starts the node, which fetches its models while the person answers
    for_book = Settings(book=None if book.name == settings.book else book.name)
    warnings = doctor_checks.warnings_about_book(for_book, doctor_checks.ask_about_book(for_book))
    clients = {
        name: _set_up(client, book, wanted=name in chosen or (yes and client.project is not None), ask=not yes)
        for name, client in installer.known_clients(settings).items()
        if (name in chosen if chosen else client.is_in_use(root))
    }
    summary = import_files.run_import(book, [root])
    with_progress(_CHECKING, book.sync, _checking(book))
    models = [model for model in book._transport.call(routes.NODE, Request()).models if model.role != "reranker"]
    conflicts, suspicions = book.conflicts(), book.suspicions()

    def report(_: object) -> None:
        init_summary.show(book.name, clients, summary, conflicts, suspicions, book.status())

    outcomes = {name: outcome.phrase for name, outcome in clients.items()}
    result = {"book": book.name, "clients": outcomes, "import": summary, "models": models}
    output.show(result | {"conflicts": conflicts, "suspicions": suspicions}, report)
    for warning in warnings:
        note(book_warnings.as_sentences(warning))
    if any(outcome.state == "failed" for outcome in clients.values()):
        sys.exit(FAILED)


def _set_up(client: Client, book: Book, wanted: bool, ask: bool) -> ClientOutcome:
    """Install Minutebook in a client if that is `wanted`, or if the person agrees when asked."""
    named = None if book.name == Settings().book else book.name
    try:
        files = installer.install(client.name, book=named, dry_run=True).files
        if not (changing := [file.path for file in files if file.action != "unchanged"]):
            return ClientOutcome("set up", "set up already")
        question = safe(f"Set up {client.name}? That writes {', '.join(changing)}.")
        if not (wanted or (ask and sys.stdin.isatty() and click.confirm(question, default=True, err=True))):
            return ClientOutcome("found", f"found; `minutebook install {client.name}` sets it up")
        return ClientOutcome("set up", " ".join(["set up.", *installer.install(client.name, book=named).notes]))
    except Error as error:  # one client's broken settings must not hold up the rest
        return ClientOutcome("failed", f"failed: {error}")


def _checking(book: Book) -> Callable[[], Progress]:
    """A poll for the progress bar. It keeps one total, as the node's own total differs at each stage of checking."""
    total = book.status().unchecked

    def poll() -> Progress:
        status = book.status()
        checked, own = max(total - status.unchecked, 0), status.progress
        if own is None or checked:
            return Progress(checked, total)
        return Progress(own.done * total // own.total, total, own.stage) if own.total else own

    return poll
