"""Partitions that lie on the workers of a Dask cluster. Only what `sum` measures travels."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any

from core.errors import InputError, Problem
from core.partitions import Part, Partitions, Result, chained


@dataclass(frozen=True)
class ClusterPartitions(Partitions[Part]):
    client: Any
    sources: Sequence[Any]  # Futures, once kept: the scheduler remakes those of a lost worker.
    make: Callable[[Any], Part] = lambda source: source

    def map(self, convert: Callable[[Part], Result]) -> Partitions[Result]:
        return ClusterPartitions(self.client, self.sources, chained(self.make, convert))

    def keep(self) -> Partitions[Part]:
        return ClusterPartitions(self.client, self._submit(self.make))

    def sum(self, measure: Callable[[Part], Result]) -> Result:
        measured: list[Result] = self.client.gather(self._submit(chained(self.make, measure)))
        return reduce(operator.add, measured)

    def _submit(self, work: Callable[[Any], Any]) -> Any:
        return self.client.map(work, self.sources, pure=False)


@contextmanager
def on_cluster(address: str, sources: Sequence[Any]) -> Iterator[Partitions[Any]]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: install housefit with its `dask` extra.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        message = f"No Dask scheduler with workers answers at {address}: {error}"
        raise InputError(Problem(message, ("cluster",))) from None
    with client:
        yield ClusterPartitions(client, sources)
