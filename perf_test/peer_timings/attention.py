"""Attention, beside PyTorch's chain of SDDMM, a row softmax and SpMM."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import TypeAlias

import torch
from figures.results import Rows

from peer_timings import matrices
from peer_timings.timer import Timer, Timings

WIDTH = 64
SCALE = WIDTH**-0.5
Values: TypeAlias = torch.Tensor


class Chain:
    """Both passes, with the transposed pattern made once, as Lacuna's plan has it."""

    def __init__(self, pattern: torch.Tensor) -> None:
        self.rows = pattern.indices()[0]
        self.pattern = matrices.narrow(pattern.to_sparse_csr())
        self.offsets = self.pattern.crow_indices().long()
        self.order = torch.argsort(pattern.indices()[1], stable=True)
        self.transposed = matrices.narrow(pattern.t().coalesce().to_sparse_csr())
        self.q, self.k, self.v, self.dout = torch.rand(4, pattern.shape[0], WIDTH) * 2 - 1

    def sample(self, left: torch.Tensor, right: torch.Tensor, scale: float) -> Values:
        return torch.sparse.sampled_addmm(self.pattern, left, right.T, beta=0, alpha=scale).values()

    def by_scatter(self, x: Values, how: str) -> Values:
        totals = torch.zeros(self.pattern.shape[0])
        if how == "sum":
            return totals.scatter_add_(0, self.rows, x)[self.rows]
        return totals.scatter_reduce_(0, self.rows, x, "amax", include_self=False)[self.rows]

    def by_segment(self, x: Values, how: str) -> Values:
        return torch.segment_reduce(x, how, offsets=self.offsets, unsafe=True)[self.rows]

    def softmaxes(self) -> list[Callable[[Values], Values]]:
        def with_totals(row_total: Callable[[Values, str], Values]) -> Callable[[Values], Values]:
            def softmax(x: Values) -> Values:
                powers = (x - row_total(x, "max")).exp_()
                return powers.div_(row_total(powers, "sum"))

            return softmax

        found = [with_totals(self.by_scatter), with_totals(self.by_segment)]
        if find_spec("torch_geometric"):
            from torch_geometric.utils import softmax as geometric

            found.append(lambda x: geometric(x, self.rows, num_nodes=self.pattern.shape[0]))
        return found

    def forward(self, softmax: Callable[[Values], Values]) -> Values:
        p = softmax(self.sample(self.q, self.k, SCALE))
        multiply(self.pattern, p, self.v)
        return p

    def backward(self, p: Values, row_total: Callable[[Values, str], Values]) -> None:
        multiply(self.transposed, p[self.order], self.dout)
        dscores = self.sample(self.dout, self.v, SCALE).mul_(p)
        dscores.addcmul_(p, row_total(dscores, "sum"), value=-1)
        multiply(self.pattern, dscores, self.k)
        multiply(self.transposed, dscores[self.order], self.q)

    def best_ms(self, timer: Timer) -> tuple[float, float]:
        """Of the ways to total a row, the fastest for each pass."""
        softmaxes = self.softmaxes()
        forward = timer.best_ms(*(partial(self.forward, softmax) for softmax in softmaxes))
        p = self.forward(softmaxes[0])
        totals = self.by_scatter, self.by_segment
        return forward, timer.best_ms(*(partial(self.backward, p, how) for how in totals))


def multiply(pattern: torch.Tensor, values: Values, dense: torch.Tensor) -> torch.Tensor:
    arrays = pattern.crow_indices(), pattern.col_indices(), values
    return torch.sparse_csr_tensor(*arrays, pattern.shape) @ dense


def timings(timer: Timer, rows: Rows) -> Timings:
    for name in matrices.NAMES:
        pattern = matrices.generate(name, timer.scale, rows[f"attention/{name}/lacuna"])
        forward, backward = Chain(pattern).best_ms(timer)
        yield f"attention/{name}/pytorch", forward
        yield f"attention_grad/{name}/pytorch", backward
