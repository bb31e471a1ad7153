#!/usr/bin/env python3
"""Sends NumPy's and SciPy's files through the lacuna command, and loads what it writes.

Usage: exchange_with_numpy.py LACUNA
"""

import bz2
import itertools
import lzma
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

SKIPPED = 77

try:
    import numpy as np
    import scipy.sparse
except ImportError:
    print("skipped: SciPy is not installed")
    sys.exit(SKIPPED)

TYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
SHAPES = [(), (5,), (0, 3), (4, 7), (2, 3, 4), (2, 1, 3, 2, 2)]
FORMATS = ["csr", "csc", "coo"]
RANDOM = np.random.default_rng(1)


def sample(shape: tuple[int, ...], code: str) -> np.ndarray:
    """About half of it is zero."""
    kind = np.dtype(code).kind
    values = RANDOM.uniform(0 if kind == "u" else -100, 100, shape)
    if kind == "c":
        values = values + 1j * RANDOM.uniform(-1, 1, shape)
    return np.asarray(values * RANDOM.integers(0, 2, shape)).astype(code)


class Exchange:
    def __init__(self, lacuna: str, folder: Path) -> None:
        self.lacuna = lacuna
        self.folder = folder
        self.checked = 0

    def convert(self, source: str, target: str, *options: str) -> Path:
        command = [self.lacuna, "convert", self.folder / source, "-o", self.folder / target]
        subprocess.run([*command, *options], check=True)
        self.checked += 1
        return self.folder / target

    def dense(self, array: np.ndarray) -> None:
        np.save(self.folder / "in.npy", array)
        loaded = np.load(self.convert("in.npy", "out.npy"))
        assert np.array_equal(loaded, array), (array.dtype, array.shape)
        assert loaded.dtype == array.dtype.newbyteorder("=")

    def sparse(self, matrix: scipy.sparse.coo_array, wanted: str, compressed: bool = True) -> None:
        scipy.sparse.save_npz(self.folder / "in.npz", matrix, compressed)
        loaded = scipy.sparse.load_npz(self.convert("in.npz", "out.npz", "--format", wanted))
        assert loaded.format == wanted and loaded.nnz == matrix.nnz and loaded.dtype == matrix.dtype
        assert np.array_equal(loaded.toarray(), matrix.toarray()), (matrix.format, matrix.dtype)


def exchange_arrays(exchange: Exchange) -> None:
    for code, byte_order in itertools.product(TYPES, "<>"):
        exchange.dense(sample((4, 7), byte_order + code))
    for shape, order in itertools.product(SHAPES, "CF"):
        exchange.dense(np.asarray(sample(shape, "f4"), order=order))

    array = sample((6, 5), "f8")
    np.savez_compressed(exchange.folder / "in.npz", features=array)
    assert np.array_equal(np.load(exchange.convert("in.npz", "out.npy")), array)


def exchange_matrices(exchange: Exchange) -> None:
    for given, wanted in itertools.product(FORMATS, FORMATS):
        for array in (sample((9, 14), "f4"), np.zeros((3, 2))):
            exchange.sparse(scipy.sparse.coo_array(array).asformat(given), wanted, given == wanted)
    for code in ("b1", "u1", "i8", "c8"):
        exchange.sparse(scipy.sparse.csr_matrix(sample((9, 14), code)), "csr")

    pattern = scipy.sparse.load_npz(exchange.convert("in.npz", "out.npz", "--field", "pattern"))
    assert pattern.dtype == bool and pattern.nnz > 0 and pattern.data.all()


def exchange_other_formats(exchange: Exchange) -> None:
    bands = scipy.sparse.diags([1.5, 2, -3], [-2, 0, 1], (5, 7))
    blocks = scipy.sparse.kron(bands, np.array([[1, 2, 3], [4, 5, 6]]), "bsr")
    for matrix in (bands, bands.T, blocks, blocks.T):
        scipy.sparse.save_npz(exchange.folder / "in.npz", matrix)
        assert np.array_equal(np.load(exchange.convert("in.npz", "out.npy")), matrix.toarray())


def exchange_compressed(exchange: Exchange) -> None:
    array = sample((30, 20), "f8")
    np.save(exchange.folder / "in.npy", array)
    for suffix, codec in (("bz2", bz2), ("xz", lzma)):
        with tarfile.open(exchange.folder / f"in.tar.{suffix}", f"w:{suffix}") as archive:
            archive.add(exchange.folder / "in.npy", "in/in.npy")
        with codec.open(exchange.convert(f"in.tar.{suffix}", f"out.csv.{suffix}")) as table:
            assert np.array_equal(np.loadtxt(table, delimiter=","), array)


def exchange_wide_indices(exchange: Exchange) -> None:
    wide = scipy.sparse.coo_array(([1.5], ([1], [2**40])), (2, 2**41))
    scipy.sparse.save_npz(exchange.folder / "in.npz", wide)
    loaded = scipy.sparse.load_npz(exchange.convert("in.npz", "out.npz"))
    assert loaded.shape == wide.shape and list(loaded.indices) == [2**40]


def exchange_other_ranks(exchange: Exchange) -> None:
    exchange.sparse(scipy.sparse.coo_array(sample((3, 4, 5), "f8")), "coo")
    vector = sample((9,), "f8")
    for kind in (scipy.sparse.coo_array, scipy.sparse.csr_array):
        scipy.sparse.save_npz(exchange.folder / "in.npz", kind(vector))
        assert np.array_equal(np.load(exchange.convert("in.npz", "out.npy")), vector)


def exchange_text(exchange: Exchange) -> None:
    matrix = scipy.sparse.coo_array(sample((8, 8), "f8") + np.eye(8))
    edges = np.column_stack([matrix.row, matrix.col, matrix.data])
    for delimiter in " \t,;":
        np.savetxt(exchange.folder / "in.txt", edges, delimiter=delimiter, header="u v w")
        assert np.array_equal(np.load(exchange.convert("in.txt", "out.npy")), matrix.toarray())


def main(lacuna: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        exchange = Exchange(lacuna, Path(folder))
        exchange_arrays(exchange)
        exchange_matrices(exchange)
        exchange_other_formats(exchange)
        exchange_compressed(exchange)
        exchange_wide_indices(exchange)
        exchange_text(exchange)
        # Older ones save nothing but matrices.
        if np.lib.NumpyVersion(scipy.__version__) >= "1.17.0":
            exchange_other_ranks(exchange)
    print(f"{exchange.checked} files match, with NumPy {np.__version__}, SciPy {scipy.__version__}")


if __name__ == "__main__":
    main(*sys.argv[1:])
