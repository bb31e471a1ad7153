"""Bad arguments are exceptions that name the cause."""

import contextlib

import numpy as np
import pytest
from graphs import Graph

import lacuna

PATTERN = lacuna.Pattern(np.ones((3, 5), bool))
Q, K, VALUES = np.ones((3, 4)), np.ones((5, 4)), np.ones(15)


@pytest.mark.parametrize(
    ("function", "arguments", "options", "error", "text"),
    [
        ("attention", (Q, K, K.astype("f")), {}, TypeError, "v is float32 but must be float64"),
        ("attention", (Q.astype(int), K, K), {}, TypeError, "but not int64"),
        ("attention", (Q, K.tolist(), K), {}, TypeError, "k is a list"),
        ("attention", (Q.tolist(), K, K), {}, TypeError, "not a list"),
        ("attention", (Q, None, K), {}, TypeError, "k is (a )?None"),
        ("attention", (Q, K[:4], K), {}, ValueError, "k has 4 rows but must have 5"),
        ("attention", (Q[0], K, K), {}, ValueError, "q has 1 axes but must have 2 to 4"),
        ("attention", (Q, K[:, None], K), {}, ValueError, "k has 3 axes but must have 2"),
        ("attention", (Q[None], K[None], K[None]), {}, ValueError, "a head axis too$"),
        ("attention", (Q, K, K), {"bias": VALUES[1:]}, ValueError, "the pattern has 15 entries"),
        ("attention", (Q, K, K), {"dropout": 1.5}, ValueError, "from 0 to 1"),
        ("attention", (Q, K, K), {"negative_slope": -1.0}, ValueError, "not negative"),
        ("attention", (Q, K, K), {"scale": "big"}, TypeError, "scale must be a number"),
        ("aggregate", (K, 3), {}, TypeError, "an option has the wrong type"),
        ("solve", (VALUES, K), {}, ValueError, "b has 5 rows but must have 3"),
        ("attention", (Q, K, K), {"edge_features": K}, TypeError, "need both"),
        ("spmm", (VALUES, Q), {}, ValueError, "x has 3 rows"),
        ("spmm", (VALUES[None, None], K), {}, ValueError, "values with 3 axes"),
        (
            "sddmm",
            (Q[:, None], np.ones((5, 2, 4))),
            {},
            ValueError,
            "b has 2 heads but must have 1",
        ),
        ("softmax", (Q,), {}, ValueError, "the pattern has 15 entries"),
        ("aggregate", (K, "median"), {}, ValueError, "must be sum, mean, max or min"),
        ("aggregate", (K,), {"per_entry": True}, ValueError, "x has 5 rows"),
        ("solve", (VALUES, Q), {}, ValueError, "must be square"),
        ("solve", (VALUES.astype("e"), Q), {}, TypeError, "but not float16"),
    ],
)
def test_a_bad_argument(kind, function, arguments, options, error, text):
    with pytest.raises(error, match=f"^lacuna::.*{text}"):
        kind.run(getattr(lacuna, function), PATTERN, *arguments, **options)


def test_arrays_that_no_kernel_could_read():
    for array in K.astype(object), K.astype(">f8"), K.astype(str), np.ma.masked_less(K, 2):
        with pytest.raises(TypeError, match="^lacuna::"):
            lacuna.spmm(PATTERN, VALUES, array)
    with pytest.raises(ValueError, match="not aligned"):
        lacuna.softmax(PATTERN, np.frombuffer(bytes(121), offset=1))
    with pytest.raises(TypeError, match="not a Pattern"):
        lacuna.softmax(np.ones((3, 5), bool), VALUES)
    with pytest.raises(OverflowError, match="2048|2,048"):
        lacuna.solve_dense(np.broadcast_to(1.0, (5000, 5000)), np.ones(5000))


def test_random_shapes_give_a_result_or_a_value_error(rng):
    graphs = [Graph(rng, (3, 3)), Graph(rng, (3, 3), True), Graph(rng, (2, 3, 3))]
    counts = {"attention": 3, "spmm": 2, "sddmm": 2, "softmax": 1, "aggregate": 1, "solve": 2}
    counts |= {"solve_dense": 2, "tridiagonal_solve": 4}
    accepted = set()
    for turn in range(40000):
        graph, name = graphs[turn % 3], list(counts)[turn % 8]
        extents = [0, 1, 2, 3, 3, 3, graph.nnz]
        arrays = [np.ones(rng.choice(extents, rng.integers(6)))]
        while len(arrays) < counts[name]:
            arrays.append(
                arrays[-1] if rng.random() < 0.5 else np.ones(rng.choice(extents, rng.integers(6)))
            )
        patterns = [] if "_" in name else [graph.pattern]
        options = {"check": False} if "solve" in name else {"heads_first": turn % 5 < 2}
        with contextlib.suppress(ValueError):
            getattr(lacuna, name)(*patterns, *arrays, **({} if name == "softmax" else options))
            accepted.add(name)
    assert accepted == set(counts)
