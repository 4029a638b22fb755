"""Which houses are refused and which are priced with a warning, the same through every door."""

import numpy as np

from core.columns.description import Column, Description
from core.errors import Problem
from core.sales import UNSEEN, Flags, Floats


class Notes:
    """Warnings for many houses, each distinct set once: house i has `texts[index[i]]`."""

    def __init__(self, houses: int, for_all: tuple[str, ...] = ()) -> None:
        self.texts = [for_all]
        self.index = np.zeros(houses, np.intp)

    def add(self, houses: Flags, text: str) -> None:
        rows = houses.nonzero()[0]
        if len(rows):
            before = self.index[rows]
            used = np.bincount(before).nonzero()[0]
            self.index[rows] = len(self.texts) + used.searchsorted(before)
            self.texts += [(*self.texts[each], text) for each in used.tolist()]


class Findings:
    """What there is to say of a batch of houses."""

    def __init__(self, houses: int, for_all: tuple[str, ...]) -> None:
        self.warnings = Notes(houses, for_all)
        self.problems: dict[int, list[Problem]] = {}

    def refuse(self, houses: Flags, field: str, message: str, kind: str = "value_error") -> None:
        for row in houses.nonzero()[0].tolist():
            self.problems.setdefault(row, []).append(Problem(message, (row, field), kind))


class Checks:
    def __init__(self, description: Description) -> None:
        self._description = description
        bounds = [
            (0, len(column.levels)) if column.kind == "category" else (column.low, column.high)
            for column in description.features
        ]
        self._low, self._high = np.array(bounds, float).T[:, :, None]

    def inspect(self, houses: Floats, findings: Findings, *, impute: bool) -> Floats:
        """Note what is amiss, and return the houses as they are to be priced."""
        usual = (houses >= self._low) & (houses <= self._high)
        if usual.all():
            return houses
        self._description.blank_null_island(houses)
        sent = houses
        for place in (~usual.all(axis=1)).nonzero()[0].tolist():
            column, values = self._description.features[place], sent[place]
            blank = np.isnan(values)
            blanks = np.count_nonzero(blank)
            if blanks:
                _note_blanks(column, blank, findings, impute)
            if blanks and column.is_sale_date:
                houses = sent.copy()
                houses[place, blank] = column.high
            if blanks + np.count_nonzero(usual[place]) < len(values):
                _note_strangers(column, values, ~usual[place] & ~blank, findings)
        return houses


def _note_blanks(column: Column, blank: Flags, findings: Findings, impute: bool) -> None:
    name = column.name
    if column.is_sale_date:
        latest = column.show(column.high)
        findings.warnings.add(blank, f"'{name}' was blank: valued at {latest}, the latest sale.")
    elif column.required and not impute:
        message = f"'{name}' is required. Send it, or use missing=impute to price without it."
        findings.refuse(blank, name, message, "missing")
    else:
        findings.warnings.add(blank, f"'{name}' was blank and was filled in from the sales.")


def _note_strangers(column: Column, values: Floats, strange: Flags, findings: Findings) -> None:
    name = column.name
    if column.kind == "category":
        message = f"'{name}' is a category never seen in training: valued as an average one."
        findings.warnings.add(values == UNSEEN, message)
        return
    infinite = np.isinf(values)
    findings.refuse(infinite, name, f"'{name}' is infinite. Send a finite number.", "finite_number")
    if column.kind == "number" and column.low >= 0:
        message = f"'{name}' is negative, which it never was in training. Send 0 or more."
        findings.refuse((values < 0) & ~infinite, name, message, "greater_than_equal")
    elif limit := {"latitude": 90, "longitude": 360}.get(column.kind):
        message = f"'{name}' is no {column.kind}. Send degrees from -{limit} to {limit}."
        findings.refuse(strange & (np.abs(values) > limit) & ~infinite, name, message)
    span = f"{column.show(column.low)} to {column.show(column.high)}"
    findings.warnings.add(strange, f"'{name}' is outside the training range, {span}.")
