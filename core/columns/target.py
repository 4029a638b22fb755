"""Which column is the price, and what it holds."""

import re
from dataclasses import replace

import numpy as np

from core.columns import kinds
from core.columns.description import Column
from core.columns.encoding import Reading
from core.columns.names import find_column, listed
from core.errors import InputError, Problem
from core.sales import Floats
from core.tables.spelling import fold, quoted, run_together, text_of
from core.tables.table import Table

_PRICE_NAMES = ("price", "saleprice", "价格", "價格", "总价", "總價")
_IN_CURRENCY = re.compile(r"\((?:[a-z]?[$€£¥₹]|usd|eur|gbp|万?元|万)\)$")  # Price (€)
# A rare negative price is a mistake or a code. So many belong to a target that has a sign.
_SIGNED_SHARE = 0.02


def find_price(table: Table, target: str | None) -> tuple[list[str], str]:
    """The columns' names, and the price's. With no header, the last column is `price`."""
    header = table.names
    if not table.has_header and fold(target or "") not in header:
        header, target = [*header[:-1], "price"], target or "price"
    if target is not None:
        return header, find_column(header, target, "target")
    keys = [run_together(name) for name in table.cells.column_names]
    named = list(zip(header, keys, strict=True))
    found = (
        [name for name, key in named if key in _PRICE_NAMES]
        or [name for name, key in named if _IN_CURRENCY.sub("", key) in _PRICE_NAMES]
        or [name for name, key in named if any(each in key for each in _PRICE_NAMES)]
        or [name for name, key in named if key in ("y", "target")]
    )
    if len(found) == 1:
        return header, found[0]
    cause = f"The price may be any of {listed(found)}" if found else "No column is named as a price"
    message = f"{cause}. Name it with target=. The columns are {listed(header)}."
    raise InputError(Problem(message, ("target",)))


def read_price(name: str, place: int, reading: Reading, is_positive: bool) -> tuple[Column, Floats]:
    """The price's column and values. Rows without one leave the reading."""
    cells = reading.columns[place]
    mark = reading.notation.mark(cells)
    column: Column | None = Column(name, power=kinds.power_named(name))
    if not cells.read_plain(np.empty(len(cells)), mark):
        column = kinds.as_number(name, kinds.filled_sample(cells), is_price=True)
    if column is not None:
        column = replace(column, decimal=mark)
        price = reading.keep_priced(
            column, cells, lambda read: is_positive and bool(np.mean(read < 0) < _SIGNED_SHARE)
        )
        if len(price) >= reading.left_out.get("unreadable price", 1):
            return column, price
    start = listed([text_of(cell) for cell in cells.array[:3].cast("string").to_pylist()])
    cause = f"{quoted(name)} holds too few prices{' above zero' * is_positive}: it starts {start}."
    remedy = "Fill it with numbers, or name another column with target=."
    raise InputError(Problem(f"{cause} {remedy}", ("target",)))
