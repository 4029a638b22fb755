"""Repeats, medians and the table that reports them."""

import argparse
import os
import platform
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Effort(NamedTuple):
    repeats: int
    seconds: int  # Of each load.
    million: int  # The rows that stand for 1,000,000.


FULL, QUICK = Effort(3, 3, 1_000_000), Effort(1, 1, 50_000)


@dataclass(frozen=True)
class Row:
    """One comparison. Its ratio is above 1 where housefit is ahead, whatever the unit."""

    work: str
    ours: float
    peer: str
    theirs: float
    unit: str
    target: float | None = None

    def __str__(self) -> str:
        ratio = self.ours / self.theirs if self.unit.endswith("/s") else self.theirs / self.ours
        verdict = ["", ""]
        if self.target:
            verdict = [f"{self.target:g}×", "met" if ratio >= self.target else "**missed**"]
        ours, theirs = (f"{rounded(figure)} {self.unit}" for figure in (self.ours, self.theirs))
        return line(self.work, ours, self.peer, theirs, f"{ratio:.2f}×", *verdict)


Part = Callable[[Effort], Iterable[Row | str]]


def rounded(figure: float) -> str:
    return f"{float(f'{figure:.3g}'):,.10g}"


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def heading(*cells: str) -> str:
    return f"\n{line(*cells)}\n{'|---' * len(cells)}|"


COMPARISONS = heading("Work", "housefit", "Against", "Its figure", "Ratio", "Target", "Result")


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def interleaved(repeats: int, *trials: Callable[[], Any]) -> list[Any]:
    """Each trial's median, field by field for a named tuple. Taking turns shares out any noise."""

    def median(results: tuple[Any, ...]) -> Any:
        if isinstance(results[0], tuple):
            return type(results[0])(*map(statistics.median, zip(*results, strict=True)))
        return statistics.median(results)

    def take_turn(trial: Callable[[], Any]) -> Any:
        time.sleep(0.1)  # BLAS and OpenMP threads spin for a while after the last turn.
        return trial()

    rounds = [list(map(take_turn, trials)) for _ in range(repeats)]
    return [median(results) for results in zip(*rounds, strict=True)]


def report(parts: Mapping[str, Part], top: str = "") -> None:
    """Run the parts named on the command line, or all, printing each row as it is measured."""
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--quick", action="store_true", help="only check that it all runs")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part is named {', '.join(unknown)}; choose from {', '.join(parts)}")
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}.")
    if options.quick:
        print("Quick mode: fewer rows than stated and one repeat. These figures are no results.")
    if top:
        print(top)
    for name in options.parts or parts:
        for row in parts[name](QUICK if options.quick else FULL):
            print(row, flush=True)
