"""The gradient of each operator's inputs, for PyTorch.

A gradient that `needs` does not ask for may be anything.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _operators as ops
from ._operators import Arrays


class Backward(NamedTuple):
    """`call(op, inputs, *options)` is on the same pattern. `saved` has the inputs, then outputs."""

    call: Callable[..., Arrays]
    is_batched: bool
    needs: Sequence[bool]
    saved: Arrays
    dout: Any

    def by_kernel(self, op: ops.Operator, wanted: list[bool], *options: Any) -> Arrays:
        results = iter(self.call(op, (*self.saved, self.dout), *options, wanted))
        return [next(results) if want else None for want in wanted]


def reads_outputs(op: ops.Operator, options: Sequence[Any]) -> bool:
    """Other outputs may be changed in place."""
    if op is ops.aggregate:
        return options[1] in ("max", "min")
    return op.name in ("attention", "softmax", "solve", "solve_dense", "tridiagonal_solve")


def attention(step: Backward, *options: Any) -> Arrays:
    weights, offset = step.saved[5:7]
    wanted = [True, True, True, *step.needs[3:5], weights is not None, offset is not None]
    return step.by_kernel(ops.attention_grad, wanted, *options)


def aggregate(step: Backward, *options: Any) -> Arrays:
    # A sum or a mean reads only the shape of its result.
    step = step._replace(saved=(*step.saved, step.dout)[:4])
    return step.by_kernel(ops.aggregate_grad, [True, *step.needs[1:]], *options)


def softmax(step: Backward, zero_masked_rows: bool) -> Arrays:
    return step.call(ops.softmax_grad, (step.saved[1], step.dout))


def spmm(step: Backward, heads_first: bool, transpose: bool) -> Arrays:
    (values, x), dvalues, dx = step.saved, None, None
    if step.needs[0]:
        sides = (x.conj(), step.dout) if transpose else (step.dout, x.conj())
        (dvalues,) = step.call(ops.sddmm, sides, heads_first, list(values.shape[:-1]))
    if step.needs[1]:
        (dx,) = step.call(ops.spmm, (values.conj(), step.dout), heads_first, not transpose)
    return dvalues, dx


def sddmm(step: Backward, heads_first: bool, sets: Sequence[int]) -> Arrays:
    def times(other: Any, transpose: bool) -> Any:
        return step.call(ops.spmm, (step.dout, other.conj()), heads_first, transpose)[0]

    a, b = step.saved
    return step.needs[0] and times(b, False), step.needs[1] and times(a, True)


def _factors(db: Any, x: Any, adjoint: bool) -> tuple[Any, Any]:
    """The gradient of a solver's entry `(i, j)` is `first[i] * second[j]`."""
    return (-x, db.conj()) if adjoint else (-db, x.conj())


def solve(step: Backward, adjoint: bool, check: bool) -> Arrays:
    values, _, x = step.saved
    (db,) = step.call(ops.solve, (values, step.dout), not adjoint, False)
    if not step.needs[0]:
        return None, db
    sides = []
    for side in _factors(db, x, adjoint):
        # As [batch][set][row][side].
        side = side if step.is_batched else side[None]
        side = side if values.ndim == 2 else side[:, None]
        sides.append(side if side.ndim == 4 else side[..., None])
    return step.call(ops.sddmm, sides, True, list(values.shape[:-1]))[0], db


def solve_dense(step: Backward, adjoint: bool, check: bool) -> Arrays:
    a, _, x = step.saved
    (db,) = step.call(ops.solve_dense, (a, step.dout), not adjoint, False)
    first, second = (f if f.ndim == a.ndim else f[..., None] for f in _factors(db, x, adjoint))
    return step.needs[0] and (first @ second.mT).sum_to_size(a.shape), db


def tridiagonal_solve(step: Backward, axis: int, periodic: bool, adjoint: bool, _: bool) -> Arrays:
    *diagonals, b, x = step.saved
    (db,) = step.call(
        ops.tridiagonal_solve, (*diagonals, step.dout), axis, periodic, not adjoint, False
    )
    first, second = _factors(db, x, adjoint)

    def gradient(diagonal: Any, shift: int) -> Any:
        neighbours = second.roll(shift, axis)
        if shift and not periodic:
            neighbours.movedim(axis, 0)[slice(1) if shift > 0 else slice(-1, None)] = 0
        full = first * neighbours
        if diagonal.ndim == 1:
            return full.movedim(axis, -1).sum_to_size(diagonal.shape)
        return full.sum_to_size(*diagonal.shape, *[1] * (b.ndim - diagonal.ndim)).view_as(diagonal)

    shifts = zip(step.needs, diagonals, (1, 0, -1), strict=False)
    return *(need and gradient(diagonal, shift) for need, diagonal, shift in shifts), db
