"""gather_nd, scatter_nd, slice sums and tril_indices."""

from collections.abc import Callable

import torch

from peer_timings import matrices
from peer_timings.runner import Row, Runner

MATRICES = ["stencil", "uniform", "rmat"]

Peers = dict[str, Callable[[], object]]


class Table:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.rows = runner.rows(
            "(gather|scatter)_nd/slice(1|64)/lacuna.*|tril_indices/.*/lacuna.*"
            f"|slice_sum/({'|'.join(MATRICES)})/lacuna.*"
        )
        print("ms; the speed-up is over the fastest of PyTorch's calls")
        print(f"{'':43} {'floor':>8} {'lacuna':>8} {'speed-up':>8}  pytorch")

    def __getitem__(self, name: str) -> Row:
        return self.rows[name]

    def compare(self, case: str, implementations: list[str], peers: Peers) -> None:
        times = {name: self.runner.median_ms(work) for name, work in peers.items()}
        theirs = ", ".join(f"{name} {ms:.3f}" for name, ms in times.items())
        for name in (f"{case}/{implementation}" for implementation in implementations):
            ours = self[name]
            speed_up = min(times.values()) / ours.ms
            print(f"{name:43} {ours.floor_ms:8.3f} {ours.ms:8.3f} {speed_up:8.2f}  {theirs}")


def gather_and_scatter(table: Table, width: int) -> None:
    """index_select and index_add_ are handed flat indices, which are half the bytes of tuples."""
    tuples = table[f"gather_nd/slice{width}/lacuna"].entries // width
    rows = 4 * tuples
    indexed = torch.randn(rows // 1024, 1024, width)
    matrix = indexed.view(rows, width)
    listed = torch.randn(tuples, width)
    flat = matrices.random_bits(torch.arange(tuples)) % rows
    i, j = flat // 1024, flat % 1024
    table.compare(
        f"gather_nd/slice{width}",
        ["lacuna", "lacuna_recording"],
        {
            "indexing": lambda: indexed[i, j],
            "index_select": lambda: torch.index_select(matrix, 0, flat, out=listed),
        },
    )
    adds: Peers = {
        "index_put_": lambda: indexed.index_put_((i, j), listed, accumulate=True),
        "index_add_": lambda: matrix.index_add_(0, flat, listed),
    }
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    table.compare(f"scatter_nd/slice{width}", ["lacuna", "lacuna_planned"], adds)
    torch.use_deterministic_algorithms(False)
    table.compare(f"scatter_nd/slice{width}", ["lacuna_atomic", "lacuna_atomic_recording"], adds)


def slice_sum(table: Table, name: str) -> None:
    matrix = matrices.generate(name, table.runner.scale, table[f"slice_sum/{name}/lacuna"])
    values = matrix.values()
    offsets = torch.searchsorted(matrix.indices()[0], torch.arange(matrix.shape[0] + 1))
    table.compare(
        f"slice_sum/{name}",
        ["lacuna", "lacuna_planned"],
        {
            "segment_reduce": lambda: torch.segment_reduce(
                values, "sum", offsets=offsets, unsafe=True
            )
        },
    )


def compare(runner: Runner) -> None:
    table = Table(runner)
    for width in (1, 64):
        gather_and_scatter(table, width)
    for name in MATRICES:
        slice_sum(table, name)
    side = 16384 if runner.on_gpu else 4096
    table.compare(
        f"tril_indices/{side}",
        ["lacuna", "lacuna_allocating"],
        {"tril_indices": lambda: torch.tril_indices(side, side)},
    )
