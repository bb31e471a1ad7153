"""The graph operators, beside PyG, SciPy or CuPy, and the Triton kernel of anemoi-models.

The patterns are those that `lacuna_bench --export` wrote to the folder `LACUNA_MASKS`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec

import torch
from figures.results import Rows
from torch_geometric import EdgeIndex, utils
from torch_geometric.nn import GATConv, SimpleConv, TransformerConv

from peer_timings import matrices
from peer_timings.timer import Timer, Timings

WIDTH = 64
EDGE_FEATURES = 11
Layer = Callable[..., torch.Tensor]


class Graph:
    def __init__(self, name: str) -> None:
        self.offsets = matrices.exported(name, "offsets")
        self.columns = matrices.exported(name, "columns")
        self.rows = torch.repeat_interleave(self.offsets.diff())
        self.order = len(self.offsets) - 1
        # PyG sends its messages from the first list to the second.
        self.edges = torch.stack((self.columns, self.rows))
        self.values = torch.randn(len(self.rows))

    def csr(self, values: torch.Tensor) -> torch.Tensor:
        arrays = self.offsets, self.columns, values
        return torch.sparse_csr_tensor(*arrays, (self.order, self.order))


def passes_ms(
    timer: Timer, layers: Sequence[Layer], inputs: Sequence[torch.Tensor]
) -> tuple[float, float]:
    """Of the fastest layer, forward and with its gradient. A GPU also compiles the first."""
    torch.compiler.reset()
    if timer.on_gpu:
        layers = [*layers, torch.compile(layers[0])]
    with torch.no_grad():
        dout = torch.rand_like(layers[0](*inputs))
        forward = min(timer.queued_ms(partial(layer, *inputs)) for layer in layers)
    leaves = [tensor.detach().requires_grad_() for tensor in inputs]

    def both(layer: Layer) -> None:
        torch.autograd.grad(layer(*leaves), leaves, dout)

    return forward, min(timer.queued_ms(partial(both, layer)) for layer in layers)


def entry_timings(timer: Timer, name: str, graph: Graph) -> Timings:
    if timer.on_gpu:
        from cupy import asarray
        from cupyx.scipy.sparse import csr_matrix
    else:
        from numpy import asarray
        from scipy.sparse import csr_matrix
    peer = "cupy" if timer.on_gpu else "scipy"
    arrays = graph.values, graph.columns.int(), graph.offsets.int()
    a = csr_matrix(tuple(map(asarray, arrays)), (graph.order, graph.order))
    order = torch.randperm(graph.order)
    half = order[: graph.order // 2].sort().values

    def positive() -> None:
        b = csr_matrix((a.data.clip(0), a.indices.copy(), a.indptr.copy()), a.shape)
        b.eliminate_zeros()

    def picked(nodes: torch.Tensor) -> None:
        listed = asarray(nodes)
        a[listed][:, listed].sort_indices()

    def masked() -> None:
        kept = (graph.values > 0).nonzero()[:, 0]
        graph.edges[:, kept], graph.values[kept]

    yield f"keep_entries/{name}/{peer}", timer.median_ms(positive)
    yield f"keep_entries/{name}/pyg", timer.median_ms(masked)
    yield f"subgraph/{name}/{peer}", timer.median_ms(partial(picked, half))
    subgraph = partial(utils.subgraph, half, graph.edges, graph.values, True, graph.order)
    yield f"subgraph/{name}/pyg", timer.median_ms(subgraph)
    yield f"permute/{name}/{peer}", timer.median_ms(partial(picked, order))


def message_timings(timer: Timer, name: str, graph: Graph) -> Timings:
    x = torch.rand(graph.order, WIDTH)
    size = graph.order, graph.order
    sorted_edges = EdgeIndex(graph.edges, sparse_size=size, sort_order="col").fill_cache_()
    for how in ("sum", "mean", "max"):
        layer = SimpleConv(aggr=how)
        weights = graph.values if how == "sum" else None
        ways = [
            partial(layer, edge_index=e, edge_weight=weights) for e in (graph.edges, sorted_edges)
        ]
        # On a GPU, PyTorch's sparse product has no maximum.
        if not (timer.on_gpu and how == "max"):
            matrix = graph.csr(torch.ones_like(graph.values) if weights is None else weights)
            ways.append(partial(layer, edge_index=matrix))
        forward, both = passes_ms(timer, ways, [x])
        yield f"aggregate_{how}/{name}/pyg", forward
        if how != "sum":
            yield f"aggregate_{how}_both/{name}/pyg", both

    def pairs() -> torch.Tensor:
        return x.index_select(0, graph.rows).add_(x.index_select(0, graph.columns))

    compiled = [torch.compile(pairs)] if timer.on_gpu else []
    yield f"pairwise/{name}/pyg", timer.best_ms(pairs, *compiled)


def gat_ms(timer: Timer, graph: Graph, heads: int, width: int) -> tuple[float, float]:
    layer = GATConv(1, width, heads, add_self_loops=False)
    size = graph.order, graph.order

    def attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        alpha = layer.edge_updater(graph.edges, alpha=(k, q), edge_attr=None, size=size)
        return layer.propagate(graph.edges, x=(v, v), alpha=alpha, size=size)

    q, k = torch.rand(2, graph.order, heads)
    return passes_ms(timer, [attend], [q, k, torch.rand(graph.order, heads, width)])


def edge_layers(timer: Timer, graph: Graph, heads: int, width: int) -> dict[str, Layer]:
    """Each takes q, k, v, the edge features and their weights."""
    layer = TransformerConv(1, width, heads, edge_dim=EDGE_FEATURES)
    # Its projection is applied here, so that the weights are an input.
    layer.lin_edge = torch.nn.Identity()

    def geometric(
        q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, e: torch.Tensor
    ) -> torch.Tensor:
        return layer.propagate(graph.edges, query=q, key=k, value=v, edge_attr=e)

    found: dict[str, Layer] = {"pyg": geometric}
    if timer.on_gpu and find_spec("anemoi"):
        from anemoi.models.triton.gt import graph_transformer_attention_conv

        counts = torch.bincount(graph.columns, minlength=graph.order)
        starts = torch.cat((counts[:1] * 0, counts.cumsum(0)))
        found["anemoi"] = partial(
            graph_transformer_attention_conv,
            csc=(graph.columns, graph.offsets),
            reverse=(starts, torch.argsort(graph.columns, stable=True), graph.rows),
        )

    def projecting(attend: Layer) -> Layer:
        return lambda q, k, v, a, w: attend(q, k, v, (a @ w.T).view(-1, heads, width))

    return {peer: projecting(attend) for peer, attend in found.items()}


def timings(timer: Timer, rows: Rows) -> Timings:
    for row in rows:
        operator, case, implementation = row.split("/")
        if implementation != "lacuna":
            continue
        if operator == "aggregate_sum":
            graph = Graph(case)
            yield from entry_timings(timer, case, graph)
            yield from message_timings(timer, case, graph)
        if operator not in ("gat_forward", "edges_forward"):
            continue
        name, _, sizes = case.rpartition("_")
        graph = Graph(name)
        heads, width = map(int, sizes.split("x"))
        if operator == "gat_forward":
            times = {"pyg": gat_ms(timer, graph, heads, width)}
        else:
            shapes = [(graph.order, heads, width)] * 3
            features = (len(graph.rows), EDGE_FEATURES), (heads * width, EDGE_FEATURES)
            dtype = torch.half if timer.on_gpu else torch.float
            inputs = [torch.rand(shape, dtype=dtype) * 2 - 1 for shape in (*shapes, *features)]
            layers = edge_layers(timer, graph, heads, width)
            times = {peer: passes_ms(timer, [layer], inputs) for peer, layer in layers.items()}
        for peer, (forward, both) in times.items():
            yield f"{operator}/{case}/{peer}", forward
            yield f"{operator.removesuffix('forward')}both/{case}/{peer}", both
