"""gather_nd, scatter_nd, slice sums and tril_indices."""

import torch
from figures.results import Row, Rows

from peer_timings import matrices
from peer_timings.timer import Timer, Timings


def gather_and_scatter(timer: Timer, width: int, tuples: int) -> Timings:
    """index_select and index_add_ are handed flat indices, which are half the bytes of tuples."""
    rows = 4 * tuples
    indexed = torch.randn(rows // 1024, 1024, width)
    matrix = indexed.view(rows, width)
    listed = torch.randn(tuples, width)
    flat = matrices.random_bits(torch.arange(tuples)) % rows
    i, j = flat // 1024, flat % 1024
    gathers = lambda: indexed[i, j], lambda: torch.index_select(matrix, 0, flat, out=listed)
    yield f"gather_nd/slice{width}/pytorch", timer.best_ms(*gathers)
    adds = (
        lambda: indexed.index_put_((i, j), listed, accumulate=True),
        lambda: matrix.index_add_(0, flat, listed),
    )
    torch.utils.deterministic.fill_uninitialized_memory = False
    for name, repeats in (("pytorch", True), ("pytorch_atomic", False)):
        torch.use_deterministic_algorithms(repeats)
        yield f"scatter_nd/slice{width}/{name}", timer.best_ms(*adds)


def slice_sum_ms(timer: Timer, name: str, ours: Row) -> float:
    matrix = matrices.generate(name, timer.scale, ours)
    values = matrix.values()
    offsets = torch.searchsorted(matrix.indices()[0], torch.arange(matrix.shape[0] + 1))
    return timer.median_ms(
        lambda: torch.segment_reduce(values, "sum", offsets=offsets, unsafe=True)
    )


def timings(timer: Timer, rows: Rows) -> Timings:
    for width in (1, 64):
        values = rows[f"gather_nd/slice{width}/lacuna"].entries
        yield from gather_and_scatter(timer, width, values // width)
    for name in matrices.NAMES:
        ours = rows[f"slice_sum/{name}/lacuna"]
        yield f"slice_sum/{name}/pytorch", slice_sum_ms(timer, name, ours)
    side = 16384 if timer.on_gpu else 4096
    yield f"tril_indices/{side}/pytorch", timer.median_ms(lambda: torch.tril_indices(side, side))
