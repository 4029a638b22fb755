"""A table's cells as numbers, by the description that training settled."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from core.columns.bulk import read_values
from core.columns.description import Column, Description
from core.columns.draws import draw_sales
from core.columns.names import listed
from core.errors import InputError, Problem
from core.sales import Flags, Floats, Sales
from core.tables.cells import Cells, Notation
from core.tables.numbers import AmbiguousError, Mark
from core.tables.spelling import fold, quoted, run_together
from core.tables.table import Table

_THREADED_ROWS = 200_000  # Fewer rows don't repay starting threads.

Result = TypeVar("Result")


class Faults(NamedTuple):
    """The cells of one column that could not be read, and are left blank."""

    rows: NDArray[np.intp] = np.empty(0, np.intp)
    errors: Sequence[ValueError] = ()


def encode_cells(column: Column, cells: Cells, out: Floats) -> Faults:
    """Fill `out` with `column.read` of each cell, reading each distinct value once."""
    if column.kind == "date" and cells.is_date:
        out[:] = cells.array.cast(pa.int32()).to_numpy()
        out[np.abs(out) > 350_000] = np.nan  # 0001-01-01 and 9999-12-31 stand for no date.
        return Faults()
    if column.kind not in ("category", "date") and cells.read_plain(out, column.decimal):
        return Faults()
    values, index, _ = cells.distinct
    encoded, errors = read_values(column, values.cast(pa.string()) if cells.is_date else values)
    encoded.take(index, out=out, mode="clip")
    if not errors:
        return Faults()
    rows = np.flatnonzero(np.isin(index, list(errors)))
    return Faults(rows, [errors[place] for place in index[rows].tolist()])


def for_each_column(work: Callable[[int], Result], count: int, rows: int) -> list[Result]:
    """Arrow and numpy release the interpreter lock, so long columns are read side by side."""
    if rows < _THREADED_ROWS:
        return list(map(work, range(count)))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, range(count)))


@dataclass
class Reading:
    """A table as it is being read: its columns, their notation, and the rows still in play."""

    table: Table
    decimal: Mark | None
    day_first: bool | None
    rows: NDArray[np.intp] | None = None
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.left_out = dict(self.table.left_out)
        self.columns = [Cells(column) for column in self.table.cells.columns]
        separator = self.table.form.separator
        self.notation = Notation(self.columns, separator, self.decimal, self.day_first)

    def problem(self, row: int, name: str, error: ValueError) -> Problem:
        row = int(row if self.rows is None else self.rows[row])
        return Problem(f"Row {self.table.row_number(row)}, {name}: {error}", (row, name))

    def refuse_ambiguity(self, name: str, faults: Faults) -> None:
        for row, error in zip(*faults, strict=True):
            if isinstance(error, AmbiguousError):
                raise InputError(self.problem(row, name, error))

    def keep_priced(
        self, target: Column, cells: Cells, wants_positive: Callable[[Floats], bool]
    ) -> Floats:
        """Read the prices, and leave out every row that has none."""
        price = np.empty(len(cells))
        faults = encode_cells(target, cells, price)
        self.refuse_ambiguity(target.name, faults)
        reasons: dict[str, Any] = {
            "ragged row": list(self.table.ragged),
            "unreadable price": faults.rows,
            "no price": ~np.isfinite(price),
            "price of zero or less": price <= 0 if wants_positive(price) else [],
            "total or note": [-1] if _ends_with_total(price) else [],
        }
        kept = np.ones(len(price), bool)
        for reason, rows in reasons.items():
            if count := int(np.count_nonzero(kept[rows])):
                self.left_out[reason] = self.left_out.get(reason, 0) + count
                kept[rows] = False
        if self.table.ragged:
            first = ragged_problem(self.table, min(self.table.ragged))
            self.warnings.append(f"Ragged rows were left out. {first.msg}")
        if len(faults.rows):
            first = self.problem(faults.rows[0], target.name, faults.errors[0])
            self.warnings.append(f"Rows with an unreadable price were left out. {first.msg}")
        return price if kept.all() else self._keep(kept, price)

    def _keep(self, kept: Flags, price: Floats) -> Floats:
        self.rows, mask = np.flatnonzero(kept), pa.array(kept)
        self.columns = [cells.filter(mask) for cells in self.columns]
        return price[kept]


def _ends_with_total(price: Floats) -> bool:
    return (
        len(price) > 5 and price[-1] > 0 and bool(abs(np.nansum(price[:-1]) / price[-1] - 1) < 1e-9)
    )


def ragged_problem(table: Table, row: int) -> Problem:
    message = (
        f"Row {table.row_number(row)} has {len(table.ragged[row])} fields, unlike the header. "
        "Give it one for each column, with quotes around any that holds the separator."
    )
    return Problem(message, (row,))


def encode_houses(
    description: Description,
    table: Table,
    *,
    decimal: Mark | None = None,
    day_first: bool | None = None,
) -> tuple[Floats, dict[int, list[Problem]]]:
    """Every row as (features, rows), and the problems by row. What has a problem is blank."""
    reading = Reading(table, decimal, day_first)
    houses, faults = _encode_features(description, reading, _places(description, table), len(table))
    problems = {row: [ragged_problem(table, row)] for row in table.ragged}
    for column, found in zip(description.features, faults, strict=True):
        for row, error in zip(found.rows.tolist(), found.errors, strict=True):
            problems.setdefault(row, []).append(reading.problem(row, column.name, error))
    return houses, dict(sorted(problems.items()))


def encode_sales(
    description: Description,
    table: Table,
    *,
    positive_prices: bool,
    decimal: Mark | None = None,
    day_first: bool | None = None,
) -> tuple[Sales, dict[str, int]]:
    """The priced rows, read as in training, and the number left out for each reason."""
    reading, places = Reading(table, decimal, day_first), _places(description, table)
    needed = [description.target, *(each for each in description.features if each.required)]
    if absent := [each.name for each in needed if fold(each.name) not in places]:
        raise InputError(
            f"The table lacks {listed(absent)}. Its columns are {listed(table.names)}."
        )
    cells = reading.columns[places[fold(description.target.name)]]
    target = _as_written(description.target, cells, reading, description)
    price = reading.keep_priced(target, cells, lambda _: positive_prices and target.low >= 0)
    houses, faults = _encode_features(description, reading, places, len(price))
    for column, found in zip(description.features, faults, strict=True):
        reading.refuse_ambiguity(column.name, found)
        # So many are no stray cells, but another unit or kind.
        if len(found.rows) > max(1, len(price) * (0.1 if column.required else 0.5)):
            raise InputError(reading.problem(found.rows[0], column.name, found.errors[0]))
    houses[~np.isfinite(houses)] = np.nan
    place = places.get(fold(description.property_column or ""))
    draw = draw_sales(houses, price, None if place is None else reading.columns[place])
    return Sales(houses, price, draw), reading.left_out


def _places(description: Description, table: Table) -> dict[str, int]:
    """Each column's place by its folded name. With no header, the order of training holds."""
    names: Sequence[str] = table.names
    if not table.has_header:
        unpriced = [name for name in description.positions if name != description.target.name]
        names = unpriced if len(unpriced) == len(names) else description.positions
        if len(names) != len(table.names):
            wanted = listed([column.name for column in description.features])
            raise InputError(f"The file has no header. Add a first row that names {wanted}.")
    places = {fold(name): place for place, name in enumerate(names)}
    # A file may write sqft_living as "Sqft Living", unless that is another column of training.
    known = [description.target, *description.features]
    taken = {*map(fold, description.ignored), *(fold(column.name) for column in known)}
    spare = {run_together(key): place for key, place in places.items() if key not in taken}
    for key in taken - places.keys():
        if run_together(key) in spare:
            places[key] = spare[run_together(key)]
    return places


def _encode_features(
    description: Description, reading: Reading, places: dict[str, int], rows: int
) -> tuple[Floats, list[Faults]]:
    houses = np.empty((len(description.features), rows))

    def encode(feature: int) -> Faults:
        column = description.features[feature]
        if (place := places.get(fold(column.name))) is None:
            houses[feature] = np.nan
            return Faults()
        cells = reading.columns[place]
        if not cells.is_usable:
            message = f"{quoted(column.name)} holds nested or binary cells. Send numbers or text."
            raise InputError(Problem(message, (column.name,)))
        return encode_cells(
            _as_written(column, cells, reading, description), cells, houses[feature]
        )

    faults = for_each_column(encode, len(houses), rows)
    description.blank_null_island(houses)
    return houses, faults


def _as_written(column: Column, cells: Cells, reading: Reading, description: Description) -> Column:
    """The column with this table's notation, or training's where the table shows none."""
    if column.kind == "category" or not cells.is_text:
        return column
    if column.kind == "date":
        return replace(column, day_first=reading.notation.order(cells, column.day_first))
    is_alike = reading.table.form.separator in ("", description.separator)
    return replace(
        column, decimal=reading.notation.mark(cells, column.decimal if is_alike else None)
    )
