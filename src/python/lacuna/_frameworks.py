"""What differs between NumPy, CuPy and PyTorch, whose part is in `torch.py`."""

import importlib
import secrets
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._operators import Operator, Shape


class Framework:
    """NumPy, and the base of the others."""

    array_type: type = np.ndarray
    module: Any = np

    def new(self, like: Any, shape: Shape | None = None) -> Any:
        """An output with the type of `like`, and by default its shape and its order of axes."""
        return (
            self.module.empty_like(like) if shape is None else self.module.empty(shape, like.dtype)
        )

    def export(self, array: Any) -> Any:
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError("lacuna::array: the mask of a MaskedArray would be lost; fill it first")
        return array

    def stream(self, array: Any) -> int:
        return 0

    def seed(self, given: int | None) -> Any:
        return secrets.randbits(63) if given is None else given

    def apply(self, op: Operator, pattern: Any, inputs: Sequence[Any], options: Any) -> Any:
        """The first output of `op`."""
        self.require_own(op, inputs)
        outputs = op.outputs(self.new, pattern and pattern._sizes, inputs, *options)
        arrays = [None if a is None else self.export(a) for a in (*inputs, *outputs)]
        op.kernel(pattern and pattern._core, arrays, self.stream(inputs[0]), None, options)
        return outputs[0]

    def require_own(self, op: Operator, inputs: Sequence[Any]) -> None:
        for name, array in zip(op.inputs, inputs, strict=True):
            if not isinstance(array, self.array_type) and not (array is None and name[-1] == "?"):
                raise TypeError(
                    f"lacuna::{op.name}: {name.rstrip('?')} is a {type(array).__name__} but must "
                    f"be a {self.module.__name__} array, as {op.inputs[0]} is"
                )


class CuPy(Framework):
    def __init__(self) -> None:
        self.module = sys.modules["cupy"]
        self.array_type = self.module.ndarray

    def export(self, array: Any) -> Any:
        # The call is on the current stream, so no other need wait.
        return array.__dlpack__(stream=-1)

    def stream(self, array: Any) -> int:
        return int(self.module.cuda.get_current_stream(array.device.id).ptr)


frameworks = [Framework()]


def framework_of(array: Any, op: str) -> Framework:
    for framework in frameworks:
        if isinstance(array, framework.array_type):
            return framework
    packages = {base.__module__.partition(".")[0] for base in type(array).__mro__}
    if "torch" in packages and isinstance(array, sys.modules["torch"].Tensor):
        importlib.import_module(".torch", __package__)
    elif "cupy" in packages and isinstance(array, sys.modules["cupy"].ndarray):
        frameworks.append(CuPy())
    else:
        raise TypeError(
            f"lacuna::{op}: it takes arrays of NumPy, CuPy or PyTorch, not a {type(array).__name__}"
        )
    return framework_of(array, op)
