"""Softmax."""

from functools import partial

import torch
from figures.results import Rows

from peer_timings import matrices
from peer_timings.timer import Timer, Timings


def timings(timer: Timer, rows: Rows) -> Timings:
    for name in matrices.NAMES:
        matrix = matrices.generate(name, timer.scale, rows[f"softmax/{name}/lacuna"])
        yield f"softmax/{name}/pytorch", timer.median_ms(partial(torch.sparse.softmax, matrix, 1))
