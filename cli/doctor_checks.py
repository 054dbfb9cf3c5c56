"""What `doctor` checks. Nothing here starts a node or downloads a model."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from minutebook import __version__
from minutebook.agents.install.doctor import Diagnosis, inspect_clients
from minutebook.cli import book_warnings, display
from minutebook.client import node_control
from minutebook.client.transport import Transport
from minutebook.config.home import SQLITE, Home, describe_log
from minutebook.config.settings import Settings
from minutebook.model import routes
from minutebook.model.commands import Request
from minutebook.model.errors import Error, Forbidden, Invalid, Unavailable
from minutebook.model.records import BookStatus, NodeStatus

_TIMEOUT = 3.0
_MEND_MODEL = "Check its name and the way to huggingface.co, then `minutebook stop`. Or set MINUTEBOOK_MODELS=off."
_MEND_SQLITE = "Mend that on the node's machine. Until then its writes fail."
_MEND_NATS = "Start NATS with JetStream and room to write, or correct MINUTEBOOK_NATS_URL or the setting named."


@dataclass(frozen=True)
class BookReport:
    """What a node says of the book. All is empty if there is no node to ask."""

    status: BookStatus | None = None
    error: Error | None = None  # why the node gave no status
    books: Sequence[BookStatus] = ()  # asked for only if this book is empty, to find one that may have been meant


def diagnose(settings: Settings) -> list[Diagnosis]:
    try:
        here = Diagnosis("settings", True, f"the book is {settings.book}, and you are {settings.agent}")
        report = ask_about_book(settings)
        return [
            here,
            *_check_node_and_log(settings, report),
            *warnings_about_book(settings, report),
            *inspect_clients(settings),
        ]
    except Error as error:
        return [Diagnosis("settings", False, str(error), "Correct that setting, and run `minutebook doctor` again.")]


def ask_about_book(settings: Settings) -> BookReport:
    """Ask the node that MINUTEBOOK_URL names, or else the local node if it runs."""
    address = None if settings.url else node_control.running_node(Home(settings.home))
    url, token = (address.url, address.token) if address else (settings.url, settings.token)
    if not url:
        return BookReport()
    status = None
    try:
        at_node = Settings(book=settings.book, agent=settings.agent, url=url, token=token)
        with closing(Transport(at_node, _TIMEOUT)) as node:
            status = node.call(routes.STATUS, Request())
            return BookReport(status, books=() if status.seq else node.call(routes.BOOKS, Request()))
    except Error as error:
        return BookReport(status, error)


def warnings_about_book(settings: Settings, report: BookReport) -> list[Diagnosis]:
    """A node that did not answer is left for another check to report."""
    return [
        *book_warnings.owed_erasures(settings, report.status),
        *book_warnings.second_judge(report.status),
        *book_warnings.split_memory(settings, report.books),
    ]


def _check_node_and_log(settings: Settings, report: BookReport) -> Iterator[Diagnosis]:
    if settings.url:
        served = _check_remote_nodes(settings)
        yield from served
        if _is_answering(served):
            yield from _check_detector(settings, report)
        return
    home = Home(settings.home)
    if problem := _cannot_start(settings, home):
        yield problem
        return
    address = node_control.running_node(home)
    if address:
        restart = "Run `minutebook stop`; the next command starts a new node."
        _, findings = _check_running_node(address.url, address.token, f"See {home.node_output}. {restart}", restart)
        yield from findings
        if _is_answering(findings):
            yield from _check_detector(settings, report)
    else:
        yield Diagnosis("node", True, f"not running; the next command starts it in {home.path}")
    log = describe_log(settings.nats_servers)
    try:
        home.check_log(log)
    except Invalid as error:
        fault, _, remedy = str(error).partition(f"{log}. ")
        yield Diagnosis("log", False, fault + log, f"{remedy}.")
    else:
        if not settings.nats_servers:
            yield from _check_sqlite(home.sqlite_log, is_served=address is not None)
        elif not address:
            yield from _check_nats(settings)
    if not address:
        yield from _stored_models(settings.models)
        yield Diagnosis("checking", True, checking_without_a_node(settings), warning=not settings.detects)


def _is_answering(findings: list[Diagnosis]) -> bool:
    """Whether the node and its log answer. A failed model does not keep a node from reporting on the book."""
    return all(finding.ok for finding in findings if finding.check != "models")


def _cannot_start(settings: Settings, home: Home) -> Diagnosis | None:
    if not settings.autostart:
        return Diagnosis("node", False, "there is no URL, and MINUTEBOOK_AUTOSTART is off", "Set MINUTEBOOK_URL.")
    nearest = next(folder for folder in (home.path, *home.path.parents) if os.path.lexists(folder))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return Diagnosis("node", False, f"{nearest} is not a folder that you can write", "Set MINUTEBOOK_HOME to one.")
    return None


def _check_remote_nodes(settings: Settings) -> list[Diagnosis]:
    """Ask each node separately, as a client would silently skip one that fails. Equal findings are reported once."""
    mends = "Start that node, or correct MINUTEBOOK_URL.", "Run one version on both sides."
    answers = [_check_running_node(url, settings.token, *mends) for url in settings.urls or [""]]
    findings = list(dict.fromkeys(finding for _, found in answers for finding in found))
    logs = {node.name: node.log for node, _ in answers if node}
    if len(logs) > 1 and SQLITE in logs.values():
        detail = "these nodes do not share a log, so a book would be split among them"
        findings.append(Diagnosis("log", False, detail, "List in MINUTEBOOK_URL only nodes on the same NATS."))
    return findings


def _check_running_node(
    url: str, token: str | None, if_silent: str, if_other_version: str
) -> tuple[NodeStatus | None, list[Diagnosis]]:
    with closing(Transport(Settings(url=url, token=token), _TIMEOUT)) as transport:
        try:
            node = transport.call(routes.NODE, Request())
        except Error as error:
            mend = "Set MINUTEBOOK_TOKEN to a token that it accepts." if isinstance(error, Forbidden) else if_silent
            return None, [Diagnosis("node", False, f"{url}: {error}", mend)]
        same = node.version == __version__
        detail = f"version {node.version} at {url}" + ("" if same else f", but this is {__version__}")
        findings = [Diagnosis("node", same, detail, None if same else if_other_version)]
        try:
            log = transport.call(routes.LOG, Request())
            findings += _answering_log(log.name, len(transport.call(routes.BOOKS, Request())), log.warnings)
        except Error as error:
            findings.append(
                Diagnosis("log", False, f"{url}: {error}", _MEND_SQLITE if node.log == SQLITE else _MEND_NATS)
            )
    return node, [*findings, *_loaded_models(node)]


def checking_without_a_node(settings: Settings) -> str:
    if settings.detects:
        return "Checking for contradictions waits for the node, which the next command starts."
    return "Checking for contradictions is off, as its models are. Only entries on one topic are compared."


def _check_detector(settings: Settings, report: BookReport) -> Iterator[Diagnosis]:
    if (status := report.status) is None:
        cause = report.error or "the node has only just started"
        yield Diagnosis("checking", True, f"unknown for {settings.book}: {cause}", warning=True)
        return
    if status.note:
        mend = None if status.checking == "off" else "`minutebook sync` waits for it."
        yield Diagnosis("checking", True, status.note, mend, warning=True)
    else:
        yield Diagnosis("checking", True, f"every entry of {status.name} has been checked for contradictions")
    if status.outdated and status.checking != "off":
        detail = f"entries that only an earlier judge has checked: {status.outdated:,}"
        yield Diagnosis(
            "checking", True, detail, "`minutebook recheck` also withdraws its false conflicts.", warning=True
        )


def _check_sqlite(path: Path, is_served: bool) -> list[Diagnosis]:
    """Check the SQLite file. A running node has already reported weak durability or a missing file."""
    from minutebook.broker.log import sqlite_file

    weaknesses = [] if is_served else _durability(sqlite_file.version_warnings())
    if not path.exists():
        return [] if is_served else [Diagnosis("log", True, f"the first write makes {path}"), *weaknesses]
    try:
        sqlite_file.check_room(path)
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as connection:
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    except Unavailable as error:
        return [Diagnosis("log", False, str(error), "Free some room on that disk. Until then all writes fail.")]
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict == "ok":
        return [Diagnosis("log", True, f"{path} is sound; `minutebook verify` checks a book's events"), *weaknesses]
    mend = "Run `minutebook stop`, and `minutebook restore` a backup into a new MINUTEBOOK_HOME."
    return [Diagnosis("log", False, f"{path}: {verdict}", mend)]


def _check_nats(settings: Settings) -> list[Diagnosis]:
    import anyio

    from minutebook.broker import tokens
    from minutebook.broker.log.jetstream.log import open_jetstream

    async def look() -> list[Diagnosis]:
        async with open_jetstream(settings) as log:
            books = [name for name in await log.books() if name != tokens.BOOK]
            return _answering_log(log.streams.name, len(books), await log.weaknesses())

    try:
        return anyio.run(look)
    except Error as error:
        return [Diagnosis("log", False, str(error), _MEND_NATS)]


def _answering_log(name: str, books: int, weaknesses: Sequence[str]) -> list[Diagnosis]:
    return [Diagnosis("log", True, f"{name} answers; books: {books:,}"), *_durability(weaknesses)]


def _durability(weaknesses: Sequence[str]) -> list[Diagnosis]:
    parts = (weakness.partition(". ") for weakness in weaknesses)
    return [Diagnosis("durability", True, fault, remedy or None, warning=True) for fault, _, remedy in parts]


def _loaded_models(node: NodeStatus) -> Iterator[Diagnosis]:
    if all(model.state == "off" for model in node.models):
        yield from _stored_models({})
        return
    for model in node.models:
        ok = model.state != "failed"
        yield Diagnosis("models", ok, f"{model.role}: {display.model(model)}", None if ok else _MEND_MODEL)


def _stored_models(models: dict[str, str]) -> Iterator[Diagnosis]:
    if not models:
        yield Diagnosis("models", True, "off, so recall and conflicts rest on words and topics")
        return
    from minutebook.inference import download

    for role, name in models.items():
        mend = f"Set MINUTEBOOK_{role.upper()} to a model's name on Hugging Face, or its folder."
        if Path(name).is_absolute():
            missing = " or ".join(file for file in download.FILES if not Path(name, file).is_file())
            detail = f"{role}: {name} " + (f"has no {missing}" if missing else "is in place")
            yield Diagnosis("models", not missing, detail, mend if missing else None)
            continue
        try:
            cached = all(download.cached(name, file) for file in download.FILES)
        except ValueError as error:
            yield Diagnosis("models", False, f"{role}: {error}", mend)
        else:
            state = "is downloaded" if cached else "is not downloaded yet; the node fetches it when first needed"
            yield Diagnosis("models", True, f"{role}: {name} {state}")
