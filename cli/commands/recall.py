"""Commands that search a book."""

from typing import Any

import click

from minutebook.cli import display, options
from minutebook.cli.options import book_command
from minutebook.cli.output import Output, note, safe, table
from minutebook.client.book import Book
from minutebook.model import limits
from minutebook.model.records import Hit, Link
from minutebook.prompt.render import Recall

_paths = click.option("--path", "--paths", "paths", multiple=True, help="A file that you are working on. Repeatable.")
_within = click.option("--within", type=float, metavar="SECONDS", help="Return what is ready by then.")
k_option = click.option("-k", "--k", type=int, default=10, show_default=True, help="How many entries at most.")
rerank_option = click.option("--rerank", is_flag=True, help="Reorder the best with a slower, closer model.")


@book_command
@click.argument("query", type=options.text)
@k_option
@options.kind_filter
@_paths
@click.option("--also", multiple=True, metavar="BOOK", help="Search this book as well. Repeatable.")
@click.option("--budget", type=int, metavar="TOKENS", help="Print them for a prompt, in no more tokens than this.")
@_within
@rerank_option
@click.option("--explain", is_flag=True, help="Show why each ranks where it does.")
@click.option("--archived", is_flag=True, help="Search archived entries too.")
@options.as_of
def recall(book: Book, output: Output, **arguments: Any) -> None:
    """Search what the team has recorded.

    \b
    minutebook recall "how do we access the database?" --path src/orders/api.py
    """

    def show(hits: list[Hit]) -> None:
        for hit in hits:
            display.entry_in_short(hit, lead=f"{safe(hit.book)}: " if arguments["also"] else "", length=1000)
            if hit.signals:
                click.secho(f"  {_explanation(hit)}", fg="cyan")

    found = book.recall(**arguments)
    if arguments["budget"] is None:
        output.show_all(found, show, "Nothing on record fits.")
    else:
        output.show(list(found), lambda _: _print_prompt(found))
    _print_notes(found)


def _explanation(hit: Hit) -> str:
    signals = dict(hit.signals)
    matched = ", ".join(f"{name} {signals.pop(name):.2f}" for name in ("meaning", "words") if name in signals)
    base = f"relevance {signals.pop('relevance', 0):.3f} ({matched or 'no match'})"
    if "context" in signals:
        base = f"({base} + context {signals.pop('context'):.3f})"
    reranked = f", blended with reranker {signals.pop('reranker'):.2f}" if "reranker" in signals else ""
    factors = "".join(f" * {name} {factor:.2f}" for name, factor in signals.items())
    return f"score {hit.score:.3f} = {base}{factors}{reranked}"


@book_command
@click.argument("words", metavar="[TASK]", type=options.text, required=False)
@click.option("--task", type=options.text, help="What the agent is about to do.")
@_paths
@click.option(
    "--budget", type=int, default=limits.BRIEF_TOKENS, show_default=True, metavar="TOKENS", help="The most to print."
)
@_within
@options.as_of
def brief(book: Book, output: Output, words: str | None, task: str | None, **arguments: Any) -> None:
    """Print what an agent should know as it starts.

    That is the open conflicts, the pitfalls near its files and the standing decisions.

    \b
    minutebook brief --task "Add order search" --path src/orders/api.py
    """
    found = book.brief(task or words, **arguments)
    output.show(list(found), lambda _: _print_prompt(found))
    _print_notes(found)


def _print_prompt(found: Recall) -> None:
    if found:
        click.echo(found.render())
    else:
        note("Nothing on record fits.")


def _print_notes(found: Recall) -> None:
    for message in found.notes:
        note(message)
    if found.seconds:
        note(", ".join(f"{stage} {1000 * seconds:.1f} ms" for stage, seconds in found.seconds.items()))


@book_command
@click.argument("start", required=False)
@click.option("--depth", type=int, default=2, show_default=True, help="How many links to follow.")
@options.as_of
def graph(book: Book, output: Output, **arguments: Any) -> None:
    """Walk relations and dependencies from a name, path or entry.

    Without START, lists all links.

    \b
    minutebook graph checkout --depth 3
    """

    def show(links: list[Link]) -> None:
        rows = ((str(link.depth), link.entry, f"{link.subject} --{link.relation}--> {link.object}") for link in links)
        table(("steps", "entry", "link"), rows)

    output.show_all(book.graph(**arguments), show, "No links.")
