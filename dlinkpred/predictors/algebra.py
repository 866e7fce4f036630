"""Linear algebra that several global methods share. SciPy is imported late, to keep start-up short."""

from collections.abc import Callable
from typing import Any

import numpy as np
lazy import scipy.linalg
lazy import scipy.sparse.linalg
lazy from scipy.linalg import inv, lapack

from dlinkpred.engine.execution import require_memory
from dlinkpred.errors import InputError
from dlinkpred.kernels.elimination import bring_back, eliminate
from dlinkpred.kernels.products import add_transpose

DENSE_NODES = 3_000
"""Up to here, a global method works on the whole dense matrix."""
MOST_DENSE_NODES = 12_000
"""Beyond this, a dense solve takes minutes and gigabytes."""
_PLAIN_STEPS, _CHEBYSHEV_ROOTS = 2, np.cos(np.pi * (np.arange(4) + 0.5) / 8) ** 2
"""Of steps with a matrix's square; the roots are between 0 and 1."""


def inverse(values: np.ndarray, power: float = 1.0) -> np.ndarray:
    """`values ** -power`, and zero where that would divide by zero."""
    return np.power(values, -power, out=np.zeros(len(values)), where=values > 0, dtype=float)


def require_dense(name: str, size: int, copies: int, advice: str) -> None:
    """Refuse a solve with `copies` dense matrices of `size` squared doubles, if it is too large."""
    if size > MOST_DENSE_NODES:
        raise InputError(
            f"{name} needs a dense solve of {size:,} nodes, about {8 * copies * size**2 / 1e9:,.0f} GB, "
            f"and its limit is {MOST_DENSE_NODES:,} nodes; {advice}"
        )
    require_memory(8 * copies * size**2, f"{name}'s dense solve of {size:,} nodes", advice)


def _independent(columns: np.ndarray) -> np.ndarray:
    """Well-conditioned columns with the same span, for a fraction of the cost of orthogonal ones."""
    return np.asarray(scipy.linalg.lu(columns, permute_l=True, overwrite_a=True, check_finite=False)[0])


def _gram(columns: np.ndarray) -> np.ndarray:
    exact = columns.astype(float, copy=False)
    return exact.T @ exact


def leading_eigenpairs(
    matrix: Any, count: int, seed: int, rough_product: Callable[[np.ndarray], np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest in size of a symmetric operator's eigenvalues, rising, with their vectors.

    `rough_product` is a quicker `matrix @` in single precision, with which to look for their subspace.
    """
    size = matrix.shape[0]
    if count >= size - 1:
        values, vectors = scipy.linalg.eigh(
            matrix @ np.eye(size), driver="evd", overwrite_a=True, check_finite=False
        )
        return values, vectors
    # Subspace iteration: its cost is fixed, and unlike Lanczos it finds every copy of a repeated eigenvalue.
    times = rough_product or matrix.dot
    basis = np.random.default_rng(seed).random((size, min(size, count + 16)), np.float32) - 0.5
    for _ in range(_PLAIN_STEPS):
        basis = _independent(times(times(basis)))
    # Shifts by the roots of a Chebyshev polynomial over the unwanted squares do the work of over twice as
    # many plain steps. The subspace's smallest square is still too low an estimate of where those end.
    image = times(basis)
    squares = scipy.linalg.eigvalsh(_gram(image), _gram(basis), check_finite=False)
    bound = min(1.5 * squares[0], squares[-count])
    for number, root in enumerate(_CHEBYSHEV_ROOTS):
        basis = _independent(times(times(basis) if number else image) - float(root * bound) * basis)
    basis = basis.astype(float, "C")
    values, rotation = scipy.linalg.eigh(basis.T @ (matrix @ basis), _gram(basis), check_finite=False)
    kept = np.sort(np.argsort(-np.abs(values))[:count])
    return values[kept], basis @ rotation[:, kept]


def largest_eigenvalue(adjacency: Any) -> float:
    if not adjacency.nnz:
        return 1.0
    if adjacency.shape[0] < 64:
        return float(np.linalg.eigvalsh(adjacency.toarray())[-1])
    start = np.ones(adjacency.shape[0])
    found = scipy.sparse.linalg.eigsh(adjacency, 1, which="LA", v0=start, tol=1e-9, return_eigenvectors=False)
    return float(f"{found[0]:.9g}")


def _invert_core(matrix: np.ndarray, core: np.ndarray) -> np.ndarray:
    factorize, solve = lapack.get_lapack_funcs(("potrf", "potri"), (matrix,))
    factor, is_indefinite = factorize(matrix[np.ix_(core, core)].T, overwrite_a=True)
    if is_indefinite:
        del factor
        return np.asarray(inv(matrix[np.ix_(core, core)], overwrite_a=True, check_finite=False))
    solved = np.asarray(solve(factor, overwrite_c=True)[0].T)
    add_transpose(solved)
    solved[np.diag_indices(len(solved))] /= 2
    return solved


def invert(matrix: np.ndarray) -> np.ndarray:
    """Invert a symmetric matrix in place. Its zeros save time. Raises LinAlgError if it is singular."""
    order = eliminate(matrix)
    core = np.delete(np.arange(len(matrix)), order)
    for node, row in zip(core, _invert_core(matrix, core)):
        matrix[node, core] = row
    bring_back(matrix, order, core)
    return matrix


def shifted_inverse(diagonal: np.ndarray | float, matrix: Any) -> np.ndarray:
    """(diag(diagonal) − matrix)⁻¹, for a sparse symmetric matrix."""
    shifted = (-matrix).toarray(order="C")
    shifted[np.diag_indices(len(shifted))] += diagonal
    return invert(shifted)
