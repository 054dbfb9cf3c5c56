"""Speed, as ratios to baselines taken in the same run. benchmarks/README.md has the method."""

import argparse
from importlib import import_module

from speed.table import HEADING

PARTS = ("writes", "hearing", "against_mem0", "rebuilding", "joining", "growth", "shell")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Any of {', '.join(PARTS)}. Default: all.")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    print(HEADING, flush=True)
    for part in parts:
        for row in import_module(f"speed.{part}").measure():
            print(row, flush=True)
