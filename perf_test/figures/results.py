"""What was measured on one kind of machine, and its JSON form."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    """A peer that runs in Python has only a time."""

    ms: float
    floor_ms: float = 0
    extra_mb: float = 0
    entries: int = 0


# By `operator/case/implementation`.
Rows = dict[str, Row]


@dataclass
class Part:
    """One run of the benchmark, and of the peers straight after it."""

    machine: str
    build: str
    copy_gb_per_s: float
    rows: Rows
    peers: list[str] = field(default_factory=list)


# By name. Each may come from another run, on another model.
Results = dict[str, Part]


def load(path: Path) -> Results:
    return {
        name: Part(**part | {"rows": {key: Row(*row) for key, row in part["rows"].items()}})
        for name, part in json.loads(path.read_text())["parts"].items()
    }


def save(results: Results, path: Path) -> None:
    """With a line for each row."""
    stored = {"columns": Row._fields, "parts": {name: vars(part) for name, part in results.items()}}
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(stored).replace('], "', '],\n"') + "\n")
    partial.replace(path)


def rounded(number: float) -> float:
    return float(f"{number:.4g}")
