from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

version: str
backend: str

class Pattern:
    def __init__(
        self, shape: Sequence[int], indices: list[Any], is_csr: bool, stream: int, plans: bool, /
    ) -> None: ...
    @staticmethod
    def find(key: int, /) -> Pattern: ...
    @property
    def key(self) -> NDArray[np.int64]: ...

class Kernel(Protocol):
    def __call__(
        self,
        pattern: Pattern | None,
        arrays: list[Any],
        stream: int,
        allocate: Callable[[int], Any] | None,
        options: tuple[Any, ...],
        /,
    ) -> None: ...

def __getattr__(operator: str) -> Kernel: ...
