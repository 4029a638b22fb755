"""From batches of houses to the prices in a reply."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from app.intake.json_slices import SlicedList
from app.intake.parameters import VersionOptions
from app.operations.monitoring import Monitor
from app.pricing.houses import Batch, schema_of
from core.errors import InputError, Problem, TooLargeError
from core.limits import MAX_PROBLEMS, MAX_ROWS
from core.model.trained import Prices
from core.options import PricingOptions
from models_store.registry import Loaded

ROWS_AT_ONCE = 4096


class PredictOptions(PricingOptions, VersionOptions):
    """Of /predict."""


class Named(BaseModel):
    model: str
    version: int


class Prediction(BaseModel):
    """One house. Under `on_error=skip`, a refused one has an `error` and no price."""

    model_config = ConfigDict(extra="forbid")

    price: float | None
    low: float | None
    high: float | None
    warnings: list[str]
    base: float | None = Field(None, description="With `contributions`, adds up to the price.")
    contributions: dict[str, float] | None = None
    error: str | None = None


class PricedHouse(Named, Prediction):
    """The reply to one house."""

    price: float
    low: float
    high: float


class PricedRows(Named):
    """The reply to a list of houses."""

    predictions: list[Prediction]


class PredictionColumns(BaseModel):
    price: list[float | None]
    low: list[float | None]
    high: list[float | None]
    warnings: list[list[str]]
    base: list[float] | None = None
    contributions: dict[str, list[float | None]] | None = None
    error: list[str | None] | None = None


class PricedColumns(Named):
    """The reply to columns."""

    columns: PredictionColumns


class Pricer:
    """One version and one set of options. Every house that it prices counts towards drift."""

    def __init__(self, loaded: Loaded, options: PredictOptions, monitor: Monitor) -> None:
        self.loaded, self.options, self._monitor = loaded, options, monitor
        self.named = {"model": loaded.name, "version": loaded.version}
        self.schema = schema_of(loaded, options.decimal, options.day_first)

    def price(self, batch: Batch) -> Prices:
        prices = self.loaded.model.price(batch.houses, self.options)
        if batch.problems:
            prices.refuse(batch.problems)
        self.observe(prices)
        return prices

    def observe(self, prices: Prices) -> None:
        houses = prices.houses
        priced = np.delete(houses, list(prices.problems), axis=1) if prices.problems else houses
        self._monitor.observe(self.loaded, priced)

    def price_all(self, batches: Iterable[Batch]) -> Iterator[Prices]:
        """Stops at the first batch with an invalid row, unless such rows are to be skipped."""
        done = 0
        for batch in batches:
            prices = self.price(batch)
            if prices.problems and self.options.on_error == "fail":
                raise InputError(*_problems_from(done, prices))
            done += len(prices.price)
            if done > MAX_ROWS:
                raise TooLargeError(f"There are over {MAX_ROWS:,} houses. Send them in parts.")
            yield prices

    def as_rows(self, priced: Iterable[Prices]) -> dict[str, Any]:
        rows = SlicedList()
        for prices in priced:
            for start in range(0, len(prices.price), ROWS_AT_ONCE):
                rows.extend(predictions(prices, start, start + ROWS_AT_ONCE))
        return {"predictions": rows, **self.named}

    def as_columns(self, priced: Iterable[Prices]) -> dict[str, Any]:
        names = ["price", "low", "high", "warnings"]
        names += ["base"] * self.options.explain + ["error"] * (self.options.on_error == "skip")
        columns = {name: SlicedList() for name in names}
        contributions: dict[str, SlicedList] = {}
        for prices in priced:
            for name, column in columns.items():
                column.extend(_column(prices, name))
            for name, amounts in prices.contributions.items():
                contributions.setdefault(name, SlicedList()).extend(amounts)
        explained = {"contributions": contributions} if self.options.explain else {}
        return {"columns": columns | explained, **self.named}


def predictions(prices: Prices, start: int = 0, stop: int | None = None) -> list[dict[str, Any]]:
    """A `Prediction` for each house. NaN is written as null."""
    texts = prices.warnings.texts
    arrays = prices.price, prices.low, prices.high, prices.warnings.index
    rows = [
        {"price": price, "low": low, "high": high, "warnings": texts[notes]}
        for price, low, high, notes in zip(
            *(each[start:stop].tolist() for each in arrays), strict=True
        )
    ]
    if prices.contributions:
        amounts = np.column_stack(
            [each[start:stop] for each in prices.contributions.values()]
        ).tolist()
        for row, parts in zip(rows, amounts, strict=True):
            row["base"] = prices.base
            row["contributions"] = dict(zip(prices.contributions, parts, strict=True))
    for place in range(len(rows)) if prices.problems else ():
        if error := prices.error(start + place):
            rows[place] = {"price": None, "low": None, "high": None, "warnings": [], "error": error}
    return rows


def _column(prices: Prices, name: str) -> Any:
    count, notes = len(prices.price), prices.warnings
    match name:
        case "warnings" if len(notes.texts) == 1:
            return notes.texts * count
        case "warnings":
            return np.fromiter(notes.texts, object)[notes.index].tolist()
        case "base":
            return np.full(count, prices.base)
        case "error":
            return [prices.error(row) or None for row in range(count)]
    return getattr(prices, name)


def _problems_from(first_row: int, prices: Prices) -> list[Problem]:
    return [
        problem._replace(loc=(first_row + row, *problem.loc[1:]))
        for row in sorted(prices.problems)[: MAX_PROBLEMS + 1]
        for problem in prices.problems[row]
    ]
