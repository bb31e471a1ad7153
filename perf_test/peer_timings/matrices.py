"""The inputs of harness/generate.cpp, made again in PyTorch."""

import os
import sys
from pathlib import Path

import torch
from figures.results import Row

Coordinates = tuple[torch.Tensor, torch.Tensor]


def signed(constant: int) -> int:
    return constant - (1 << 64) if constant >> 63 else constant


def shift_right(z: torch.Tensor, bits: int) -> torch.Tensor:
    return (z >> bits) & ((1 << (64 - bits)) - 1)


def random_bits(counter: torch.Tensor) -> torch.Tensor:
    """The generator of harness/random.hpp, in PyTorch's signed integers."""
    z = (counter + 1) * signed(0x9E3779B97F4A7C15)
    z = (z ^ shift_right(z, 30)) * signed(0xBF58476D1CE4E5B9)
    z = (z ^ shift_right(z, 27)) * signed(0x94D049BB133111EB)
    return shift_right(z, 33)


def uniform(scale: int) -> Coordinates:
    k = torch.arange(16 << scale)
    return random_bits(2 * k) >> (31 - scale), random_bits(2 * k + 1) >> (31 - scale)


def rmat(scale: int) -> Coordinates:
    k = torch.arange(16 << scale)
    rows = columns = torch.zeros_like(k)
    for level in range(scale):
        u = random_bits(k * scale + level).double() / 2**31
        rows = 2 * rows + (u >= 0.76)
        columns = 2 * columns + ((u >= 0.57) ^ (u >= 0.76) ^ (u >= 0.95))
    return rows, columns


def stencil(scale: int) -> Coordinates:
    side = 128 if scale == 22 else 80
    points = torch.cartesian_prod(*[torch.arange(side)] * 3)
    neighbours = points[:, None] + torch.cartesian_prod(*[torch.arange(-1, 2)] * 3)
    inside = ((neighbours >= 0) & (neighbours < side)).all(-1)
    steps = torch.tensor([side * side, side, 1])
    rows = (points * steps).sum(-1)[:, None].expand(-1, 27)
    return rows[inside], (neighbours * steps).sum(-1)[inside]


def arrow(scale: int) -> Coordinates:
    every = torch.arange(1 << scale)
    return torch.cat((0 * every, every, every)), torch.cat((every, 0 * every, every))


NAMES = {"stencil": stencil, "uniform": uniform, "rmat": rmat, "arrow": arrow}


def generate(name: str, scale: int, ours: Row) -> torch.Tensor:
    """A coalesced COO matrix of random values, on the pattern that `ours` ran on."""
    rows, columns = NAMES[name](scale)
    order = int(rows.max()) + 1 if name == "stencil" else 1 << scale
    torch.sparse.check_sparse_tensor_invariants.disable()
    matrix = torch.sparse_coo_tensor(
        torch.stack((rows, columns)), torch.randn(len(rows)), (order, order)
    ).coalesce()
    if matrix.values().numel() != ours.entries:
        sys.exit("measure.py: the generators here and in harness/generate.cpp have drifted apart")
    return matrix


def exported(stem: str, extension: str) -> torch.Tensor:
    """An array that `lacuna_bench --export` wrote to the folder `LACUNA_MASKS`."""
    path = Path(os.environ["LACUNA_MASKS"]) / f"{stem}.{extension}"
    numbers = torch.frombuffer(bytearray(path.read_bytes()), dtype=torch.int32)
    return numbers.to(torch.get_default_device()).long()


def narrow(a: torch.Tensor) -> torch.Tensor:
    """A CSR matrix with 32-bit indices, like Lacuna's."""
    return torch.sparse_csr_tensor(
        a.crow_indices().int(), a.col_indices().int(), a.values(), a.shape
    )
