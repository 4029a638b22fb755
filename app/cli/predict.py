"""`housefit predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import BadParameter, Option

from app.cli.files import STANDARD, is_one_table, paths_of, read_one, write
from app.cli.flags import (
    AsJson,
    Cluster,
    DayFirst,
    Decimal,
    Encoding,
    Files,
    ModelFlag,
    StoreFlag,
    VersionFlag,
    load,
)
from app.cli.terminal import progress_bar, say, show_grid, show_json, warn
from app.cli.wording import figure

if TYPE_CHECKING:
    from core.model.trained import Prices
    from core.tables.table import Table

MOST_ROWS = 30  # Shown in a terminal.
FORMATS = {
    ".csv": "text/csv",
    ".parquet": "application/vnd.apache.parquet",
    ".arrow": "application/vnd.apache.arrow.stream",
    ".json": "application/json",
}


def predict(
    files: Files,
    out: Annotated[
        str,
        Option("--out", "-o", help=f"A file ({', '.join(FORMATS)}); for several files, a folder."),
    ] = STANDARD,
    level: Annotated[float, Option(help="The share of sales inside their range.")] = 0.9,
    explain: Annotated[bool, Option("--explain", help="Add what drove each price.")] = False,
    missing: Annotated[
        Literal["error", "impute"], Option(help="impute prices a house with a blank field.")
    ] = "error",
    on_error: Annotated[
        Literal["fail", "skip"], Option(help="skip prices the valid rows, and marks the others.")
    ] = "fail",
    encoding: Encoding = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    cluster: Cluster = None,
    model: ModelFlag = "default",
    version: VersionFlag = None,
    store: StoreFlag = None,
    as_json: AsJson = False,
) -> None:
    """Price houses: their file comes back with prices added."""
    if not 0 < level < 1:
        raise BadParameter("It must lie between 0 and 1, as in 0.9.", param_hint="--level")
    loaded = load(store, model, version)
    named = {"model": loaded.name, "version": loaded.version}
    options: dict[str, Any] = {"impute": missing == "impute", "skip": on_error == "skip"}
    options |= {"level": level, "explain": explain, "decimal": decimal, "day_first": day_first}

    if cluster or not is_one_table(files):
        from core.pricing.files import price_files

        paths = paths_of(files)
        if out == STANDARD:
            raise BadParameter("Name a folder for the priced files.", param_hint="--out")
        with progress_bar("pricing"):
            rows = price_files(
                loaded.model, paths, Path(out), encoding=encoding, cluster=cluster, **options
            )
        print(f"Wrote {rows:,} rows.", file=sys.stderr)
        if as_json:
            show_json({**named, "rows": rows})
        return

    from core.pricing.tables import price_table, write_prices

    media_type = _media_type(out, as_json)
    with progress_bar("pricing"):
        table = read_one(files[0], encoding)
        prices = price_table(loaded.model, table, **options)
    if media_type == FORMATS[".json"]:
        write(_as_json(prices, named), out, files)
    elif out == STANDARD and sys.stdout.isatty():
        _show(table, prices)
    else:
        write(write_prices(table, prices, media_type, options["skip"])[0], out, files)
    if out != STANDARD:
        print(f"Wrote {len(table):,} rows.", file=sys.stderr)
    if prices.problems:
        warn([f"Rows with an error and no price: {len(prices.problems):,}."])


def _media_type(out: str, as_json: bool) -> str | None:
    """None leaves the format to the input's."""
    suffix = Path(out).suffix.lower()
    if suffix and suffix not in ([".json"] if as_json else FORMATS):
        endings = ".json" if as_json else f"one of {', '.join(FORMATS)}"
        raise BadParameter(f"The name must end in {endings}.", param_hint="--out")
    return FORMATS.get(".json" if as_json else suffix)


def _as_json(prices: "Prices", named: dict[str, Any]) -> bytes:
    import orjson

    from app.pricing.predictions import predictions

    return orjson.dumps({"predictions": predictions(prices), **named}) + b"\n"


def _show(table: "Table", prices: "Prices") -> None:
    grid = [["Row", "Price", "Low", "High", "Notes"]]
    for row, index in enumerate(prices.warnings.index[:MOST_ROWS]):
        notes = [each.msg for each in prices.problems.get(row, [])] or prices.warnings.texts[index]
        amounts = (figure(each[row]) for each in (prices.price, prices.low, prices.high))
        grid.append([str(table.row_number(row)), *amounts, " ".join(notes)])
    show_grid(grid, words=(4,))
    if len(prices.price) > MOST_ROWS or prices.contributions:
        say(f"Use --out FILE, a pipe or --json for all {len(prices.price):,} rows in full.")
