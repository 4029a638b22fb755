"""Rows in pieces. A fit asks only for sums over them, so they may lie anywhere."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Generic, Protocol, TypeVar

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


@dataclass(frozen=True)
class LocalPartitions(Generic[Part]):
    """Pieces that this process makes, one at a time."""

    sources: Sequence[Any]
    make: Callable[[Any], Part] = lambda source: source

    def __iter__(self) -> Iterator[Part]:
        return map(self.make, self.sources)

    def map(self, convert: Callable[[Part], Result]) -> "LocalPartitions[Result]":
        return LocalPartitions(self.sources, lambda source: convert(self.make(source)))

    def keep(self) -> "LocalPartitions[Part]":
        return LocalPartitions(list(self))

    def sum(self, measure: Callable[[Part], Result]) -> Result:
        return reduce(operator.add, map(measure, self))
