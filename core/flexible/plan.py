"""What a sample of the sales settles: the terms, their penalties, and a theta to start from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.columns.description import Column
from core.flexible.additive import additive_design
from core.flexible.blocks import Block, lay_out
from core.flexible.design import Design
from core.flexible.evidence import Loss, Tuned, tune
from core.flexible.interactions import with_interactions
from core.flexible.metric import learn_kernel
from core.flexible.prior import Prior
from core.flexible.spread import learn_noise, relative_noise
from core.sales import Floats, Sales

FEWEST_FOR_INTERACTIONS = 150


@dataclass(frozen=True)
class Piece:
    """Some rows of the final weighted least-squares problem."""

    block: Block
    target: Floats
    weights: Floats


@dataclass(frozen=True)
class Units:
    """The target is (log price - centre) / unit, so that one prior suits every market."""

    centre: float
    unit: float

    @classmethod
    def learn(cls, price: Floats) -> Self:
        centre = float(np.median(np.log(price)))
        away = np.abs(np.log(price) - centre)
        return cls(centre, max(float(np.quantile(away, 0.68)), 0.3 * float(away.mean()), 1e-6))

    def target(self, price: Floats) -> Floats:
        return (np.log(price) - self.centre) / self.unit


@dataclass(frozen=True)
class Plan:
    design: Design
    shapes: Floats  # (centres, dense columns): how the likenesses are combined.
    tuned: Tuned
    loss: Loss
    noise_slopes: Floats
    units: Units


def make_plan(
    columns: Sequence[Column], sales: Sales, report_cost: Callable[[float], None]
) -> tuple[Plan, Piece]:
    """Tune an additive fit, add the interactions that it points to, and tune again."""
    houses, units = sales.houses, Units.learn(sales.price)
    target, weights = units.target(sales.price), np.ones(len(sales))
    design, shapes, slopes = additive_design(columns, houses), np.zeros((0, 0), "f4"), np.zeros(2)
    block, _ = lay_out(design, houses, shapes)
    prior = Prior.guess(design, design.scaler.scale(houses).numbers)
    tuned = tune(block, target, weights, prior, None)
    residuals = target - tuned.fitted
    report_cost(float(np.mean(residuals**2)) * units.unit**2 / 2)
    if len(sales) >= FEWEST_FOR_INTERACTIONS:
        pull = residuals * Loss.learn(residuals, weights).trust(residuals, weights)
        theta = tuned.prior.shaped(tuned.coefficients)
        design, strengths = with_interactions(design, columns, design.rows(houses), theta, pull)
        signals = design.rows(houses).signals
        slopes = learn_noise(signals, residuals)
        weights = 1 / relative_noise(slopes, signals)
        design = replace(design, kernel=learn_kernel(signals, strengths, pull, weights))
        shapes = design.kernel.shapes().astype(np.float32)
        block, _ = lay_out(design, houses, shapes)
        tuned = tune(block, target, weights, tuned.prior.extended(design, len(shapes)), tuned)
        residuals = target - tuned.fitted
    loss = Loss.learn(residuals, weights)
    piece = Piece(block, target, weights * loss.trust(residuals, weights))
    return Plan(design, shapes, tuned, loss, slopes, units), piece
