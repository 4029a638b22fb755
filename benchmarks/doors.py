"""Every feature through every door, from 10 rows to 1,000,000."""

import gzip
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import pandas as pd
import psutil
from joblib import Memory

from benchmarks.figures import Effort, heading, line, rounded, timed
from benchmarks.sales import market_sales, written
from benchmarks.servers import (
    PROGRAM,
    VAR,
    Request,
    Server,
    housefit,
    megabytes,
    prices_in,
    scratch,
)

EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PLOTS = ["cost", "actual-vs-predicted", "residuals", "effects", "map"]
WARM_UP = 300  # Rows.
sales = cache(partial(market_sales, seed=2))


def messy_csv(path: str, table: pd.DataFrame) -> Request:
    """A title, semicolons, decimal commas, padded capitals, day first and n/a."""
    table = table.assign(
        date=table["date"].str.replace(r"(\d+)-(\d+)-(\d+)", r"\3/\2/\1", regex=True),
        type=" " + table["type"].str.upper(),
    )
    rows = written(table, "to_csv", sep=";", decimal=",", na_rep="n/a", lineterminator="\r\n")
    return Request(path, "\ufeffRegister of sales\r\n\r\n".encode() + rows, "text/csv")


@Memory(VAR / "cache", verbose=0).cache  # A million rows take minutes to write.
def workbook(table: pd.DataFrame) -> bytes:
    return written(table, "to_excel", engine="xlsxwriter")


def csv(path: str, table: pd.DataFrame) -> Request:
    return Request(path, written(table, "to_csv"), "text/csv")


def tensors(path: str, table: pd.DataFrame) -> Request:
    inputs = [
        {"name": name, "shape": [len(table)], "data": column.tolist()}
        | {"datatype": "BYTES" if column.dtype == "str" else "FP64"}
        for name, column in table.items()
    ]
    return Request.json(path, {"inputs": inputs})


Form = Callable[[str, pd.DataFrame], Request]
FORMS: dict[str, Form] = {
    "JSON rows": lambda path, table: Request.json(path, {"rows": table.to_dict("records")}),
    "JSON columns": Request.columns,
    "CSV": csv,
    "gzipped CSV": lambda path, table: Request(
        path, gzip.compress(csv(path, table).body, 1), "text/csv"
    ),
    "messy CSV": messy_csv,
    "Excel": lambda path, table: Request(path, workbook(table), EXCEL),
    "Parquet": Request.parquet,
    "Arrow": Request.arrow,
}


def measured(work: Callable[[], Any], root: psutil.Process) -> tuple[Any, str]:
    """The result of `work`; its time, and the most memory that `root` and its children took."""
    peak, done, results = [megabytes(root)], threading.Event(), []

    def watch() -> None:
        while not done.wait(0.025):
            peak.append(megabytes(root))

    threading.Thread(target=watch).start()
    try:
        seconds = timed(lambda: results.append(work()))
    finally:
        done.set()
    return results[0], f"{rounded(seconds * 1e3)} ms, {max(*peak, megabytes(root)):,.0f} MB"


def doors(effort: Effort) -> Iterator[str]:
    sizes = [10, effort.million // 100, effort.million // 10, effort.million]
    yield heading("Work", *(f"{rows:,} rows" for rows in sizes))
    with scratch() as folder:

        def row(work: str, cell: Callable[[Server, int], str]) -> str:
            """Each row has a new server, so none is charged for memory that another left."""
            with housefit(folder / "store") as server:
                return line(work, *[attempt(cell, server, rows) for rows in [WARM_UP, *sizes]][1:])

        yield row("`/train`, `auto`, Parquet", partial(train, "model=auto-{}", Request.parquet))
        for name, form in FORMS.items():
            yield row(f"`/train`, linear, {name}", partial(train, "features=linear", form))
        yield row("`/train`, `solver=batch`", partial(train, "solver=batch", Request.parquet))

        model = f"auto-{sizes[1]}"
        with housefit(folder / "store") as server:
            ask = partial(Request.arrow, f"/predict?model={model}")
            expected = {n: prices_in(server.send(ask(houses(n)))) for n in [WARM_UP, *sizes]}
        for name, path, form in [
            *((f"`/predict`, {name}", f"/predict?model={model}", FORMS[name]) for name in FORMS),
            ("`explain`, Arrow", f"/predict?model={model}&explain=true", Request.arrow),
            ("`explain`, JSON columns", f"/predict?model={model}&explain=true", Request.columns),
            ("`/v2`, JSON tensors", f"/v2/models/{model}/infer", tensors),
        ]:
            yield row(name, partial(predict, path, form, expected))
        yield row("`/evaluate`, Parquet", partial(evaluate, model))
        for path in ["/metrics", *(f"/plots/{name}.svg" for name in PLOTS)]:
            yield row(f"`{path}`, first call", partial(read, path))
        for command in ["train", "predict"]:
            yield row(f"`housefit {command}`, CSV", partial(run, command, model, folder, expected))


def attempt(cell: Callable[[Server, int], str], server: Server, rows: int) -> str:
    try:
        return cell(server, rows)
    except (AssertionError, httpx.HTTPError, subprocess.CalledProcessError) as error:
        print(f"{rows:,} rows: {error}", file=sys.stderr)
        return "**failed**"


def houses(rows: int) -> pd.DataFrame:
    return sales(rows).drop(columns="price")


def train(options: str, form: Form, server: Server, rows: int) -> str:
    request = form(f"/train?promote=true&{options.format(rows)}", sales(rows))
    reply, figures = measured(partial(server.send, request), server.process)
    assert reply.json()["rows"]["used"] == rows
    assert rows < WARM_UP or len(reply.json()["features"]) == 12, reply.json()["ignored"]
    return figures


def predict(path: str, form: Form, expected: dict, server: Server, rows: int) -> str:
    reply, figures = measured(partial(server.send, form(path, houses(rows))), server.process)
    np.testing.assert_allclose(prices_in(reply), expected[rows], rtol=1e-6)
    return figures


def evaluate(model: str, server: Server, rows: int) -> str:
    request = Request.parquet(f"/evaluate?model={model}", sales(rows))
    reply, figures = measured(partial(server.send, request), server.process)
    assert reply.json()["rows"] == rows
    return figures


def read(path: str, server: Server, rows: int) -> str:
    get = partial(server.client.get, path, params={"model": f"auto-{rows}"})
    return measured(lambda: get().raise_for_status(), server.process)[1]


def run(command: str, model: str, folder: Path, expected: dict, _: Server, rows: int) -> str:
    given, priced = folder / "given.csv", folder / "priced.csv"
    (sales if command == "train" else houses)(rows).to_csv(given, index=False)
    flags = ["--features", "linear"] if command == "train" else ["--model", model, "--out", priced]
    arguments = [PROGRAM, command, given, "--store", folder / "store", *flags]
    with psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        (_, errors), figures = measured(process.communicate, process)
    assert not process.returncode, errors.decode()
    if command == "predict":
        np.testing.assert_allclose(pd.read_csv(priced)["predicted_price"], expected[rows], 1e-6)
    return figures
