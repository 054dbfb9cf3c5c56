"""Each command, for people and for scripts. Most run in this process, against a real node, to save start-ups."""

import io
import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import minutebook
from minutebook.cli.program import program
from minutebook.cli.progress import with_progress
from minutebook.model.records import Progress
from support import wait_until
from support.nodes import PROGRAM, run

HOSTILE = "[bold]x[/nothing] :smile: \x1b]0;title\x07\x1b[2J\x9b\r\u202e"


def dispute(book, topic="db"):
    book.decide(f"Repository layer for {topic}", topic=topic)
    with minutebook.connect(agent="bob") as bob:
        conflict = bob.decide(f"Raw SQL for {topic}", topic=topic).conflicts[0]
    book.sync()  # Bob's reading of the other side is an event too
    return conflict


def on_a_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    with subprocess.Popen([PROGRAM, *arguments], stdout=theirs, env=inherited | {"TERM": "xterm"} | environment):
        os.close(theirs)
        output = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):  # Linux ends the output with EIO
            while chunk := terminal.read(4096):
                output += chunk
    return output.decode()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "status", "for_people", "for_scripts"),
    [
        ("decide ORM --topic db", 0, "minutebook resolve {c}", lambda r: len(r["conflicts"][0]["entries"]) == 3),
        ("remember Flaky --kind pitfall", 0, "Recorded e", lambda r: r["seq"] == 5),
        ("remember-many", 0, "Recorded 0", lambda r: r == []),
        ("supersede {a} ORM", 0, "Superseded {a} with e", lambda r: r["id"]),
        ("contradict {a} No", 0, "Disputed {a} with e", lambda r: r["conflicts"]),
        ("endorse {b}", 0, "Endorsed {b}", lambda r: r["seq"] == 5),
        ("retract {a} --why Oops", 0, "Retracted {a}", lambda r: r["conflicts"] == []),
        ("recall repository", 0, "Raw SQL", lambda r: [e["status"] for e in r] == ["contested"] * 2),
        ("get {a} --as-of 1", 0, "active", lambda r: (r["agent"], r["superseded_by"]) == ("alice", None)),
        ("entries --author bob", 0, "{b}  contested", lambda r: [e["agent"] for e in r] == ["bob"]),
        ("entries --as-of 2h", 0, "No such entries", lambda r: r == []),
        ("entries --as-of 2999-01-01", 0, "{a}", lambda r: len(r) == 2),
        ("check ORM --topic db", 3, "{b}", lambda r: len(r) == 2),
        ("check ORM --topic ui", 0, "Found nothing", lambda r: r == []),
        ("history {b}", 0, "conflict.opened", lambda r: r[0]["type"] == "entry.recorded"),
        ("conflicts", 0, "Conflict {c}", lambda r: r[0]["reason"]),
        ("conflicts --check", 3, "Conflict {c}", lambda r: len(r) == 1),
        ("conflicts --check --as-of 1", 0, "No open conflicts", lambda r: r == []),
        ("conflict {c}", 0, "2. {b}", lambda r: r["status"] == "open"),
        ("resolve {c} --keep {a}", 0, "alice kept {a}", lambda r: r["conflicts"][0]["status"] == "resolved"),
        ("resolve {c} --merge Both", 0, "merged the sides", lambda r: r["conflicts"][0]["kept"] == r["id"]),
        ("resolve {c} --dismiss", 0, "dismissed it", lambda r: r["conflicts"][0]["status"] == "dismissed"),
        ("comment {c} Hm --backs {b}", 0, "backing {b}: Hm", lambda r: r["conflicts"][0]["comments"]),
        ("books", 0, "book-", lambda r: r[0]["seq"]),
        ("sync", 0, "up to date at seq 4", lambda r: r["seq"] == 4),
        ("rebuild", 0, "from 4 events", lambda r: r["seq"] == 4),
        ("verify", 0, "equal a replay", lambda r: r["ok"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_command_answers_people_and_scripts(cli, book, command, status, for_people, for_scripts):
    conflict = dispute(book)
    ids = {"a": conflict.entries[0].id, "b": conflict.entries[1].id, "c": conflict.id}
    arguments = command.format(**ids).split()
    if "--key" in cli(arguments[0], "--help"):
        arguments += ["--key", "k"]  # so that the second run is the same write
    assert for_people.format(**ids) in cli(*arguments, status=status)
    assert for_scripts(cli(*arguments, "--json", status=status))


def test_a_second_ruling_fails_until_the_conflict_is_reopened(cli, book):
    conflict = dispute(book)
    cli("resolve", conflict.id, "--keep", conflict.entries[0].id)
    assert "already resolved" in cli("resolve", conflict.id, "--dismiss", status=1)
    assert f"{conflict.id}  open" in cli("reopen", conflict.id)


@pytest.mark.parametrize(
    ("arguments", "stdin", "status", "cause"),
    [
        (["decide", " "], b"", 2, "text is blank"),
        (["decide", "-"], b"caf\xe9", 2, "not valid UTF-8"),
        (["decide", "x", "--book", "../x"], b"", 2, "not a book name"),
        (["entries", "--as-of", "teatime"], b"", 2, "teatime"),
        (["get", "e999abc", "--json"], b"", 1, "e999abc"),
        (["review", "--json"], b"", 2, "for people"),
        (["--book", "other", "decide", "x"], b"", 2, "No such option"),
        (["frobnicate"], b"", 2, "No such command"),
        (["remember-many", "missing.jsonl"], b"", 2, "missing.jsonl"),
        (["remember-many"], b'{"text": "a"}\n\n{"text": ', 2, "line 3"),
        (["remember-many"], b'{"text": "a"}\n\n{"text": ""}', 2, "line 3: text is blank"),
        (["remember-many"], b'[{"text": "a"}, {"txt": "b"}]', 2, "item 1"),
        (["remember-many"], b'[\n{"text": "a"},\n{text: "b"}\n]', 2, "line 3"),
    ],
)
def test_a_failure_is_named_on_standard_error_and_changes_nothing(cli, book, arguments, stdin, status, cause):
    assert cause in cli(*arguments, stdin=stdin, status=status)
    assert book.status().seq == 0


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [[b"caf\xe9"], ["x", "--agent", b"\xff"]])
def test_bytes_that_are_not_unicode_are_refused_in_arguments(book, arguments):
    result = run("decide", *arguments)
    assert result.returncode == 2
    assert "not valid Unicode" in result.stderr


@pytest.mark.slow
def test_a_closed_standard_input_is_an_empty_one(book):
    assert run("decide", "-", preexec_fn=lambda: os.close(0)).stderr == "Error: text is blank\n"


@pytest.mark.slow
def test_the_last_day_of_all_can_be_shown_in_any_time_zone(book):
    written = book.decide("For ever", valid_until="9999-12-31T23:00Z")
    assert "9999-12-31 23:00:00+00:00" in run("get", written.id, env={"TZ": "JST-9"}).stdout


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content", ['{"text": "é\u2028a"}\r\n\r\n', ' [{"text": "é\u2028a"}]', '{\n  "text": "é\u2028a"\n}\n']
)
def test_remember_many_reads_files_as_people_save_them(cli, book, content, encoding):
    Path("items").write_bytes(content.encode(encoding))
    assert cli("remember-many", "items") == "Recorded 1\n"
    assert [entry.text for entry in book.entries()] == ["é\u2028a"]


@pytest.mark.slow
def test_a_text_too_long_for_an_argument_comes_through_standard_input(cli, book):
    receipt = cli("decide", "-", "--json", "--agent", "Senior Data Analyst", stdin=("数" * 200_000 + "\n").encode())
    entry = book.get(receipt["id"])
    assert (entry.text, entry.agent) == ("数" * 200_000, "Senior Data Analyst")


@pytest.mark.slow
def test_review_keeps_merges_dismisses_comments_skips_and_undoes(cli, book):
    kept, *_ = [dispute(book, topic) for topic in "abcd"]
    output = cli("review", stdin=b"9\nc\n\xff\n1\n\nu\n2\nFaster\nm\nBoth\n\nc\nHm\nd\n\ns\n")
    assert "Type the number of a side" in output
    assert "not valid Unicode" in output
    assert output.endswith("Open conflicts: 1.\n")
    found = book.conflicts("all")
    assert [conflict.resolution for conflict in found] == ["keep", "merge", "dismiss", None]
    assert (found[0].kept, found[0].why, found[2].comments[0].text) == (kept.entries[1].id, "Faster", "Hm")
    assert cli("review").endswith("Open conflicts: 1.\n")


@pytest.mark.slow
def test_review_does_not_rule_on_a_side_that_it_has_not_shown(book):
    dispute(book)
    with subprocess.Popen([PROGRAM, "review"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as review:
        next(line for line in review.stdout if "Raw SQL" in line)
        book.decide("An ORM", topic="db")
        output, _ = review.communicate("1\n\n")
    assert "An ORM" in output.partition("Not done")[2]
    assert [len(conflict.entries) for conflict in book.conflicts()] == [3]


@pytest.mark.slow
def test_long_work_shows_its_progress_on_a_terminal_and_returns_its_result(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    assert with_progress("Rebuilding", lambda: wait_until(lambda: "25%" in terminal.getvalue()), lambda: Progress(1, 4))


@pytest.mark.slow
def test_text_is_never_markup_or_an_escape(cli, book):
    first = book.decide(HOSTILE, topic="[/t]", why=HOSTILE)
    (conflict,) = book.decide(HOSTILE + "!", topic="[/t]").conflicts
    book.comment(conflict.id, HOSTILE)
    for arguments in (["get", first.id], ["entries"], ["history"], ["recall", "x"], ["conflicts"], ["review"]):
        output = cli(*arguments)
        assert r"[bold]x[/nothing] :smile: \x1b]0;title\x07\x1b[2J\x9b" in output
        assert output.replace("\n", "").isprintable()
    assert cli("get", first.id, "--json")["text"] == HOSTILE


@pytest.mark.slow
@pytest.mark.parametrize("command", ["entries", "conflicts"])
def test_colour_is_for_a_terminal_that_wants_it(cli, book, command):
    dispute(book)
    assert "\x1b[33m" in on_a_terminal(command)
    assert "\x1b" not in on_a_terminal(command, NO_COLOR="1") + cli(command)


@pytest.mark.slow
def test_a_table_on_a_narrow_terminal_still_shows_the_text(book):
    with minutebook.connect(agent="Senior Data Analyst, payments") as analyst:
        analyst.remember("Idempotency", kind="preference", topic="payments.retries.and.timeouts")
    for command in ("entries", "history"):
        assert "Idempotency" in on_a_terminal(command, COLUMNS="70")


@pytest.mark.slow
def test_watch_prints_json_lines_and_resumes_by_name(book):
    book.subscribe("w").close()
    for text in ("One", "Two"):
        book.remember(text)
        command = [PROGRAM, "watch", "--name", "w"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as watch:
            next(line for line in watch.stdout if json.loads(line)["text"] == text)
            watch.send_signal(signal.SIGTERM)
            assert watch.stderr.read() == b""


def test_output_to_a_full_disk_fails_in_one_line(book):
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run([PROGRAM, "entries"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (1, "Error: [Errno 28] No space left on device\n")


def test_every_command_is_listed_and_has_an_example(cli):
    overview = cli("--help")
    for name in program.list_commands(None):
        assert f"\n  {name} " in overview
        assert f"minutebook {name}" in cli(name, "--help").partition("\n")[2]


def test_the_help_opens_with_ten_commands_and_gives_every_other_one_line_under_a_heading(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    overview = cli("--help")
    sections = re.findall(r"(?m)^(\S.*):\n((?:  .*\n)+)", overview)
    listed = {title: [line.split()[0] for line in lines.splitlines()] for title, lines in sections}
    del listed["Options"]

    first = ["demo", "init", "install", "decide", "recall", "supersede", "conflicts", "review", "ui", "doctor"]
    assert next(iter(listed.items())) == ("Start here", first)
    assert overview[: overview.index("\n  doctor ")].count("\n") < 15
    assert sorted(name for names in listed.values() for name in names) == sorted(program.list_commands(None))
    assert max(map(len, listed.values())) == len(first)


@pytest.mark.slow
def test_the_demo_tells_the_story_and_leaves_nothing_behind(home, nats_url, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    result = run("demo", *(["--nats", nats_url] if nats_url else []), env={"TMPDIR": str(scratch)})
    assert result.returncode == 0, result.stderr
    for line in ("JetStream" if nats_url else "SQLite", "carol hears conflict.opened", "dana kept", "equal a replay"):
        assert line in result.stdout
    assert 0 < result.stdout.find("Denied, before the file changes") < result.stdout.find("Allowed, and on record")
    assert not home.exists()
    assert list(scratch.iterdir()) == []
