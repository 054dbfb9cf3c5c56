"""The top of the command line: which module has each command, and how errors end the process."""

import io
import os
import sys
from importlib import import_module
from keyword import iskeyword

import click

from minutebook import __version__
from minutebook.cli.output import BAD_INPUT, FAILED, safe
from minutebook.model.errors import Error, Invalid

# The headings of the help, with their commands. The first has the ten that a new user needs.
SECTIONS = {
    "Start here": "demo init install decide recall supersede conflicts review ui doctor",
    "Write entries": "remember remember-many relate contradict endorse retract pin unpin share",
    "Read entries": "get entries brief graph history watch check",
    "Settle conflicts": "conflict resolve concede comment reopen suspicions confirm clear recheck",
    "Follow the agents' work": "inbox ack why knew acts checkpoint resume",
    "Import and export": "import export",
    "Keep the book up to date": "stale branch curate merges unarchive health configure eval",
    "Control access and erase data": "token audit erase",
    "Connect clients": "mcp hook uninstall",
    "Run a node": "serve status stop books sync backup restore verify rebuild",
}

# Module -> its commands. A module loads only when one of them runs.
_COMMANDS = {
    "audit": "audit",
    "backup": "backup restore",
    "check": "check",
    "configure": "configure",
    "conflicts": "conflicts conflict resolve concede reopen comment",
    "curate": "curate health merges share unarchive",
    "demo": "demo",
    "erase": "erase",
    "eval": "eval",
    "export": "export",
    "hook": "hook",
    "import_files": "import",
    "init": "init",
    "install": "install uninstall doctor",
    "mcp": "mcp",
    "node": "serve status stop books",
    "notices": "inbox ack knew why acts checkpoint resume",
    "read": "get entries history watch",
    "recall": "recall brief graph",
    "review": "review",
    "stale": "stale branch",
    "suspicions": "suspicions confirm clear recheck",
    "tokens": "token",
    "ui": "ui",
    "views": "sync rebuild verify",
    "write": "decide remember relate remember-many supersede contradict endorse retract pin unpin",
}
_MODULES = {name: module for module, names in _COMMANDS.items() for name in names.split()}


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("_", "-")  # `remember_many` is the name of the Python call
        if name not in _MODULES:
            return None
        attribute = f"{name}_" if iskeyword(name) else name.replace("-", "_")
        command: click.Command = getattr(import_module(f"minutebook.cli.commands.{_MODULES[name]}"), attribute)
        return command

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Click would put the options before the commands."""
        for title, names in SECTIONS.items():
            commands = {name: self.get_command(ctx, name) for name in names.split()}
            with formatter.section(title):
                formatter.write_dl([(f"{name:14}", c.get_short_help_str(100)) for name, c in commands.items() if c])
        click.Command.format_options(self, ctx, formatter)


@click.group(
    cls=Program,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""`minutebook COMMAND --help` shows a command's options and an example.

    Exit status: 0 done, 1 failed, 2 bad usage or input, 3 found something.""",
)
@click.version_option(__version__, prog_name="minutebook")
def program() -> None:
    """Shared memory for teams of AI agents. Each project's memory is a book."""
    if os.environ.get("NO_COLOR"):
        click.get_current_context().color = False


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a terminal's encoding may lack a character
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())  # None if the caller closed it
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")  # so that bad bytes are refused as they are in arguments
    try:
        program(prog_name="minutebook", windows_expand_args=False)
    except Error as error:
        click.echo(f"Error: {safe(str(error))}", err=True)
        sys.exit(BAD_INPUT if isinstance(error, Invalid) else FAILED)
    except OSError as error:  # such as output to a full disk
        click.echo(f"Error: {safe(str(error))}", err=True)
        os._exit(FAILED)  # flushing standard output at exit would fail again
