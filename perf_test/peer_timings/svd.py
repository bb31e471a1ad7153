"""The SVD of batches of small matrices."""

from functools import partial

import torch
from figures.results import Rows

from peer_timings.timer import Timer, Timings

# PyTorch has no batched kernel for larger matrices on a GPU, and takes seconds over them.
# One long column is left out there too.
LARGEST_GPU_BATCHED_SIDE = 32


def timings(timer: Timer, rows: Rows) -> Timings:
    for name in rows:
        operator, case, implementation = name.split("/")
        precision, extents = case.split("_")
        batch, m, n = (int(extent) for extent in extents.split("x"))
        is_too_slow = timer.on_gpu and (n == 1 or batch > 1) and m > LARGEST_GPU_BATCHED_SIDE
        if implementation != "lacuna" or is_too_slow:
            continue
        a = torch.rand(batch, m, n, dtype=getattr(torch, precision)) * 8 - 4
        if operator == "svd":
            work = partial(torch.linalg.svd, a, full_matrices=False)
        else:
            work = partial(torch.linalg.svdvals, a)
        yield f"{operator}/{case}/pytorch", timer.median_ms(work)
