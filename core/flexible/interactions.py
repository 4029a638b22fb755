"""The interactions that an additive fit points to."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from core.columns.description import Column
from core.flexible.cells import Cells, Term, code, group_keys
from core.flexible.design import MANY_LEVELS, Design, Rows, Signals
from core.flexible.scaler import Ints
from core.sales import Floats

MOST_SIGNALS = 24  # In the kernel.
MOST_PLACES = 4  # Categories by which slopes vary.
MOST_PAIRS, MOST_PAIRED_COLUMNS = 10, 14
CLEAR = 3.0  # Standard errors by which a pair's groups must share their residuals.
CAUTION = 40  # Sales. A chosen pair is taken to account for half the residual of a group this big.


class Signal(NamedTuple):
    sources: list[int]  # Added up: scaled numbers, then their blanks, then the terms' effects.
    strength: float = 0.0  # How much it moves the price; 0 keeps it out of the kernel.
    slope: str = ""  # Its name, if what it is worth may vary by place.
    least_deviation: float = 1e-6


def with_interactions(
    design: Design, columns: Sequence[Column], rows: Rows, theta: Floats, pull: Floats
) -> tuple[Design, Floats]:
    """Add signals, slopes that vary by place, and pairs; also give each signal's strength.

    `theta` is the additive fit, and `pull` each sale's residual after odd ones are calmed.
    """
    guide = design.centred(theta, rows)
    guide[design.intercept] = 1
    effects = design.effects(guide, rows)
    sources = np.concatenate([rows.scaled.numbers, rows.scaled.blank.astype(float), effects])
    signals = _signals(design, columns, sources)
    mix = np.zeros((len(signals), len(sources)))
    for row, signal in zip(mix, signals, strict=True):
        spread = sources[signal.sources].sum(axis=0).std()
        row[signal.sources] = 1 / max(spread, signal.least_deviation)
    sizes = zip(design.term_columns, effects.std(axis=1).tolist(), strict=True)
    strongest = [of[0] for of, _ in sorted(sizes, key=lambda each: -each[1]) if len(of) == 1]
    pairs = _pairs(columns, strongest[:MOST_PAIRED_COLUMNS], rows.scaled.held, pull)
    terms = design.cells.terms + _slopes(design.cells, signals) + pairs
    cells = Cells.learn(terms, design.cells.aspect, rows.scaled.held)
    strengths = np.array([signal.strength for signal in signals])
    return replace(design, cells=cells, signals=Signals(guide, mix)), strengths


def _signals(design: Design, columns: Sequence[Column], sources: Floats) -> list[Signal]:
    """The constant 1; the worth of the house itself and the date; and the kernel's inputs."""
    count, sales, sizes = len(design.curves.knots), sources.shape[1], sources.std(axis=1)
    place: list[int] = []
    house: list[int] = []
    dates, inputs = [], []
    for at, (term, cells) in enumerate(zip(design.cells.terms, design.cells.counts, strict=True)):
        source = 3 * count + at
        # An effect fitted to a few sales each would hand the kernel their own prices.
        if term.family == "grid" and cells < sales / 10:
            place.append(source)
        elif term.family == "level" and cells < sales / 15:
            (place if cells > MANY_LEVELS else house).append(source)
            inputs.append(Signal([source], sizes[source]))
    located = sources[place].sum(axis=0).std()
    for at, column in enumerate(columns[each] for each in design.scaler.places):
        on_map, curve = column.kind in ("latitude", "longitude"), 2 * count + at
        (place if on_map else house).append(curve)
        inputs.append(Signal([at], located / 2 if on_map else sizes[curve]))
        inputs.append(Signal([count + at], sizes[count + at] / 10, least_deviation=0.3))
        if column.is_sale_date:
            dates.append(Signal([at], slope=column.name))
    inputs.append(Signal(place, sources[place].sum(axis=0).std()))
    inputs.sort(key=lambda signal: -signal.strength)
    useful = [signal for signal in inputs[:MOST_SIGNALS] if signal.strength > 1e-6]
    return [Signal([3 * count], least_deviation=1), Signal(house, slope="house"), *dates, *useful]


def _slopes(cells: Cells, signals: list[Signal]) -> list[Term]:
    """Some signals times the largest categories, and times two grids of middling step."""
    by_size = np.argsort(-cells.counts, kind="stable")
    large = [cells.terms[at] for at in by_size if cells.counts[at] > MANY_LEVELS]
    places = [term for term in large if term.family == "level"][:MOST_PLACES]
    places += [term for term in cells.terms if term.family == "grid"][-5:-8:-2]
    return [
        term._replace(name=f"{term.name} × {signal.slope}", family=f"slope {term.step}", signal=at)
        for at, signal in enumerate(signals)
        if signal.slope
        for term in places
    ]


def _pairs(columns: Sequence[Column], among: list[int], held: Floats, pull: Floats) -> list[Term]:
    """Greedily, the pairs of columns in which sales that agree on both share their residuals."""
    codes, pull = dict(zip(among, code(held[among]), strict=True)), pull - pull.mean()
    chosen: list[tuple[int, int]] = []
    groups = {
        (one, other): np.unique(group_keys(codes[one], codes[other]), return_inverse=True)[1]
        for one, other in combinations(among, 2)
    }
    while len(chosen) < MOST_PAIRS:
        scores = {pair: _agreement(group, pull) for pair, group in groups.items()}
        groups = {pair: groups[pair] for pair in scores if scores[pair] > CLEAR}
        if not groups:
            break
        chosen.append(max(groups, key=scores.__getitem__))
        group = groups.pop(chosen[-1])
        pull = pull - (np.bincount(group, pull) / (np.bincount(group) + CAUTION))[group]
    return [Term(" × ".join(columns[at].name for at in pair), "pair", pair) for pair in chosen]


def _agreement(group: Ints, pull: Floats) -> float:
    """A z-score for the products of residuals within groups, damped in large groups."""
    members, squares = np.bincount(group), pull**2
    products = np.bincount(group, pull) ** 2 - np.bincount(group, squares)
    damping = 1 / (members + 5)
    variance = 2 * (members * (members - 1.0)) @ damping**2 + 1
    return float(products @ damping / (np.sqrt(variance) * squares.mean() + 1e-300))
