"""A piecewise-linear curve per number. Theta holds its height at each knot, then at a blank."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from core.flexible.scaler import Ints, Scaled
from core.sales import Floats

MOST_KNOTS = 20  # Inner ones, of one curve.
KNOTS_IN_ALL = 1_200
TAIL = 0.005  # The share of sales at each end in which a curve goes straight on.
APART = 1e4  # Between curves on the common axis. No scaled number comes near half of it.


@dataclass(frozen=True)
class Curves:
    knots: list[Floats]  # Per number, in scaled units.

    @classmethod
    def learn(cls, scaled: Scaled) -> Self:
        count, sales = scaled.numbers.shape
        inner = np.linspace(0.02, 0.98, min(MOST_KNOTS, KNOTS_IN_ALL // (count + 1), sales // 12))
        ranks = (np.r_[0, TAIL, inner, 1 - TAIL, 1] * (sales - 1)).round().astype(int)
        return cls([np.unique(row[ranks].round(8)) for row in np.sort(scaled.numbers)])

    @cached_property
    def starts(self) -> Ints:
        """Where each curve begins in theta, and where the last one ends."""
        return np.cumsum([0, *(len(knots) + 1 for knots in self.knots)])

    def locate(self, scaled: Scaled) -> tuple[Ints, Floats]:
        """The knot before each value, as a place in theta, and the share of the way to the next."""
        axis, places, shifts, blanks = self._axis
        position = np.where(scaled.blank, blanks, np.interp(scaled.numbers + shifts, axis, places))
        before = position.astype(np.int64)
        return before, position - before

    @cached_property
    def _axis(self) -> tuple[Floats, Floats, Floats, Floats]:
        """All the curves end to end, each with level ends, so that one search serves them all."""
        shifts: Floats = APART * np.arange(len(self.knots))
        axis, places = [np.array([-APART])], [np.zeros(1)]
        for knots, shift, start in zip(self.knots, shifts, self.starts, strict=False):
            axis.append(shift + np.concatenate([[-APART / 3], knots, [APART / 3]]))
            places.append(start + np.arange(-1.0, len(knots) + 1).clip(0, len(knots) - 1))
        blanks = self.starts[1:, None].astype(float) - 1
        return np.concatenate(axis), np.concatenate(places), shifts[:, None], blanks


def shapes(knots: Floats, values: Floats) -> Floats:
    """A square matrix whose columns are shapes that a curve may take, independent a priori.

    The first is a line and the last is a blank's own effect. Between them come the principal
    bends of a Matérn process, so a curve that its sales say little of shrinks to a line.
    """
    ordered, count = np.sort(values), len(knots)
    tail = round(TAIL * (len(ordered) - 1))
    inner = knots.clip(ordered[tail], ordered[-1 - tail])
    rank = ordered.searchsorted(inner - 1e-7) + ordered.searchsorted(inner + 1e-7)
    position = 1.2 * rank / len(ordered) + 0.3 * inner  # Bends come easier where sales are dense.
    apart = np.abs(position[:, None] - position)
    covariance = (1.05 + apart) * np.exp(-apart) * (count > 2)
    centring = np.eye(count) - 1 / count
    variances, bends = np.linalg.eigh(centring @ covariance @ centring)
    heights = np.column_stack([knots, bends[:, 1:] * np.sqrt(variances[1:].clip(0))])
    matrix = np.eye(count + 1)
    matrix[:count, :count] = heights
    matrix[count, :count] = heights[np.abs(knots - ordered[len(ordered) // 2]).argmin()]
    return matrix
