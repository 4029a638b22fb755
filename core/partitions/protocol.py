"""All that a fit may ask of its rows."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

Part = TypeVar("Part", covariant=True)
Result = TypeVar("Result")


class Partitions(Protocol[Part]):
    """Pieces of a data set. Functions given here must be pure: a lost piece is made again."""

    def map(self, convert: Callable[[Part], Result]) -> "Partitions[Result]":
        """Convert each piece whenever it is used, keeping nothing."""

    def keep(self) -> "Partitions[Part]":
        """Make each piece once, and hold it in memory where it lies."""

    def sum(self, measure: Callable[[Part], Result]) -> Result:
        """Add up `measure` of each piece with `+`, always in the same order."""


def chained(
    first: Callable[[Any], Part], then: Callable[[Part], Result]
) -> Callable[[Any], Result]:
    return lambda source: then(first(source))
