"""Runs rows of lacuna_bench, and times PyTorch on the same device."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch

from peer_timings import restore_cores


@dataclass(frozen=True)
class Row:
    ms: float
    floor_ms: float
    entries: int


class Runner:
    def __init__(self, bench: str, flags: list[str]) -> None:
        self.command = [bench, *flags, "--benchmark_format=json"]
        self.on_gpu = False
        self.build = ""

    @property
    def scale(self) -> int:
        """The generated matrices have about 2^scale rows."""
        return 22 if self.on_gpu else 20

    def rows(self, pattern: str) -> dict[str, Row]:
        """The rows whose whole names match. The first call also points PyTorch at their device."""
        command = [*self.command, f"--benchmark_filter=^({pattern})$"]
        report = json.loads(subprocess.check_output(command, preexec_fn=restore_cores))
        if not self.build:
            self.build = report["context"]["build"]
            self.on_gpu = "Cuda" in self.build
            torch.set_default_device("cuda" if self.on_gpu else "cpu")
            print(f"{self.build}; PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
        return {
            row["name"]: Row(row["real_time"], row["floor_ms"], int(row["entries"]))
            for row in report["benchmarks"]
        }

    def median_ms(self, work: Callable[[], object]) -> float:
        times = []
        for _ in range(6):
            start = time.perf_counter()
            work()
            if self.on_gpu:
                torch.cuda.synchronize()
            times.append((time.perf_counter() - start) * 1e3)
        return statistics.median(times[1:])
