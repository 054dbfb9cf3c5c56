"""A real Chromium and axe-core, found or installed."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from minutebook.util import system

TOOLS = Path(__file__).parents[2] / ".tools"
AXE = "4.10.3"
SHELL = "chromium-headless-shell"
# Every rule runs, but only the violations are described and sent back.
RUN_AXE = "axe.run({ preload: false, resultTypes: ['violations'] }).then((results) => results.violations)"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def chromium():
    """The path of Chromium's headless shell, or None for Playwright's own build. As root with apt it installs Debian's.

    The full browser takes twice as long to open a page, since each window draws a toolbar.
    """
    if not debians(SHELL):
        with system.locked(TOOLS / "browsers.lock", 600):
            _run(sys.executable, "-m", "playwright", "install", "--only-shell", "chromium")
    return shutil.which(SHELL)


def debians(program):
    """The path of a program, or None. As root with apt, this installs the package of that name."""
    TOOLS.mkdir(exist_ok=True)
    with system.locked(TOOLS / "browsers.lock", 600):
        if not shutil.which(program) and shutil.which("apt-get") and os.geteuid() == 0:
            _run("apt-get", "-qq", "update")
            _run("apt-get", "-qq", "install", "--no-install-recommends", program, "fonts-dejavu-core")
    return shutil.which(program)


@cache
def axe_source():
    folder = TOOLS / f"axe-core-{AXE}"
    folder.mkdir(parents=True, exist_ok=True)
    script = folder / "node_modules" / "axe-core" / "axe.min.js"
    with system.locked(folder / "install.lock", 200):
        if not script.exists():
            _run("npm", "install", "--no-audit", "--prefix", folder, f"axe-core@{AXE}")
    return script.read_text()


def accessibility_faults(page):
    """What axe-core finds wrong with the page as it stands, in the light theme and in the dark."""
    page.evaluate(axe_source())
    found = []
    for theme in ("dark", "light"):
        page.evaluate("theme => { document.documentElement.dataset.theme = theme }", theme)
        for fault in page.evaluate(RUN_AXE):
            found += [(theme, fault["id"], node["html"][:160]) for node in fault["nodes"]]
    return found


def _run(*command):
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    assert done.returncode == 0, done.stderr
