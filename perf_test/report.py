#!/usr/bin/env python3
"""Remakes the tables and the charts of the docs from perf_test/results/."""

import argparse
import re
import sys
from pathlib import Path

from figures import blocks, chart, results

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def documents() -> dict[Path, str]:
    gpu, cpu, host = (
        results.load(ROOT / f"perf_test/results/{name}.json") for name in ("gpu", "cpu", "host")
    )
    texts = blocks.every_block(gpu, cpu, host)
    made = {
        path: BLOCK.sub(lambda block: f"{block[1]}{texts[block[2]]}\n{block[3]}", path.read_text())
        for path in (ROOT / "README.md", *ROOT.glob("docs/performance*.md"))
    }
    charts = blocks.every_chart(gpu, cpu)
    return made | {ROOT / f"docs/{name}.svg": chart.draw(each) for name, each in charts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if a file would change")
    only_checks = parser.parse_args().check
    for path, text in documents().items():
        if path.exists() and path.read_text() == text:
            continue
        if only_checks:
            sys.exit(f"report.py: {path.relative_to(ROOT)} is out of date; run perf_test/report.py")
        path.write_text(text)


if __name__ == "__main__":
    main()
