"""The README and the docs as something to test."""

from pathlib import Path

ROOT = Path(__file__).parents[3]


def _pages_in(folder):
    return sorted(f"{folder}/{page.name}" for page in (ROOT / folder).glob("*.md"))


MANUAL = _pages_in("docs")
REFERENCE = _pages_in("docs/reference")
PAGES = ["README.md", *MANUAL, *REFERENCE, "benchmarks/README.md"]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")
