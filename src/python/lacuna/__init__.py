"""Sparse attention, products and batched solvers, for the arrays of NumPy, CuPy and PyTorch.

Dense arrays are `[batch][row][head][feature]`, or with `heads_first` `[batch][head][row][feature]`.
Two axes are the rows and the features. A third is the batch if the pattern has one, or else heads.
"""

from typing import Any, Literal, TypeVar

import numpy as np

from . import _core
from . import _operators as ops
from ._frameworks import framework_of
from ._pattern import Pattern as Pattern

__version__ = _core.version
backend = _core.backend
"""The execution space that the operators run on, such as "Cuda" or "OpenMP"."""

Array = TypeVar("Array")


def _apply(
    op: ops.Operator, pattern: Any, inputs: tuple[Array | None, ...], *options: Any
) -> Array:
    if not isinstance(pattern, Pattern) and op not in (ops.solve_dense, ops.tridiagonal_solve):
        raise TypeError(f"lacuna::{op.name}: pattern is a {type(pattern).__name__}, not a Pattern")
    if pattern and pattern._is_unsettled and ops.lists_entries(op, inputs, options):
        raise ValueError(
            f"lacuna::{op.name}: the pattern's matrix has no lasting order of entries; call its "
            "sum_duplicates() or coalesce() before you make the pattern and take the values"
        )
    result: Array = framework_of(inputs[0], op.name).apply(op, pattern, inputs, options)
    return result


def _number(name: str, value: Any) -> float:
    if not isinstance(value, (int, float, np.number, np.ndarray)):
        raise TypeError(f"lacuna::attention: {name} must be a number, and gets no gradient")
    return float(value)


def attention(
    pattern: Pattern,
    q: Array,
    k: Array,
    v: Array,
    *,
    heads_first: bool = False,
    scale: float | None = None,
    bias: Array | None = None,
    negative_slope: float | None = None,
    dropout: float = 0.0,
    seed: int | None = None,
    edge_features: Array | None = None,
    edge_weights: Array | None = None,
    edge_offset: Array | None = None,
    tf32: bool = False,
) -> Array:
    """`softmax(scale * q @ k.T + bias) @ v`, over the entries of each row of the pattern.

    `bias` is `[entry]` or `[head][entry]`. A `negative_slope` selects the additive scores of GAT.
    Each entry's key and value gain `edge_weights @ edge_features[entry] + edge_offset`.
    """
    if (edge_features is None) != (edge_weights is None) or (
        edge_features is None and edge_offset is not None
    ):
        raise TypeError("lacuna::attention: edge terms need both edge_features and edge_weights")
    inputs = (q, k, v, bias, edge_features, edge_weights, edge_offset)
    scale = None if scale is None else _number("scale", scale)
    negative_slope = None if negative_slope is None else _number("negative_slope", negative_slope)
    dropout = _number("dropout", dropout)
    drawn = framework_of(q, "attention").seed(seed and seed % 2**63) if dropout else None
    options = (bool(heads_first), scale, bool(tf32), negative_slope, dropout, drawn)
    return _apply(ops.attention, pattern, inputs, *options)


def spmm(
    pattern: Pattern, values: Array, x: Array, *, transpose: bool = False, heads_first: bool = False
) -> Array:
    """`A @ x` or `A.T @ x`. `values` is `[entry]`, `[head][entry]` or `[batch][head][entry]`."""
    return _apply(ops.spmm, pattern, (values, x), bool(heads_first), bool(transpose))


def sddmm(pattern: Pattern, a: Array, b: Array, *, heads_first: bool = False) -> Array:
    """`dot(a[i], b[j])` for each entry `(i, j)`, as the values that `spmm` takes."""
    # A batch of patterns has its members' entries in one list.
    is_batched = len(getattr(pattern, "shape", ())) == 3
    shape: ops.Shape = getattr(a, "shape", ())
    if is_batched and len(shape) > 2 and shape[0] != pattern.shape[0]:
        raise ValueError(
            f"lacuna::sddmm: a has {shape[0]} members but must have {pattern.shape[0]}"
        )
    sets = list(shape[is_batched:-1])
    if sets:
        del sets[-1 if heads_first else len(sets) // 3]
    return _apply(ops.sddmm, pattern, (a, b), bool(heads_first), sets)


def softmax(pattern: Pattern, values: Array, *, zero_masked_rows: bool = False) -> Array:
    """The softmax of each row's values. A row of `-inf` gives NaN, unless it is to be zeroed."""
    return _apply(ops.softmax, pattern, (values,), bool(zero_masked_rows))


def aggregate(
    pattern: Pattern,
    x: Array,
    reduce: Literal["sum", "mean", "max", "min"] = "sum",
    *,
    weights: Array | None = None,
    vector_weights: Array | None = None,
    per_entry: bool = False,
    heads_first: bool = False,
) -> Array:
    """Reduces the messages `x[j]` over the entries `(i, j)` of each row. An empty row gives zeros.

    With `per_entry`, `x` has a row for each entry. `weights` multiply each message by a number, and
    `vector_weights` feature by feature.
    """
    inputs = (x, weights, vector_weights)
    return _apply(ops.aggregate, pattern, inputs, bool(heads_first), reduce, bool(per_entry))


def solve(pattern: Pattern, values: Array, b: Array, *, check: bool = True) -> Array:
    """Solves `A x = b`. For many systems, `values` is `[system][entry]` and `b` is `[system][row]`.

    One more axis of `b` holds several right-hand sides. A system that cannot be solved raises
    `numpy.linalg.LinAlgError`; without `check` it gives NaN, and the call does not wait for a GPU.
    """
    return _apply(ops.solve, pattern, (values, b), False, bool(check))


def solve_dense(a: Array, b: Array, *, check: bool = True) -> Array:
    """`solve` for dense matrices, which are `[row][column]` or `[system][row][column]`."""
    return _apply(ops.solve_dense, None, (a, b), False, bool(check))


def tridiagonal_solve(
    lower: Array,
    main: Array,
    upper: Array,
    b: Array,
    *,
    axis: int | None = None,
    periodic: bool = False,
    check: bool = True,
) -> Array:
    """Solves `lower[i] x[i-1] + main[i] x[i] + upper[i] x[i+1] = b[i]` along an axis of `b`.

    A diagonal has one axis, or the leading axes of `b`. By default `axis` is the last of those.
    """
    if axis is None:
        axis = max([getattr(diagonal, "ndim", 1) for diagonal in (lower, main, upper)]) - 1
    inputs = (lower, main, upper, b)
    return _apply(ops.tridiagonal_solve, None, inputs, axis, bool(periodic), False, bool(check))
