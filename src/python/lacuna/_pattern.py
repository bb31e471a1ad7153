"""Patterns, from the forms in which users hold them."""

import sys
from collections.abc import Sequence
from operator import index
from typing import Any

from . import _core
from ._frameworks import framework_of


class Pattern:
    """Where the entries of a sparse matrix are, or those of a batch of matrices.

    It copies and checks its indices once. Arrays of values list the entries in the order in which
    they were given. With `keep_plans`, the first call of an operator analyses the pattern to speed
    up later ones; turn that off for a pattern that serves only a few calls.
    """

    shape: tuple[int, ...]
    nnz: int
    # Whether its source may yet sort its values in place, as SciPy's `spsolve` and CuPy's `@` do.
    _is_unsettled = False

    def __init__(self, matrix: Any, *, keep_plans: bool = True) -> None:
        """The stored entries of a SciPy, CuPy or torch sparse matrix, or a mask's true elements."""
        layout = str(getattr(matrix, "layout", getattr(matrix, "format", ""))).rpartition(".")[2]
        if layout == "csr":
            indices = [matrix.indices[: matrix.nnz], matrix.indptr]
        elif hasattr(matrix, "tocoo"):
            coo = matrix.tocoo()
            indices = list(getattr(coo, "coords", None) or (coo.row, coo.col))[::-1]
        elif layout.startswith("sparse_"):
            indices = _torch_indices(matrix, layout)
        elif str(getattr(matrix, "dtype", "")).endswith("bool"):
            indices = list(framework_of(matrix, "Pattern").module.where(matrix))[::-1]
        else:
            raise TypeError(
                "lacuna::Pattern: it takes a sparse matrix or a mask of booleans, such as "
                "`dense != 0`; for arrays of indices, use Pattern.from_csr or from_edge_index"
            )
        self._fill(matrix.shape, indices, layout == "csr", keep_plans)
        self._is_unsettled = not (
            matrix.is_coalesced()
            if layout == "sparse_coo"
            else getattr(matrix, "has_canonical_format", True)
        )

    @classmethod
    def from_csr(
        cls, offsets: Any, columns: Any, shape: Sequence[int], *, keep_plans: bool = True
    ) -> "Pattern":
        """Row `i` has `columns[offsets[i]:offsets[i + 1]]`. A batch stacks its members' rows."""
        return cls.__new__(cls)._fill(shape, [columns, offsets], True, keep_plans)

    @classmethod
    def from_edge_index(
        cls, edge_index: Any, shape: int | Sequence[int], *, keep_plans: bool = True
    ) -> "Pattern":
        """Edge `e` goes from column `edge_index[0][e]` to row `edge_index[1][e]`, as in PyG.

        `shape` is the number of nodes, or `(targets, sources)`.
        """
        extents = shape if isinstance(shape, Sequence) else (shape, shape)
        if len(edge_index) != 2 or len(extents) != 2:
            raise ValueError("lacuna::Pattern: edge_index must be [2][edges], of a single graph")
        return cls.__new__(cls)._fill(extents, list(edge_index), False, keep_plans)

    def _fill(self, shape: Sequence[int], indices: Any, is_csr: bool, plans: bool) -> "Pattern":
        self.shape = tuple(map(index, shape))
        arrays = [framework_of(array, "Pattern").export(array) for array in indices]
        stream = framework_of(indices[0], "Pattern").stream(indices[0])
        self._core = _core.Pattern(self.shape, arrays, is_csr, stream, bool(plans))
        self.nnz = len(indices[0])
        self._sizes = (*self.shape, self.nnz)
        self._key = self._core.key
        # Now, since not every way of tracing a model can convert it later.
        if torch := sys.modules.get("torch"):
            with torch.inference_mode(False):
                self._key = torch.from_numpy(self._key)
        return self

    def __deepcopy__(self, memo: Any) -> "Pattern":
        # It never changes, so the copies of a model may share it.
        return self

    def __repr__(self) -> str:
        return f"<lacuna.Pattern of shape {self.shape} with {self.nnz} entries>"


def _torch_indices(matrix: Any, layout: str) -> list[Any]:
    """The columns, rows and members of the entries, in the order of the tensor's values."""
    if matrix.dense_dim() > 0 or layout in ("sparse_bsr", "sparse_bsc"):
        raise TypeError("lacuna::Pattern: a sparse tensor's entries must be numbers, not blocks")
    if layout == "sparse_coo":
        return list(matrix._indices())[::-1]
    by_row = layout == "sparse_csr"
    offsets = matrix.crow_indices() if by_row else matrix.ccol_indices()
    inner = (matrix.col_indices() if by_row else matrix.row_indices()).flatten()
    lines = framework_of(matrix, "Pattern").module.repeat_interleave(offsets.diff().flatten())
    length = max(offsets.shape[-1] - 1, 1)
    return [*(inner, lines % length)[:: 1 if by_row else -1], lines // length]
