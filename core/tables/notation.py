"""How a table writes what reads two ways: 1.234, and 01/02/2024."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from core.options import AS_SAVED, FileOptions
from core.spelling.dates import NO_DATE, parse_date
from core.spelling.names import says_latitude, says_longitude
from core.spelling.numbers import Mark, marks_shown
from core.tables.cells import Cells

Choice = TypeVar("Choice")


@dataclass
class Notation:
    """A column's own cells decide, then the user's option, then the table's other columns.

    None means that nothing does.
    """

    witnesses: list[Cells]  # The columns that may speak for the others.
    separator: str
    options: FileOptions = AS_SAVED

    def mark(self, name: str, cells: Cells, trained: Mark | None = None) -> Mark | None:
        if cells.is_text and (says_latitude(name) or says_longitude(name)):
            # Degrees have no thousands, so whichever mark they have is their decimal one.
            return "comma" if any("," in cell for cell in cells.marked) else "point"
        if self.options.decimal:
            return _only(marks_shown(cells.marked, takes_hints=False), self.options.decimal)
        if shown := cells.marks or self.marks:
            return _only(shown, None if cells.marks else trained)
        # Other separators are chosen where the comma may be the decimal mark.
        return trained or ("point" if self.separator in ("", ",") else None)

    def order(self, cells: Cells, trained: bool | None = None) -> bool | None:
        if cells.orders or self.options.day_first is not None:
            return _only(cells.orders, self.options.day_first)
        return _only(self._orders, None) if trained is None else trained

    @cached_property
    def marks(self) -> set[Mark]:
        """What the witnesses show. 10.100.300 may be a parcel's number, so where points are
        usual, only a decimal comma itself proves the contrary."""
        shown = {mark for cells in self.witnesses for mark in cells.marks}
        with_commas = (cells for cells in self.witnesses if cells.marks == {"comma"})
        is_proved = any("," in cell for cells in with_commas for cell in cells.marked)
        is_doubtful = "comma" in shown and self.separator in ("", ",") and not is_proved
        return {"comma", "point"} if is_doubtful else shown

    @cached_property
    def _orders(self) -> set[bool]:
        dated = (
            cells
            for cells in self.witnesses
            if any(parse_date(cell) != NO_DATE for cell in cells.head[:9])
        )
        return {order for cells in dated for order in cells.orders}


def _only(shown: set[Choice], otherwise: Choice | None) -> Choice | None:
    return next(iter(shown)) if len(shown) == 1 else otherwise
