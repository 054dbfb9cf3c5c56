"""A file in a bad state changes nothing, and conflicts follow the files. See docs/import-and-export.md."""

import subprocess
from pathlib import Path

import pytest

import minutebook
from minutebook.client.git import Git
from minutebook.files.git.staleness import compare
from minutebook.files.importer.run import import_paths
from support.checkouts import live, reasons, record, rules, write

pytestmark = pytest.mark.usefixtures("repository")

PNPM, NPM, TABS = "Install packages with pnpm", "Install packages with npm", "Always indent Makefiles with tabs"
MERGE = f"<<<<<<< HEAD\n- {PNPM}\n=======\n- {NPM}\n>>>>>>> topic\n"


def git(*arguments, check=True):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments], check=check)


@pytest.fixture
def conflict(take, book):
    rules("AGENTS.md", TABS, PNPM)
    write("CLAUDE.md", f"## Tools\n\n- {NPM}\n")
    take()
    return book.contradict(live(book)[PNPM].id, by=live(book)[f"Tools: {NPM}"].id).conflicts[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "empty"),
        ("\ufeff \n\n", "empty"),
        (f"- {TABS}\n\n```sh\nmake\n\n- {PNPM}\n", "line 3: a code fence"),
        (f"```sh\nmake\n\n- {TABS}\n- {PNPM}\n\n```py\nx\n```\n", "line 1: a code fence"),
        (f"```\nmake\n\n- {TABS}\n- {PNPM}\n\n```\nx\n```\n", "line 1: a code fence"),
        (f"- {TABS}\n{MERGE}", "line 2: it is in the middle of a merge"),
        (f"- {TABS}\n>>>>>>> topic\n", "middle of a merge"),
    ],
)
def test_a_file_that_cannot_be_read_whole_changes_nothing(take, book, conflict, text, said):
    seq = book.status().seq
    write("AGENTS.md", text)
    summary = take(status=0 if said == "empty" else 1)
    assert said in reasons(summary["skipped"] + summary["failed"])["AGENTS.md"]
    assert book.status().seq == seq


@pytest.mark.slow
@pytest.mark.parametrize("name", ["docs/adr/0001-way.md", "rows.csv"])
def test_no_reader_takes_a_file_in_mid_merge(take, book, name):
    record(1), write("rows.csv", f"text\n{TABS}\n")
    take(".", "rows.csv")
    seq = book.status().seq
    write(name, Path(name).read_text() + MERGE)
    assert "merge" in reasons(take(".", "rows.csv", status=1)["failed"])[name]
    assert book.status().seq == seq


@pytest.mark.slow
def test_marks_in_a_fence_are_an_example_unless_git_is_merging(take, book):
    write("AGENTS.md", f"Never commit this:\n```\n{MERGE}```\n")
    assert take()["added"] == 1
    for branch, command in (("main", "a"), ("topic", "b"), ("main", "c")):
        git("checkout", "-q", *["-B"] * (command != "c"), branch)
        write("AGENTS.md", f"Run:\n```\n{command}\n```\n")
        git("add", "."), git("commit", "-qm", command)
    git("merge", "-q", "topic", check=False)
    assert "merge" in reasons(take(status=1)["failed"])["AGENTS.md"]


@pytest.mark.slow
def test_a_file_left_without_rules_says_that_they_are_retracted(take, book):
    rules("AGENTS.md", TABS)
    take()
    write("AGENTS.md", "# Rules\n")
    summary = take()
    assert (summary["skipped"], live(book)) == ([], {})
    assert "retracted" in reasons(summary["warnings"])["AGENTS.md"]


@pytest.mark.slow
@pytest.mark.parametrize("order", [["AGENTS.md"], ["AGENTS.md", "CLAUDE.md"], ["CLAUDE.md", "AGENTS.md"]])
def test_a_rule_that_returns_brings_its_dispute_back(take, book, conflict, order):
    book.comment(conflict.id, "The lock file is pnpm's")
    texts = {name: Path(name).read_text() for name in order}
    for name in sorted(order):
        Path(name).unlink()
        take()
    assert book.conflicts() == []
    for name in order:
        write(name, texts[name])
        take()
    (again,) = book.conflicts()
    assert (again.id, len(again.comments)) == (conflict.id, 1)
    assert {side.text: side.status for side in again.entries} == {PNPM: "contested", f"Tools: {NPM}": "contested"}


@pytest.mark.slow
def test_a_dispute_that_was_dismissed_does_not_return(take, book, conflict):
    for is_dismissed in (False, True):
        if is_dismissed:
            book.resolve(conflict.id, dismiss=True)
        for texts in ([TABS], [TABS, PNPM]):
            rules("AGENTS.md", *texts)
            take()
        assert len(book.conflicts()) == (not is_dismissed)


@pytest.mark.slow
@pytest.mark.parametrize("agreeing", [PNPM, "Install packages with **pnpm**.", "Install all packages with pnpm"])
def test_an_edit_that_agrees_ends_the_conflict_and_undoing_it_brings_that_back(take, book, conflict, agreeing):
    old = live(book)[f"Tools: {NPM}"]
    write("CLAUDE.md", f"## Tools\n\n- {agreeing}\n")
    summary = take()
    assert (book.conflicts(), summary["warnings"], summary["conflicts_ended"]) == ([], [], 1)
    assert book.get(old.id).superseded_by == live(book)[f"Tools: {agreeing}"].id
    write("CLAUDE.md", f"## Tools\n\n- {NPM}\n")
    take()
    assert [each.id for each in book.conflicts()] == [conflict.id]


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit",
    ["## Tools\n- Install all packages with npm", "## Tools\n- Install packages with yarn", f"## Never\n- {PNPM}"],
)
def test_an_edit_that_does_not_agree_keeps_the_conflict(take, book, conflict, edit):
    write("CLAUDE.md", edit)
    take()
    assert [each.id for each in book.conflicts()] == [conflict.id]


@pytest.mark.slow
def test_the_judge_sees_agreement_in_other_words(detecting_node, book_name):
    rules("AGENTS.md", "The request timeout is 30 seconds.")
    rules("CLAUDE.md", "The request timeout is 60 seconds.")
    with minutebook.connect(book_name, "alice", url=detecting_node.url, token=detecting_node.token) as book:
        for text, conflicts in [(None, 1), ("is now 60 seconds", 1), ("is now set to 30 s", 0)]:
            if text:
                rules("CLAUDE.md", f"The request timeout {text}.")
            import_paths(book, [Path()])
            book.sync()
            assert len(book.conflicts()) == conflicts


def test_an_imported_rule_does_not_go_stale_with_its_code(take, book):
    rules("src/AGENTS.md", TABS), write("src/a.py", "")
    git("add", "."), git("commit", "-qm", "start")
    take()
    with minutebook.connect(book.name, "bob") as bob:
        own = bob.decide("Orders are immutable", paths=["src/**"], wait=0)
    write("src/a.py", "\n")
    git("commit", "-qam", "a blank line")
    assert [entry.id for entry in compare(book, Git(Path.cwd())).stale] == [own.id]


@pytest.mark.slow
@pytest.mark.parametrize("moved_to", ["AGENTS.md", "CLAUDE.md"])
def test_an_erased_rule_stays_out_whoever_imports_its_file(take, book, monkeypatch, moved_to):
    path = rules("AGENTS.md", TABS, PNPM)
    take()
    book.erase(live(book)[PNPM].id)
    book.sync()
    path.rename(moved_to)
    monkeypatch.setenv("MINUTEBOOK_AGENT", "bob")
    assert "erased from the book, and stays so" in reasons(take()["skipped"])[moved_to]
    assert list(live(book)) == [TABS]


@pytest.mark.slow
def test_a_rule_that_is_edited_into_an_erased_one_is_retracted(take, book):
    rules("AGENTS.md", TABS, NPM)
    take()
    rules("AGENTS.md", TABS, PNPM)
    take()
    book.erase(next(entry.id for entry in book.entries(status="superseded")))
    rules("AGENTS.md", TABS, NPM)
    take()
    assert list(live(book)) == [TABS]


@pytest.mark.slow
@pytest.mark.parametrize(
    "scope", [{"text": "Install the web app's packages with pnpm"}, {"text": PNPM, "paths": "web/**"}]
)
def test_a_narrowed_rule_stays_narrowed_for_as_long_as_its_file_has_it(take, book, conflict, scope):
    narrowed = book.resolve(conflict.id, narrow={live(book)[PNPM].id: scope})
    take()
    assert (book.get(narrowed.id).status, book.get(narrowed.id).source) == ("active", "AGENTS.md")
    rules("AGENTS.md", TABS)
    take()
    assert book.get(narrowed.id).status == "retracted"
