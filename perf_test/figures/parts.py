"""The parts of a measurement: which rows each runs, and beside what."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from peer_timings import time_family

from figures.bench import Bench, cores
from figures.results import Part

FAMILIES = {
    "sparse": r"softmax\w*|scale\w*|\w*coo\w*|reduce_rows|entries_per_member|sort_by_key",
    "attention": r"attention\w*",
    "blas": r"spmv\w*|spmm\w*|sddmm\w*|transpose|add|spgemm",
    "index": r"gather_nd|scatter_nd\w*|slice_sum|slice_\w+_grad|tril_indices",
    "tridiagonal": r"tridiagonal_\w+|banded_solve",
    "solvers": r"lu_solve\w*|cg|bicgstab",
    "svd": "svd|singular_values",
    "nn": r"bias_\w+|depthwise\w*",
}
GRAPH = (
    r"map_values|normalise|diagonal|row_max|keep_entries|subgraph|permute|aggregate_\w+|pairwise"
    r"|(gat|edges|dropout)_\w+"
)
NAMES = [*FAMILIES, "masks", "products", "graph", "files", "growth", "portable", "threads"]


def family(bench: Bench, name: str) -> Part:
    part = bench.run(f"({FAMILIES[name]})/.*")
    # The benchmark calls all the peers of these itself.
    return part if name in ("tridiagonal", "solvers") else with_peers(bench, name, part)


def solvers(bench: Bench, jacobians: list[Path]) -> Part:
    part = family(bench, "solvers")
    if jacobians:
        part.rows |= bench.run("lu_solve.*", [f"--jacobians={path}" for path in jacobians]).rows
    return part


def with_peers(bench: Bench, name: str, part: Part) -> Part:
    # In a process of its own, so that PyTorch's memory and threads are gone before the next part.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        timed = pool.submit(time_family, name, part.rows, bench.on_gpu)
    if error := timed.exception():
        bench.failures.append(f"the Python peers of {name}: {error!r}")
    else:
        rows, part.peers = timed.result()
        part.rows |= rows
    return part


def masks(bench: Bench, graphs: list[Path]) -> Part:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LACUNA_MASKS"] = folder
        part = bench.run("mask_.*", export=folder)
        if graphs:
            inputs = [f"--matrix={path}" for path in graphs]
            part.rows |= bench.run("mask_.*", inputs, export=folder).rows
        return with_peers(bench, "masks", part)


def graph(bench: Bench) -> Part:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LACUNA_MASKS"] = folder
        return with_peers(bench, "graph", bench.run(f"({GRAPH})/.*", export=folder))


def products(bench: Bench, graphs: list[Path]) -> Part:
    part = bench.run("wide_.*")
    if graphs:
        part.rows |= bench.run("wide_.*", [f"--matrix={path}" for path in graphs]).rows
    return part


def files(bench: Bench, paths: list[Path]) -> Part:
    return bench.run(
        "(softmax|attention|attention_grad|spmv|spmm|sddmm|transpose|add)/[^/]*/"
        "(?!lacuna_(values|portable|allocating|unplanned|no_workspace)).*",
        [f"--{flag}={path}" for flag in ("matrix", "batch") for path in paths],
    )


def growth(bench: Bench) -> Part:
    case = r"(stencil|rmat)_x[\d.]+"
    part = bench.run(
        "(softmax|attention_16|attention_grad_16|spmv|spmv_transposed|spmm|sddmm|transpose|add)/"
        f"{case}/lacuna|(spmv|spmm|sddmm)/(stencil|rmat)_x10/(cusparse|eigen)",
        ["--size=1", "--size=10"],
    )
    # The graph operators are usually timed at a quarter of the size.
    part.rows |= bench.run(
        f"(keep_entries|permute|aggregate_max)/{case}/lacuna|gat_forward/{case}_8x8/lacuna"
        f"|wide_spmm/{case}_64/lacuna_half",
        ["--size=0.25", "--size=2.5"],
    ).rows
    return part


def portable_schedule(bench: Bench) -> Part:
    return bench.run(
        "(attention|attention_grad|spmv|spmv_transposed|spmm|sddmm|transpose|add|spgemm)/"
        "(?!batch_of)[^/]*/lacuna"
    )


def threads(bench: Bench) -> Part:
    """A row's implementation becomes its number of threads."""
    pattern = (
        "((softmax|attention|attention_grad|spmv|spmm|sddmm|transpose|add|spgemm|slice_sum)/rmat"
        "|(gather|scatter)_nd/slice64|tridiagonal_solve/(one_system|contiguous_32)"
        "|svd/float_1000x32x32|depthwise/32x144x56_k3s1d1m1_nchw_float)/lacuna"
    )
    every = Part(bench.machine, bench.build, 0, {})
    for count in sorted({min(4**power, cores()) for power in range(cores().bit_length())}):
        part = bench.run(pattern, threads=count)
        every.copy_gb_per_s = part.copy_gb_per_s
        every.rows |= {
            f"{name.removesuffix('lacuna')}{count}": row for name, row in part.rows.items()
        }
    return every


def possible(
    bench: Bench,
    paths: list[Path],
    graphs: list[Path],
    jacobians: list[Path],
    portable: Bench | None,
) -> dict[str, Callable[[], Part]]:
    found: dict[str, Callable[[], Part]] = {name: partial(family, bench, name) for name in FAMILIES}
    found["solvers"] = partial(solvers, bench, jacobians)
    found["masks"] = partial(masks, bench, graphs)
    found["products"] = partial(products, bench, graphs)
    found["graph"] = partial(graph, bench)
    if paths:
        found["files"] = partial(files, bench, paths)
    found["growth"] = partial(growth, bench)
    if portable:
        found["portable"] = partial(portable_schedule, portable)
    if not bench.on_gpu:
        found["threads"] = partial(threads, bench)
    return found
