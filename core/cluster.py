"""Partitions that lie on the workers of a Dask cluster. Only what `sum` measures travels."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any, Generic

from core.errors import InputError, Problem
from core.partitions import Part, Result


@dataclass(frozen=True)
class ClusterPartitions(Generic[Part]):
    client: Any
    sources: Sequence[Any]  # Futures, once kept: the scheduler remakes those of a lost worker.
    make: Callable[[Any], Part] = lambda source: source

    def map(self, convert: Callable[[Part], Result]) -> "ClusterPartitions[Result]":
        make = self.make  # A closure over self would carry the client along.
        return ClusterPartitions(self.client, self.sources, lambda source: convert(make(source)))

    def keep(self) -> "ClusterPartitions[Part]":
        return ClusterPartitions(self.client, self._submit())

    def sum(self, measure: Callable[[Part], Result]) -> Result:
        measured: list[Result] = self.client.gather(self.map(measure)._submit())
        return reduce(operator.add, measured)

    def _submit(self) -> Any:
        return self.client.map(self.make, self.sources, pure=False)


@contextmanager
def on_cluster(address: str, sources: Sequence[Any]) -> Iterator[ClusterPartitions[Any]]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: install housefit with its `dask` extra.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        message = f"No Dask scheduler with workers answers at {address}: {error}"
        raise InputError(Problem(message, ("cluster",))) from None
    with client:
        yield ClusterPartitions(client, sources)
