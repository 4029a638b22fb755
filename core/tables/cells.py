"""A column's cells in the two forms that can be read fast: plain numbers, or distinct values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from core.sales import Floats
from core.tables.dates import orders_shown
from core.tables.numbers import Mark, marks_shown

SAMPLE_SIZE = 1_000  # Distinct values from which a column's kind is settled.
_EVIDENCE_SIZE = 100  # And its decimal mark.

Choice = TypeVar("Choice")


class Distinct(NamedTuple):
    values: pa.Array  # A blank is null.
    places: NDArray[np.int32]  # Of each row's value.
    counts: NDArray[np.intp]  # Of each value's rows.


class Cells:
    """One column, as text, integers, float64 or dates. Nested and binary cells are unusable."""

    def __init__(self, array: pa.ChunkedArray) -> None:
        simple = simplify(array)
        self.is_usable = simple is not None
        self.array = (
            pa.chunked_array([pa.nulls(len(array), pa.string())]) if simple is None else simple
        )
        self.is_text = pa.types.is_string(self.array.type)
        self.is_date = pa.types.is_date(self.array.type)

    def __len__(self) -> int:
        return len(self.array)

    def filter(self, mask: pa.Array) -> "Cells":
        kept = Cells(self.array.filter(mask))
        kept.is_usable = self.is_usable
        return kept

    def read_plain(self, out: Floats, mark: Mark | None) -> bool:
        """Fill `out` if every cell is blank or a bare number, which needs no interpretation."""
        if self.is_date or (self.is_text and mark is None and self._marked):
            return False
        start = 0
        try:
            if self.is_text:
                _floats(self.array[:8], mark)  # A failing cast is slow, so fail on few cells.
            for chunk in self.array.chunks:
                numbers = _floats(chunk, mark) if self.is_text else chunk
                # Adding zero makes -0.0 into 0.0, so that equal rows hash alike.
                np.add(
                    numbers.to_numpy(zero_copy_only=False), 0.0, out=out[start : start + len(chunk)]
                )
                start += len(chunk)
        except pa.ArrowInvalid:
            return False
        return True

    @cached_property
    def distinct(self) -> Distinct:
        encoded = pc.dictionary_encode(self.array, null_encoding="encode").combine_chunks()
        index = encoded.indices.to_numpy()
        return Distinct(
            encoded.dictionary, index, np.bincount(index, minlength=len(encoded.dictionary))
        )

    @cached_property
    def sample(self) -> dict[Any, int]:
        """Filled values from all over the column, with the number of rows that hold each."""
        values, _, counts = self.distinct
        step = len(values) // SAMPLE_SIZE + 1
        pairs = zip(values[::step].to_pylist(), counts[::step].tolist(), strict=True)
        return {value: count for value, count in pairs if value is not None}

    @cached_property
    def head(self) -> list[str]:
        return (
            [cell for cell in self.array[:_EVIDENCE_SIZE].to_pylist() if cell]
            if self.is_text
            else []
        )

    @cached_property
    def _marked(self) -> list[str]:
        """The first cells that hold a point or a comma."""
        for chunk in self.array.chunks if self.is_text else ():
            text = bytes(chunk.buffers()[2] or b"")
            if b"." in text or b"," in text:
                found = [cell for cell in self.head if "." in cell or "," in cell]
                if len(found) < _EVIDENCE_SIZE / 2 < len(chunk) / 2:
                    cells = chunk.filter(pc.match_substring_regex(chunk, "[.,]"))
                    found += cells[:_EVIDENCE_SIZE].to_pylist()
                if found:
                    return found
        return []

    @cached_property
    def marks(self) -> set[Mark]:
        """The decimal marks that the cells show."""
        if not self._marked:
            return set()
        first = marks_shown(self._marked[:5])
        if first == {"point"} and "," not in "".join(self._marked):
            return first
        return marks_shown({*self._marked, *self.head})

    @cached_property
    def orders(self) -> set[bool]:
        """The values of `day_first` that the cells show."""
        is_dated = any(cell.count("/") == 2 or cell.count("-") == 2 for cell in self.head or ["//"])
        return orders_shown(self.sample) if self.is_text and is_dated else set()


def _floats(text: pa.Array, mark: Mark | None) -> pa.Array:
    if mark == "comma":
        # A point is then a thousands mark, and must fail here.
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    return pc.cast(text, pa.float64())


def simplify(array: pa.ChunkedArray) -> pa.ChunkedArray | None:
    kind = array.type
    if kind in (pa.string(), pa.float64(), pa.date32()) or pa.types.is_integer(kind):
        return array
    try:
        if pa.types.is_dictionary(kind):
            return simplify(array.cast(kind.value_type))
        if pa.types.is_floating(kind):
            return array.cast(pa.float64())
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return array.cast(pa.date32(), safe=False)
        if pa.types.is_decimal(kind):  # Through text, which rounds correctly.
            return array.cast(pa.string()).cast(pa.float64())
        return array.cast(pa.string())
    except pa.ArrowException:
        return None


@dataclass
class Notation:
    """How a table writes what reads two ways: 1.234, and 01/02/2024.

    A column's own cells decide, then the user's option, then the table's other columns.
    """

    columns: list[Cells]
    separator: str
    decimal: Mark | None = None
    day_first: bool | None = None

    def mark(self, cells: Cells, otherwise: Mark | None = None) -> Mark | None:
        # Other separators are chosen where the comma may be the decimal mark.
        usual: Mark | None = "point" if self.separator in ("", ",") else None
        return _settle(cells.marks, self.decimal, lambda: self.marks, otherwise or usual)

    def order(self, cells: Cells, otherwise: bool | None = None) -> bool | None:
        return _settle(
            cells.orders,
            self.day_first,
            lambda: self._orders if otherwise is None else set(),
            otherwise,
        )

    @cached_property
    def marks(self) -> set[Mark]:
        return _union(cells.marks for cells in self.columns)

    @cached_property
    def _orders(self) -> set[bool]:
        return _union(cells.orders for cells in self.columns)


def _union(sets: Iterable[set[Choice]]) -> set[Choice]:
    return set().union(*sets)


def _settle(
    own: set[Choice],
    given: Choice | None,
    others: Callable[[], set[Choice]],
    otherwise: Choice | None,
) -> Choice | None:
    if given is not None and len(own) != 1:
        return given
    shown = own or others()
    return (next(iter(shown)) if len(shown) == 1 else None) if shown else otherwise
