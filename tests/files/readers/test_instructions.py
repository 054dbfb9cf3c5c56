"""Instruction files become one statement a rule."""

from pathlib import Path

import pytest

from minutebook.files.readers import instructions
from minutebook.files.readers.statements import Document
from minutebook.model.errors import Invalid

RULES = """\
# CLAUDE.md

This file provides guidance to Claude Code (claude.ai/code) when working with code in this repository.

[![CI](ci.svg)](https://example.com/ci)

- [Git](#git)
  - [Releases](#releases)

## 1. Git

Keep history clean. Never:
- force-push to main
- commit secrets,
  even old ones
  - nor in tests

<!-- - a rule that was dropped
```
-->

Run the tests with:

```sh
# not a heading

- not a rule @not/included.md <!-- kept -->
```

### Releases

To release:
1. Tag
2. Push

> **Warning:** tags cannot be moved.

## Architecture

| Folder | Holds |
|---|---|
| api | routes |

## Use tabs in every Makefile
"""


def read(text, source="CLAUDE.md"):
    return instructions.read(Document(Path("/repo", source), source, text))


def texts(text, source="CLAUDE.md"):
    return [statement.text for statement in read(text, source).statements]


def test_each_rule_is_a_statement_with_its_context_and_kind():
    assert [(statement.kind, statement.text) for statement in read(RULES).statements] == [
        ("decision", "Git: Keep history clean."),
        ("decision", "Git: Never: force-push to main"),
        ("decision", "Git: Never: commit secrets, even old ones\n- nor in tests"),
        (
            "procedure",
            "Git: Run the tests with:\n```sh\n# not a heading\n\n- not a rule @not/included.md <!-- kept -->\n```",
        ),
        ("procedure", "Git > Releases: To release:\n1. Tag\n2. Push"),
        ("pitfall", "Git > Releases: **Warning:** tags cannot be moved."),
        ("fact", "Architecture: Folder: api; Holds: routes"),
        ("decision", "Use tabs in every Makefile"),
    ]
    assert instructions.parse(Document(Path("a.md"), "a.md", RULES)).includes == []


@pytest.mark.parametrize("words", ["history", "force-push", "nor in", "not a heading", "Tag", "moved", "routes"])
def test_an_edit_changes_one_rule(words):
    assert len(set(texts(RULES)) - set(texts(RULES.replace(words, "other")))) == 1


def test_numbers_and_unseen_spaces_are_no_part_of_a_rule():
    assert texts("1. Use uv\n2. Use ruff") == texts("1. Use mypy\n2. Use uv\n3. Use ruff")[1:]
    assert texts(RULES.replace("\n", " \n").replace(" ", "\xa0")) == texts(RULES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Never**\n- a b\n- c d", ["Never: a b", "Never: c d"]),
        ("Name it so:\n\n> fix: thing", ["Name it so: fix: thing"]),
        (
            "Use let.\n\nBad:\n```\nvar a\n```\nGood:\n```\nlet a\n```",
            ["Use let.\nBad:\n```\nvar a\n```\nGood:\n```\nlet a\n```"],
        ),
        ("- Build:\n  ```\n  make\n\n  # all\n  ```\n- Rest", ["Build:\n```\nmake\n\n# all\n```", "Rest"]),
        ("<rules>\n- Use `<!-- a -->` here <!-- b -->\n</rules>", ["Use `<!-- a -->` here"]),
        ("## A\nUse this\n## B\n```\ncode\n```", ["A: Use this", "B:\n```\ncode\n```"]),
    ],
)
def test_shapes(text, expected):
    assert texts(text) == expected


def test_plain_text_has_a_rule_on_each_line():
    assert texts("    Use TypeScript\n    Avoid classes\n", ".cursorrules") == ["Use TypeScript", "Avoid classes"]


def test_includes_are_files_and_nothing_else():
    text = (
        "@AGENTS.md\n\nSee @docs/git.md.\n\n- Read @README (and @~/.claude/mine.md) first\n"
        "- Mail ana@example.md or @ana about @app.route, @pytest.mark.skip, @types/node and `@code.md`"
    )
    assert instructions.parse(Document(Path("a.md"), "a.md", text)).includes == [
        "AGENTS.md",
        "docs/git.md",
        "README",
        "~/.claude/mine.md",
    ]
    assert len(texts(text)) == 2


@pytest.mark.parametrize(
    ("source", "front", "paths"),
    [
        (".cursor/rules/a.mdc", "description: A: b\nglobs: *.ts,src/*.{js, jsx}", ("*.ts", "src/*.{js,jsx}")),
        (".cursor/rules/a.mdc", 'globs: ["a/**", "app/[id]/*"] # why', ("a/**", "app/[id]/*")),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", ()),
        ("web/.cursor/rules/a.mdc", "globs: *.ts, src/**", ("web/**/*.ts", "web/src/**")),
        (".claude/rules/a.md", "paths:\n  - 'api/**'\n  - lib/*.py", ("api/**", "lib/*.py")),
        (".github/instructions/a.instructions.md", 'applyTo: "**/*.ts,**/*.tsx"', ("**/*.ts", "**/*.tsx")),
        (".github/instructions/a.instructions.md", "applyTo: '**'", ()),
        ("services/api/AGENTS.md", "", ("services/api",)),
        (".claude/CLAUDE.md", "", ()),
        (".claude/rules/CLAUDE.md", "", ()),
        ("web/.github/AGENTS.md", "", ("web",)),
        (".github/workflows/AGENTS.md", "", (".github/workflows",)),
        (".claude/hooks/CLAUDE.md", "", (".claude/hooks",)),
        ("/elsewhere/CLAUDE.md", "", ()),
        ("docs/style.md", "", ()),
    ],
)
def test_paths(source, front, paths):
    [statement] = read(f"---\n{front}\n---\n- Use tabs", source).statements
    assert (statement.text, statement.paths) == ("Use tabs", paths)


def test_front_matter_that_never_ends_is_refused():
    with pytest.raises(Invalid, match="line 1"):
        read("---\nglobs: *.ts\n- Use tabs")


@pytest.mark.parametrize("kind", ["type: feedback", "metadata:\n  type: feedback"])
def test_a_note_is_one_memory(kind):
    text = f"---\nname: db\n{kind}\n---\nNo mocks.\n\n**Why:** they hid a bug.\n**How to apply:** in tests."
    [note] = read(text, "memory/db.md").statements
    assert (note.kind, note.text, note.why) == (
        "decision",
        "No mocks.\n\n**How to apply:** in tests.",
        "they hid a bug.",
    )


def test_the_index_of_notes_is_not_rules():
    reading = read("# Memory index\n\n- [Database](db.md) - no mocks\n", "memory/MEMORY.md")
    assert (reading.statements, reading.skipped) == ([], [("memory/MEMORY.md", "an index of notes")])


def test_what_a_walk_takes():
    taken = [
        "a/AGENTS.md",
        ".cursor/rules/a/b.mdc",
        ".github/copilot-instructions.md",
        ".claude/projects/x/memory/a.md",
    ]
    left = ["CLAUDE.local.md", "README.md", "docs/agents.md", "docs/memory/a.md", ".claude/commands/a.md"]
    assert [name for name in taken + left if instructions.recognises(Path("/repo", name))] == taken


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("- Amounts are whole pence.", "decision"),
        ("## Money\n\nAmounts are whole pence.", "decision"),
        ("## Architecture\n- Never import the web layer from a worker", "decision"),
        ("## Never\n- `pickle` - any use of it", "decision"),
        ("## 数据库\n- 金额以分为单位存储", "decision"),
        (
            "## Datos\n- Los importes se guardan en céntimos, sin decimales, en todas las tablas de la tienda",
            "decision",
        ),
        ("## Commands\n- `pnpm run lint` - check the style", "procedure"),
        ("## Gotchas\n- The cache outlives a test run", "pitfall"),
        ("Instructions for AI coding agents working in the Python codebase.", "fact"),
        ("**Key documents:**\n- [SETUP.md](SETUP.md) - Development environment and tasks", "fact"),
        ("## Core classes\n- **`Kiln`** - Base class of all ovens", "fact"),
        ("## Layout\n```\nsrc/\n  kilns.py  # ovens\n```", "fact"),
        ("- ~~Always use tabs~~", "fact"),
    ],
)
def test_kinds(text, kind):
    assert [statement.kind for statement in read(text).statements] == [kind]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## **Use** a/**/b and `**x**`\n- Keep it", ["Use a/**/b and `**x**`: Keep it"]),
        ("```markdown\n---\nglobs: a\n---\n## Git\n- Rebase\n```", ["Git: Rebase"]),
        ("Write:\n```md\n```sh\nls\n```\n```\n- Rebase", ["Write:\n```md\n```sh\nls\n```\n```", "Rebase"]),
        ("- Run:\n  ```\nmake\n  ```\n- Rebase", ["Run:\n  ```\nmake\n  ```", "Rebase"]),
        ("- Rebase\n```\n", ["Rebase"]),
        ("Always rebase.\n---\n##Git\n- Squash", ["Always rebase.", "Git: Squash"]),
        ("---\nNote: use rebase.\n\n- Squash", ["Note: use rebase.", "Squash"]),
        ("---\nglobs: a/**, !a/gen/**\n---\n- Rebase", ["Except in a/gen/**: Rebase"]),
    ],
)
def test_markdown_as_it_was_meant(text, expected):
    assert texts(text) == expected
