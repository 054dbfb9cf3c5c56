"""The TypeScript client, packed and installed as its users get it. Its own tests are in clients/node/test."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import minutebook
from minutebook.model import errors, limits
from support.nodes import PROGRAM

ROOT = Path(__file__).parents[2]
CLIENT = ROOT / "clients" / "node"
MANUAL = (ROOT / "docs/reference/typescript.md").read_text(encoding="utf-8")


def run(program, *arguments, cwd=None, **environment):
    assert shutil.which(program), f"the tests of the TypeScript client need {program}"
    environment["PATH"] = os.pathsep.join([str(Path(PROGRAM).parent), os.environ["PATH"]])
    command = [program, *arguments]
    done = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def source(name):
    return (CLIENT / name).read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_generated_types_are_current():
    assert (ROOT / "node_modules" / "openapi-typescript").exists(), "run `npm install` in the root of the checkout"
    run("node", CLIENT / "scripts" / "generate-types.js", "--check", PYTHON=sys.executable)


def test_the_version_and_the_limits_are_the_nodes():
    copied = {
        name: int(number) * (limits.KIB if in_kib else 1)
        for name, number, in_kib in re.findall(r"const (\w+) = (\d+)( \* 1024)?;", source("src/limits.ts"))
    }

    assert copied
    assert copied == {name: getattr(limits, name) for name in copied}
    assert json.loads(source("package.json"))["version"] == minutebook.__version__


def test_each_error_code_has_the_class_that_it_has_in_python():
    classes = dict(re.findall(r'\["(\w+)", (\w+)\]', source("src/errors.ts")))
    raised = [each for each in vars(errors).values() if isinstance(each, type) and each is not errors.Error]

    def public_class(error):
        return next(base.__name__ for base in error.__mro__ if base.__name__ in classes.values())

    assert classes == {error.code: public_class(error) for error in raised}


def test_the_manual_names_every_call():
    calls = re.findall(r"^  (?:async )?(?!constructor)(\w+)\(", source("src/book.ts"), re.MULTILINE)

    assert "subscribe" in calls
    assert [call for call in calls if f"`{call}(" not in MANUAL] == []


@pytest.mark.slow
def test_the_packed_client_installs_compiles_and_works(tmp_path):
    """One test, so that parallel workers do not each build the package."""
    clone, project = tmp_path / "clone", Path.cwd()
    shutil.copytree(CLIENT, clone, ignore=shutil.ignore_patterns("node_modules", "dist", "*.tgz"))
    run("npm", "pack", cwd=clone)
    (project / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", *clone.glob("*.tgz"))
    assert [package.name for package in (project / "node_modules").glob("[!.]*")] == ["minutebook"]

    shutil.copytree(CLIENT / "test", project, dirs_exist_ok=True)
    example = re.search(r"```js\n(.*?)```", MANUAL, re.DOTALL)[1]
    (project / "example.js").write_text(example, encoding="utf-8")
    strictly = ["--strict", "--noEmit", "--checkJs", "--skipDefaultLibCheck", "--module", "nodenext"]
    with ThreadPoolExecutor() as pool:  # the client's own tests mostly wait, so the other steps run meanwhile
        own_tests = "--test", "--test-concurrency=3", *project.glob("*.test.js")
        tested = pool.submit(run, "node", *own_tests, TMPDIR=str(tmp_path))
        run("node", clone / "node_modules/typescript/bin/tsc", *strictly, "consumer.ts", "example.js")
        assert run("node", "example.js").splitlines() == re.findall(r"console\.log\(.*\); // (.*)", example)
        tested.result()
