"""Autograd, custom operators, torch.compile, autocast, and CUDA's streams and graphs."""

import gc

import numpy as np
import pytest
from graphs import Graph

import lacuna

torch = pytest.importorskip("torch")
pytest.importorskip("lacuna.torch")
assert_close = torch.testing.assert_close

DEVICE = "cuda" if lacuna.backend == "Cuda" else "cpu"
on_gpu = pytest.mark.skipif(DEVICE != "cuda", reason="needs a build for CUDA")


def tensors(*shapes, dtype=torch.float64):
    torch.manual_seed(1)
    return [torch.randn(shape, dtype=dtype, device=DEVICE).requires_grad_() for shape in shapes]


def band(rows, reach):
    places = torch.arange(rows, device=DEVICE)
    return (places[:, None] - places).abs() < reach


def cases():
    """Each is a function of tensors, and their shapes."""
    rng = np.random.default_rng(3)
    p, batch = Graph(rng, (4, 5), True).pattern, Graph(rng, (2, 4, 5)).pattern
    n, q, k, hq, hk = p.nnz, (4, 2, 3), (5, 2, 3), (2, 2, 4, 3), (2, 2, 5, 3)
    square = lacuna.Pattern.from_edge_index(np.array([[2, 0, 1, 1, 0], [2, 0, 1, 0, 2]]), 3)
    squares = lacuna.Pattern(np.array([np.tri(2), np.tri(2).T], bool))
    one = Graph(rng, (1, 4, 5)).pattern
    first = {"heads_first": True}

    def on(function, pattern, *names, **options):
        def call(*arrays):
            given = len(arrays) - len(names)
            named = dict(zip(names, arrays[given:], strict=True))
            return function(pattern, *arrays[:given], **named, **options)

        return call

    def tridiagonal(**options):
        return lambda a, d, c, b: lacuna.tridiagonal_solve(a, d + 6, c, b, **options)

    edges = "edge_features", "edge_weights", "edge_offset"
    return {
        "attention": (on(lacuna.attention, p), q, k, (5, 2, 2)),
        "attention, heads first": (on(lacuna.attention, p, "bias", **first), hq, hk, hk, (2, n)),
        "attention, shared heads": (on(lacuna.attention, p, "bias"), q, (5, 1, 3), (5, 1, 3), n),
        "attention, dropout": (on(lacuna.attention, p, dropout=0.3, seed=5), q, k, k),
        "attention, additive": (
            on(lacuna.attention, p, negative_slope=0.2),
            (4, 2, 1),
            (5, 2, 1),
            k,
        ),
        "attention, edges": (on(lacuna.attention, p, *edges), q, k, k, (n, 2), (6, 2), 6),
        "attention, batch": (on(lacuna.attention, batch), (2, 4, 3), (2, 5, 3), (2, 5, 3)),
        "spmm": (on(lacuna.spmm, p), (2, n), k),
        "spmm, shared": (on(lacuna.spmm, p, transpose=True, **first), n, hq),
        "spmm, members": (on(lacuna.spmm, p, **first), (2, 1, n), hk),
        "spmm, batch": (on(lacuna.spmm, batch), batch.nnz, (2, 5, 3)),
        "spmm, batch of one": (on(lacuna.spmm, one), one.nnz, (2, 5, 3)),
        "sddmm": (on(lacuna.sddmm, p), q, k),
        "sddmm, members": (on(lacuna.sddmm, p, **first), hq, hk),
        "softmax": (on(lacuna.softmax, p), (2, n)),
        "aggregate, max": (on(lacuna.aggregate, p, "weights", reduce="max"), k, (2, n)),
        "aggregate, mean": (on(lacuna.aggregate, p, "vector_weights", reduce="mean"), k, (n, 2, 3)),
        "aggregate, entries": (on(lacuna.aggregate, p, per_entry=True, **first), (2, n, 3)),
        "aggregate, batch": (on(lacuna.aggregate, batch, per_entry=True), (batch.nnz, 3)),
        "solve": (lambda a, b: lacuna.solve(square, a + 4, b), 5, (3, 2)),
        "solve, sets": (lambda a, b: lacuna.solve(square, a + 4, b), (2, 5), (2, 3)),
        "solve, batch": (lambda a, b: lacuna.solve(squares, a + 4, b), 6, (2, 2)),
        "solve_dense": (lacuna.solve_dense, (2, 3, 3), (2, 3)),
        "solve_dense, sides": (lacuna.solve_dense, (1, 3, 3), (2, 3, 2)),
        "tridiagonal_solve": (tridiagonal(), (2, 4), (1, 4), 4, (2, 4, 2)),
        "tridiagonal_solve, periodic": (tridiagonal(axis=0, periodic=True), 4, (4, 2), 4, (4, 2)),
    }


CASES = cases()
each_case = pytest.mark.parametrize("name", CASES)


@each_case
def test_gradients(name):
    function, *shapes = CASES[name]
    inputs = tensors(*shapes)
    assert torch.autograd.gradcheck(function, inputs)
    if name.startswith(("attention", "softmax", "aggregate")):
        gradient = torch.autograd.grad(function(*inputs).square().sum(), inputs, create_graph=True)
        with pytest.raises(RuntimeError, match="no second derivative"):
            gradient[0].sum().backward()
    else:
        assert torch.autograd.gradgradcheck(function, inputs)


@each_case
def test_each_gradient_may_be_wanted_alone(name):
    function, *shapes = CASES[name]
    inputs = tensors(*shapes)
    for given, expected in zip(
        inputs, torch.autograd.grad(function(*inputs).sum(), inputs), strict=True
    ):
        others = [x if x is given else x.detach() for x in inputs]
        assert_close(torch.autograd.grad(function(*others).sum(), given)[0], expected)


@pytest.mark.parametrize("name", [name for name in CASES if "solve_" in name or "_solve" in name])
def test_complex_gradients(name):
    function, *shapes = CASES[name]
    inputs = tensors(*shapes, dtype=torch.complex128)
    assert torch.autograd.gradcheck(lambda *arrays: function(*(a.conj() for a in arrays)), inputs)
    assert torch.autograd.gradgradcheck(function, inputs)


@each_case
def test_opcheck(name):
    calls = []

    class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            if op.namespace == "lacuna":
                calls.append((op, args))
            return op(*args, **(kwargs or {}))

    function, *shapes = CASES[name]
    with Recorder():
        function(*tensors(*shapes)).sum().backward()
    assert len(calls) > 1
    for op, args in calls:
        differentiable = "_grad" not in op.name()
        leaves = [
            a.detach().requires_grad_(differentiable and a.is_floating_point())
            if torch.is_tensor(a)
            else a
            for a in args
        ]
        torch.library.opcheck(op, leaves)


@each_case
def test_compiled_as_one_graph(name):
    torch.compiler.reset()
    function, *shapes = CASES[name]
    inputs = tensors(*shapes)
    results = []
    for run in function, torch.compile(function, fullgraph=True, backend="aot_eager"):
        out = run(*inputs)
        results.append((out, torch.autograd.grad(out.square().sum(), inputs)))
    assert_close(*results)


def test_inference_mode_and_export():
    class Layer(torch.nn.Module):
        def forward(self, x):
            return lacuna.attention(self.pattern, x, x, x, scale=1 / np.sqrt(x.shape[-1]))

    torch.compiler.reset()
    layer, (x,) = Layer(), tensors((6, 4))
    compiled = torch.compile(layer, backend="aot_eager")
    with torch.inference_mode():
        layer.pattern = lacuna.Pattern(band(6, 2))
        assert_close(compiled(x), layer(x))
    assert torch.autograd.gradcheck(compiled, [x])
    assert_close(torch.export.export(layer, (x,)).module()(x), layer(x))


def test_one_compiled_layer_serves_many_patterns_that_need_not_outlive_it():
    torch.compiler.reset()

    def layer(pattern, x):
        heads = (2 * x).view(1, -1, 2, 8).transpose(1, 2)
        return (
            lacuna.attention(pattern, heads, heads, heads, heads_first=True).transpose(1, 2).sin()
        )

    compiled = torch.compile(layer, fullgraph=True)
    # More than it would compile for.
    for rows in range(20, 32):
        (x,) = tensors((rows, 16), dtype=torch.float32)
        out = compiled(lacuna.Pattern(band(rows, rows // 4)), x)
        expected = layer(lacuna.Pattern(band(rows, rows // 4)), x)
        gc.collect()
        assert_close(out, expected)
        assert_close(
            torch.autograd.grad(out.sum(), x),
            torch.autograd.grad(expected.sum(), x),
            atol=1e-4,
            rtol=1e-4,
        )


@pytest.mark.parametrize("compiles", [False, True])
def test_dropout_draws_from_torchs_generator_and_the_gradient_sees_that_draw(compiles):
    pattern, zeros = lacuna.Pattern(band(30, 30)), torch.zeros(30, 4, device=DEVICE)
    v = torch.eye(30, device=DEVICE, requires_grad=True)

    def layer(v):
        return lacuna.attention(pattern, zeros, zeros, v, dropout=0.5)

    run = torch.compile(layer, fullgraph=True) if compiles else layer
    torch.manual_seed(2)
    first, second = run(v), run(v)
    assert not torch.equal(first, second)
    assert_close(torch.autograd.grad(first, v, v)[0], first.T)
    torch.manual_seed(2)
    assert torch.equal(run(v), first)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_autocast_matches_pytorchs_attention(dtype):
    mask = band(512, 100)
    pattern, inputs = lacuna.Pattern(mask), tensors(*[(2, 2, 512, 64)] * 3, dtype=torch.float32)
    with torch.autocast(DEVICE, dtype):
        out = lacuna.attention(pattern, *inputs, heads_first=True)
        scores = lacuna.sddmm(pattern, *inputs[:2], heads_first=True)
        assert (out.dtype, scores.dtype) == (dtype, dtype)
        assert lacuna.softmax(pattern, scores).dtype == torch.float32
        assert lacuna.aggregate(pattern, out, heads_first=True).dtype == dtype
        assert (
            lacuna.aggregate(pattern, out[0], weights=scores[0].float(), heads_first=True).dtype
            == torch.float32
        )
    expected = torch.nn.functional.scaled_dot_product_attention(*inputs, attn_mask=mask)
    results = [
        (o.float(), *torch.autograd.grad(o.float().square().sum(), inputs)) for o in (out, expected)
    ]
    for ours, theirs in zip(*results, strict=True):
        assert (ours - theirs).norm() < 2 * torch.finfo(dtype).eps * theirs.norm()


def test_a_forward_mode_derivative_is_refused_and_not_zero():
    pattern, x = lacuna.Pattern(band(3, 3)), torch.ones(3, 2, device=DEVICE)
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(lambda x: lacuna.aggregate(pattern, x), (x,), (x,))
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError):
        lacuna.aggregate(pattern, torch.autograd.forward_ad.make_dual(x, x))


def test_the_result_of_a_sum_may_be_changed_in_place():
    pattern, (values, x) = lacuna.Pattern(band(3, 3)), tensors(9, (3, 2))
    assert torch.autograd.gradcheck(lambda x: lacuna.aggregate(pattern, x).relu_(), [x])
    assert torch.autograd.gradcheck(lambda x: lacuna.spmm(pattern, values, x).relu_(), [x])


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("layout", ["coo", "csr", "csc"])
@pytest.mark.parametrize("shape", [(3, 4), (2, 3, 4)])
def test_a_sparse_tensor_keeps_the_order_of_its_values(layout, shape):
    dense = tensors(shape)[0].detach() * band(4, 2)[:3]
    sparse = getattr(dense, f"to_sparse_{layout}")()
    identity = torch.eye(4, dtype=dense.dtype, device=DEVICE).expand(*shape[:-2], 4, 4)
    assert_close(lacuna.spmm(lacuna.Pattern(sparse), sparse.values().flatten(), identity), dense)


def test_pygs_edge_index():
    edges = pytest.importorskip("torch_geometric").EdgeIndex([[0, 1, 2], [1, 0, 0]], device=DEVICE)
    x = torch.tensor([[1.0], [2], [4]], device=DEVICE)
    out = lacuna.aggregate(lacuna.Pattern.from_edge_index(edges, 3), x)
    assert out.tolist() == [[6], [1], [0]]


def test_tensors_that_no_kernel_could_read():
    pattern, x = lacuna.Pattern(band(3, 3)), torch.ones(3, 2, device=DEVICE)
    with pytest.raises(TypeError, match="k is a ndarray"):
        lacuna.attention(pattern, x, np.ones((3, 2)), x)
    with pytest.raises(ValueError, match="must be dense"):
        lacuna.aggregate(pattern, x.to_sparse())
    with pytest.raises(TypeError, match="scale must be a number"):
        lacuna.attention(pattern, x, x, x, scale=torch.ones((), requires_grad=True))
    unsorted = torch.sparse_coo_tensor([[1, 0], [0, 1]], [1.0, 2.0], check_invariants=True)
    with pytest.raises(ValueError, match="coalesce"):
        lacuna.softmax(lacuna.Pattern(unsorted), unsorted.coalesce().values())
    assert lacuna.aggregate(pattern, x.to("meta")).is_meta
    if DEVICE == "cuda":
        with pytest.raises(ValueError, match="k is on the CPU but the first array is on GPU"):
            lacuna.attention(pattern, x, x.cpu(), x)


@on_gpu
def test_memory_is_pytorchs_and_no_input_is_copied():
    pattern = lacuna.Pattern(band(4096, 100))
    inputs = tensors(*[(1, 4, 4096, 64)] * 3, dtype=torch.float16)

    def peak(function):
        function()
        before = torch.cuda.memory_allocated()
        torch.cuda.reset_peak_memory_stats()
        function()
        assert torch.cuda.memory_allocated() == before
        return (torch.cuda.max_memory_allocated() - before) / inputs[0].nbytes

    assert 1 <= peak(lambda: lacuna.attention(pattern, *inputs, heads_first=True)) < 1.5
    # These features are not next to each other, so the call needs scratch for a copy.
    apart = inputs[2].mT.contiguous().mT
    assert peak(lambda: lacuna.attention(pattern, *inputs[:2], apart, heads_first=True)) >= 2


@on_gpu
def test_calls_follow_the_current_stream_without_waiting():
    pattern, (x,) = lacuna.Pattern(band(2048, 50)), tensors((2048, 64), dtype=torch.float32)

    def step(x):
        out = lacuna.attention(pattern, x, x, x)
        return out, *torch.autograd.grad(out, x, out)

    expected, stream = step(x), torch.cuda.Stream()
    with torch.cuda.stream(stream):
        step(x.detach().requires_grad_())
        late = torch.zeros_like(x)
        torch.cuda.synchronize()
        torch.cuda._sleep(10**9)
        results = step(late.copy_(x.detach()).requires_grad_())
        assert not stream.query()
    stream.synchronize()
    assert_close(results, expected, rtol=0, atol=0)


@on_gpu
def test_a_cuda_graph_replays_both_passes():
    pattern, (x, other) = (
        lacuna.Pattern(band(2048, 50)),
        tensors(*[(2048, 64)] * 2, dtype=torch.float16),
    )

    def layer(x):
        return lacuna.spmm(
            pattern, lacuna.sddmm(pattern, x, x) / 640, lacuna.attention(pattern, x, x, x)
        )

    graphed = torch.cuda.make_graphed_callables(layer, (x,))
    results = []
    for run in layer, graphed:
        out = run(other)
        results.append((out, torch.autograd.grad(out, other, out.detach().clone())))
    assert_close(*results, rtol=0, atol=0)
    with torch.cuda.graph(torch.cuda.CUDAGraph()), pytest.raises(ValueError, match="one draw"):
        lacuna.attention(pattern, x, x, x, dropout=0.5)
