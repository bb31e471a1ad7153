"""Runs rows of lacuna_bench."""

import json
import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from figures.results import Part, Row, rounded

# Kokkos Kernels gives the long row to one warp, which takes most of a minute over these.
TOO_SLOW_ON_GPU = re.compile("spmm[^/]*/arrow/kokkos_kernels")


def cores() -> int:
    return len(os.sched_getaffinity(0))


def describe_machine(on_gpu: bool) -> str:
    if on_gpu:
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        return subprocess.check_output(query, text=True).splitlines()[0]
    facts = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", facts)
    vectors = " with AVX-512" if " avx512f" in facts else " with AVX2" if " avx2" in facts else ""
    return f"{cores()} cores of {model[1] if model else platform.machine()}{vectors}"


class Bench:
    def __init__(self, program: Path) -> None:
        self.program = program.resolve()
        self.failures: list[str] = []
        self.build = subprocess.check_output([self.program, "--version"], text=True).strip()
        self.on_gpu = "Cuda" in self.build
        self.machine = describe_machine(self.on_gpu)

    def run(
        self,
        pattern: str,
        inputs: Sequence[str] = (),
        threads: int | None = None,
        export: str | None = None,
    ) -> Part:
        """The rows whose whole names match. The masks' patterns go to the folder `export`."""
        listed = subprocess.check_output(
            [self.program, *inputs, "--benchmark_list_tests"], text=True
        )
        names = [
            name
            for name in listed.splitlines()
            if re.fullmatch(pattern, name) and not (self.on_gpu and TOO_SLOW_ON_GPU.fullmatch(name))
        ]
        report = self.report(names, [*inputs, f"--export={export}"] if export else inputs, threads)
        rate = rounded(float(report["context"]["copy_rate_gb_per_s"]))
        part = Part(self.machine, self.build, rate, {})
        for row in report["benchmarks"]:
            if row.get("error_occurred"):
                self.failures.append(f"{row['name']}: {row['error_message']}")
                continue
            ms, floor_ms, extra_mb = (
                rounded(row[key]) for key in ("median_ms", "floor_ms", "extra_mb")
            )
            part.rows[row["name"]] = Row(ms, floor_ms, extra_mb, int(row["entries"]))
        return part

    def report(self, names: list[str], inputs: Sequence[str], threads: int | None) -> Any:
        literals = (re.sub(r"[.+*?()\[{|^$\\]", r"\\\g<0>", name) for name in names)
        with tempfile.NamedTemporaryFile("r") as output:
            status = subprocess.call(
                [
                    self.program,
                    *inputs,
                    f"--benchmark_filter=^({'|'.join(literals)})$",
                    f"--benchmark_min_time={0.03 if self.on_gpu else 0.1}",
                    f"--benchmark_out={output.name}",
                ],
                env=os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {}),
            )
            # It also exits with 1 if only some rows failed.
            if status not in (0, 1) or not (text := output.read()):
                raise SystemExit(f"measure.py: {self.program} ended with status {status}")
        return json.loads(text)
