"""The sparse BLAS, beside PyTorch and, on a CPU, SciPy."""

import torch
from figures.results import Rows

from peer_timings import matrices
from peer_timings.timer import Calls, Timer, Timings

WIDTH = 64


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


def timings(timer: Timer, rows: Rows) -> Timings:
    peers = {"pytorch": pytorch_calls} | ({} if timer.on_gpu else {"scipy": scipy_calls})
    for name in matrices.NAMES:
        pattern = matrices.generate(name, timer.scale, rows[f"spmv/{name}/lacuna"])
        a = matrices.narrow(pattern.to_sparse_csr())
        for peer, calls_on in peers.items():
            for op, work in calls_on(a).items():
                yield f"{op}/{name}/{peer}", timer.median_ms(work)
