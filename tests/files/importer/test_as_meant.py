"""What each tool would make of a team's files is what an import makes of them. See docs/import-and-export.md."""

import json
from pathlib import Path

import pytest

import minutebook
from minutebook.files.importer.run import import_paths
from minutebook.model import routes
from support.checkouts import live, reasons, rules, sources, write

pytestmark = pytest.mark.usefixtures("repository")

LINES = Path(__file__).with_name("imports.jsonl").read_text("utf-8").splitlines()
CASES = {case["case"]: case["files"] for case in map(json.loads, LINES)}
TABS = "Always indent Makefiles with tabs"


def lay_out(case):
    for name, text in CASES[case].items():
        write(name, text)


def governed(book, *paths):
    return [path for path in paths if book.governing(path)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "expected"),
    {
        "prohibition-lost": {
            "Database: Things you must never do: Drop a column in the same release that stops using it": [],
            "Database: Things you must never do: Run migrations from a laptop against production": [],
            "Git: Never do any of the following. Force-push to main": [],
        },
        "include-loses-scope": {"Amounts are whole pence.": ["services/billing"]},
        "include-from-root": {"Dates are written in ISO form.": []},
        "windsurf-cline-rules": {"Use tabs in Makefiles.": [], "Handlers return typed responses.": ["api/**/*.py"]},
        "asciidoc-records": {
            "Keep orders in SQLite\n\nOrders are kept in SQLite.\n\n## Context\n\nWe have one small server.": []
        },
        "cursor-front-matter-twice": {"Switches: Name each switch in kebab case.": ["web/switches.ts"]},
        "heading-glob-mangled": {"Rules for `src/**/*.ts`: Export one thing from each file.": []},
        "bracket-folder": {"Pages here are rendered on demand.": ["app/[slug]"]},
        "cursor-manual-rule": {},
    }.items(),
)
def test_small_cases(take, book, case, expected):
    lay_out(case)
    summary = take()
    assert {entry.text: entry.paths for entry in book.entries()} == expected
    assert {entry.kind for entry in book.entries()} <= {"decision"}
    assert (summary["warnings"], len(summary["skipped"])) == ([], 0 if expected else 1)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["false-conflict-list-items", "false-conflict-same-rule"])
def test_small_cases_raise_nothing(detecting_node, book_name, case):
    lay_out(case)
    with minutebook.connect(book_name, "alice", url=detecting_node.url, token=detecting_node.token) as book:
        assert import_paths(book, [Path()]).added > 1
        book.sync()
        assert (book.conflicts(), book.suspicions()) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "front", "governs"),
    [
        (".claude/rules/a.md", "paths: '*.md'", ["a.md"]),
        (".clinerules/a.md", "paths:\n  - '*.md'", ["a.md"]),
        (".github/instructions/a.instructions.md", "applyTo: '*.md'", ["a.md"]),
        (".cursor/rules/a.mdc", "globs: *.md", ["a.md", "web/a.md", "web/s/a.md", "web/[slug]/a.md"]),
        (".devin/rules/a.md", "trigger: glob\nglobs: web/*.md", ["web/a.md"]),
        ("web/.claude/rules/a.md", "paths: '*.md'", ["web/a.md"]),
        (".claude/skills/docs/SKILL.md", "name: docs\npaths: web/s/**", ["web/s/a.md"]),
        (".claude/rules/a.md", "paths: web/[slug]/*.md", ["web/[slug]/a.md"]),
        ("web/[slug]/AGENTS.md", "", ["web/[slug]/a.md"]),
    ],
)
def test_what_a_file_governs(take, book, name, front, governs):
    write(name, f"---\n{front}\n---\n- {TABS}\n")
    take()
    assert governed(book, "a.md", "web/a.md", "web/s/a.md", "web/[slug]/a.md") == governs


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "front", "condition"),
    [
        (".cursor/rules/a.mdc", "description: Writing poems\nglobs:\nalwaysApply: false", "Writing poems"),
        (".github/instructions/poems.instructions.md", "name: poems", "poems"),
        (".windsurf/rules/a.md", "trigger: model_decision\ndescription: Poems.\nglobs: '*.md'", "Poems"),
        (".agents/skills/poems/SKILL.md", "name: poems\ndescription: Use when asked for a poem.", "poems"),
    ],
)
def test_a_rule_on_request_keeps_its_condition_and_is_in_no_other_brief(take, book, name, front, condition):
    write(name, f"---\n{front}\n---\n- Always answer in rhyming verse.\n")
    rules("AGENTS.md", TABS)
    take()
    assert f"On request ({condition}): Always answer in rhyming verse." in live(book)
    assert [hit.text for hit in book.brief("Fix the build", paths=["a.md"])] == [TABS]
    assert book.recall("rhyming verse")[0].source == name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "front"), [(".windsurf/rules/a.md", "trigger: manual"), (".cline/rules/a.md", "paths: []")]
)
def test_a_manual_rule_is_skipped_unless_it_is_named(take, book, name, front):
    write(name, f"---\n{front}\n---\n- {TABS}\n")
    assert "attaches it" in reasons(take()["skipped"])[name]
    take(name)
    assert list(live(book)) == [f"On request (a): {TABS}"]


def test_a_skill_that_is_the_coding_standard_stands(take, book):
    write("py/.github/skills/dev/SKILL.md", f"---\nname: dev\ndescription: >\n  Coding standards.\n---\n- {TABS}\n")
    rules("py/.github/skills/dev/AGENTS.md", "Never read this")
    rules("samples/skills/x/SKILL.md", "Never read that")
    take()
    assert [(entry.text, entry.kind, entry.paths) for entry in book.entries()] == [(TABS, "decision", ["py"])]


@pytest.mark.slow
def test_an_override_takes_the_place_of_its_neighbour_unless_that_is_included(take, book):
    rules("api/AGENTS.md", TABS)
    take()
    rules("api/AGENTS.override.md", "Always indent with spaces")
    assert "takes its place" in reasons(take()["warnings"])["api/AGENTS.md"]
    assert [(entry.source, entry.paths) for entry in book.entries()] == [("api/AGENTS.override.md", ["api"])]
    write("api/CLAUDE.md", "@AGENTS.md\n")
    take()
    assert sources(book) == ["api/AGENTS.md", "api/AGENTS.override.md"]


@pytest.mark.slow
def test_an_include_holds_wherever_its_includers_do(take, book):
    write("api/CLAUDE.md", "@../docs/a.md\n")
    write(".cursor/rules/web.mdc", "---\nglobs: web/**\n---\n@docs/a.md\n")
    write(".cursor/rules/manual.mdc", "---\nalwaysApply: false\n---\n@docs/poems.md\n")
    write("docs/a.md", "@b.md\n")
    write("docs/b.md", f"@a.md\n\n- {TABS}\n")
    rules("docs/poems.md", "Always rhyme")
    take()
    assert [(entry.text, sorted(entry.paths)) for entry in book.entries()] == [(TABS, ["api", "web/**"])]
    write("CLAUDE.md", "@/docs/b.md\n")
    take()
    assert live(book)[TABS].paths == []


def test_a_linked_file_governs_the_folder_of_its_link(take, book):
    rules("docs/api-rules.md", TABS)
    Path("api").mkdir()
    Path("api/AGENTS.md").symlink_to("../docs/api-rules.md")
    take()
    assert live(book)[TABS].paths == ["api"]


def test_a_walk_names_what_it_passes_over(take, cli, book):
    lookalikes = [".claude/commands/ship.md", ".clinerules/workflows/a.md", ".roo/rules/a.md", "docs/adr/0001-a.docx"]
    for name in [*lookalikes, "CONTRIBUTING.md", "README.md", "docs/included.md", "src/a.py"]:
        rules(name, TABS)
    write("AGENTS.md", "@docs/included.md\n")
    summary = take()
    assert sorted(reasons(summary["skipped"])) == sorted([*lookalikes, "CONTRIBUTING.md"])
    assert sorted(summary["passed_over"]) == sorted([*lookalikes, "CONTRIBUTING.md", "README.md"])
    assert "Passed over 7 files of other kinds, among them 6 documents: .claude/commands/ship.md" in cli(".")


def test_reference_text_is_recalled_and_never_pressed_on_anyone(take, book):
    glossary = "## Main classes\n\n- **`Kiln`** - Wraps one oven and its firing schedule\n"
    write("py/AGENTS.md", f"Instructions for AI coding agents working in the Python codebase.\n\n{glossary}")
    rules("py/CLAUDE.md", TABS)
    take()
    assert [entry.text for entry in book.entries(kind="decision")] == [TABS]
    assert [entry.text for entry in book.governing("py/kiln.py")] == [TABS]
    assert [hit.kind for hit in book.brief("Change the firing schedule of an oven")] == ["decision", "fact"]
    assert "`Kiln`" in book.recall("oven firing schedule")[0].text


def test_a_brief_has_a_long_records_title_and_short_statement(take, book):
    detail = "Each kiln reports its heat to the broker once a minute. " * 30
    decision = f"We will queue firings in NATS.\n\n### Detail\n\n{detail}"
    write("kilns/docs/adr/0001-a.md", f"# 1. Firing queue\n\n## Context\n\nJobs get lost.\n\n## Decision\n\n{decision}")
    take()
    (hit,) = book.brief("How often is the heat reported?")
    assert (hit.text, hit.paths) == ("Firing queue\n\nWe will queue firings in NATS.", ["kilns"])
    assert detail.strip() in book.get(hit.id).text


@pytest.mark.slow
def test_an_edit_brings_rules_and_no_reference_text(take, book):
    with minutebook.connect(book.name, "bob") as bob:
        bob._call(routes.CATCH_UP, session="one", start=True)
        write("py/AGENTS.md", f"- {TABS}\n\n## Main classes\n\n- **`Kiln`** - Wraps one oven and its schedule\n")
        take()
        update = bob._call(routes.CATCH_UP, session="one", prompt="the Kiln oven's schedule", paths=["py/kiln.py"])
    assert (TABS in update.text, "Kiln" in update.text, "did not fit" in update.text) == (True, False, False)
