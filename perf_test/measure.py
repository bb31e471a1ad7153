#!/usr/bin/env python3
"""Runs lacuna_bench, then PyTorch and SciPy on the same inputs, and keeps the times as JSON."""

import argparse
import os
import sys
from itertools import chain
from pathlib import Path

from figures import parts, results
from figures.bench import Bench


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="build/<backend>/bin/lacuna_bench")
    parser.add_argument("results", type=Path, help="the parts that do not run stay in this file")
    parser.add_argument(
        "--parts",
        nargs="+",
        choices=parts.NAMES,
        metavar="PART",
        help=f"of {', '.join(parts.NAMES)}; by default all that the other arguments allow",
    )
    parser.add_argument("--files", nargs="+", type=Path, default=[], metavar="MATRIX_FILE")
    parser.add_argument(
        "--graphs", nargs="+", type=Path, default=[], metavar="MATRIX_FILE", help="as masks"
    )
    parser.add_argument("--jacobians", nargs="+", type=Path, default=[], metavar="MATRIX_FILE")
    parser.add_argument(
        "--portable", type=Path, metavar="BENCH", help="a build with LACUNA_ENABLE_CUB=OFF"
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    # For both sides alike. Lacuna asks for huge pages, so PyTorch gets them too.
    os.environ.setdefault("OMP_PROC_BIND", "spread")
    os.environ.setdefault("OMP_PLACES", "threads")
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    inputs = [arguments.files, arguments.graphs, arguments.jacobians]
    for path in filter(None, chain([arguments.bench, arguments.portable], *inputs)):
        if not path.is_file():
            sys.exit(f"measure.py: there is no file {path}")

    bench = Bench(arguments.bench)
    portable = Bench(arguments.portable) if arguments.portable else None
    possible = parts.possible(
        bench, arguments.files, arguments.graphs, arguments.jacobians, portable
    )
    if missing := set(arguments.parts or []) - set(possible):
        sys.exit(
            f"measure.py: cannot run {', '.join(sorted(missing))}: files needs --files, "
            "portable needs --portable, and threads a build for the CPU"
        )
    kept = results.load(arguments.results) if arguments.results.exists() else {}
    for name in arguments.parts or possible:
        print(f"measuring {name}", flush=True)
        kept[name] = possible[name]()
        results.save(kept, arguments.results)
    if failures := bench.failures + (portable.failures if portable else []):
        sys.exit("\n".join(["measure.py: these rows failed, and are left out:", *failures]))


if __name__ == "__main__":
    main()
