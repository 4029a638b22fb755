"""Pricing a table of houses, and handing it back with the prices added."""

from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from core.columns.encoding import encode_houses
from core.errors import InputError, Problem
from core.model.trained import Model, Prices
from core.sales import Floats
from core.spelling.text import fold, listed
from core.tables.table import Table
from core.tables.writing import write_priced

MOST_PROBLEMS = 20


def price_table(
    model: Model,
    table: Table,
    *,
    level: float = 0.9,
    impute: bool = False,
    explain: bool = False,
    skip: bool = False,
    **spelling: Any,
) -> Prices:
    """Price every row. An invalid one refuses the whole table, unless `skip`."""
    houses, unreadable = encode_houses(model.description, table, **spelling)
    _refuse_absent_columns(model, table, houses, impute)
    prices = model.price(houses, level=level, impute=impute, explain=explain)
    prices.refuse(unreadable)
    if prices.problems and not skip:
        raise _refusal(table, prices.problems, unreadable)
    return prices


def write_prices(
    table: Table, prices: Prices, media_type: str | None, skip: bool
) -> tuple[bytes, str]:
    """The table with its prices, as a file and its Content-Type."""
    notes = pa.array([" ".join(texts) for texts in prices.warnings.texts])
    added: dict[str, Any] = {
        "predicted_price": prices.price,
        "predicted_low": prices.low,
        "predicted_high": prices.high,
        "warnings": notes.take(prices.warnings.index),
    }
    if prices.contributions:
        added["base"] = np.where(np.isnan(prices.price), np.nan, prices.base)
        added |= {f"contribution_{name}": each for name, each in prices.contributions.items()}
    if skip:
        errors = [""] * len(prices.price)
        for row, problems in prices.problems.items():
            errors[row] = " ".join(problem.msg for problem in problems)
        added["error"] = pa.array(errors)
    return write_priced(table, added, media_type)


def priced_file(
    model: Model, table: Table, media_type: str | None = None, *, skip: bool = False, **options: Any
) -> tuple[bytes, str]:
    return write_prices(table, price_table(model, table, skip=skip, **options), media_type, skip)


def _refuse_absent_columns(model: Model, table: Table, houses: Floats, impute: bool) -> None:
    """Said once for the file, rather than once for each of its rows."""
    features, present = model.description.features, set(map(fold, table.names))
    absent = [
        column
        for column, values in zip(features, houses, strict=True)
        if fold(column.name) not in present and np.isnan(values).all()
    ]
    if len(absent) == len(features):
        raise InputError(
            f"The table has none of the model's columns: {listed([c.name for c in features])}. "
            f"It has {listed(table.names)}. Send a table with a header like the training file's."
        )
    remedy = "Add it, or use missing=impute to price without it."
    problems = [
        Problem(f"The column '{column.name}' is required. {remedy}", (column.name,), "missing")
        for column in absent
        if column.required and not impute
    ]
    if problems:
        raise InputError(*problems[:MOST_PROBLEMS])


def _refusal(
    table: Table, problems: dict[int, list[Problem]], located: dict[int, list[Problem]]
) -> InputError:
    first = (
        problem
        if row in located
        else problem._replace(msg=f"Row {table.row_number(row)}: {problem.msg}")
        for row in sorted(problems)
        for problem in problems[row]
    )
    advice = f"Invalid rows in all: {len(problems):,}. Use on_error=skip to price the others."
    return InputError(*islice(first, MOST_PROBLEMS), advice)
