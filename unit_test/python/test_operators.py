"""Each operator against dense NumPy, with the arrays of each framework."""

import graphs
import numpy as np
import pytest
import scipy.sparse
from graphs import Graph
from numpy.testing import assert_allclose, assert_array_equal

import lacuna

TOLERANCES = {np.float16: 4e-3, np.float32: 1e-5, np.float64: 1e-13}
each_type = pytest.mark.parametrize("dtype", TOLERANCES)


@pytest.fixture(params=["sorted", "shuffled"])
def graph(request, rng):
    return Graph(rng, shuffled=request.param == "shuffled")


def assert_close(actual, expected, dtype=np.float64):
    assert actual.dtype == dtype
    assert actual.shape == expected.shape
    assert_allclose(actual, expected, rtol=0, atol=TOLERANCES[dtype] * np.abs(expected).max())


def rows_first(array):
    return np.ascontiguousarray(array.swapaxes(-2, -3))


@each_type
@pytest.mark.parametrize("leading", [(), (3,), (2, 3)])
def test_attention_in_both_orders_of_axes(kind, rng, graph, dtype, leading):
    q, k, v = (
        rng.normal(size=(*leading, *own)).astype(dtype) for own in [(11, 8), (14, 8), (14, 5)]
    )
    expected = graphs.attention(graph.mask, q, k, v)
    assert_close(
        kind.run(lacuna.attention, graph.pattern, q, k, v, heads_first=True), expected, dtype
    )
    arrange = rows_first if leading else np.asarray
    out = kind.run(lacuna.attention, graph.pattern, *map(arrange, (q, k, v)))
    assert_close(out, arrange(expected), dtype)


@each_type
def test_attention_in_windows_is_the_same_with_a_filled_plan(kind, rng, dtype):
    mask = np.abs(np.subtract.outer(np.arange(700), np.arange(700))) < 90
    pattern = lacuna.Pattern(mask)
    q, k, v = rng.normal(size=(3, 2, 700, 64)).astype(dtype)
    first = kind.run(lacuna.attention, pattern, q, k, v, heads_first=True)
    assert_close(first, graphs.attention(mask, q, k, v), dtype)
    assert_array_equal(kind.run(lacuna.attention, pattern, q, k, v, heads_first=True), first)


def test_attention_with_a_bias_a_scale_and_shared_heads(kind, rng, graph):
    q, (k, v) = rng.normal(size=(4, 11, 8)), rng.normal(size=(2, 2, 14, 8))
    for bias in rng.normal(size=graph.nnz), rng.normal(size=(graph.nnz, 4)).T:
        out = kind.run(
            lacuna.attention, graph.pattern, q, k, v, bias=bias, scale=2, heads_first=True
        )
        shared = k.repeat(2, 0), v.repeat(2, 0)
        assert_close(out, graphs.attention(graph.mask, q, *shared, graph.dense(bias), 2))


def test_attention_with_additive_scores(kind, rng, graph):
    q, k, v = rng.normal(size=(11, 1)), rng.normal(size=(14, 1)), rng.normal(size=(14, 6))
    scores = np.where(graph.mask, np.maximum(q + k.T, 0.2 * (q + k.T)), -np.inf)
    out = kind.run(lacuna.attention, graph.pattern, q, k, v, negative_slope=0.2)
    assert_close(out, graphs.softmax(scores) @ v)


def test_attention_with_edge_features(kind, rng, graph):
    q, (k, v) = rng.normal(size=(11, 6)), rng.normal(size=(2, 14, 6))
    features, weights, offset = (rng.normal(size=size) for size in [(graph.nnz, 3), (6, 3), 6])
    edges = graph.dense((features @ weights.T + offset).T).transpose(1, 2, 0)
    scores = np.where(graph.mask, np.einsum("if,ijf->ij", q, k + edges) / 6**0.5, -np.inf)
    terms = {"edge_features": features, "edge_weights": weights, "edge_offset": offset}
    out = kind.run(lacuna.attention, graph.pattern, q, k, v, **terms)
    assert_close(out, np.einsum("ij,ijf->if", graphs.softmax(scores), v + edges))


def test_dropout_follows_its_seed_and_draws_anew_without_one(kind, rng):
    pattern = lacuna.Pattern(np.ones((50, 50), bool))
    zeros = np.zeros((50, 4))

    def probabilities(**options):
        return kind.run(
            lacuna.attention, pattern, zeros, zeros, np.eye(50), dropout=0.25, **options
        )

    kept = probabilities(seed=3)
    assert_allclose(kept[kept != 0], 1 / 50 / 0.75)
    assert 0.2 < (kept == 0).mean() < 0.3
    assert_array_equal(kept, probabilities(seed=3))
    assert (kept != probabilities(seed=2**64 - 1)).any()
    assert (probabilities() != probabilities()).any()


@each_type
@pytest.mark.parametrize("leading", [(), (3,), (2, 3)])
def test_sddmm_softmax_and_spmm_make_attention(kind, rng, graph, dtype, leading):
    a, b = (rng.normal(size=(*leading, rows, 8)).astype(dtype) for rows in (11, 14))
    scores = kind.run(lacuna.sddmm, graph.pattern, a, b, heads_first=True)
    assert_close(scores, graph.values(a.astype(float) @ b.swapaxes(-1, -2)), dtype)
    weights = kind.run(lacuna.softmax, graph.pattern, scores)
    dense = graphs.softmax(graph.dense(scores.astype(float), -np.inf))
    assert_close(weights, graph.values(dense), dtype)
    out = kind.run(lacuna.spmm, graph.pattern, weights, b, heads_first=True)
    assert_close(out, dense @ b, dtype)
    out = kind.run(lacuna.spmm, graph.pattern, weights, a, heads_first=True, transpose=True)
    assert_close(out, dense.swapaxes(-1, -2) @ a, dtype)
    if leading:
        assert_array_equal(kind.run(lacuna.sddmm, graph.pattern, *map(rows_first, (a, b))), scores)
        out = kind.run(lacuna.spmm, graph.pattern, weights, rows_first(b))
        assert_close(out, rows_first(dense @ b), dtype)


def test_one_set_of_values_serves_every_member_and_head(kind, rng, graph):
    values, x = rng.normal(size=graph.nnz), rng.normal(size=(2, 3, 14, 5))
    out = kind.run(lacuna.spmm, graph.pattern, values, x, heads_first=True)
    assert_close(out, graph.dense(values) @ x)


def test_softmax_of_a_masked_row(kind):
    pattern, values = lacuna.Pattern(np.ones((2, 2), bool)), np.array([-np.inf, -np.inf, 1, 1])
    assert_array_equal(kind.run(lacuna.softmax, pattern, values), [np.nan, np.nan, 0.5, 0.5])
    out = kind.run(lacuna.softmax, pattern, values, zero_masked_rows=True)
    assert_array_equal(out, [0, 0, 0.5, 0.5])


@pytest.mark.parametrize("heads_first", [False, True])
def test_a_batch_of_patterns(kind, rng, heads_first):
    graph = Graph(rng, (2, 11, 14))
    q, (k, v) = rng.normal(size=(2, 11, 4)), rng.normal(size=(2, 2, 14, 4))

    def run(function, *arguments, **options):
        return kind.run(function, graph.pattern, *arguments, heads_first=heads_first, **options)

    assert_close(run(lacuna.attention, q, k, v), graphs.attention(graph.mask, q, k, v))
    scores = run(lacuna.sddmm, q, k)
    assert_close(scores, graph.values(q @ k.swapaxes(1, 2)))
    assert_close(run(lacuna.spmm, scores, v), graph.dense(scores) @ v)
    with_heads = (np.stack([x, 2 * x], 1 if heads_first else 2) for x in (q, k))
    assert_close(run(lacuna.sddmm, *with_heads), np.stack([scores, 4 * scores]))
    messages = rng.normal(size=(graph.nnz, 4))
    sums = graph.dense(messages.T).sum(-1).transpose(1, 2, 0)
    assert_close(run(lacuna.aggregate, messages[None], per_entry=True), sums)
    assert_close(run(lacuna.aggregate, messages, per_entry=True), sums)


@each_type
@pytest.mark.parametrize("reduce", ["sum", "mean", "max", "min"])
def test_aggregate(kind, rng, graph, dtype, reduce):
    x, weights = (
        rng.normal(size=(14, 2, 5)).astype(dtype),
        rng.normal(size=(2, graph.nnz)).astype(dtype),
    )
    vectors = rng.normal(size=(graph.nnz, 2, 5)).astype(dtype)
    rows, sent = graph.entries[0], x[graph.entries[1]].astype(float)

    def check(messages, given, **options):
        parts = [messages[rows == row] for row in range(11)]
        expected = [getattr(part, reduce)(0) if len(part) else np.zeros((2, 5)) for part in parts]
        out = kind.run(lacuna.aggregate, graph.pattern, given, reduce, **options)
        assert_close(out, np.array(expected), dtype)

    check(sent, x)
    check(sent * weights.T[..., None], x, weights=weights)
    check(sent * vectors, x, vector_weights=vectors)
    check(vectors.astype(float), vectors, per_entry=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("sides", [(), (2,)])
def test_solve(kind, rng, dtype, sides):
    mask = (rng.random((9, 9)) < 0.3) | np.eye(9, dtype=bool)
    a = ((rng.normal(size=(5, 9, 9)) + 6 * np.eye(9)) * mask).astype(dtype)
    b = rng.normal(size=(5, 9, *sides)).astype(dtype)
    x = np.linalg.solve(a.astype(float), b.reshape(5, 9, -1)).reshape(b.shape)
    shared, by_column = lacuna.Pattern(mask), scipy.sparse.csc_array(a[0])
    assert_close(kind.run(lacuna.solve, shared, a[:, mask], b), x, dtype)
    assert_close(kind.run(lacuna.solve, lacuna.Pattern(a != 0), a[a != 0], b), x, dtype)
    assert_close(
        kind.run(lacuna.solve, lacuna.Pattern(by_column), by_column.data, b[0]), x[0], dtype
    )
    assert_close(kind.run(lacuna.solve_dense, a, b), x, dtype)
    assert_close(kind.run(lacuna.solve_dense, a[0].T.copy().T, b[0]), x[0], dtype)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("periodic", [False, True])
def test_tridiagonal_solve(kind, rng, dtype, periodic):
    lower, main, upper, b = rng.normal(size=(4, 3, 10)) * (1 + 1j if dtype is np.complex128 else 1)
    main = main + 5
    a = np.zeros((3, 10, 10), dtype)
    for row in range(10):
        for step, diagonal in (-1, lower), (0, main), (1, upper):
            if periodic or 0 <= row + step < 10:
                a[:, row, (row + step) % 10] = diagonal[:, row]
    x = kind.run(lacuna.tridiagonal_solve, lower, main, upper, b, periodic=periodic)
    assert_allclose(x, np.linalg.solve(a, b[..., None])[..., 0], atol=1e-14)
    x = kind.run(
        lacuna.tridiagonal_solve, lower[0], main[0], upper[0], b, axis=-1, periodic=periodic
    )
    assert_allclose(x, np.linalg.solve(a[0], b.T).T, atol=1e-14)


def test_a_singular_system_is_an_error_unless_it_is_unchecked(kind):
    a, b = np.array([np.eye(2), np.ones((2, 2)), 2 * np.eye(2)]), np.ones((3, 2))
    pattern = lacuna.Pattern(np.ones((2, 2), bool))
    for call in [
        (lacuna.solve_dense, a, b),
        (lacuna.solve, pattern, a.reshape(3, 4), b),
        (lacuna.tridiagonal_solve, a[:, [0, 1], 0], a[:, [0, 1], [0, 1]], a[:, [0, 1], 1], b),
    ]:
        with pytest.raises(np.linalg.LinAlgError, match="system 1 is singular"):
            kind.run(*call)
        assert_array_equal(kind.run(*call, check=False), [[1, 1], [np.nan] * 2, [0.5, 0.5]])


def test_any_strides_give_the_same_bits(rng, graph):
    q, k, v, bias = (
        rng.normal(size=size) for size in [(11, 2, 8), (14, 2, 8), (14, 2, 8), graph.nnz]
    )
    k[:, 1] = k[:, 0]
    expected = lacuna.attention(graph.pattern, q, k, v, bias=bias)
    backwards = [array[::-1].copy()[::-1] for array in (q, bias)]
    read_only = np.broadcast_to(k[:, :1], k.shape)
    out = lacuna.attention(
        graph.pattern, backwards[0], read_only, np.asfortranarray(v), bias=backwards[1]
    )
    assert_array_equal(out, expected)
    assert_array_equal(
        lacuna.attention(graph.pattern, q.repeat(2, 2)[..., ::2], k, v, bias=bias), expected
    )


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (3, 3)])
def test_a_pattern_without_entries(kind, shape):
    pattern, none = lacuna.Pattern(np.zeros(shape, bool)), np.zeros(0)
    q, k = np.ones((shape[0], 4)), np.ones((shape[1], 4))
    assert_array_equal(kind.run(lacuna.attention, pattern, q, k, k), 0 * q)
    assert_array_equal(kind.run(lacuna.spmm, pattern, none, k), 0 * q)
    assert_array_equal(kind.run(lacuna.aggregate, pattern, k, "max"), 0 * q)
    assert kind.run(lacuna.sddmm, pattern, q, k).shape == (0,)
    assert kind.run(lacuna.softmax, pattern, none).shape == (0,)


def test_a_pattern_that_keeps_no_plans(kind, rng):
    graph = Graph(rng, keep_plans=False)
    q, k, values = rng.normal(size=(11, 4)), rng.normal(size=(14, 4)), rng.normal(size=graph.nnz)
    assert_close(
        kind.run(lacuna.attention, graph.pattern, q, k, k), graphs.attention(graph.mask, q, k, k)
    )
    assert_close(
        kind.run(lacuna.spmm, graph.pattern, values, q, transpose=True), graph.dense(values).T @ q
    )
