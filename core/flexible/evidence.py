"""Penalties that set themselves, by climbing the marginal likelihood of the sample.

Each round needs every coefficient's degrees of freedom: how much of it the sales settle. Markets
simulated from the prior are fitted beside the real one, and the share of their coefficients'
variance that the fit recovers is that figure. No large matrix is ever inverted.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from core.descent import conjugate_descent
from core.flexible.blocks import Block, Curvature
from core.flexible.prior import Prior
from core.sales import Floats

ROUNDS = 4
MOST_EXACT = 700  # Coefficients, besides the kernel's, that the preconditioner solves for.
BEND = 1.5  # Median residuals. Around here the loss turns from squared to absolute.
PRECISION = 1e-3  # The squared error that a round may leave, as a share of the noise.
QUIETEST = 1e-4  # The least noise, as a share of the variance of log price.


@dataclass(frozen=True)
class Tuned:
    prior: Prior
    coefficients: Floats
    fitted: Floats  # (sales,)
    noise: float  # The variance of a sale of weight 1.
    curvature: Curvature


@dataclass(frozen=True)
class Loss:
    """The pseudo-Huber loss, on which an odd sale pulls no harder than one that is a little off."""

    bend: float
    stiffness: float  # Its mean second derivative.

    @classmethod
    def learn(cls, residuals: Floats, weights: Floats) -> Self:
        sizes = np.abs(residuals) * np.sqrt(weights)
        bend = max(BEND * float(np.median(sizes)), 0.3 * float(sizes.mean()), QUIETEST)
        return cls(bend, float(np.mean((1 + (sizes / bend) ** 2) ** -1.5)))

    def trust(self, residuals: Floats, weights: Floats) -> Floats:
        """The loss's slope over the residual: the weight under which least squares agrees."""
        return 1 / (self.stiffness * np.sqrt(1 + weights * (residuals / self.bend) ** 2))


def tune(
    block: Block, target: Floats, weights: Floats, prior: Prior, before: Tuned | None
) -> Tuned:
    """Alternate between the coefficients and their variances, from an earlier fit if any."""
    count, size = len(target), int(prior.sizes.sum())
    markets = 3 if count > 5_000 else 7  # Few sales give noisier figures, and cheaper ones.
    rng = np.random.default_rng(0)
    luck, truth = (
        rng.integers(0, 2, (n, markets)).astype(np.float32) * 2 - 1 for n in (count, size)
    )
    solution: NDArray[Any] = np.zeros((size, 1 + markets), np.float32)
    noise, response = 0.1, target.clip(-4, 4)
    if before:
        solution[: len(before.coefficients), 0] = before.coefficients
        noise, response = before.noise, _calmed(target, before.fitted, weights)
    curvature = Curvature.measure(block, weights, block.support(weights), prior, noise, MOST_EXACT)
    root = np.sqrt(weights)[:, None]
    simulated = block.back((root * luck).astype(np.float32))
    for _ in range(ROUNDS):
        penalties = noise / prior.each_variance()
        stiff = np.sqrt(penalties, dtype=np.float32)[:, None]
        real = block.back((weights * response / noise**0.5).astype(np.float32))
        pull = prior.shaped(np.column_stack([real, simulated]), transposed=True)
        pull[:, 1:] -= stiff * truth
        # In units of the noise, the real market needs the same precision as the simulated ones.
        solution[:, 0] /= noise**0.5
        solution = _solve(block, weights, prior, penalties, curvature, pull, solution)
        solution[:, 0] *= noise**0.5
        fitted = block.times(prior.shaped(solution)).astype(float)
        freedom = np.square(solution[:, 1:] * stiff + truth) @ np.full(markets, 1 / markets, "f4")
        prior = prior.updated(solution[:, 0], freedom)
        response = _calmed(target, fitted[:, 0], weights)
        spare = np.square(luck - root * fitted[:, 1:]).sum() / markets
        noise = max(float(weights @ (response - fitted[:, 0]) ** 2 / spare), QUIETEST)
    return Tuned(prior, solution[:, 0].astype(float), fitted[:, 0], noise, curvature)


def _calmed(target: Floats, fitted: Floats, weights: Floats) -> Floats:
    """Huber's pseudo-observations: least squares on them is a Newton step on the robust loss."""
    residuals = target - fitted
    return fitted + residuals * Loss.learn(residuals, weights).trust(residuals, weights)


def _solve(
    block: Block,
    weights: Floats,
    prior: Prior,
    penalties: Floats,
    curvature: Curvature,
    pull: Floats,
    start: Floats,
) -> Floats:
    """Descend on all the markets at once, until the error is small beside the noise."""
    weight, penalty = (each.astype(start.dtype)[:, None] for each in (weights, penalties))

    def bend(direction: Floats) -> Floats:
        columns = direction.reshape(start.shape)
        back = block.there_and_back(prior.shaped(columns), weight)
        return (prior.shaped(back, transposed=True) + penalty * columns).ravel()

    precondition = curvature.inverse(penalties, np.float32)
    gradient = bend(start) - pull.ravel()
    enough = start.shape[1] * len(weights) * PRECISION
    tolerance = (enough / max(float(gradient @ precondition(gradient)), enough)) ** 0.5
    descent = conjugate_descent(
        start.ravel(), 0.0, gradient, bend, precondition, tolerance=tolerance, iterations=40
    )
    return descent.theta.reshape(start.shape)
