"""Attention on masks, beside FlexAttention, PyTorch's dense attention and its sparse chain.

The patterns are those that `lacuna_bench --export` wrote to the folder `LACUNA_MASKS`.
"""

from collections.abc import Callable
from functools import partial

import torch
from figures.results import Rows
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.nn.functional import scaled_dot_product_attention

from peer_timings import matrices
from peer_timings.attention import Chain
from peer_timings.timer import Timer, Timings

Attend = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]
Rule = Callable[[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]

# FlexAttention is fastest with a formula for the mask, where there is one.
FORMULAS: dict[str, Rule] = {
    "window": lambda b, h, i, j: (i - j).abs() <= 256,
    "causal": lambda b, h, i, j: i >= j,
}
GENERATED = ["gencast", "weathernext", "mini", "blocks", *FORMULAS]
REORDERED = ["gencast", "weathernext"]


class Mask:
    def __init__(self, case: str) -> None:
        self.case = case
        self.name, _, sizes = case.rpartition("_")
        self.heads, self.width = map(int, sizes.split("x"))
        lengths = self.read("offsets").diff()
        self.order = len(lengths)
        self.entries = torch.stack((torch.repeat_interleave(lengths), self.read("columns")))

    def read(self, extension: str) -> torch.Tensor:
        return matrices.exported(self.case, extension)

    def dense(self, order: int, reordered: bool = False) -> torch.Tensor:
        rows, columns = self.read("order").argsort()[self.entries] if reordered else self.entries
        dense = torch.zeros(order, order, dtype=torch.bool)
        dense[rows, columns] = True
        return dense


def flex(mask: Mask, dense: torch.Tensor, size: int, searches: bool = False) -> Attend:
    """With blocks of this size. Only a search finds it a kernel for the gradient of small ones."""
    rule = FORMULAS.get(mask.name, lambda b, h, i, j: dense[i, j])
    blocks = create_block_mask(rule, None, None, len(dense), len(dense), BLOCK_SIZE=size)
    mode = "max-autotune-no-cudagraphs" if searches else None
    options = None if searches or size == 128 else {"BLOCK_M": size, "BLOCK_N": size}
    compiled = torch.compile(flex_attention, dynamic=False, mode=mode)
    return partial(compiled, block_mask=blocks, kernel_options=options)


def passes(
    timer: Timer, mask: Mask, peer: str, order: int, forms: list[Attend], forward_only: list[Attend]
) -> Timings:
    """Of the forms, the fastest for each pass."""
    dtype = torch.half if timer.on_gpu else torch.float
    shape = (1, mask.heads, order, mask.width)
    q, k, v, dout = (torch.rand(shape, dtype=dtype) * 2 - 1 for _ in range(4))
    forwards = (partial(attend, q, k, v) for attend in forms + forward_only)
    yield f"mask_forward/{mask.case}/{peer}", min(map(timer.queued_ms, forwards))

    inputs = [x.requires_grad_() for x in (q, k, v)]

    def both(attend: Attend) -> object:
        return torch.autograd.grad(attend(*inputs), inputs, dout)

    yield f"mask_both/{mask.case}/{peer}", min(timer.queued_ms(partial(both, f)) for f in forms)


def flex_peer(timer: Timer, mask: Mask, reordered: bool) -> Timings:
    torch.compiler.reset()
    order = -(-mask.order // 128) * 128
    dense = mask.dense(order, reordered)
    forms = [flex(mask, dense, 128)]
    if mask.name == "blocks":
        forms.append(flex(mask, dense, 64, searches=True))
    peer = "flex_ordered" if reordered else "flex"
    yield from passes(timer, mask, peer, order, forms, [flex(mask, dense, 64)])


def dense_peers(timer: Timer, mask: Mask) -> Timings:
    if timer.on_gpu:
        yield from flex_peer(timer, mask, reordered=False)
    if mask.name in REORDERED:
        yield from flex_peer(timer, mask, reordered=True)
    if mask.name == "causal":
        attend = partial(scaled_dot_product_attention, is_causal=True)
    else:
        attend = partial(scaled_dot_product_attention, attn_mask=mask.dense(mask.order))
    yield from passes(timer, mask, "pytorch_dense", mask.order, [attend], [])


def sparse_peer(timer: Timer, mask: Mask) -> Timings:
    """PyTorch's sparse products take only float, and one head at a time."""
    values = torch.ones(mask.entries.shape[1])
    chain = Chain(torch.sparse_coo_tensor(mask.entries, values, (mask.order,) * 2).coalesce())
    forward, backward = (mask.heads * ms for ms in chain.best_ms(timer))
    yield f"mask_forward/{mask.case}/pytorch_sparse", forward
    yield f"mask_both/{mask.case}/pytorch_sparse", forward + backward


def timings(timer: Timer, rows: Rows) -> Timings:
    for case in dict.fromkeys(name.split("/")[1] for name in rows):
        mask = Mask(case)
        yield from (dense_peers if mask.name in GENERATED else sparse_peer)(timer, mask)
