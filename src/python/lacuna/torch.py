"""Lacuna's operators in PyTorch: with autograd, under autocast, and in `torch.compile`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

import lacuna

from . import _core, _gradients
from . import _operators as ops
from ._frameworks import Framework, frameworks

attention, spmm, sddmm, softmax = lacuna.attention, lacuna.spmm, lacuna.sddmm, lacuna.softmax
aggregate, solve, solve_dense = lacuna.aggregate, lacuna.solve, lacuna.solve_dense
tridiagonal_solve, Pattern = lacuna.tridiagonal_solve, lacuna.Pattern

_library = torch.library.Library("lacuna", "DEF")
_to_dlpack = torch.utils.dlpack.to_dlpack
_PLAIN = {torch.Tensor, torch.nn.Parameter}
_SEEDED = {ops.attention, ops.attention_grad}


class _Traced:
    """A Pattern as a custom operator gets it. The key is a tensor, which keeps it alive."""

    def __init__(self, key: Any, sizes: Sequence[int]) -> None:
        self.key, self._sizes = key, sizes

    @property
    def _core(self) -> Any:
        return None if self.key is None else _core.Pattern.find(int(self.key))


class _PyTorch(Framework):
    array_type = torch.Tensor
    module = torch

    def new(self, like: Any, shape: ops.Shape | None = None) -> Any:
        if shape is None:
            return torch.empty_like(like)
        return like.new_empty(*shape) if shape else like.new_empty(())

    def export(self, array: Any) -> Any:
        # PyG's EdgeIndex and Index only wrap a tensor.
        return _to_dlpack(array.as_tensor() if hasattr(array, "as_tensor") else array)

    def stream(self, array: Any) -> int:
        # The public call takes several microseconds.
        return int(torch._C._cuda_getCurrentRawStream(array.get_device())) if array.is_cuda else 0

    def seed(self, given: int | None) -> Any:
        # A tensor, or a compiled graph would hold one draw for ever.
        if given is None:
            return torch.randint(2**62, (1,), device="cpu")
        return torch.full((1,), given, dtype=torch.int64, device="cpu")

    def apply(self, op: ops.Operator, pattern: Any, inputs: Sequence[Any], options: Any) -> Any:
        device = "cuda" if inputs[0].is_cuda else "cpu"
        if torch.is_autocast_enabled(device):
            self.require_own(op, inputs)
            inputs = _autocast(op, inputs, torch.get_autocast_dtype(device))
        return _call(op, pattern, inputs, options)[0]


_torch = _PyTorch()


def _autocast(op: ops.Operator, inputs: Sequence[Any], low: Any) -> list[Any]:
    """Products get the low precision, `aggregate` its widest type, and the rest 32 bits."""
    types = {a.dtype for a in inputs if a is not None}
    if op.name in ("attention", "spmm", "sddmm"):
        target = low
    else:
        target = inputs[0].dtype if op is ops.aggregate and len(types) == 1 else torch.float32
    eligible = (torch.float16, torch.bfloat16, torch.float32)
    return [a.to(target) if a is not None and a.dtype in eligible else a for a in inputs]


def _new_log_sum_exp(q: Any) -> Any:
    return q.new_empty(*q.shape[:-1] or [0], dtype=torch.float32 if q.itemsize < 4 else None)


def _run(op: ops.Operator, pattern: Any, inputs: Any, options: Any, saves: bool) -> list[Any]:
    """If it `saves`, attention also returns the log-sum-exp that its gradient needs."""
    first = inputs[0]
    try:
        outputs = op.outputs(_torch.new, pattern and pattern._sizes, inputs, *options)
        if saves and op is ops.attention:
            outputs[1] = _new_log_sum_exp(first)
        arrays = [None if a is None else _to_dlpack(a) for a in (*inputs, *outputs)]
    except (AttributeError, BufferError, RuntimeError) as error:
        _torch.require_own(op, inputs)
        if all(a is None or a.layout is torch.strided and not a.is_meta for a in inputs):
            raise
        raise ValueError(f"lacuna::{op.name}: tensors must be dense, and have memory") from error
    if op in _SEEDED and options[5] is not None:
        options = (*options[:5], int(options[5]), *options[6:])

    def allocate(count: int) -> Any:
        return first.new_empty(count, dtype=torch.uint8)

    op.kernel(pattern and pattern._core, arrays, _torch.stream(first), allocate, options)
    return outputs


def _call(op: ops.Operator, pattern: Any, inputs: Sequence[Any], options: Any) -> Any:
    """The outputs. An untraced call skips the dispatcher, which outlasts small kernels."""
    is_plain = not (
        torch.compiler.is_compiling()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
        or inputs[0].is_meta
        or type(pattern) is _Traced
    )
    needs_gradient = False
    for a in inputs:
        if is_plain and a is not None:
            # DLPack would lose a lazy conjugation or negation, which the dispatcher carries out.
            is_plain = type(a) in _PLAIN and not (a.is_conj() or a.is_neg())
            needs_gradient = is_plain and (needs_gradient or a.requires_grad)
    if forward_ad._current_level >= 0 and any(
        a is not None and forward_ad.unpack_dual(a)[1] is not None for a in inputs
    ):
        raise NotImplementedError(f"lacuna::{op.name}: it has no forward-mode derivative")
    if needs_gradient and torch.is_grad_enabled():
        return _apply_eager((op, pattern, options), *inputs)
    if is_plain:
        return _present(_run(op, pattern, inputs, options, False))
    _torch.require_own(op, inputs)
    if isinstance(pattern, Pattern):
        key = pattern._key if torch.is_tensor(pattern._key) else torch.from_numpy(pattern._key)
        pattern = _Traced(key, pattern._sizes)
    leading = (pattern.key, pattern._sizes) if pattern else (None, ())
    return getattr(torch.ops.lacuna, op.name)(*leading, *inputs, *options)


def _present(outputs: list[Any]) -> list[Any]:
    return [output for output in outputs if output is not None]


def _save(ctx: Any, call: Any, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
    op, _, options = ctx.call = call
    ctx.save_for_backward(*inputs, *(outputs if _gradients.reads_outputs(op, options) else ()))


def _differentiate(ctx: Any, needs: Sequence[bool], dout: Any) -> Sequence[Any]:
    op, pattern, options = ctx.call
    if op.name.endswith("_grad"):
        raise RuntimeError(f"lacuna::{op.name[:-5]}: it has no second derivative")
    is_batched = pattern is not None and len(pattern._sizes) == 4
    step = _gradients.Backward(
        lambda op, inputs, *options: _call(op, pattern, inputs, options),
        is_batched,
        needs,
        ctx.saved_tensors,
        dout,
    )
    gradients = getattr(_gradients, op.name)(step, *options)
    return [gradient if need else None for gradient, need in zip(gradients, needs, strict=True)]


class _Eager(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: Any, *inputs: Any) -> Any:
        op, pattern, options = call
        outputs = _run(op, pattern, inputs, options, True)
        _save(ctx, call, inputs, outputs)
        return tuple(_present(outputs)) if op.name.endswith("_grad") else (outputs[0],)

    @staticmethod
    def backward(ctx: Any, dout: Any, *others: Any) -> Any:
        return None, *_differentiate(ctx, ctx.needs_input_grad[1:], dout)


# Function.apply would first look for transforms, as _call has done, and take twice as long.
_apply_eager = super(torch.autograd.Function, _Eager).apply


def _register(op: ops.Operator) -> None:
    """As `torch.ops.lacuna.NAME(key, sizes, *inputs, *options)`."""
    count = len(op.inputs)
    tensors = [f"Tensor{'?' * name.count('?')} {name.rstrip('?')}" for name in op.inputs]
    schema = ", ".join(filter(None, ["Tensor? key", "SymInt[] sizes", *tensors, op.options]))
    _library.define(f"{op.name}({schema}) -> Tensor[]", tags=[torch.Tag.pt2_compliant_tag])

    def run(key: Any, sizes: Any, *rest: Any) -> list[Any]:
        return _present(_run(op, _Traced(key, sizes), rest[:count], rest[count:], True))

    def fake(key: Any, sizes: Any, *rest: Any) -> list[Any]:
        outputs = op.outputs(_torch.new, sizes, rest[:count], *rest[count:])
        if op is ops.attention:
            outputs[1] = _new_log_sum_exp(rest[0])
        return _present(outputs)

    def set_up(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.mark_non_differentiable(*output[1:] if op is ops.attention else ())
        _save(ctx, (op, _Traced(*inputs[:2]), inputs[2 + count :]), inputs[2 : 2 + count], output)

    def backward(ctx: Any, douts: Any) -> Any:
        needs = ctx.needs_input_grad
        gradients = _differentiate(ctx, needs[2 : 2 + count], douts[0])
        unused = [[None] * len(n) if isinstance(n, list | tuple) else None for n in needs]
        return *unused[:2], *gradients, *unused[2 + count :]

    _library.impl(op.name, run, "CompositeExplicitAutograd")
    torch.library.register_fake(f"lacuna::{op.name}", fake, lib=_library)
    torch.library.register_autograd(
        f"lacuna::{op.name}", backward, setup_context=set_up, lib=_library
    )


for _op in vars(ops).values():
    if isinstance(_op, ops.Operator):
        _register(_op)
frameworks.insert(0, _torch)
