"""Pricing more houses than fit in memory: many files, piece by piece."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from core.errors import InputError
from core.model.trained import Model
from core.options import PricingOptions
from core.partitions.cluster import here_or_on_cluster
from core.pricing.tables import price_table, write_prices
from core.tables.pieces import read_pieces


def price_files(
    model: Model,
    paths: Sequence[Path],
    out: Path,
    options: PricingOptions,
    cluster: str | None = None,
) -> int:
    """Write one priced file per piece into the folder `out`, in order, and count the rows."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already has files in it. Name a new or empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    pieces = [(path, read) for path in paths for read in read_pieces(path.resolve(), options)]
    targets = [out.resolve() / f"{n:05}-{path.name}" for n, (path, _) in enumerate(pieces)]

    def price(job: tuple[Any, Path]) -> int:
        (path, read), target = job
        try:
            table = read()
            prices = price_table(model, table, options)
            target.write_bytes(write_prices(table, prices, options)[0])
        except InputError as error:
            raise InputError(f"In {path.name}:", *error.problems) from None
        return len(table)

    try:
        with here_or_on_cluster(list(zip(pieces, targets, strict=True)), cluster) as jobs:
            return jobs.sum(price)
    except BaseException:
        for target in targets:  # A part must not pass for the whole.
            target.unlink(missing_ok=True)
        raise
