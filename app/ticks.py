"""Single houses that arrive in one turn of the event loop are priced together.

Sixteen houses cost `Model.price` little more than one, and none of them waits for a timer.
"""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass, field
from threading import get_ident
from typing import Any

from app.houses import Batch, stacked
from app.predictions import Pricer, predictions
from core.errors import InputError, Problem


@dataclass(slots=True)
class _Tick:
    houses: list[list[float]] = field(default_factory=list)
    predictions: list[dict[str, Any]] = field(default_factory=list)
    problems: dict[int, list[Problem]] = field(default_factory=dict)


_gathering: dict[Hashable, _Tick] = {}


async def price_with_others(pricer: Pricer, house: list[float]) -> dict[str, Any]:
    """The prediction for one house. The first request to resume prices all that have joined."""
    key = pricer.loaded, id(pricer.options), get_ident()  # Each thread has its own loop.
    tick = _gathering.get(key) or _gathering.setdefault(key, _Tick())
    place = len(tick.houses)
    tick.houses.append(house)
    try:
        await asyncio.sleep(0)
    finally:
        if _gathering.get(key) is tick:
            del _gathering[key]
    if not tick.predictions:
        prices = pricer.price(Batch(stacked(tick.houses), {}))
        tick.predictions, tick.problems = predictions(prices), prices.problems
    if place in tick.problems:
        raise InputError(*(each._replace(loc=each.loc[1:]) for each in tick.problems[place]))
    return tick.predictions[place]
