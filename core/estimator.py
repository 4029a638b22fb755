"""What the linear and the flexible model have in common."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from core.sales import Flags, Floats

Kind = Literal["linear", "flexible"]
Progress = Callable[[str, float, float | None], None]  # Stage, share done, cost so far.

CHUNK = 8192  # Houses worked on at a time, so that their arrays stay in the processor's cache.


class Estimate(NamedTuple):
    """One value per house in each array."""

    price: Floats
    # The expected size of the error (in log price, for `flexible`), which grows where the model
    # knows less. Only ratios matter: `Ranges` calibrates it on unseen sales.
    spread: Floats
    remote: Flags | None = None  # Far from any sale; None without a location.


class Estimator(Protocol):
    """X·theta for houses of shape (columns, houses), which may hold blanks and unseen levels."""

    kind: ClassVar[Kind]

    def estimate(self, houses: Floats) -> Estimate: ...

    def explain(self, houses: Floats) -> tuple[float, Floats]:
        """A base and (columns, houses) contributions, in money, that add up to each price."""

    def theta_by_term(self) -> dict[str, list[float]]: ...

    def to_plain(self) -> dict[str, Any]:
        """Plain containers and arrays, with `theta` and `scaler` among them."""


def chunks(houses: Floats) -> list[Floats]:
    return [houses[:, start : start + CHUNK] for start in range(0, houses.shape[1] or 1, CHUNK)]


def estimate_in_chunks(estimator: Estimator, houses: Floats) -> Estimate:
    if houses.shape[1] <= CHUNK:
        return estimator.estimate(houses)
    price, spread, remote = zip(*map(estimator.estimate, chunks(houses)), strict=True)
    remote_or_none = None if remote[0] is None else np.concatenate(remote)
    return Estimate(np.concatenate(price), np.concatenate(spread), remote_or_none)
