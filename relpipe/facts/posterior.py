"""Fitting a model with normal priors, and drawing from what remains uncertain about it.

The model is a likelihood for each row, as a function of a few linear predictors.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import linalg, optimize, sparse
from torch import Tensor

_DRAWS = 200


class Term(NamedTuple):
    """Adds `values` times a weight to one predictor. Each of the `groups` has its own weight."""

    predictor: str
    mean: float
    spread: float
    values: np.ndarray | float = 1.0  # [rows]
    groups: np.ndarray | None = None  # [rows] numbers
    n_groups: int = 1


Weights = dict[str, np.ndarray]
"""By the name of their term: [draws, groups]. The first draw is the likeliest."""


def fit(
    terms: Mapping[str, Term], n_rows: int, log_likelihood: Callable[[dict[str, Tensor]], Tensor]
) -> Weights:
    """The draws are from Laplace's approximation. The rows' gradients give the curvature."""
    sizes = [term.n_groups for term in terms.values()]
    mean, spread = (np.repeat([term[field] for term in terms.values()], sizes) for field in (1, 2))
    designs = _designs(list(terms.values()), n_rows)

    def gradients(standard: np.ndarray) -> tuple[float, dict[str, np.ndarray]]:
        weights = mean + spread * standard
        given = {name: torch.tensor(x @ weights, requires_grad=True) for name, x in designs.items()}
        total = log_likelihood(given).sum()
        found = torch.autograd.grad(total, list(given.values()), materialize_grads=True)
        return total.item(), {name: each.numpy() for name, each in zip(given, found, strict=True)}

    def curvature_root(standard: np.ndarray) -> np.ndarray:
        by_row: Any = sum(
            sparse.diags(g) @ designs[name] for name, g in gradients(standard)[1].items()
        )
        information = (by_row.T @ by_row).toarray() * np.outer(spread, spread)
        return linalg.cholesky(information + np.eye(len(mean)))

    def improved(start: np.ndarray) -> np.ndarray:
        """In units in which the loss is about as steep in every direction."""
        root = curvature_root(start)

        def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
            standard = start + linalg.solve_triangular(root, step, check_finite=False)
            total, found = gradients(standard)
            slope = standard - spread * sum(designs[name].T @ g for name, g in found.items())
            return standard @ standard / 2 - total, linalg.solve_triangular(
                root, slope, "T", check_finite=False
            )

        options = {"maxiter": 60, "gtol": 1e-6, "ftol": 0}
        step = optimize.minimize(loss, 0 * start, jac=True, method="L-BFGS-B", options=options).x
        return start + linalg.solve_triangular(root, step)

    best = improved(improved(np.zeros(len(mean))))
    noise = np.random.default_rng(0).normal(size=(len(mean), _DRAWS))
    noise[:, 0] = 0
    draws = mean + spread * (best + linalg.solve_triangular(curvature_root(best), noise).T)
    return dict(zip(terms, np.split(draws, np.cumsum(sizes)[:-1], axis=1), strict=True))


def _designs(terms: Sequence[Term], n_rows: int) -> dict[str, sparse.csr_matrix]:
    """For each predictor, [rows, weights]."""
    shape = n_rows, sum(term.n_groups for term in terms)
    designs, first = {term.predictor: sparse.csr_matrix(shape) for term in terms}, 0
    for term in terms:
        columns = first + (np.zeros(n_rows, int) if term.groups is None else term.groups)
        values = np.broadcast_to(term.values, n_rows).astype(float)
        designs[term.predictor] += sparse.csr_matrix((values, (np.arange(n_rows), columns)), shape)
        first += term.n_groups
    return designs
