"""Columns that restate the price, such as the price per m² or a deposit.

If price = k · a · b for every sale, then between any two sales
Δlog price = Δlog a + Δlog b, whatever k is. So pairs of sales are compared.
"""

from collections.abc import Sequence

import numpy as np

from core.columns import names
from core.columns.description import Column
from core.sales import Floats, Sales
from core.tables.numbers import is_money
from core.tables.spelling import quoted

_PAIRS = 200
_PARTNERS = 24  # Columns tried as the other factor, so that the work is linear in columns.
_TOLERANCE = 0.07  # Of a pair: 5% for each of two sales, in quadrature.
_APART = 0.15  # Closer prices would fit any column that hardly varies.


def find_leaks(columns: Sequence[Column], sample: Sales) -> tuple[dict[int, str], list[str]]:
    """Reasons to drop columns, by place, and warnings of those that only the numbers accuse."""
    numbers = [i for i, each in enumerate(columns) if each.kind == "number" and not each.is_yes_no]
    price, steps = _log_steps(sample.price, sample.houses[numbers])
    if len(price) < 3:
        return {}, []
    partners = _likely_partners([columns[i] for i in numbers], price, steps)
    alone = _misfit(price - steps)
    leaks, suspects = {}, []
    for row, place in enumerate(numbers):
        column = columns[place]
        partner = _best_partner(row, partners, price, steps, alone)
        other = None if partner is None else columns[numbers[partner]].name
        says_money = names.says_money(column.name) or is_money(column.unit)
        if says_money and (
            alone[row] < _TOLERANCE or _ranks_alike(sample.price, sample.houses[place])
        ):
            leaks[place] = "restates the price"
        elif other and (says_money or _is_rate(column.name, other)):
            leaks[place] = f"restates the price, with {other}"
        elif other or alone[row] < _TOLERANCE:
            suspects.append((column.name, other))
    leaks |= {
        i: "restates the price"
        for i, each in enumerate(columns)
        if _is_price_band(each, sample.houses[i], sample.price)
    }
    dropped = {columns[place].name for place in leaks}
    kept = [name for name, other in suspects if other not in dropped]
    warning = (
        f"The price is nearly proportional to {', '.join(map(quoted, kept[:10]))}, alone or with "
        "one other column. If a column was worked out from the price, leave it out with exclude."
    )
    return leaks, [warning] if kept else []


def _log_steps(price: Floats, numbers: Floats) -> tuple[Floats, Floats]:
    """Δlog over pairs of sales whose prices differ: (pairs,) and (columns, pairs)."""
    first, second = np.random.default_rng(0).integers(len(price), size=(2, 4 * _PAIRS))
    if len(price) < 30:
        first, second = np.triu_indices(len(price), 1)
    with np.errstate(all="ignore"):
        step = np.log(price[first] / price[second])
        pairs = np.flatnonzero(np.isfinite(step) & (np.abs(step) > _APART))[:_PAIRS]
        steps = np.log(numbers[:, first[pairs]] / numbers[:, second[pairs]])
    return step[pairs], np.where(np.isfinite(steps), steps, np.nan)


def _misfit(errors: Floats) -> Floats:
    """For each row of errors, the size that two thirds stay within, blanks aside."""
    known = np.count_nonzero(~np.isnan(errors), axis=1)
    sizes = np.sort(np.abs(errors), axis=1)[np.arange(len(errors)), 2 * known // 3]
    return np.where(known >= max(3, errors.shape[1] // 20), sizes, np.inf)


def _likely_partners(columns: list[Column], price: Floats, steps: Floats) -> list[int]:
    """Sizes, then the columns that move most with the price."""
    known = np.nan_to_num(steps)
    likeness = np.abs(known @ price) / (np.linalg.norm(known, axis=1) + 1e-12)
    order = sorted(
        range(len(columns)), key=lambda i: (not names.says_size(columns[i].name), -likeness[i])
    )
    return order[:_PARTNERS]


def _best_partner(
    row: int, partners: list[int], price: Floats, steps: Floats, alone: Floats
) -> int | None:
    """The column that this one is multiplied or divided by to give the price, if there is one."""
    others = [each for each in partners if each != row]
    if not others:
        return None
    rest = price - steps[row]
    misfit = np.minimum(_misfit(rest - steps[others]), _misfit(rest + steps[others]))
    best = int(np.argmin(misfit))
    both_matter = misfit[best] < min(alone[row], alone[others[best]]) / 2
    return others[best] if misfit[best] < _TOLERANCE and both_matter else None


def _is_rate(name: str, other: str) -> bool:
    """A column named for m² that gives the price when multiplied by the area is money per m²."""
    return names.says_area_unit(name) and not names.says_size(name) and names.says_size(other)


def _ranks_alike(price: Floats, values: Floats) -> bool:
    """Whether the values rise with the price without fail, as its logarithm does."""
    known = ~np.isnan(values)
    rises = np.diff(values[known][np.lexsort((values[known], price[known]))])
    return bool(np.count_nonzero(rises) >= 20 and np.mean(rises < 0) < 0.01)


def _is_price_band(column: Column, levels: Floats, price: Floats) -> bool:
    """Whether a category or grade named for money cuts the prices into ranges."""
    if not names.says_money(column.name) or np.count_nonzero(known := ~np.isnan(levels)) < 30:
        return False
    by_price = levels[known][np.lexsort((levels[known], price[known]))]
    count = len(np.unique(by_price))
    changes = int(np.count_nonzero(np.diff(by_price)))
    return 1 < count < len(by_price) / 5 and changes < 2 * count - 1
