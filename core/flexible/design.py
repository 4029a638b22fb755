"""The rows of X for any houses: the one layout that fitting and pricing share.

Theta holds the curves, then the cells, then the kernel's centres. Terms are numbered likewise.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.flexible.cells import Cells
from core.flexible.curves import Curves
from core.flexible.kernel import Kernel
from core.flexible.scaler import Ints, Scaled, Scaler
from core.sales import Floats

MANY_LEVELS = 20  # A category with more is taken to name places, as districts and streets do.
STRONGEST = 3.5  # Deviations. Beyond it a signal stays level, so odd houses get no odd effects.


class Rows(NamedTuple):
    """X without the kernel: slot s of house h adds value[s, h] · theta[places[s, h]]."""

    places: Ints
    value: Floats
    weight: Floats  # The value before it is multiplied by a signal. A term's weights sum to 1.
    sources: Floats  # The scaled numbers, their blanks, and each slot's effect under the guide.
    signals: Floats
    scaled: Scaled


@dataclass(frozen=True)
class Signals:
    """A few standardised facts about a house, through which terms interact.

    A signal is a scaled number, a blank, or a sum of effects in a first, additive fit.
    """

    guide: Floats  # The first fit's theta, but 1 for the intercept.
    mix: Floats  # (signals, numbers + numbers + terms)


@dataclass(frozen=True)
class Design:
    scaler: Scaler
    curves: Curves
    cells: Cells
    signals: Signals
    kernel: Kernel

    @cached_property
    def starts(self) -> Ints:
        """Where each term begins in theta, and last where the kernel does."""
        return np.append(self.curves.starts[:-1], self.curves.starts[-1] + self.cells.starts)

    @property
    def intercept(self) -> int:
        """Its place in theta: the first cell, after that term's place for vacant ones."""
        return int(self.curves.starts[-1]) + 1

    @cached_property
    def slot_terms(self) -> Ints:
        curves = np.arange(len(self.curves.knots))
        return np.concatenate([curves, curves, len(curves) + self.cells.slot_terms])

    @cached_property
    def term_signals(self) -> Ints:
        return np.array([0] * len(self.curves.knots) + [term.signal for term in self.cells.terms])

    @cached_property
    def slot_signals(self) -> Ints:
        return self.term_signals[self.slot_terms]

    @cached_property
    def term_columns(self) -> list[tuple[int, ...]]:
        curves = [(place,) for place in self.scaler.places.tolist()]
        return [*curves, *(term.columns for term in self.cells.terms)]

    @cached_property
    def mix(self) -> Floats:
        """(signals, sources). Terms that came after the guide are in no signal."""
        plain = 2 * len(self.curves.knots)
        missing = plain + len(self.term_signals) - self.signals.mix.shape[1]
        mix = np.pad(self.signals.mix, ((0, 0), (0, missing)))
        return mix.take(np.append(np.arange(plain), plain + self.slot_terms), axis=1)

    def rows(self, houses: Floats) -> Rows:
        scaled = self.scaler.scale(houses)
        knot, onward = self.curves.locate(scaled)
        cell, share = self.cells.locate(scaled.held)
        index = np.concatenate([knot, knot + 1, cell + self.curves.starts[-1]])
        weight = np.concatenate([1 - onward, onward, share])
        guided = self.signals.guide.take(index, mode="clip") * weight
        sources = np.concatenate([scaled.numbers, scaled.blank, guided])
        signals = np.minimum(np.maximum(self.mix @ sources, -STRONGEST), STRONGEST)
        value = weight * signals.take(self.slot_signals, axis=0)
        return Rows(index, value, weight, sources, signals, scaled)

    def effects(self, theta: Floats, rows: Rows) -> Floats:
        """(terms, houses): what each term but the kernel adds to log price."""
        effects = np.zeros((len(self.term_columns), rows.places.shape[1]))
        for term, amounts in zip(self.slot_terms, theta[rows.places] * rows.value, strict=True):
            effects[term] += amounts
        return effects

    def centred(self, theta: Floats, rows: Rows) -> Floats:
        """The same fit, with each term's mean over these rows moved into the intercept.

        An unknown level of a short category then has the mean effect, not the levels' midpoint.
        """
        means, sizes = self.effects(theta, rows).mean(axis=1), np.diff(self.starts)
        means[self.term_signals > 0] = 0
        theta = theta.copy()
        theta -= np.repeat(means, sizes)
        for at, term in enumerate(self.cells.terms, start=len(self.curves.knots)):
            if term.family == "level" and sizes[at] <= MANY_LEVELS:
                theta[self.starts[at]] = 0
        theta[self.intercept] += means.sum()
        return theta
