"""`make sweep`: every door at every size, and work that should not slow as a service grows."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.doors import csv, doors, houses, sales
from benchmarks.figures import (
    COMPARISONS,
    Effort,
    Row,
    interleaved,
    report,
    timed,
)
from benchmarks.sales import market_sales
from benchmarks.servers import (
    ONE_CORE,
    Request,
    housefit,
    scratch,
)


def small(effort: Effort) -> Iterator[Row | str]:
    yield COMPARISONS
    with housefit() as server:
        for features in "auto", "linear":
            request = csv(f"/train?features={features}", sales(100))
            (seconds,) = interleaved(5 * effort.repeats, partial(timed, server.send, request))
            yield Row(
                f"100 rows through `/train`, {features}", seconds * 1e3, "The limit", 100, "ms", 1
            )


def side_by_side(
    effort: Effort, many: str, few: str, trials: dict[str, list[Callable[[], Any]]]
) -> Iterator[Row]:
    """Time work that should not slow down. A fifth is allowed for noise."""
    for work, pair in trials.items():
        ours, theirs = interleaved(5 * effort.repeats, *(partial(timed, each) for each in pair))
        yield Row(f"{work}, {many}", ours * 1e3, few, theirs * 1e3, "ms", 0.8)


def versions(effort: Effort) -> Iterator[Row | str]:
    yield COMPARISONS
    upload = csv("/train?features=linear&promote=true", sales(100))
    house = Request.columns("/predict?missing=impute", houses(100)[:1])
    with scratch() as full, scratch() as bare, housefit(full) as many, housefit(bare) as few:
        for server in [many] * (effort.million // 1000) + [few]:
            server.send(upload)

        def start(store: Path) -> None:
            with housefit(store, first=house):
                pass

        trials = {
            "One house": [partial(server.send, house) for server in (many, few)],
            "`/train`": [partial(server.send, upload) for server in (many, few)],
            **{
                f"`{path}`": [partial(server.client.get, path) for server in (many, few)]
                for path in ["/models", "/metrics"]
            },
            "Start, price and stop": [partial(start, store) for store in (full, bare)],
        }
        yield from side_by_side(effort, "1,000 versions", "A few versions", trials)


def levels(effort: Effort) -> Iterator[Row | str]:
    yield COMPARISONS
    markets = [market_sales(effort.million // 10, districts=count) for count in (5000, 50)]
    with housefit() as server:
        for features in "linear", "auto":
            trials: dict[str, list[Callable[[], Any]]] = {}
            for place, market in enumerate(markets):
                unsold, path = market.drop(columns="price"), f"/predict?model=m{place}"
                for work, request in {
                    "`/train`": Request.parquet(
                        f"/train?model=m{place}&features={features}", market
                    ),
                    "One house": Request.json(path, unsold.dropna().iloc[0].to_dict()),
                    "100,000 houses": Request.arrow(path, unsold),
                }.items():
                    trials.setdefault(f"{work}, {features}", []).append(
                        partial(server.send, request)
                    )
            yield from side_by_side(effort._replace(repeats=1), "5,000 levels", "50 levels", trials)


def workers(effort: Effort) -> Iterator[Row | str]:
    yield COMPARISONS
    batch = Request.arrow("/predict", houses(10_000))
    with scratch() as store:
        with housefit(store) as server:
            server.send(Request.parquet("/train", sales(10_000)))
        with housefit(store, workers=2) as two, housefit(store, ONE_CORE) as one:
            loads = [partial(server.load, batch, 16, effort.seconds) for server in (two, one)]
            interleaved(1, *loads)  # Until each worker has loaded the model.
            ours, theirs = (
                load.per_second * 10_000 for load in interleaved(effort.repeats, *loads)
            )
    yield Row(
        "Batches of 10,000, two workers", ours, "One worker on one core", theirs, "rows/s", 1.5
    )


if __name__ == "__main__":
    report({part.__name__: part for part in (doors, small, versions, levels, workers)})
