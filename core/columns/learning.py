"""Learn the column description from a table of sales."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.columns import kinds, names
from core.columns.description import Column, Description
from core.columns.draws import draw_sales
from core.columns.encoding import Faults, Reading, encode_cells, for_each_column
from core.columns.identifiers import (
    IDENTIFIER,
    find_property_column,
    is_numeric_identifier,
    useless_text,
)
from core.columns.leaks import find_leaks
from core.columns.roles import assign_roles, summarise
from core.errors import InputError, Problem
from core.sales import Floats, Sales
from core.tables.cells import SAMPLE_SIZE, Cells
from core.tables.numbers import Mark
from core.tables.spelling import quoted, text_of
from core.tables.table import Table


class Learned(NamedTuple):
    description: Description
    sales: Sales
    left_out: dict[str, int]
    warnings: list[str]


class _Verdict(NamedTuple):
    """A column as a feature, with its unreadable cells, or the reason to leave it out."""

    column: Column | str
    faults: Faults = Faults()


def describe(
    table: Table,
    *,
    target: str | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    positive_prices: bool = False,
    decimal: Mark | None = None,
    day_first: bool | None = None,
) -> Learned:
    """Find the price and the features, and encode the priced rows."""
    if not len(table):
        raise InputError("The table has no rows. Send a header and a row for each sale.")
    header, price_place = _find_price(table, target)
    included, excluded = _chosen(header, price_place, include, exclude)
    reading = Reading(table, decimal, day_first, warnings=list(table.warnings))
    price_column, price = _read_price(header[price_place], price_place, reading, positive_prices)

    places = [place for place in range(len(header)) if place != price_place]
    houses = np.empty((len(places), len(price)))

    def judge(row: int) -> _Verdict:
        place = places[row]
        if place in excluded:
            return _Verdict("excluded")
        return _judge(
            header[place], reading.columns[place], houses[row], reading, place in included
        )

    verdicts = for_each_column(judge, len(places), len(price))
    ignored = {
        header[i]: each.column
        for i, each in zip(places, verdicts, strict=True)
        if isinstance(each.column, str)
    }
    forced = {header[place] for place in included}
    _refuse_unusable({name: reason for name, reason in ignored.items() if name in forced})
    _report_faults(verdicts, reading)
    found = {
        row: each.column for row, each in enumerate(verdicts) if isinstance(each.column, Column)
    }
    features, houses = list(found.values()), _keep_rows(houses, list(found))

    sales = Sales(houses, price, draw_sales(houses, price))
    leaks, warnings = find_leaks(features, _ordered_sample(sales))
    leaks = {row: reason for row, reason in leaks.items() if features[row].name not in forced}
    ignored |= {features[row].name: reason for row, reason in leaks.items()}
    kept = [row for row in range(len(features)) if row not in leaks]
    features, houses = [features[row] for row in kept], _keep_rows(houses, kept)

    identifiers = {
        name: reading.columns[header.index(name)]
        for name in ignored
        if ignored[name] in (IDENTIFIER, "excluded")
    }
    description = Description(
        price_column,
        assign_roles(features, houses),
        {name: ignored[name] for name in header if name in ignored},
        find_property_column(identifiers),
        table.form.separator,
        () if table.has_header else tuple(header),
    )
    description.blank_null_island(houses)
    properties = identifiers.get(description.property_column or "")
    is_changed = (
        leaks or properties or any(each.kind == "latitude" for each in description.features)
    )
    sales = Sales(
        houses, price, draw_sales(houses, price, properties) if is_changed else sales.draw
    )
    return Learned(
        summarise(description, sales), sales, reading.left_out, reading.warnings + warnings
    )


def _find_price(table: Table, target: str | None) -> tuple[list[str], int]:
    """The columns' names, and the price's place among them."""
    header = table.names
    if not table.has_header and (target is None or target not in header):
        header = [*header[:-1], "price"]
    if target is not None:
        return header, names.find_column(header, target, "target")
    return header, names.find_target(
        header, table.cells.column_names if table.has_header else header
    )


def _chosen(
    header: list[str], price_place: int, include: Sequence[str], exclude: Sequence[str]
) -> tuple[set[int], set[int]]:
    included = {names.find_column(header, name, "include") for name in include}
    excluded = {names.find_column(header, name, "exclude") for name in exclude}
    for option, places in (("include", included), ("exclude", excluded)):
        if price_place in places:
            message = f"{quoted(header[price_place])} is the price. Take it out of {option}."
            raise InputError(Problem(message, (option,)))
    if both := [header[place] for place in sorted(included & excluded)]:
        message = f"Both include and exclude name {names.listed(both)}. Take it out of one."
        raise InputError(Problem(message, ("include",)))
    return included, excluded


def _read_price(name: str, place: int, reading: Reading, positive: bool) -> tuple[Column, Floats]:
    cells = reading.columns[place]
    column: Column | None = Column(name, power=kinds.power_named(name))
    mark = reading.notation.mark(cells)
    if not cells.read_plain(np.empty(len(cells)), mark):
        column = (
            None
            if cells.is_date
            else kinds.as_number(name, kinds.filled_sample(cells), is_price=True)
        )
    if column is not None:
        column = replace(column, decimal=mark)
        price = reading.keep_priced(column, cells, lambda read: positive and not _is_signed(read))
        if len(price) and len(price) >= reading.left_out.get("unreadable price", 0):
            return column, price
    examples = names.listed(
        [text_of(value) for value in cells.array[:3].cast("string").to_pylist()]
    )
    raise InputError(
        Problem(
            f"{quoted(name)} holds too few prices{' above zero' * positive}: it starts {examples}. "
            "Fill it with numbers, or name another column with target=.",
            ("target",),
        )
    )


def _is_signed(price: Floats) -> bool:
    """A rare negative price is a mistake or a code. Many belong to a target that has a sign."""
    return bool(np.mean(price < 0) >= 0.02)


def _judge(name: str, cells: Cells, out: Floats, reading: Reading, is_forced: bool) -> _Verdict:
    """Settle what a column is, and encode it into `out`."""
    if not cells.is_usable:
        return _Verdict("nested or binary")
    mark = reading.notation.mark(cells)
    is_plain = cells.read_plain(out, mark)
    column = Column(name, decimal=mark) if is_plain else _kind_of_text(name, cells)
    faults = Faults()
    if column and column.kind == "number":
        column = replace(column, decimal=mark, power=column.power or kinds.power_named(name))
        if not is_plain:
            faults = encode_cells(column, cells, out)
        sample = out[:: len(out) // SAMPLE_SIZE + 1]
        sample = sample[np.isfinite(sample)]
        if (
            is_plain
            and names.says_date(name)
            and kinds.holds_dates(name, dict.fromkeys(map(text_of, sample.tolist()), 1))
        ):
            column = Column(name, "date")
        elif not is_forced and not column.unit and is_numeric_identifier(name, cells, sample):
            return _Verdict(IDENTIFIER)
        elif not column.unit and kinds.holds_codes(name, cells, sample):
            column = None
    if column is None:
        if not is_forced and (reason := useless_text(name, cells)):
            return _Verdict(reason)
        column = kinds.as_category(name, cells)
    elif column.kind == "date":
        column = replace(column, day_first=reading.notation.order(cells))
    if column.kind != "number":
        faults = encode_cells(column, cells, out)
    reading.refuse_ambiguity(name, faults)
    return _Verdict(_if_varied(column, out), faults)


def _kind_of_text(name: str, cells: Cells) -> Column | None:
    """A date or a number, or None for labels."""
    if cells.is_date:
        return Column(name, "date")
    if names.says_postcode(name) or names.says_address(name):
        return None
    sample = kinds.filled_sample(cells)
    if kinds.holds_dates(name, sample):
        return Column(name, "date", blanks=kinds.blank_words(sample))
    return kinds.as_number(name, sample)


def _if_varied(column: Column, values: Floats) -> Column | str:
    """The column with its range, unless it is empty or constant. Infinities become blanks."""
    low, high = values.min(), values.max()
    has_blanks = not np.isfinite(high - low)
    if has_blanks:
        values[~np.isfinite(values)] = np.nan
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if np.isnan(low):
        return "empty"
    # A lone level among blanks is a ticked box.
    if low == high and not (has_blanks and column.kind == "category"):
        return "constant"
    is_flag = column.kind == "number" and (low, high) == (0, 1) and not np.any(values % 1 > 0)
    return replace(column, low=float(low), high=float(high), is_yes_no=column.is_yes_no or is_flag)


def _refuse_unusable(reasons: dict[str, str]) -> None:
    problems = [
        Problem(
            f"{quoted(name)} is {reason}, so it can't be used. Take it out of include.",
            ("include",),
        )
        for name, reason in reasons.items()
    ]
    if problems:
        raise InputError(*problems)


def _report_faults(verdicts: list[_Verdict], reading: Reading) -> None:
    for column, faults in verdicts:
        if isinstance(column, Column) and len(faults.rows):
            first = reading.problem(faults.rows[0], column.name, faults.errors[0])
            count = f"{len(faults.rows):,} of the cells in {quoted(column.name)}"
            reading.warnings.append(f"{count} could not be read, and count as blank. {first.msg}")


def _keep_rows(houses: Floats, rows: list[int]) -> Floats:
    """`houses[rows]` in place, since a copy would double the memory."""
    for to, row in enumerate(rows):
        if to != row:
            houses[to] = houses[row]
    return houses[: len(rows)]


def _ordered_sample(sales: Sales) -> Sales:
    sample = sales.sample(SAMPLE_SIZE)
    return sample.take(np.argsort(sample.draw)[:SAMPLE_SIZE])
