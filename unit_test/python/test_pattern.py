"""The forms that a Pattern takes, and those that it refuses."""

import copy

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import lacuna

DENSE = np.array([[0, 1, 0, 2], [0, 0, 0, 0], [3, 4, 5, 0]], float)


def dense_of(pattern, values):
    return lacuna.spmm(pattern, values, np.eye(pattern.shape[-1]))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dia"])
@pytest.mark.parametrize("family", ["array", "matrix"])
def test_scipy_keeps_the_order_of_its_data(layout, family):
    matrix = getattr(scipy.sparse, f"{layout}_{family}")(DENSE)
    pattern = lacuna.Pattern(matrix)
    assert (pattern.shape, pattern.nnz) == ((3, 4), 5)
    values = matrix.data if layout[0] == "c" else matrix.tocoo().data
    assert_array_equal(dense_of(pattern, values), DENSE)


@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_indices_of_any_framework(kind, index):
    offsets, columns = np.array([0, 2, 2, 5], index), np.array([3, 1, 0, 1, 2], index)
    pattern = lacuna.Pattern.from_csr(kind(offsets), kind(columns), (3, 4))
    assert_array_equal(dense_of(pattern, np.array([2.0, 1, 3, 4, 5])), DENSE)
    # The first and the last edge are one.
    edges = np.array([[2, 2], [3, 0], [0, 2], [1, 0], [1, 2], [2, 2]], index).T
    pattern = lacuna.Pattern.from_edge_index(kind(edges), (3, 4))
    assert_array_equal(dense_of(pattern, np.array([1.0, 2, 3, 1, 4, 4])), DENSE)
    assert lacuna.Pattern.from_edge_index(kind(edges), 4).shape == (4, 4)
    assert_array_equal(dense_of(lacuna.Pattern(kind(DENSE != 0)), np.arange(1.0, 6)), DENSE)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_a_matrix_that_scipy_may_yet_sort_takes_no_values(layout):
    matrix = scipy.sparse.csr_array(([1.0, 2.0], [1, 0], [0, 2, 2]))
    matrix = {"csr": matrix, "csc": matrix.T, "coo": matrix.tocoo()}[layout]
    pattern, x, pair = lacuna.Pattern(matrix), np.eye(2), np.ones((2, 2))
    assert_array_equal(lacuna.aggregate(pattern, x), matrix.toarray() != 0)
    assert_array_equal(lacuna.attention(pattern, x, 0 * x, x) != 0, matrix.toarray() != 0)
    matrix.sum_duplicates()
    for function, arrays, options in [
        (lacuna.spmm, (matrix.data, x), {}),
        (lacuna.sddmm, (x, x), {}),
        (lacuna.attention, (x, x, x), {"bias": matrix.data}),
        (lacuna.attention, (x, x, x), {"edge_features": pair, "edge_weights": pair}),
        (lacuna.aggregate, (x,), {"weights": matrix.data}),
        (lacuna.aggregate, (x,), {"vector_weights": pair}),
        (lacuna.aggregate, (x,), {"per_entry": True}),
    ]:
        with pytest.raises(ValueError, match="sum_duplicates"):
            function(pattern, *arrays, **options)
    assert_array_equal(dense_of(lacuna.Pattern(matrix), matrix.data), matrix.toarray())


def test_a_batch_stacks_its_rows():
    pattern = lacuna.Pattern.from_csr(np.array([0, 1, 2, 2, 3]), np.array([1, 0, 1]), (2, 2, 2))
    out = lacuna.spmm(pattern, np.array([1.0, 2, 3]), np.array([np.eye(2)] * 2))
    assert_array_equal(out, [[[0, 1], [2, 0]], [[0, 0], [0, 3]]])


def test_it_owns_its_indices_and_is_shared_by_copies():
    matrix = scipy.sparse.csr_array(DENSE)
    pattern = lacuna.Pattern(matrix)
    matrix.indices[:] = 10**9
    assert_array_equal(dense_of(pattern, matrix.data), DENSE)
    assert copy.deepcopy({"graph": pattern})["graph"] is pattern


@pytest.mark.parametrize(
    ("offsets", "columns", "shape", "error", "text"),
    [
        ([0, 1, 2], [0, 2], (2, 2), IndexError, r"columns\[1\] is 2, outside \[0, 2\)"),
        ([0, 1, 2], [-1, 0], (2, 2), IndexError, r"columns\[0\] is -1"),
        ([0, 1, 2], [0, 2**32 + 1], (2, 2), IndexError, r"columns\[1\] is 4294967297"),
        ([0, 2**32 + 1, 2], [0, 1], (2, 2), IndexError, r"offsets\[1\] is 4294967297"),
        ([0, 2, 1, 2], [0, 1], (3, 2), IndexError, "offsets"),
        ([0, 1, 1], [0, 1], (2, 2), IndexError, "offsets"),
        ([0, 2], [0, 1], (2, 2), ValueError, "offsets has 2 elements but must have 3"),
        ([0, 1, 2], [0.0, 1.0], (2, 2), TypeError, "int32, int64 in this build, but not float64"),
        ([0, 1, 2], [[0, 1]], (2, 2), ValueError, "columns has 2 axes but must have 1"),
        ([0, 1, 2], [0, 1], (2,), ValueError, "must have 2 or 3"),
        ([0, 1, 2], [0, 1], (2, -2), ValueError, "negative"),
        ([0, 1, 2], [0, 1], (2, 2**31), OverflowError, "do not fit a 32-bit index$"),
    ],
)
def test_bad_arrays_are_refused(kind, offsets, columns, shape, error, text):
    with pytest.raises(error, match=f"^lacuna::.*{text}"):
        lacuna.Pattern.from_csr(kind(np.array(offsets)), kind(np.array(columns)), shape)


def test_bad_edges_and_ambiguous_forms_are_refused():
    with pytest.raises(IndexError, match=r"rows\[1\] is 3, outside \[0, 3\)"):
        lacuna.Pattern.from_edge_index(np.array([[0, 1], [0, 3]]), 3)
    with pytest.raises(ValueError, match="rows has 1 elements but must have 2"):
        lacuna.Pattern.from_edge_index((np.array([0, 1]), np.array([0])), 3)
    with pytest.raises(ValueError, match=r"\[2\]\[edges\]"):
        lacuna.Pattern.from_edge_index(np.zeros((5, 2), int), 3)
    with pytest.raises(OverflowError):
        lacuna.Pattern.from_edge_index(np.zeros((2, 1), int), 2**40)
    for ambiguous in np.array([[0, 1], [1, 0]]), DENSE, [[True]], None:
        with pytest.raises(TypeError, match="from_edge_index"):
            lacuna.Pattern(ambiguous)
    for mask in np.ones(3, bool), np.ones((1, 1, 3, 3), bool):
        with pytest.raises(ValueError, match="must have 2 or 3"):
            lacuna.Pattern(mask)


@pytest.mark.skipif(lacuna.backend != "Cuda", reason="needs a build for CUDA")
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_cupys_matrices_on_streams_that_are_closed_after_each_call(layout):
    cupy, sparse = pytest.importorskip("cupy"), pytest.importorskip("cupyx.scipy.sparse")
    dense = np.tri(300) * np.arange(1, 301)
    matrix = getattr(sparse, f"{layout}_matrix")(cupy.asarray(dense))
    matrix.sum_duplicates()
    pattern = lacuna.Pattern(matrix)
    for _ in range(3):
        with cupy.cuda.Stream(non_blocking=True):
            out = lacuna.spmm(pattern, matrix.data, cupy.asarray(np.tri(300))).get()
        assert_array_equal(out, dense @ np.tri(300))
