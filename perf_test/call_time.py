#!/usr/bin/env python3
"""Usage: call_time.py LACUNA_CALL_TIME

Prints the microseconds that a call from Python adds to the same call from C++. The problem has
four rows, so its time is that of the checks and the launches.
"""

import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

import lacuna

ON_GPU = lacuna.backend == "Cuda"


def microseconds(work: Callable[[], object], calls: int = 200) -> float:
    def run() -> None:
        for _ in range(calls):
            work()
        if ON_GPU:
            torch.cuda.synchronize()

    return min(timeit.repeat(run, number=1, repeat=50)) / calls * 1e6


def main() -> None:
    lines = subprocess.check_output([sys.argv[1], "--kokkos-disable-warnings"], text=True)
    in_cpp = {name: float(time) for name, time in map(str.split, lines.splitlines())}
    print(f"{'':24}attention    spmm")
    print(f"{'C++':24}{in_cpp['attention']:9.1f}{in_cpp['spmm']:8.1f}")

    arrays: Any = __import__("cupy") if ON_GPU else np
    device = "cuda" if ON_GPU else "cpu"
    makers: dict[str, Callable[..., Any]] = {
        arrays.__name__: partial(arrays.ones, dtype=np.float32),
        "torch": partial(torch.ones, device=device),
        "torch with autograd": partial(torch.ones, device=device, requires_grad=True),
    }
    pattern = lacuna.Pattern(np.ones((4, 4), bool))
    for name, ones in makers.items():
        x = ones((4, 4))
        attention = microseconds(partial(lacuna.attention, pattern, x, x, x)) - in_cpp["attention"]
        spmm = microseconds(partial(lacuna.spmm, pattern, ones(16), x)) - in_cpp["spmm"]
        print(f"{name:24}{attention:+9.1f}{spmm:+8.1f}")


if __name__ == "__main__":
    main()
