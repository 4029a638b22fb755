"""The first design of a market, in which each column has its own effect."""

from collections.abc import Sequence

import numpy as np

from core.columns.description import Column
from core.flexible.cells import FARTHEST, Cells, Term
from core.flexible.curves import Curves
from core.flexible.design import Design, Signals
from core.flexible.kernel import Kernel
from core.flexible.scaler import Scaler
from core.sales import Floats

FINEST_STEP = 2e-4  # Degrees.
METRES_PER_DEGREE = 111_000


def additive_design(columns: Sequence[Column], houses: Floats) -> Design:
    """An intercept, a curve per number, a shrunken effect per level, and grids over the map."""
    order = sorted(range(len(columns)), key=lambda place: columns[place].name)
    scaler = Scaler.learn(columns, order, houses)
    scaled = scaler.scale(houses)
    terms = [Term("intercept", "intercept", ())]
    terms += [Term(columns[at].name, "level", (at,)) for at in order if at not in scaler.places]
    grids, aspect = _grids(columns, houses)
    curves, cells = Curves.learn(scaled), Cells.learn(terms + grids, aspect, scaled.held)
    none = np.zeros((0, 0))
    return Design(scaler, curves, cells, Signals(np.zeros(1), none), Kernel(none, none))


def _grids(columns: Sequence[Column], houses: Floats) -> tuple[list[Term], float]:
    """Grids from a quarter of the market across, each twice as fine, to well under one per sale."""
    kinds = [column.kind for column in columns]
    if "latitude" not in kinds or "longitude" not in kinds:
        return [], 1.0
    location = (kinds.index("latitude"), kinds.index("longitude"))
    points = houses[list(location)]
    points = points[:, (np.abs(points) < FARTHEST).all(axis=0)]
    if not points.size:
        return [], 1.0
    low, lower, middle, upper, high = np.quantile(points, [0.01, 0.2, 0.5, 0.8, 0.99], axis=1)
    aspect = max(float(np.cos(np.radians(middle[0]))), 0.1)
    # Stray points, such as (0, 0) for an unknown place, must not set the scale.
    extent = float((np.minimum(high - low, 5 * (upper - lower)) * [1, aspect]).max())
    across = 2.0 ** np.arange(2, np.log2(8 * points.shape[1] ** 0.5), 1)
    steps = sorted({max(extent / count, FINEST_STEP) for count in across.tolist()}, reverse=True)
    names = [f"location, {step * METRES_PER_DEGREE:.0f} m" for step in steps]
    grids = [Term(name, "grid", location, step) for name, step in zip(names, steps, strict=True)]
    return grids, aspect
