import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg

from .inputs import complexes, nonzeros


def sparse_systems(random):
    for rows in (1, 5, 40):
        a = complexes(random, rows, rows) * (random.random((rows, rows)) < 2 / rows)
        b = complexes(random, rows, 2)
        # It leaves zeros on the diagonal.
        shifted = a + 8 * np.roll(np.eye(rows), 1, axis=1)
        lu = scipy.sparse.linalg.splu(scipy.sparse.csc_array(shifted))
        answers = dict(out=lu.solve(b), adjoint=lu.solve(b, trans="H"))
        yield "solve", "SciPy", dict(answers, a=nonzeros(shifted), b=b)

        # Three steps of each, which no other method would take alike.
        definite = a + a.conj().T + np.diag(12.0 + np.arange(rows))
        steps = dict(rtol=1e-14, maxiter=3, M=np.diag(1 / definite.diagonal()))
        out, _ = scipy.sparse.linalg.cg(definite, b[:, 0], **steps)
        yield "cg", "SciPy", dict(a=nonzeros(definite), b=b[:, 0], out=out)
        general = definite + a - np.diag(a.diagonal())
        out, _ = scipy.sparse.linalg.bicgstab(general, b[:, 0], **steps)
        yield "bicgstab", "SciPy", dict(a=nonzeros(general), b=b[:, 0], out=out)


def bands(random):
    for lower, upper in [(2, 2), (1, 3), (5, 0)]:
        count = lower + upper + 1
        diagonals = complexes(random, count, 12)
        b = complexes(random, 12, 2)
        # SciPy has the highest diagonal first, and indexes each by its column.
        packed = [np.roll(diagonals[d], d - lower) for d in reversed(range(count))]
        out = scipy.linalg.solve_banded((lower, upper), np.array(packed), b)
        yield "banded_solve", "SciPy", dict(diagonals=diagonals, lower=lower, b=b, out=out)

        stencil = complexes(random, count)
        column = np.zeros(12, complex)
        column[lower - np.arange(count)] = stencil
        out = scipy.linalg.solve_circulant(column, b)
        given = dict(diagonals=np.repeat(stencil[:, None], 12, axis=1), lower=lower, b=b)
        yield "banded_solve", "SciPy", dict(given, periodic=1, out=out)


def cases(random):
    yield from sparse_systems(random)
    yield from bands(random)
