"""`minutebook demo`: the whole story, played by real processes on a node in a temporary home."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar, cast

import click
import msgspec

from minutebook.cli import display
from minutebook.cli.commands.ui import no_open_option, open_page
from minutebook.cli.output import Output, note, safe
from minutebook.cli.progress import with_progress
from minutebook.client import node_control
from minutebook.client.book import Book
from minutebook.config.home import Address, Home
from minutebook.config.settings import DEFAULT_MODELS, Settings
from minutebook.model.errors import Unavailable
from minutebook.model.records import Conflict, Entry, Event, ModelStatus, Notice, Progress, Receipt, Verification

T = TypeVar("T")

_MODEL_WAIT = 45  # seconds from the start, after which the demo goes on without models
_KEEP_ALIVE = 10  # seconds between calls to the node, which ends by itself after a minute without one
_PROGRAM = sys.executable, "-P", "-m", "minutebook.cli"
_INTERRUPTIONS = signal.SIGINT, signal.SIGTERM

REPOSITORY_LAYER = "All database access goes through the repository layer"
RAW_SQL = "Handlers query Postgres with raw SQL"
_HANDLER = {"file_path": "handlers.py", "content": 'rows = db.execute("SELECT * FROM orders")\n'}


@click.command()
@click.option("--nats", metavar="URL", help="Keep the demo's log on this NATS server, in a new book.")
@click.option("--ui", is_flag=True, help="Open the review page on a made-up week of a team's work, until Ctrl-C.")
@no_open_option
def demo(nats: str | None, ui: bool, no_open: bool) -> None:
    """Watch agents disagree and an edit be stopped, in a sandbox.

    \b
    minutebook demo
    minutebook demo --ui
    minutebook demo --nats nats://127.0.0.1:4222
    """
    if ui and nats:
        raise click.UsageError("--ui keeps its book in a temporary home, so leave out --nats")
    if no_open and not ui:
        raise click.UsageError("--no-open goes with --ui")
    with tempfile.TemporaryDirectory(prefix="minutebook-demo-") as folder:
        sandbox = _Sandbox(Path(folder), nats, with_models=not ui)
        try:
            if ui:
                _show_week(sandbox, no_open)
            else:
                _play(sandbox)
        finally:
            node_control.stop(sandbox.home)
    if nats:
        click.echo(f"\nThe books named {sandbox.book}* stay on the NATS server.")
    click.echo('\nNext, in a repository of your own: minutebook decide "..." --topic some.topic', err=ui)


class _Sandbox:
    """Runs each agent as a process of the real command line, apart from the user's own settings."""

    def __init__(self, folder: Path, nats: str | None, with_models: bool = True) -> None:
        self.home = Home(folder / "home")
        self.book = f"demo-{os.urandom(3).hex()}"
        self.log = "NATS JetStream" if nats else "SQLite"
        self._folder = folder
        self._deadline = time.monotonic() + _MODEL_WAIT
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("MINUTEBOOK_")}
        models = Settings().models if with_models else {}  # the only settings of the user's that apply
        self._environment |= {f"MINUTEBOOK_{role.upper()}": models.get(role, "off") for role in DEFAULT_MODELS}
        self._environment |= {
            "MINUTEBOOK_HOME": str(self.home.path),
            "MINUTEBOOK_CONFIG": os.devnull,
            "MINUTEBOOK_BOOK": self.book,
            "MINUTEBOOK_NATS_URL": nats or "",
            "MINUTEBOOK_HOOK_DEADLINE": "30",  # the models load meanwhile, and may slow the node
            "MINUTEBOOK_IDLE": "60",  # so that the node ends by itself if the demo is killed
        }

    def run(self, agent: str, result: type[T], *arguments: str) -> T:
        shown = " ".join(f'"{word}"' if " " in word else word for word in arguments)
        click.echo(f"{click.style(f'{agent}$', fg='cyan')} minutebook {shown}")
        return self.run_quietly(agent, result, *arguments)

    def run_quietly(self, agent: str, result: type[T], *arguments: str) -> T:
        with self.start(agent, *arguments, "--json") as process:
            output, errors = process.communicate()
        if process.returncode:
            raise Unavailable(errors.decode(errors="replace").removeprefix("Error: ").strip())
        return msgspec.json.decode(output, type=result)

    def hook(self, agent: str, event: str, **fields: object) -> dict[str, str]:
        """What `minutebook hook` answers to a payload of Claude Code's."""
        payload = json.dumps({"hook_event_name": event, "session_id": "demo", "cwd": str(self._folder), **fields})
        environment = self._environment | {"MINUTEBOOK_AGENT": agent, "CLAUDE_PROJECT_DIR": str(self._folder)}
        done = subprocess.run(
            [*_PROGRAM, "hook"], input=payload.encode(), capture_output=True, env=environment, check=False
        )
        if not done.stdout and done.stderr:
            raise Unavailable(done.stderr.decode(errors="replace").strip())
        return cast(dict[str, str], json.loads(done.stdout or "{}").get("hookSpecificOutput", {}))

    def why_no_models(self) -> str | None:
        """Wait for the detector's models until the demo's deadline. Returns why they are not ready, or else None."""
        while loading := [model for model in self._models() if model.state == "loading"]:
            if time.monotonic() > self._deadline:
                return f"{loading[0].name} is not here yet ({loading[0].detail}). `minutebook sync` waits for it"
            time.sleep(0.2)
        for model in self._models():
            if model.state != "ready":
                return (
                    f"the {model.role} is off" if model.name is None else f"{model.name} cannot be had: {model.detail}"
                )
        return None

    def model_progress(self) -> Progress | None:
        return next((Progress(0, 0, f"{m.name}: {m.detail}") for m in self._models() if m.detail), None)

    def address(self) -> Address:
        if (address := node_control.running_node(self.home)) is None:
            raise Unavailable("the demo's node ended early")
        return address

    def _models(self) -> list[ModelStatus]:
        return [model for model in node_control.describe(self.address()).models if model.role != "reranker"]

    @contextmanager
    def start(self, agent: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        command = [*_PROGRAM, *arguments, "--agent", agent]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, cwd=self._folder, env=self._environment) as process:
            try:
                yield process
            finally:
                process.terminate()


def _show_week(sandbox: _Sandbox, print_only: bool) -> None:
    import anyio  # the rules and the writer are slow to import, and only this needs them

    from minutebook.cli.demo import play, week

    def settings(agent: str) -> Settings:
        node = sandbox.address()
        return Settings(book=week.BOOK, agent=agent, role="admin", url=node.url, token=node.token, git="off")

    for interruption in _INTERRUPTIONS:
        signal.signal(interruption, _interrupt)
    with suppress(KeyboardInterrupt):  # Ctrl-C is how the user ends the demo
        anyio.run(play.write_week, sandbox.home, week.BOOK, week.play)
        sandbox.run_quietly(play.REVIEWER, object, "inbox", "--book", week.BOOK)  # starts the node
        with Book(settings(week.SUPPORT)) as book:
            for question in week.QUESTIONS * 2:
                book.recall(question, k=1)
            open_page(settings(play.REVIEWER), print_only, Output(False))
            note("This is a made-up week, in a temporary home. Ctrl-C ends the demo and removes it.")
            while True:
                time.sleep(_KEEP_ALIVE)
                book.status()


def _interrupt(*_: object) -> None:
    for interruption in _INTERRUPTIONS:  # a second signal must not cut the cleaning up short
        signal.signal(interruption, signal.SIG_IGN)
    raise KeyboardInterrupt


def _scene(title: str) -> None:
    click.secho(f"\n{title}", bold=True)


def _print_events(watcher: subprocess.Popen[bytes], until: str) -> None:
    for line in cast(IO[bytes], watcher.stdout):
        event = msgspec.json.decode(line, type=Event)
        what = event.conflict if event.type.startswith("conflict.") else event.text
        click.echo(f"{click.style('carol hears', fg='magenta')} {event.type} by {safe(f'{event.agent}: {what}')}")
        if event.type == until:
            return
    raise Unavailable("the demo's subscriber ended early")


def _write_handler(sandbox: _Sandbox) -> None:
    """As Claude Code does for Bob: it asks the hook, and runs the tool unless that denies it."""
    click.echo(f"{click.style('bob$', fg='cyan')} Write {_HANDLER['file_path']}: {_HANDLER['content'].strip()}")
    answer = sandbox.hook("bob", "PreToolUse", tool_name="Write", tool_input=_HANDLER)
    if answer.get("permissionDecision") == "deny":
        click.secho("Denied, before the file changes:", fg="red")
        click.echo("\n".join(map(safe, answer["permissionDecisionReason"].splitlines()[1:-1])))
    else:
        sandbox.hook("bob", "PostToolUse", tool_name="Write", tool_input=_HANDLER)
        click.echo("Allowed, and on record.")


def _play(sandbox: _Sandbox) -> None:
    click.echo(f"Four agents, each a process of its own, share one book. Its log is on {sandbox.log}.")

    _scene("1. Alice decides how to reach the database. Her command starts a node.")
    first = sandbox.run(
        "alice", Receipt, "decide", REPOSITORY_LAYER, "--topic", "db.access", "--why", "Testable handlers"
    )
    display.receipt("Recorded", first)

    _scene("2. Carol subscribes to all that concerns the database.")
    click.echo(f'{click.style("carol$", fg="cyan")} minutebook watch --topic "db.*" --after 0 &')
    with sandbox.start("carol", "watch", "--topic", "db.*", "--after", "0") as watcher:
        _print_events(watcher, until="entry.recorded")

        _scene("3. Bob, who knows nothing of that, decides otherwise. His receipt tells him.")
        second = sandbox.run("bob", Receipt, "decide", RAW_SQL, "--topic", "db.access", "--why", "Reports need it")
        display.receipt("Recorded", second)
        _print_events(watcher, until="conflict.opened")

        _scene("4. Nothing wins silently. Whoever asks gets both sides.")
        display.entries_in_short(sandbox.run("carol", list[Entry], "recall", "repository layer"))

        _scene("5. Dana reviews the queue and settles it.")
        (conflict,) = sandbox.run("dana", list[Conflict], "conflicts")
        display.conflict_heading(conflict)
        ruling = sandbox.run("dana", Receipt, "resolve", conflict.id, "--keep", first.id, "--why", "One way in")
        click.echo(display.outcome(ruling.conflicts[0]))
        _print_events(watcher, until="conflict.resolved")

    _scene("6. Bob relied on the side that lost, so he is told.")
    for notice in sandbox.run("bob", list[Notice], "inbox"):
        click.echo(safe(notice.text))

    _scene(
        "7. Being told is not enough. Bob's coding agent is about to use raw SQL anyway, and its hook stops it once."
    )
    _write_handler(sandbox)
    _write_handler(sandbox)

    _scene("8. What is believed now, and what was believed before the ruling?")
    display.entry_table(sandbox.run("dana", list[Entry], "entries"))
    display.entry_table(sandbox.run("dana", list[Entry], "entries", "--as-of", str(second.seq)))

    _scene("9. The log is the only truth: all of this can be replayed from it.")
    checked = sandbox.run("dana", Verification, "verify")
    click.echo(f"The views equal a replay of the log's {checked.events} events.")

    _scene("10. Agents rarely agree on topic names. In another book, the same two decisions have none.")
    _play_without_topics(sandbox)


def _play_without_topics(sandbox: _Sandbox) -> None:
    if reason := with_progress("Loading the models", sandbox.why_no_models, sandbox.model_progress):
        click.echo(f"Left out: catching this by meaning takes two small local models, and {safe(reason)}.")
        return
    elsewhere = "--book", f"{sandbox.book}-b"
    display.receipt("Recorded", sandbox.run("alice", Receipt, "decide", REPOSITORY_LAYER, *elsewhere))
    second = sandbox.run("bob", Receipt, "decide", RAW_SQL, "--wait", "20", *elsewhere)
    display.receipt("Recorded", second)
    for suspicion in second.suspicions:
        display.conflict_heading(sandbox.run("bob", Receipt, "confirm", suspicion.id, *elsewhere).conflicts[0])
