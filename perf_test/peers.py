#!/usr/bin/env python3
"""Times PyTorch's sparse softmax beside Lacuna's, on the same matrices, in one run.

Usage: perf_test/peers.py build/<backend>/bin/lacuna_bench
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import torch

Coordinates = tuple[torch.Tensor, torch.Tensor]


def signed(constant: int) -> int:
    return constant - (1 << 64) if constant >> 63 else constant


def shift_right(z: torch.Tensor, bits: int) -> torch.Tensor:
    return (z >> bits) & ((1 << (64 - bits)) - 1)


def random_bits(counter: torch.Tensor) -> torch.Tensor:
    """The generator of harness/random.hpp, in PyTorch's signed integers."""
    z = (counter + 1) * signed(0x9E3779B97F4A7C15)
    z = (z ^ shift_right(z, 30)) * signed(0xBF58476D1CE4E5B9)
    z = (z ^ shift_right(z, 27)) * signed(0x94D049BB133111EB)
    return shift_right(z, 33)


def uniform(scale: int) -> Coordinates:
    k = torch.arange(16 << scale)
    return random_bits(2 * k) >> (31 - scale), random_bits(2 * k + 1) >> (31 - scale)


def rmat(scale: int) -> Coordinates:
    k = torch.arange(16 << scale)
    rows = columns = torch.zeros_like(k)
    for level in range(scale):
        u = random_bits(k * scale + level).double() / 2**31
        rows = 2 * rows + (u >= 0.76)
        columns = 2 * columns + ((u >= 0.57) ^ (u >= 0.76) ^ (u >= 0.95))
    return rows, columns


def median_ms(work: Callable[[], object], on_gpu: bool) -> float:
    times = []
    for _ in range(6):
        start = time.perf_counter()
        work()
        if on_gpu:
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times[1:])


def pytorch_ms(coordinates: Coordinates, order: int, entries: int, on_gpu: bool) -> float:
    values = torch.randn(len(coordinates[0]))
    matrix = torch.sparse_coo_tensor(torch.stack(coordinates), values, (order, order)).coalesce()
    if matrix.values().numel() != entries:
        sys.exit("peers.py: the generators here and in harness/generate.cpp have drifted apart")
    return median_ms(lambda: torch.sparse.softmax(matrix, 1), on_gpu)


def main(bench: str) -> None:
    generators = {"uniform": uniform, "rmat": rmat}
    rows = f"--benchmark_filter=^softmax/({'|'.join(generators)})/lacuna(_allocating)?$"
    report = json.loads(subprocess.check_output([bench, rows, "--benchmark_format=json"]))
    results = {row["name"]: row for row in report["benchmarks"]}
    build = report["context"]["build"]
    on_gpu = "Cuda" in build
    scale = 22 if on_gpu else 20
    torch.set_default_device("cuda" if on_gpu else "cpu")
    torch.sparse.check_sparse_tensor_invariants.disable()

    print(f"{build}; PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
    print("ms; PyTorch allocates its result, so it is compared with Lacuna's allocating form")
    print(f"{'':16} {'floor':>8} {'lacuna':>8} {'allocating':>11} {'pytorch':>9} {'speed-up':>9}")
    for name, generate in generators.items():
        ours = results[f"softmax/{name}/lacuna"]
        allocating = results[f"softmax/{name}/lacuna_allocating"]["real_time"]
        theirs = pytorch_ms(generate(scale), 1 << scale, int(ours["entries"]), on_gpu)
        print(
            f"softmax/{name:8} {ours['floor_ms']:8.3f} {ours['real_time']:8.3f}"
            f" {allocating:11.3f} {theirs:9.1f} {theirs / allocating:9.1f}"
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
