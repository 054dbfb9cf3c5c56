"""The product as a user gets it: built from the tracked files, and installed outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NOT_SHIPPED = ("tests", "benchmarks", "examples")
NEWEST = "3.13"
UV = sys.executable, "-m", "uv"

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def run(*command, cwd=None):
    # Git's variables are set inside its hooks, and would point these commands at the real repository.
    dropped = ("GIT_", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tracked_files():
    names = run("git", "ls-files", "-z", cwd=ROOT).split("\0")
    return [Path(name) for name in names if (ROOT / name).is_file()]


def newest_python():
    """Pyenv's, which uv does not look for. Otherwise uv finds one on PATH, or downloads it."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    return next(pyenv.glob(f"versions/{NEWEST}.*/bin/python"), NEWEST)


def installed(requirement, folder, python=sys.executable):
    """The programs of a new environment. Uv puts the dependencies there first, as pip would take a minute."""
    run(*UV, "venv", "--python", python, folder)
    run(*UV, "pip", "install", "--python", folder, "--requirements", ROOT / "pyproject.toml")
    run(sys.executable, "-m", "pip", "--python", folder, "install", "--quiet", requirement)
    return folder / "bin"


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    for path in tracked_files():
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, copy / path)
    return copy


def test_the_wheel_holds_every_module_and_runs_the_demo(source, tmp_path):
    run(*UV, "build", "--out-dir", tmp_path / "dist", source)  # an sdist, and the wheel from that
    (wheel,) = (tmp_path / "dist").glob("*.whl")

    modules = [path for path in tracked_files() if path.suffix == ".py" and path.parts[0] not in NOT_SHIPPED]
    modules += [path for path in tracked_files() if path.is_relative_to("server/http/page/static")]
    modules += [path for path in tracked_files() if path.is_relative_to("inference/adapters")]
    expected = {f"minutebook/{path.as_posix().removeprefix('minutebook/')}" for path in modules}
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    data = {"py.typed", "workers/detector/fitted.json", "files/readers/instructions/kinds.json"}
    assert shipped == expected | {f"minutebook/{name}" for name in data}

    assert "The views equal a replay" in run(installed(wheel, tmp_path / "venv") / "minutebook", "demo")


def test_the_image_is_built_from_every_folder_of_the_package():
    folders = {path.parts[0] for path in tracked_files() if path.suffix == ".py"} - set(NOT_SHIPPED)
    assert {f"!{folder}" for folder in folders} <= set((ROOT / ".dockerignore").read_text().split())


def test_an_install_from_a_git_url_runs_the_demo_on_the_newest_python(source, tmp_path):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"
    run("git", "init", cwd=source)
    run("git", "add", "--all", cwd=source)
    run("git", *identity, "commit", "--message", "Copy the tracked files", cwd=source)

    programs = installed(f"git+{source.as_uri()}", tmp_path / "venv", newest_python())

    assert run(programs / "python", "--version").startswith(f"Python {NEWEST}.")
    assert "The views equal a replay" in run(programs / "minutebook", "demo")
