"""What was measured on one machine, and its JSON form."""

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

    copy_gb_per_s: float
    rows: Rows
    peers: list[str] = field(default_factory=list)


@dataclass
class Results:
    machine: str
    build: str
    parts: dict[str, Part] = field(default_factory=dict)

    @staticmethod
    def load(path: Path) -> "Results":
        stored = json.loads(path.read_text())
        results = Results(stored["machine"], stored["build"])
        for name, part in stored["parts"].items():
            rows = {key: Row(*numbers) for key, numbers in part["rows"].items()}
            results.parts[name] = Part(part["copy_gb_per_s"], rows, part["peers"])
        return results

    def save(self, path: Path) -> None:
        """With a line for each row."""
        stored = {
            "machine": self.machine,
            "build": self.build,
            "columns": Row._fields,
            "parts": {name: vars(part) for name, part in self.parts.items()},
        }
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(stored).replace('], "', '],\n"') + "\n")
        partial.replace(path)


def rounded(number: float) -> float:
    return float(f"{number:.4g}")
