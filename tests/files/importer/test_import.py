"""`minutebook import`, through the command line, on a real node and in real repositories."""

import json
import os
import signal
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from minutebook.files.importer.apply import PlanWriter
from minutebook.files.importer.existing_entries import adds_nothing
from minutebook.files.importer.normalize import arguments_of
from minutebook.files.readers.statements import BLOCK_END, BLOCK_START, EXPORT_MARK, Statement
from minutebook.model.errors import Unavailable
from support.checkouts import by, entry_of, live, reasons, record, rules, sources, write
from support.nodes import PROGRAM

TABS = "Always indent Makefiles with tabs"
LOGS = "Never log the address of a customer"
RETRY = "Retry a failed payment at most three times"
RETRY_MORE = "Retry a failed payment at most five times"

pytestmark = pytest.mark.usefixtures("repository")


@pytest.mark.slow
@pytest.mark.parametrize("with_git", [True, False])
def test_a_walk_takes_what_is_durable_and_skips_noise(take, book, with_git):
    if not with_git:
        Path(".git").rename("../git-aside")
    write("AGENTS.md", f"- {TABS}\n\n{BLOCK_START}\n- Exported rules must stay out\n{BLOCK_END}\n")
    record(1)
    write(".gitignore", "scratch/\n/GEMINI.md\n")
    write("sub/.gitignore", "CLAUDE.md\n")
    for name in ("scratch/AGENTS.md", "GEMINI.md", "sub/CLAUDE.md", "vendor/x/AGENTS.md", "README.md", "src/a.py"):
        rules(name, f"Never take anything from {name}")
    write("a/AGENTS.md", f"<!-- {EXPORT_MARK} -->\n- {LOGS}\n")
    write("b/AGENTS.md", b"\x89PNG\0\0")
    write("c/AGENTS.md", "x " * 1_100_000)
    write("d/AGENTS.md", f"<!-- @generated -->\n- {LOGS}\n")
    os.mkfifo("docs/adr/0002-pipe.md")
    skipped = reasons(take()["skipped"])
    assert sources(book) == ["AGENTS.md", "docs/adr/0001-way.md"]
    assert (skipped["vendor"], skipped["GEMINI.md"]) == ("vendored", "ignored by git")
    assert (skipped["a/AGENTS.md"], skipped["d/AGENTS.md"]) == ("written by Minutebook", "generated")
    assert "binary" in skipped["b/AGENTS.md"]
    assert "too large" in skipped["c/AGENTS.md"]
    assert "src/a.py" not in skipped
    take("scratch")
    assert "scratch/AGENTS.md" in sources(book)


def test_links_and_includes_are_followed_once_and_only_inside(take, book):
    rules("../outside.md", "Never read this rule")
    write("AGENTS.md", f"- {TABS}\n\n@docs/more.md\n\n@../outside.md\n\n@docs/leak.md\n")
    write("docs/more.md", f"- {LOGS}\n\n@../AGENTS.md\n")
    links = {"CLAUDE.md": "AGENTS.md", "GEMINI.md": "../outside.md", "docs/leak.md": "../../outside.md"}
    for name, target in (links | {"docs/up": "..", "docs/CLAUDE.md": "CLAUDE.md"}).items():
        Path(name).symlink_to(target)
    summary = take()
    assert sources(book) == ["AGENTS.md", "docs/more.md"]
    assert ["outside the repository" in note["reason"] for note in summary["warnings"]] == [True, True]
    assert "out of the repository" in reasons(summary["skipped"])["GEMINI.md"]
    assert take("CLAUDE.md")["unchanged"] == 2


@pytest.mark.slow
def test_a_file_gives_the_same_however_it_was_saved(take, book):
    text = "# Café\n\n- Never say “naïve” to a customer\n- Always pay in €\n"
    write("AGENTS.md", text)
    take()
    for encoding, end in [("utf-8-sig", "\r\n"), ("utf-8", "\r"), ("utf-16", "\r\n"), ("cp1252", "\n")]:
        write("AGENTS.md", text.replace("\n", end).encode(encoding))
        assert take()["unchanged"] == 2


@pytest.mark.slow
def test_a_bad_file_keeps_its_entries_and_stops_no_other(take, cli, book):
    rules("AGENTS.md", TABS)
    take()
    write("AGENTS.md", f"- {LOGS}\n```\n- {TABS}\n")
    rules("CLAUDE.md", LOGS)
    write("GEMINI.md", "- café\n".encode() + b"- caf\xe9\n")
    assert "Save it as UTF-8" in reasons(take(status=1)["failed"])["GEMINI.md"]
    assert "line 2" in reasons(take(status=1)["failed"])["AGENTS.md"]
    assert live(book).keys() == {TABS, LOGS}
    assert "AGENTS.md: line 2" in cli("AGENTS.md", status=2)
    assert "nowhere" in cli("CLAUDE.md", "nowhere", status=2)
    os.mkfifo("pipe.json")
    assert "not a regular file" in cli("pipe.json", status=2)


def test_a_bad_row_holds_back_retractions_and_an_unknown_column_does_not(take, book):
    write("rows.csv", f"text,kind,owner\n{TABS},fact,ana\n{LOGS},fact,bo\n{LOGS},fact,bo\n")
    take("rows.csv")
    write("rows.csv", f"text,kind,owner\n{TABS},fact,ana\n{LOGS},fcat,bo\n")
    assert take("rows.csv", status=1)["retracted"] == 0
    write("rows.csv", f"text,kind,owner\n{TABS},fact,ana\n")
    take("rows.csv")
    assert live(book).keys() == {TABS}


def test_secrets_are_redacted_in_every_field_and_never_shown(take, cli, book):
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    write("rows.jsonl", json.dumps({"text": f"Deploy with {secret}", "why": secret, "tags": [secret], secret: 1}))
    summary = take("rows.jsonl")
    assert [note["source"] for note in summary["redacted"]] == ["rows.jsonl"]
    assert secret[8:20].lower() not in f"{summary}{cli('rows.jsonl')}{list(book.entries())}".lower()
    assert len(live(book)) == 1


@pytest.mark.slow
def test_an_edit_supersedes_a_removal_retracts_and_both_can_be_undone(take, book):
    rules("AGENTS.md", TABS, RETRY, LOGS)
    take()
    before = live(book)
    rules("AGENTS.md", RETRY_MORE, TABS)
    take()
    assert book.get(before[RETRY].id).superseded_by == live(book)[RETRY_MORE].id
    assert book.get(before[LOGS].id).status == "retracted"
    assert live(book)[TABS].id == before[TABS].id
    rules("AGENTS.md", TABS, RETRY, LOGS)
    take()
    assert live(book).keys() == {TABS, RETRY, LOGS}


@pytest.mark.slow
def test_an_edit_that_stays_in_a_conflict_is_warned_of(take, book):
    rules("CLAUDE.md", RETRY)
    take()
    (conflict,) = book.contradict(live(book)[RETRY].id, "Retry only once").conflicts
    rules("CLAUDE.md", RETRY_MORE)
    assert f"resolve {conflict.id} --dismiss" in take()["warnings"][0]["reason"]


def test_a_named_memory_folder_outside_the_repository_is_read(take, book):
    note = write("../memory/logs.md", f"---\nname: logs\ntype: feedback\n---\n{LOGS}\n").resolve()
    take("../memory")
    assert sources(book) == [note.as_posix()]
    note.unlink()
    assert take("../memory")["retracted"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"kind": "pitfall"},
        {"topic": "style"},
        {"value": "Tabs"},
        {"value": "spaces"},
        {"paths": ("src/**",)},
        {"tags": ("make",)},
        {"forbid": ("expandtab",)},
        {"valid_until": datetime(2100, 1, 1, tzinfo=UTC)},
        {"link": ("make", "needs", "tabs")},
        {"why": "Make insists"},
    ],
    ids=str,
)
def test_an_import_foresees_what_the_rules_take_for_a_repeat(book, more):
    pairs = [({}, more), (more, {}), ({"value": "tabs"}, more)]
    for number, pair in enumerate(pairs):
        known, new = (Statement("a.md", f"{TABS} ({number})", **fields) for fields in pair)
        book.remember(**arguments_of(known))
        assert adds_nothing(new, known) == book.remember(**arguments_of(new)).repeat


def test_a_file_of_records_adds_changes_and_drops_a_forbid(take, book):
    for cell, items in [("", []), ("pickle", ["pickle"]), ("pickle\nre:a|b", ["pickle", "re:a|b"]), ("", [])]:
        write("rules.csv", f'text,kind,forbid\nCache with JSON,decision,"{cell}"\n')
        take("rules.csv")
        assert [entry.forbid for entry in book.entries()] == [items]


def test_a_dry_run_writes_nothing(cli, book):
    rules("AGENTS.md", TABS, LOGS)
    assert "2 added" in cli(".", "--dry-run")
    assert book.status().seq == 0


def test_a_rule_in_two_files_lasts_while_either_has_it(take, book):
    rules("AGENTS.md", TABS, LOGS)
    rules("CLAUDE.md", TABS)
    assert take()["repeated"] == 1
    Path("AGENTS.md").unlink()
    take()
    assert (list(live(book)), sources(book)) == ([TABS], ["CLAUDE.md"])
    assert "entry.endorsed" not in {event.type for event in book.history()}


@pytest.mark.slow
def test_renamed_files_and_changed_globs(take, book):
    rules(".cursor/rules/a.mdc", TABS, RETRY, globs="src/**")
    take()
    old = live(book)[RETRY]
    Path(".cursor/rules/a.mdc").unlink()
    for globs in ("src/**,lib/**", "lib/**", "", "src/**"):
        rules(".cursor/rules/b.mdc", TABS, RETRY_MORE, globs=globs or "**")
        take()
        assert [(e.source, ",".join(e.paths)) for e in book.entries()] == [(".cursor/rules/b.mdc", globs)] * 2
    assert book.get(old.id).status == "superseded"


@pytest.mark.slow
@pytest.mark.parametrize("how", ["supersede", "link", "retract", "erase", "settle"])
def test_what_people_ended_in_the_book_is_not_brought_back(take, book, how):
    rules("AGENTS.md", TABS, RETRY)
    take()
    entry = live(book)[RETRY].id
    if how == "settle":
        rival = book.contradict(entry, "Never retry", wait=0)
        book.resolve(rival.conflicts[0].id, keep=rival.id)
    elif how == "link":
        book.supersede(entry, by=live(book)[TABS].id, wait=0)
    else:
        getattr(book, how)(entry, *["Never retry"] * (how == "supersede"))
    seq = book.status().seq
    assert "stays so" in reasons(take()["skipped"])["AGENTS.md"]
    assert not [event for event in book.history(after=seq) if event.type.startswith("entry.re")]
    assert RETRY not in live(book)
    rules("AGENTS.md", TABS, RETRY_MORE)
    take()
    assert RETRY_MORE in live(book)


@pytest.mark.slow
def test_other_entries_are_never_touched(take, book):
    book.decide(TABS, wait=0)
    for source in ("the meeting", "https://example.com/notes.md"):
        book.remember(f"Heard at {source}", source=source, wait=0)
    rules("a/AGENTS.md", LOGS)
    rules("notes.md", RETRY, TABS)
    take("a", "notes.md")
    seq = book.status().seq
    take()
    Path("a/AGENTS.md").unlink()
    rules("b/README.md")
    take("b")
    assert book.status().seq == seq
    assert take("a")["retracted"] == 1


@pytest.mark.slow
def test_superseded_records_are_linked_through_chains_in_any_order(take, book):
    record(3, by(1)), record(1, by(4)), record(4)
    take("docs/adr")
    record(2, by(3))
    take("docs/adr")
    assert sources(book) == ["docs/adr/0004-way.md"]
    assert entry_of(book, 3).superseded_by == entry_of(book, 1).id
    assert entry_of(book, 1).superseded_by == entry_of(book, 2).superseded_by == entry_of(book, 4).id
    held = entry_of(book, 4).id
    record(4, by(5)), record(5)
    take()
    assert book.get(held).superseded_by == entry_of(book, 5).id


@pytest.mark.slow
def test_records_that_are_not_in_force_are_never_written(take, book):
    record(1, "Rejected"), record(2, by(1)), record(3, by(9)), record(4, by(5)), record(5, by(4))
    assert len(take()["skipped"]) == 5
    assert book.status().seq == 0
    for status, expected in (("Accepted", ["docs/adr/0006-way.md"]), ("Deprecated", [])) * 2:
        record(6, status)
        take()
        assert sources(book) == expected


@pytest.mark.slow
def test_a_record_named_alone_is_still_superseded_by_its_neighbour(take, book):
    old = record(1)
    new = record(2, "Accepted\n\nSupersedes [1. Way 1](0001-way.md)")
    take(str(old))
    assert sources(book) == []
    take(str(new))
    take(str(old))
    new.write_text("<<<<<<< HEAD")
    take(status=1)
    assert sources(book) == ["docs/adr/0002-way.md"]


def test_a_record_whose_successor_was_erased_is_left_out(take, book):
    record(2)
    take()
    book.erase(entry_of(book, 2).id)
    record(1, by(2))
    take()
    assert sources(book) == []


def test_an_import_that_was_cut_short_is_finished_by_the_next(take, cli, book, monkeypatch):
    def lose_the_node(*arguments, **options):
        raise Unavailable("the node is gone")

    record(1, by(2)), record(2, by(3)), record(3)
    with monkeypatch.context() as patch:
        patch.setattr(PlanWriter, "_supersede", lose_the_node)
        cli(".", status=1)
    take()
    assert sources(book) == ["docs/adr/0003-way.md"]


@pytest.mark.slow
def test_refusals_are_reported_and_stop_nothing_else(take, cli, book):
    rules("AGENTS.md", TABS, RETRY)
    record(1)
    take()
    book.pin(live(book)[RETRY].id)
    book.pin(entry_of(book, 1).id)
    rules("AGENTS.md", RETRY_MORE, LOGS)
    record(1, by(2)), record(2)
    assert len(take(".", "--agent", "bob", "--role", "writer", status=1)["refused"]) == 3
    assert live(book).keys() >= {TABS, RETRY, LOGS}


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_watch_keeps_the_book_in_step(book, ending):
    def wait_for(texts):
        deadline = time.monotonic() + 20
        while live(book).keys() != texts:
            assert time.monotonic() < deadline
            assert watch.poll() is None
            time.sleep(0.05)

    rules("AGENTS.md", TABS)
    with subprocess.Popen([PROGRAM, "import", "AGENTS.md", "--watch"], stderr=subprocess.PIPE, text=True) as watch:
        try:
            wait_for({TABS})
            rules("saved.tmp", LOGS).replace("AGENTS.md")
            wait_for({LOGS})
        finally:
            watch.send_signal(ending)
        assert "Traceback" not in watch.communicate(timeout=20)[1]
    assert watch.returncode == 0
