"""Softmax."""

from functools import partial

import torch

from peer_timings import matrices
from peer_timings.runner import Runner


def compare(runner: Runner) -> None:
    names = ["uniform", "rmat"]
    rows = runner.rows(f"softmax/({'|'.join(names)})/lacuna(_allocating)?")
    print("ms; PyTorch allocates its result, so it is compared with Lacuna's allocating form")
    print(f"{'':16} {'floor':>8} {'lacuna':>8} {'allocating':>11} {'pytorch':>9} {'speed-up':>9}")
    for name in names:
        ours = rows[f"softmax/{name}/lacuna"]
        allocating = rows[f"softmax/{name}/lacuna_allocating"].ms
        matrix = matrices.generate(name, runner.scale, ours)
        theirs = runner.median_ms(partial(torch.sparse.softmax, matrix, 1))
        print(
            f"softmax/{name:8} {ours.floor_ms:8.3f} {ours.ms:8.3f}"
            f" {allocating:11.3f} {theirs:9.1f} {theirs / allocating:9.1f}"
        )
