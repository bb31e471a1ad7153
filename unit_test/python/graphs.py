"""Random patterns, and the operators on them in dense NumPy."""

import numpy as np

import lacuna


class Graph:
    """Its entries are in no order, unless they come from a mask. Row 1 is empty."""

    def __init__(self, rng, shape=(11, 14), shuffled=False, **options):
        self.mask = rng.random(shape) < 0.4
        self.mask[..., 1, :] = False
        self.entries = np.array(np.nonzero(self.mask))
        if shuffled:
            self.entries = rng.permutation(self.entries, axis=1)
            self.pattern = lacuna.Pattern.from_edge_index(self.entries[::-1], shape, **options)
        else:
            self.pattern = lacuna.Pattern(self.mask, **options)
        self.nnz = self.entries.shape[1]

    def dense(self, values, absent=0.0):
        """`[...][entry]` becomes `[...][member][row][column]`."""
        result = np.full(values.shape[:-1] + self.mask.shape, absent, values.dtype)
        result[(..., *self.entries)] = values
        return result

    def values(self, dense):
        return dense[(..., *self.entries)]


def softmax(scores):
    """Zeros for a row of `-inf`."""
    largest = scores.max(-1, keepdims=True)
    weights = np.exp(scores - np.where(np.isinf(largest), 0, largest))
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300)


def attention(mask, q, k, v, bias=0.0, scale=None):
    """On `[...][row][feature]`."""
    q, k, v = (array.astype(float) for array in (q, k, v))
    scores = (scale or q.shape[-1] ** -0.5) * q @ k.swapaxes(-1, -2) + bias
    return softmax(np.where(mask, scores, -np.inf)) @ v
