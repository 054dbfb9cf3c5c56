"""Commands that run, inspect and stop a node."""

from contextlib import closing

import click

from minutebook.cli import book_warnings, display, doctor_checks, options
from minutebook.cli.output import Output, safe, table
from minutebook.client import node_control
from minutebook.client.transport import Transport
from minutebook.config.home import Address, Home
from minutebook.config.settings import Settings
from minutebook.model import routes
from minutebook.model.commands import Request

DEFAULT_PORT = 7411


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 picks one.")
@click.option("--nats", metavar="URL", help="Keep the log on NATS JetStream. Servers are separated by commas.")
@click.option("--projections-only", is_flag=True, help="Answer reads, and pass every write on to the other nodes.")
def serve(host: str, port: int, nats: str | None, projections_only: bool) -> None:
    """Run a node in the foreground.

    It takes the tokens that `minutebook token create` makes. Its own, which may do anything, is MINUTEBOOK_TOKEN if
    that is set, or else one that `minutebook status --json` shows.

    \b
    minutebook serve --nats nats://127.0.0.1:4222
    """
    from minutebook.server.serve import serve as run

    def announce(address: Address) -> None:
        click.echo(f"Minutebook is listening on {address.url}")

    run(Settings(nats_url=nats, writes="off" if projections_only else None), host, port, idle=None, on_ready=announce)


@click.command()
@options.identity_options
@options.json_option
def status(book: str | None, agent: str | None, as_json: bool) -> None:
    """Show the local node, without starting one.

    \b
    minutebook status --json
    """
    settings = Settings(book=book, agent=agent)
    home = Home(settings.home)
    address = node_control.running_node(home)
    node = address and node_control.describe(address)
    found = {
        "pid": address and address.pid,
        "url": address and address.url,
        "token": address and address.token,
        "version": node and node.version,
        "log": node and node.log,
        "home": str(home.path),
        "book": settings.book,
        "agent": settings.agent,
    }
    models = node.models if node else []
    about_book = doctor_checks.ask_about_book(settings)
    checking, sentence = _checking(settings, about_book)
    warnings = list(map(book_warnings.as_sentences, doctor_checks.warnings_about_book(settings, about_book)))
    llm = about_book.status.second_judge if about_book.status else None

    def report(_: object) -> None:
        click.echo("The local node is running." if address else "No local node is running.")
        for label, value in found.items():
            if value and label != "token":
                click.echo(f"  {label:9}{safe(str(value))}")
        for model in models:
            click.echo(safe(f"  {model.role:9}{display.model(model)}"))
        click.echo(safe("\n".join([sentence, *([display.second_judge(llm)] if llm else []), *warnings])))
        if settings.url:
            click.echo(f"Commands go to {safe(settings.url)}, as MINUTEBOOK_URL says.")

    more = {"models": models, "remote": settings.url, **checking, "second_judge": llm, "warnings": warnings}
    Output(as_json).show(found | more, report)


def _checking(settings: Settings, report: doctor_checks.BookReport) -> tuple[dict[str, object], str]:
    """How far the book has been checked for contradictions: fields for a script, and a sentence for a person."""
    unknown: dict[str, object] = {"checking": None, "unchecked": None, "erasures_owed": None}
    if report.status:
        done = "Every entry has been checked for contradictions."
        return {name: getattr(report.status, name) for name in unknown}, report.status.note or done
    if report.error:
        return unknown, f"How checking for contradictions stands is unknown: {report.error}"
    known = {} if settings.detects else {"checking": "off"}
    return unknown | known, doctor_checks.checking_without_a_node(settings)


@click.command()
@options.identity_options
@options.json_option
def stop(as_json: bool, **_: object) -> None:
    """Stop the local node. The next command starts it again.

    \b
    minutebook stop
    """
    stopped = node_control.stop(Home(Settings().home))
    message = f"Stopped the node (pid {stopped.pid})." if stopped else "No local node is running."
    Output(as_json).show({"pid": stopped and stopped.pid, "stopped": bool(stopped)}, lambda _: click.echo(message))


@click.command()
@options.identity_options
@options.json_option
def books(book: str | None, agent: str | None, as_json: bool) -> None:
    """List the books.

    \b
    minutebook books
    """
    with closing(Transport(Settings(book=book, agent=agent))) as transport:
        found = transport.call(routes.BOOKS, Request())
    rows = [(status.name, f"{status.seq:,}") for status in found]
    Output(as_json).show_all(found, lambda _: table(("book", "events"), rows), "No books yet.")
