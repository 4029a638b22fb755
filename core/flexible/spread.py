"""How far off a price is likely to be: the market's noise, and the model's own doubt."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.flexible.design import Design, Rows
from core.flexible.scaler import HUGE, Ints
from core.sales import Flags, Floats

STEADINESS = 300.0  # A ridge, in sales, on how the noise varies.
NEAR = 0.01  # Degrees: about 1 km.
PER_RANGE = 0.3  # The doubt in log price that a value one whole range outside its own adds.


@dataclass(frozen=True)
class Spread:
    noise: float  # The deviation of log price for the usual house.
    slopes: Floats  # Of its logarithm, by `noise_features`.
    doubt: Floats  # The variance left in each theta, less the kernel's.
    per_unit: Floats  # (columns, 1): one over each column's range.
    lookout: Ints  # The slots of the grid that tells whether any sale is near; none without one.
    vacant: int  # That grid's place in theta for a corner with no sale.
    location: Ints  # The latitude's and the longitude's row among the numbers.

    @classmethod
    def learn(
        cls,
        design: Design,
        rows: Rows,
        noise: float,
        slopes: Floats,
        variances: Floats,
        support: Floats,
    ) -> Self:
        """From some rows of the fit, and each theta's prior variance and weight of sales."""
        doubt = 1 / (1 / variances + support / noise**2)
        ranges = design.scaler.high - design.scaler.low
        per_unit = np.divide(1, ranges, out=np.zeros_like(ranges), where=ranges > 1 / HUGE)
        grid = _lookout(design, rows, support)
        columns = design.term_columns[grid] if grid >= 0 else ()
        location = np.flatnonzero(np.isin(design.scaler.places, columns))
        slots = np.flatnonzero(design.slot_terms == grid)
        return cls(noise, slopes, doubt, per_unit, slots, int(design.starts[grid]), location)

    def of(self, houses: Floats, rows: Rows) -> Floats:
        variance = (self.noise * relative_noise(self.slopes, rows.signals)) ** 2
        variance += (self.doubt.take(rows.places) * rows.value * rows.value).sum(axis=0)
        beyond = np.fmax(np.minimum(np.abs(houses - rows.scaled.held), HUGE), 0) * self.per_unit
        spread: Floats = np.sqrt(variance + PER_RANGE**2 * np.minimum(beyond.sum(axis=0), 3))
        return spread

    def remote(self, rows: Rows) -> Flags | None:
        if not len(self.lookout):
            return None
        alone = rows.places.take(self.lookout, axis=0).max(axis=0) == self.vacant
        far: Flags = alone & ~rows.scaled.blank.take(self.location, axis=0).any(axis=0)
        return far


def _lookout(design: Design, rows: Rows, support: Floats) -> int:
    """The finest grid in which nearly every sale has company, as a term's number; else -1."""
    chosen = -1
    for at, term in enumerate(design.cells.terms, start=len(design.curves.knots)):
        if term.family == "grid":
            nearby = support[rows.places[design.slot_terms == at]].sum(axis=0)
            if chosen < 0 or (term.step > NEAR and np.mean(nearby < 2) < 0.005):
                chosen = at
    return chosen


def noise_features(signals: Floats) -> Floats:
    return np.concatenate([signals, signals * signals / 2])


def relative_noise(slopes: Floats, signals: Floats) -> Floats:
    return np.exp(np.minimum(np.maximum(slopes @ noise_features(signals), -1.0), 1.0))


def learn_noise(signals: Floats, residuals: Floats) -> Floats:
    """Slopes of log |residual|: a ridge regression with gamma errors, by Fisher scoring."""
    features, sizes = noise_features(signals), np.abs(residuals) + 1e-12
    sizes = np.minimum(sizes, 8 * np.median(sizes))
    sizes /= sizes.mean()
    inverse = np.linalg.inv(features @ features.T + STEADINESS * np.eye(len(features)))
    slopes = np.zeros(len(features))
    for _ in range(5):
        excess = sizes / relative_noise(slopes, signals) - 1
        slopes += 0.8 * inverse @ (features @ excess - STEADINESS * slopes)
    return slopes
