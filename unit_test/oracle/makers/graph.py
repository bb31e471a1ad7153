import numpy as np
import scipy.sparse
import torch
from torch_geometric import utils
from torch_geometric.nn import GATConv, SimpleConv, TransformerConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from .inputs import from_scipy, holes, leaf, nonzeros, reals

ORDER = 7
# As lacuna::Reduction numbers them.
REDUCTIONS = {"sum": 0, "max": 2, "min": 3, "mean": 4}


def graph(random):
    """A matrix, and PyG's list of its edges. A message goes from a column to a row."""
    a = holes(random, reals(random, ORDER, ORDER))
    return a, torch.tensor(np.argwhere(a)[:, ::-1].T.copy())


def from_edges(edges, weights):
    coordinates = edges[1].numpy(), edges[0].numpy()
    matrix = scipy.sparse.coo_array((weights.numpy(), coordinates), (ORDER, ORDER))
    return from_scipy(matrix.tocsr())


def backward(random, out, **leaves):
    dout = reals(random, *out.shape)
    out.backward(torch.tensor(dout))
    gradients = {f"d{name}": tensor.grad for name, tensor in leaves.items()}
    return dict(out=out, dout=dout) | leaves | gradients


def aggregations(random):
    for name, number in REDUCTIONS.items():
        a, edges = graph(random)
        # Few different numbers, so that some messages tie.
        x, weights = leaf(np.sign(reals(random, ORDER, 3))), leaf(np.sign(a[a != 0]))
        y = SimpleConv(aggr=name)(x, edges, weights)
        arrays = dict(a=nonzeros(np.sign(a)), reduction=number)
        yield "aggregate", "PyG", arrays | backward(random, y, x=x, weights=weights)


def pairs(random):
    a, edges = graph(random)
    for number, join in enumerate((torch.add, torch.sub, torch.mul)):
        x, y = leaf(reals(random, ORDER, 3)), leaf(reals(random, ORDER, 3))
        arrays = backward(random, join(x[edges[1]], y[edges[0]]), x=x, y=y)
        yield "pairwise", "PyTorch", dict(a=nonzeros(a), kind=number) | arrays


def additive_attention(random):
    a, edges = graph(random)
    layer = GATConv(1, 3, heads=2, add_self_loops=False, negative_slope=0.2)
    q, k = leaf(reals(random, ORDER, 2, 1)), leaf(reals(random, ORDER, 2, 1))
    v = leaf(reals(random, ORDER, 2, 3))
    alpha = layer.edge_updater(edges, alpha=(k[..., 0], q[..., 0]), edge_attr=None)
    out = layer.propagate(edges, x=(v, v), alpha=alpha)
    return "additive_attention", "PyG", dict(a=nonzeros(a)) | backward(random, out, q=q, k=k, v=v)


def edge_attention(random):
    a, edges = graph(random)
    layer = TransformerConv(1, 3, heads=2, edge_dim=4)
    layer.lin_edge = torch.nn.Linear(4, 6)
    layer.lin_edge.weight = torch.nn.Parameter(torch.tensor(reals(random, 6, 4) / 2))
    layer.lin_edge.bias = torch.nn.Parameter(torch.tensor(reals(random, 6)))
    q, k, v = (leaf(reals(random, ORDER, 2, 3)) for _ in range(3))
    features = leaf(reals(random, edges.shape[1], 4))
    out = layer.propagate(edges, query=q, key=k, value=v, edge_attr=features)
    projection = dict(weights=layer.lin_edge.weight, offset=layer.lin_edge.bias)
    arrays = backward(random, out, q=q, k=k, v=v, features=features, **projection)
    return "edge_attention", "PyG", dict(a=nonzeros(a)) | arrays


def normalisation(random):
    a, edges = graph(random)
    found = gcn_norm(edges, torch.tensor(abs(a[a != 0])), ORDER)
    return "gcn_norm", "PyG", dict(a=nonzeros(abs(a)), result=from_edges(*found))


def undirected(random):
    a, edges = graph(random)
    for name, number in REDUCTIONS.items():
        found = from_edges(*utils.to_undirected(edges, torch.tensor(a[a != 0]), ORDER, name))
        yield "symmetrize", "PyG", dict(a=nonzeros(a), reduction=number, result=found)


def entries(random):
    a, b = (scipy.sparse.csr_array(holes(random, reals(random, 6, 8))) for _ in range(2))
    rows, columns = [4, 2, 2, 0], [7, 0, 3, 7, 1]
    r, c = reals(random, 6), reals(random, 8)
    changed = a.tolil()
    changed.setdiag(r)
    matrices = dict(a=a, b=b, product=a.multiply(b), submatrix=a[rows][:, columns].sorted_indices())
    matrices |= dict(scaled=(a * r[:, None] * c).tocsr(), changed=changed.tocsr())
    vectors = dict(rows=rows, columns=columns, r=r, c=c, diagonal=a.diagonal())
    vectors |= dict(row_sums=a.sum(1), column_sums=a.sum(0))
    return "entries", "SciPy", {name: from_scipy(m) for name, m in matrices.items()} | vectors


def cases(random):
    yield from aggregations(random)
    yield from pairs(random)
    yield from undirected(random)
    yield from (
        make(random) for make in (additive_attention, edge_attention, normalisation, entries)
    )
