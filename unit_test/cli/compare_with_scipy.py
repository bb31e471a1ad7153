#!/usr/bin/env python3
"""Compares the lacuna command's transpose, add and matmul with SciPy's on published matrices.

Usage: compare_with_scipy.py LACUNA, with the matrices under $LACUNA_TEST_DATA/matrices
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77

try:
    import numpy as np
    import scipy.io
    import scipy.sparse
except ImportError:
    print("skipped: SciPy is not installed")
    sys.exit(SKIPPED)


def structure(matrix):
    """Ones wherever an entry is stored. SciPy drops sums that cancel, and Lacuna keeps them."""
    return scipy.sparse.csr_array(
        (np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape
    )


def read(path):
    matrix = scipy.io.mmread(path)
    return scipy.sparse.csr_array(matrix) if scipy.sparse.issparse(matrix) else matrix


def check(name, actual, expected, magnitude, terms, stored=None):
    """Each of the two sums is within `terms` roundings of the sum of the terms' magnitudes."""
    excess = abs(actual - expected) - 2 * terms * np.finfo(float).eps * magnitude
    assert actual.shape == expected.shape and excess.max() <= 0, f"{name}: the values differ"
    if stored is not None:
        assert (structure(actual) != structure(stored)).nnz == 0, f"{name}: the patterns differ"
    print("matches:", name)


def compare(lacuna, path, folder):
    def run(command, *arguments):
        output = folder / f"{command}.mtx"
        subprocess.run([lacuna, command, *arguments, "-o", output], check=True)
        return output

    a = read(path)
    adjoint = scipy.sparse.csr_array(a.conj().T)
    adjoint_path = run("transpose", path, "--conjugate")
    check(f"{path.name} adjoint", read(adjoint_path), adjoint, abs(adjoint), 0, adjoint)

    b, b_path = (adjoint, adjoint_path) if a.shape[0] == a.shape[1] else (a, path)
    stored = structure(a) + structure(b)
    check(f"{path.name} sum", read(run("add", path, b_path)), a + b, abs(a) + abs(b), 0, stored)

    terms = np.diff(a.indptr).max() + 2
    product = read(run("matmul", path, adjoint_path))
    stored = structure(a) @ structure(adjoint)
    check(f"{path.name} product", product, a @ adjoint, abs(a) @ abs(adjoint), terms, stored)

    for width in (1, 19):
        x = np.random.default_rng(width).standard_normal((a.shape[1], width))
        scipy.io.mmwrite(folder / "x.mtx", x, precision=17)
        y = read(run("matmul", path, folder / "x.mtx"))
        check(f"{path.name} times {width} columns", y, a @ x, abs(a) @ abs(x), terms)


def main(lacuna):
    if "LACUNA_TEST_DATA" not in os.environ:
        print("skipped: LACUNA_TEST_DATA is not set")
        sys.exit(SKIPPED)
    paths = sorted(Path(os.environ["LACUNA_TEST_DATA"], "matrices").glob("*.mtx*"))
    assert paths, "LACUNA_TEST_DATA holds no matrices"
    with tempfile.TemporaryDirectory() as folder:
        for path in paths:
            compare(lacuna, path, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
