"""The examples of the README and the docs work.

A page's `python` blocks run in one process and its `sh` blocks in another, against a real node, and must succeed.
support/manual/scenes.py sets up what a page takes for granted. In a page:

| this                                         | means                                                        |
| -------------------------------------------- | ------------------------------------------------------------ |
| `<!-- not run: REASON -->` above a block     | It is only parsed.                                           |
| `<!-- file: NAME -->` above a block          | It is saved under that name, for the page's commands.        |
| A `text` block directly after a block        | That block prints this, apart from ids, ages and spacing.    |
| `print(...)  # TEXT`                         | Likewise                                                     |
| `# ... exits with 3` after a command         | It must.                                                     |
| `# ... until Ctrl-C` after a command         | It is stopped once it has printed a line.                    |
"""

import ast
import csv
import json
import queue
import re
import subprocess
import tomllib
from contextlib import ExitStack
from pathlib import Path

import click
import pytest

from minutebook.cli.program import program
from support.manual import PAGES, ROOT, read
from support.manual.blocks import Block, blocks_of, code_spans, commands_in
from support.manual.scenes import SCENES
from support.manual.stage import Stage
from support.nodes import run, stand_in

COMMANDS, WEBHOOK = "docs/reference/commands.md", "docs/reference/webhook.md"
PAGES_NOT_RUN = {
    "benchmarks/README.md": "each takes minutes",
    COMMANDS: "examples from the help, on ids that exist nowhere",
}
RUNNABLE = ("python", "sh")
BLOCKS = {page: blocks_of(read(page)) for page in PAGES}
TO_RUN = {
    name: found
    for name, blocks in BLOCKS.items()
    if name not in PAGES_NOT_RUN and (found := [b for b in blocks if b.language in RUNNABLE and not b.not_run])
}


def comparable(output):
    output = re.sub(r"\b[ec]\d+[a-z]{3}\b|\b[0-9a-f]{7}\b", "ID", output)
    output = re.sub(r"just now|\d+[smhd] ago", "AGE", output)
    output = re.sub(r"(,| ·) unchecked", "", output)  # most examples run here without the models that a user has
    return [" ".join(line.split()) for line in output.splitlines() if line.strip()]


def said_to_print(block):
    return block.printed or "\n".join(re.findall(r"print\(.*\)  # (.*)", block.code))


@pytest.mark.slow
@pytest.mark.parametrize("page", TO_RUN)
def test_the_examples_run_and_print_what_they_say(page, request, tmp_path, plain_node, book_name):
    stage = Stage(tmp_path, plain_node, book_name)
    with ExitStack() as held:
        for scene in SCENES.get(page, ()):
            scene(stage, request, held)
        for block in BLOCKS[page]:
            if block.file:
                stage.write(block.file, block.code)
        for language in dict.fromkeys(block.language for block in TO_RUN[page]):
            blocks = [block for block in TO_RUN[page] if block.language == language]
            for block, output in zip(blocks, stage.play(language, blocks), strict=True):
                if said := said_to_print(block):
                    assert comparable(output) == comparable(stage.adapted(said)), f"{page}, line {block.line}"


@pytest.mark.parametrize(
    "code", ["false\ntrue", "false | true", "false && true\ntrue", "true  # exits with 3", "false  # until Ctrl-C"]
)
def test_an_example_that_goes_wrong_fails(code, tmp_path):
    with pytest.raises(AssertionError, match="failed: "):
        Stage(tmp_path, None, "shop").play("sh", [Block(1, "sh", code)])


@pytest.mark.slow
def test_the_readme_opens_with_what_the_demo_prints(home):
    """The README may wrap a line, and puts … where it leaves something out."""
    excerpt = BLOCKS["README.md"][0]
    pieces = [" ".join(comparable(piece)) for piece in excerpt.code.split("…")]
    printed = " ".join(comparable(run("demo", env={"MINUTEBOOK_MODELS": "off"}, check=True).stdout))

    assert "Denied, before the file changes" in excerpt.code
    assert re.search(".*".join(map(re.escape, pieces)), printed), printed


def test_every_scene_has_a_page_that_runs():
    assert SCENES.keys() - TO_RUN.keys() == set()


@pytest.mark.slow
def test_the_webhook_page_shows_a_real_post_and_can_verify_it(book):
    shown, verifying = (next(b.code for b in BLOCKS[WEBHOOK] if b.language == each) for each in ("json", "python"))
    page, posts = {}, queue.Queue()
    exec(verifying, page)

    def receive(request, body):
        posts.put((request.headers, body))
        return 200, {}, b""

    with stand_in(receive) as url:
        secret = book.set_webhook(url).secret
        book.contradict(book.decide("Yes").id, "No")
        headers, body = posts.get(timeout=30)
        book.set_webhook(None)

    assert json.loads(body).keys() == json.loads(shown).keys()
    assert [page["is_genuine"](secret, headers, sent) for sent in (body, body + b" ")] == [True, False]


def parse_command(arguments):
    """Raises click's error for what the real command line would refuse, and runs nothing."""
    for word in arguments:
        if re.fullmatch(r"\w+\.(jsonl?|patch|backup)", word):
            Path(word).touch()
    with ExitStack() as contexts:
        command, context = program, contexts.enter_context(click.Context(program))
        while isinstance(command, click.Group) and arguments and not arguments[0].startswith("-"):
            _, command, arguments = command.resolve_command(context, arguments)
        contexts.enter_context(command.make_context(command.name, arguments, parent=context))


def parse_shell(code):
    subprocess.run(["bash", "-n"], input=code, text=True, check=True)
    for arguments in commands_in(code):
        parse_command(arguments)
    assert [name for name in re.findall(r"\bbenchmarks/\w+\.py", code) if not (ROOT / name).exists()] == []


PARSERS = {
    "python": ast.parse,
    "sh": parse_shell,
    "json": json.loads,
    "jsonl": lambda code: [json.loads(line) for line in code.splitlines()],
    "toml": tomllib.loads,
    "csv": lambda code: list(zip(*csv.reader(code.splitlines(), strict=True), strict=True)),
}


@pytest.mark.slow
@pytest.mark.parametrize("page", [name for name, blocks in BLOCKS.items() if blocks])
def test_every_block_parses(page):
    for block in BLOCKS[page]:
        if block.language in PARSERS:
            PARSERS[block.language](block.code)
        else:
            assert block.language == "text" or block.not_run, f"nothing checks the block at line {block.line}"


@pytest.mark.parametrize("page", [page for page in PAGES if page != COMMANDS])
def test_commands_in_running_text_exist_with_their_options(page):
    wrong = []
    for span in code_spans(read(page)):
        if re.match(r"minutebook [a-z]", span):
            try:
                parse_command(*commands_in(span))
            except click.BadParameter:
                continue  # a sentence may leave an argument out, or put a placeholder for it
            except click.UsageError as error:
                wrong.append((span, error.format_message()))
    assert wrong == []


@pytest.mark.parametrize(
    "line", ["minutebook nonsense", "A=b minutebook token create", "echo x | minutebook recall x --kind nonsense > y"]
)
def test_a_wrong_command_does_not_parse(line):
    with pytest.raises(click.UsageError):
        parse_shell(line)
