"""The compiled operators: their arguments, and the outputs that a caller must allocate for them."""

from collections.abc import Callable, Sequence
from typing import Any

from . import _core

Shape = Sequence[int]
New = Callable[..., Any]
Arrays = Sequence[Any]
Outputs = list[Any]


class Operator:
    """`outputs(new, sizes, inputs, *options)` allocates, given a pattern's `(*shape, nnz)`.

    It takes any shapes, which the kernel checks. An input that ends in `?` may be None.
    """

    def __init__(
        self, name: str, inputs: str, options: str, outputs: Callable[..., Outputs]
    ) -> None:
        self.name, self.inputs, self.options, self.outputs = name, inputs.split(), options, outputs
        self.kernel = getattr(_core, name)


def _with_rows(sizes: Shape, x: Any, heads_first: bool, rows: int) -> list[int]:
    shape = list(x.shape)
    has_batch = len(shape) == 4 or len(shape) == 3 and len(sizes) == 4
    axis = max(len(shape) - 2, 0) if heads_first else int(has_batch)
    shape[axis : axis + 1] = [rows]
    return shape


def _attention(new: New, sizes: Shape, inputs: Arrays, *options: Any) -> Outputs:
    """Only PyTorch asks for the second output, which is the log-sum-exp."""
    q, v = inputs[0].shape, inputs[2].shape
    return [new(inputs[0], None if q and v and q[-1] == v[-1] else (*q[:-1], *v[-1:])), None]


def _spmm(new: New, sizes: Shape, inputs: Arrays, heads_first: bool, transpose: bool) -> Outputs:
    x = inputs[1]
    return [new(x, _with_rows(sizes, x, heads_first, sizes[-2 if transpose else -3]))]


def _sddmm(new: New, sizes: Shape, inputs: Arrays, heads_first: bool, sets: Shape) -> Outputs:
    return [new(inputs[0], (*sets, sizes[-1]))]


def _aggregate(new: New, sizes: Shape, inputs: Arrays, *options: Any) -> Outputs:
    heads_first, _, per_entry = options
    shape = _with_rows(sizes, inputs[0], heads_first, sizes[-3])
    if per_entry and len(sizes) == 4 and (sizes[0] != 1 or len(shape) == 2):
        # The members' entries lie in one list.
        shape = [sizes[0], *shape[len(shape) > 2 :]]
    return [new(inputs[0], shape)]


def _like_last(new: New, sizes: Shape, inputs: Arrays, *options: Any) -> Outputs:
    return [new(inputs[-1], inputs[-1].shape)]


def _gradients(new: New, sizes: Shape, inputs: Arrays, *options: Any) -> Outputs:
    """The last option tells which of the leading inputs get one."""
    return [new(a) if wanted else None for a, wanted in zip(inputs, options[-1], strict=False)]


def _with_gradient(op: Operator, saved: str) -> tuple[Operator, Operator]:
    inputs = f"{' '.join(op.inputs)} {saved}"
    return op, Operator(f"{op.name}_grad", inputs, f"{op.options}, bool[] wanted", _gradients)


attention, attention_grad = _with_gradient(
    Operator(
        "attention",
        "q k v bias? edge_features? edge_weights? edge_offset?",
        "bool heads_first, float? scale, bool tf32, float? slope, float dropout, Tensor? seed",
        _attention,
    ),
    "out log_sum_exp dout",
)
aggregate, aggregate_grad = _with_gradient(
    Operator(
        "aggregate",
        "x weights? vector_weights?",
        "bool heads_first, str reduce, bool per_entry",
        _aggregate,
    ),
    "y dy",
)
spmm = Operator("spmm", "values x", "bool heads_first, bool transpose", _spmm)
sddmm = Operator("sddmm", "a b", "bool heads_first, SymInt[] sets", _sddmm)
softmax = Operator("softmax", "values", "bool zero_masked_rows", _like_last)
softmax_grad = Operator("softmax_grad", "y dy", "", _like_last)
solve = Operator("solve", "values b", "bool adjoint, bool check", _like_last)
solve_dense = Operator("solve_dense", "a b", "bool adjoint, bool check", _like_last)
tridiagonal_solve = Operator(
    "tridiagonal_solve",
    "lower main upper b",
    "int axis, bool periodic, bool adjoint, bool check",
    _like_last,
)


def lists_entries(op: Operator, inputs: Arrays, options: Sequence[Any]) -> bool:
    """Whether a call has an array with an element for each entry."""
    if op is attention:
        return inputs[3] is not None or inputs[4] is not None
    return op is not aggregate or options[2] or inputs[1] is not None or inputs[2] is not None
