"""Commands that set clients up and check the set-up."""

import sys
from typing import TYPE_CHECKING

import click

from minutebook.agents.install.clients import NAMES
from minutebook.cli import options
from minutebook.cli.output import FOUND, Output, safe
from minutebook.config.settings import Settings

if TYPE_CHECKING:
    from minutebook.agents.install.installer import InstallResult

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}

_client_options = options.together(
    click.argument("client", type=click.Choice(NAMES, case_sensitive=False)),
    click.option("--user", is_flag=True, help="Change your own settings, not this project's."),
    click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and write nothing."),
    options.identity_options,
    options.json_option,
)


@click.command()
@_client_options
def install(client: str, user: bool, dry_run: bool, book: str | None, agent: str | None, as_json: bool) -> None:
    """Connect a client, such as Claude Code or Cursor.

    All else in them is kept, and running it again is safe.

    \b
    minutebook install claude-code
    minutebook install codex --user --dry-run
    """
    from minutebook.agents.install import installer

    Output(as_json).show(installer.install(client, book=book, agent=agent, user=user, dry_run=dry_run), _report)


@click.command()
@_client_options
def uninstall(client: str, user: bool, dry_run: bool, as_json: bool, **_: object) -> None:
    """Take Minutebook out of a client's settings.

    The books stay.

    \b
    minutebook uninstall cursor
    """
    from minutebook.agents.install import installer

    Output(as_json).show(installer.uninstall(client, user=user, dry_run=dry_run), _report)


@click.command()
@options.identity_options
@options.json_option
def doctor(book: str | None, agent: str | None, as_json: bool) -> None:
    """Check the node, log, models and clients.

    Says how to mend each problem, and exits with 3 if there is one; a warning is not one. It starts no node.

    \b
    minutebook doctor
    """
    from minutebook.cli.doctor_checks import diagnose

    findings = diagnose(Settings(book=book, agent=agent))
    ok = all(finding.ok for finding in findings)

    def report(_: object) -> None:
        for finding in findings:
            state = "warning" if finding.warning else "ok" if finding.ok else "problem"
            mark = click.style(f"{state:7}", fg=_COLOURS[state])
            click.echo(f"{mark}  {finding.check:16}{safe(finding.detail)}")
            if finding.mend:
                click.echo(f"{'':25}{safe(finding.mend)}")

    Output(as_json).show({"ok": ok, "checks": findings}, report)
    if not ok:
        sys.exit(FOUND)


def _report(outcome: "InstallResult") -> None:
    for file in outcome.files:
        click.echo(safe(file.diff if outcome.dry_run and file.diff else f"{file.action:10}{file.path}"))
    for line in ["This was a dry run: nothing was written."] if outcome.dry_run else outcome.notes:
        click.echo(safe(line))
