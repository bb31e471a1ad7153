"""The sparse BLAS, beside PyTorch and, on a CPU, SciPy."""

import warnings
from collections.abc import Callable

import torch

from peer_timings import matrices
from peer_timings.runner import Runner

WIDTH = 64
Calls = dict[str, Callable[[], object]]


def pytorch_calls(a: torch.Tensor) -> Calls:
    x = torch.randn(a.shape[1])
    left, right = torch.randn(2, a.shape[0], WIDTH)
    y, c = torch.empty_like(x), torch.empty_like(left)
    sampled = a.clone()
    transposed = a.t().to_sparse_csr()
    return {
        "spmv": lambda: torch.mv(a, x, out=y),
        "spmm": lambda: torch.addmm(c, a, right, beta=0, out=c),
        "sddmm": lambda: torch.sparse.sampled_addmm(sampled, left, right.T, beta=0, out=sampled),
        "transpose": a.to_sparse_csc,
        "add": lambda: a + transposed,
    }


def scipy_calls(a: torch.Tensor) -> Calls:
    from scipy.sparse import csr_array

    arrays = (a.values().numpy(), a.col_indices().numpy(), a.crow_indices().numpy())
    matrix = csr_array(arrays, shape=a.shape)
    transposed = matrix.T.tocsr()
    x = torch.randn(a.shape[1]).numpy()
    block = torch.randn(a.shape[1], WIDTH).numpy()
    return {
        "spmv": lambda: matrix @ x,
        "spmm": lambda: matrix @ block,
        "transpose": matrix.tocsc,
        "add": lambda: matrix + transposed,
    }


def compare(runner: Runner) -> None:
    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
    rows = runner.rows("(spmv|spmm|sddmm|transpose|add)/rmat/lacuna")
    wide = matrices.generate("rmat", runner.scale, rows["spmv/rmat/lacuna"]).to_sparse_csr()
    a = torch.sparse_csr_tensor(
        wide.crow_indices().int(), wide.col_indices().int(), wide.values(), wide.shape
    )
    peers = {"pytorch": pytorch_calls(a)}
    if not runner.on_gpu:
        peers["scipy"] = scipy_calls(a)

    print("ms on rmat; Lacuna and PyTorch write dense products into existing outputs")
    print(f"{'':10} {'floor':>8} {'lacuna':>8}", *(f"{name:>9}" for name in peers), " speed-up")
    for op in peers["pytorch"]:
        ours = rows[f"{op}/rmat/lacuna"]
        times = [runner.median_ms(calls[op]) if op in calls else None for calls in peers.values()]
        print(
            f"{op:10} {ours.floor_ms:8.3f} {ours.ms:8.3f}",
            *(f"{'':9}" if ms is None else f"{ms:9.2f}" for ms in times),
            f"{min(ms for ms in times if ms is not None) / ours.ms:9.1f}",
        )
