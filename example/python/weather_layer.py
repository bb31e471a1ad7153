#!/usr/bin/env python3
"""A transformer layer on the mesh of a weather model, with FlexAttention and with Lacuna.

It checks that the two agree, forward and backward, and prints their times. It needs a GPU with
about 20 GB, most of it to make FlexAttention's block mask.
"""

import statistics
import sys
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

import lacuna.torch

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]

# GenCast's sizes.
SPLITS, HOPS, HEADS, WIDTH = 6, 16, 4, 128


def icosphere(splits: int) -> Tensor:
    """The triangles of an icosahedron, each split in four again and again. All turn one way."""
    faces = []
    for k, after in enumerate((1, 2, 3, 4, 0)):
        faces += [
            (10, k, after),
            (k, 5 + k, after),
            (after, 5 + k, 5 + after),
            (11, 5 + after, 5 + k),
        ]
    middles: dict[tuple[int, int], int] = {}

    def middle(a: int, b: int) -> int:
        return middles.setdefault((min(a, b), max(a, b)), 12 + len(middles))

    for _ in range(splits):
        coarse, faces = faces, []
        for a, b, c in coarse:
            ab, bc, ca = middle(a, b), middle(b, c), middle(c, a)
            faces += [(a, ab, ca), (b, bc, ab), (c, ca, bc), (ab, bc, ca)]
    return torch.tensor(faces)


def hop_mask(faces: Tensor, hops: int) -> Tensor:
    """Joins nodes within so many edges. Lone nodes pad it to FlexAttention's blocks of 128."""
    nodes = -(-int(faces.max() + 1) // 128) * 128
    sources, order = faces.flatten().sort()
    places = torch.arange(len(sources)) - torch.searchsorted(sources, sources)
    neighbours = torch.arange(nodes).repeat(6, 1)
    neighbours[places, sources] = faces.roll(-1, 1).flatten()[order]
    mask = torch.eye(nodes, dtype=torch.bool)
    for _ in range(hops):
        nearer = mask.clone()
        for neighbour in neighbours:
            mask |= nearer[neighbour]
    return mask


class Layer(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(features), nn.Linear(features, 3 * features))
        self.mix = nn.Linear(features, features)
        self.mlp = nn.Sequential(
            nn.LayerNorm(features),
            nn.Linear(features, 4 * features),
            nn.GELU(),
            nn.Linear(4 * features, features),
        )

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        q, k, v = self.qkv(x).unflatten(2, (3, HEADS, WIDTH)).permute(2, 0, 3, 1, 4)
        x = x + self.mix(attend(q, k, v).transpose(1, 2).flatten(2))
        return x + self.mlp(x)


def median_ms(work: Callable[[], object], calls: int = 10) -> float:
    times: list[float] = []
    for _ in range(7):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        for _ in range(calls):
            work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / calls)
    return statistics.median(times)


def main() -> None:
    if lacuna.backend != "Cuda":
        sys.exit("FlexAttention has a gradient only on a GPU, but this Lacuna runs on the CPU")
    torch.set_default_device("cuda")
    torch.manual_seed(0)
    mask = hop_mask(icosphere(SPLITS), HOPS)
    nodes = len(mask)

    blocks = create_block_mask(lambda b, h, i, j: mask[i, j], None, None, nodes, nodes)
    pattern = lacuna.Pattern(mask)
    ways: list[Attend] = [
        partial(torch.compile(flex_attention, dynamic=False), block_mask=blocks),
        partial(lacuna.torch.attention, pattern, heads_first=True),
    ]

    layer = Layer(HEADS * WIDTH).half()
    x, dy = torch.randn(2, 1, nodes, HEADS * WIDTH, dtype=torch.half)
    *qkv, dout = torch.randn(4, 1, HEADS, nodes, WIDTH, dtype=torch.half)
    for tensor in x, *qkv:
        tensor.requires_grad_()
    # It would slow every call into PyTorch.
    torch.set_default_device(None)

    def forward(attend: Attend) -> list[Tensor]:
        return [attend(*qkv)]

    def both_passes(attend: Attend) -> list[Tensor]:
        return list(torch.autograd.grad(attend(*qkv), qkv, dout))

    def whole_layer(attend: Attend) -> list[Tensor]:
        y = layer(x, attend)
        return [y, *torch.autograd.grad(y, [x, *layer.parameters()], dy)]

    print(f"{nodes} nodes, {pattern.nnz} entries, half, {torch.cuda.get_device_name()}")
    print(f"{'':28}FlexAttention      Lacuna  speed-up  difference")
    steps = {
        "attention": forward,
        "with its gradient": both_passes,
        "layer, both passes": whole_layer,
    }
    for name, step in steps.items():
        pairs = zip(step(ways[0]), step(ways[1]), strict=True)
        errors = [(a.float() - b).norm() / a.float().norm() for a, b in pairs]
        difference = torch.stack(errors).max().item()
        flex, ours = (median_ms(partial(step, attend)) for attend in ways)
        print(f"{name:28}{flex:10.3f} ms{ours:9.3f} ms{flex / ours:10.1f}{difference:12.1e}")
        if not difference < 2 * torch.finfo(torch.half).eps:
            sys.exit("the results differ by more than two roundings")


if __name__ == "__main__":
    main()
