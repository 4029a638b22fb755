"""CSV and its kin. Cells stay text, so that they can be written back as they came."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice, pairwise
from mmap import mmap
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from core import limits
from core.errors import InputError, Problem
from core.tables.cells import text_bytes
from core.tables.header import HEAD_ROWS, find_header
from core.tables.layout import lay_out
from core.tables.table import CSV, Form, Table, check_size

Content = bytes | mmap

HEAD_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 22
_MOST_RAGGED = 100_000
_SEPARATORS = "\t|;,"  # On a tie the earlier wins, since cells hold it less often.
_DECLARED = re.compile(r'"?sep=([\t|;,:^~ ])"?[\t|;,]*\s*')
_UNSPLIT = re.compile(r"[\t|;]|,\S*,|[^\d],\S")

csv.field_size_limit(HEAD_BYTES)  # Descriptions of houses outgrow the default.


@dataclass(frozen=True)
class Dialect:
    """What the head of a file says about the rest."""

    form: Form
    header: list[str] | None
    width: int
    start: int  # Where the rows of cells begin, in bytes of UTF-8.
    first_row: int


def as_utf8(data: Content, encoding: str) -> Content:
    try:
        if codecs.lookup(encoding).name != "utf-8":
            return str(data, encoding).encode()
        if np.frombuffer(data, np.uint8).max(initial=0) > 127:
            str(data, encoding)
    except UnicodeError as error:
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        raise _encoding_error(f"The file is not {encoding} text: see line {line}.") from None
    except (LookupError, ValueError):
        raise _encoding_error(f"There is no text encoding {encoding!r}.") from None
    return data


def _encoding_error(cause: str) -> InputError:
    remedy = "Name its encoding, such as encoding=gb18030, cp1252 or utf-16, or save it as UTF-8."
    return InputError(Problem(f"{cause} {remedy}", ("encoding",)))


def find_dialect(text: Content, encoding: str) -> Dialect:
    has_bom = text[:3] == codecs.BOM_UTF8
    head = text[3 * has_bom : HEAD_BYTES].decode(errors="ignore")
    if head.count("\0", 0, 200) > len(head[:200]) / 4:
        raise _encoding_error(
            "The file is not CSV, Excel, Parquet, Arrow or JSON in this encoding."
        )
    lines = list(islice(io.StringIO(head, newline=""), 10 * HEAD_ROWS))
    declared = _DECLARED.fullmatch(lines[0]) if lines else None
    separator = declared[1] if declared else _find_separator(lines)
    rows, ends = _split(lines, separator)
    if declared:
        rows[0] = []
    if not any("".join(row).strip() for row in rows):
        raise InputError("The file is empty. Send a header and a row for each house.")
    check_size(columns=max(map(len, rows)))
    top, has_header = find_header(rows)
    body = [row for row in rows[top + has_header :] if "".join(row).strip()]
    width = _usual_width(body, rows[top])
    header = _fit_header(rows[top], body, width) if has_header else None
    start = 3 * has_bom + len("".join(lines[: ends[top + has_header]]).encode())
    line_end = "\r\n" if lines[0].endswith("\r\n") else "\n"
    form = Form(CSV, separator, encoding, has_bom, line_end)
    return Dialect(form, header, len(header) if header else width, start, top + has_header + 1)


def _split(
    lines: list[str], separator: str, count: int = HEAD_ROWS
) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the number of lines before each and after the last."""
    reader = csv.reader(lines, delimiter=separator)
    rows, ends = [], [0]
    for row in islice(reader, count):
        rows.append(row)
        ends.append(reader.line_num)
    return rows, ends


def _find_separator(lines: list[str]) -> str:
    """The one that cuts most rows to one width, and then leaves the fewest cells uncut."""
    lines = [line for line in lines if line.strip()][:40]
    head = "".join(lines)
    even: dict[str, list[list[str]]] = {}
    for separator in filter(head.__contains__, _SEPARATORS):
        rows = [row for row in _split(lines, separator)[0] if len(row) > 1]
        width = _usual_width(rows, [])
        even[separator] = [row for row in rows if len(row) == width]
    most = max(map(len, even.values()), default=0)
    likely = [separator for separator, rows in even.items() if len(rows) >= 0.7 * most > 0]
    if likely == [","] and re.fullmatch(r"[^,\n]+\n(-?\d+(,\d+)?\s*\n)+", head + "\n"):
        return ";"  # One column, with decimal commas.
    if len(likely) < 2:
        return likely[0] if likely else ","
    return max(
        likely,
        key=lambda each: sum(not _UNSPLIT.search(cell) for row in even[each] for cell in row),
    )


def _usual_width(rows: list[list[str]], header: list[str]) -> int:
    counts = Counter(map(len, rows))
    return max(
        counts, key=lambda width: (counts[width], width == len(header), width), default=len(header)
    )


def _fit_header(header: list[str], body: list[list[str]], width: int) -> list[str]:
    """The header with one name for each field of the rows, if that can be had safely."""
    rows = [row for row in body if len(row) == width]
    extra = [cell for row in [header, *rows] for cell in row[min(width, len(header)) :]]
    if sum(len(row) == len(header) for row in body) > len(body) / 10:
        return header
    labels = [int(row[0]) for row in rows if row[0].strip().isdecimal() and len(row[0]) < 12]
    counts_up = len(labels) == len(rows) and all(a < b for a, b in pairwise(labels))
    if not "".join(extra).strip():
        return (header + [""] * width)[:width]
    if width == len(header) + 1 and counts_up and len(rows) > 2 and labels[-1] < 10 * len(rows):
        return ["", *header]  # R writes row numbers with no name above them.
    if len(body) < 3:
        return header
    raise InputError(
        f"The header has {len(header)} fields but the rows have {width}. Give each column a name, "
        "and put quotes around cells that hold the separator."
    )


def read_rows(text: Content, dialect: Dialect) -> Table:
    """The table in `text`, which is UTF-8."""
    start = dialect.start
    has_quotes = text.find(b'"', start) >= 0
    # Even an empty line takes four bytes in each column.
    if len(text) > min(limits.MAX_ROWS, limits.MAX_BYTES / (4 * dialect.width)):
        lines = max(_count(text, b"\n"), _count(text, b"\r")) - dialect.first_row
        check_size(rows=lines, size=4 * lines * dialect.width)
    body = pa.py_buffer(text)[start:]
    ragged: dict[int, list[str]] = {}
    try:
        cells = _parse(body, dialect, has_quotes, None)
    except pa.ArrowInvalid:
        cells = _parse_ragged(body, dialect, has_quotes, ragged)
    check_size(rows=len(cells))
    if has_quotes:
        _check_quotes(cells, ragged, dialect)
    return lay_out(cells.columns, dialect.header, dialect.form, dialect.first_row, ragged)


def _count(text: Content, letter: bytes) -> int:
    """Several times quicker than `text.count`."""
    letters = np.frombuffer(text if text.find(letter) >= 0 else b"", np.uint8)
    blocks = np.array_split(letters, len(letters) // HEAD_BYTES + 1)
    return sum(int(np.count_nonzero(block == ord(letter))) for block in blocks)


def _parse(
    body: pa.Buffer, dialect: Dialect, has_quotes: bool, on_ragged: Callable[[Any], str] | None
) -> pa.Table:
    """Parse on all cores, or on one to note the ragged rows: only then are rows numbered."""
    names = [str(place) for place in range(dialect.width)]
    types = dict.fromkeys(names, pa.string())
    if not body.size:
        return pa.schema(types).empty_table()
    return pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(
            column_names=names,
            use_threads=on_ragged is None and body.size > _BLOCK_BYTES,
            block_size=_BLOCK_BYTES,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.form.separator,
            newlines_in_values=has_quotes,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )


def _parse_ragged(
    body: pa.Buffer, dialect: Dialect, has_quotes: bool, ragged: dict[int, list[str]]
) -> pa.Table:
    """The cells with a blank row for each ragged one, whose fields go into `ragged`."""

    def note(row: pyarrow.csv.InvalidRow) -> str:
        fields = csv.reader([row.text[: HEAD_BYTES - 1]], delimiter=dialect.form.separator)
        ragged[row.number - 1] = next(fields)
        return "skip" if len(ragged) <= _MOST_RAGGED else "error"

    try:
        cells = _parse(body, dialect, has_quotes, note)
    except pa.ArrowInvalid:
        if len(ragged) <= _MOST_RAGGED:
            raise
        raise InputError(
            f"Over {_MOST_RAGGED:,} rows don't have {dialect.width} fields, the first being row "
            f"{dialect.first_row + min(ragged)}. Give each row one field for each column."
        ) from None
    gaps = np.zeros(len(cells) + len(ragged), bool)
    gaps[list(ragged)] = True
    return cells.take(pa.array(np.cumsum(~gaps) - 1, mask=gaps))


def _check_quotes(cells: pa.Table, ragged: dict[int, list[str]], dialect: Dialect) -> None:
    """A stray quote swallows the rows after it into one cell, which must not pass unseen."""
    separator = dialect.form.separator
    suspects = [(row, cell) for row, fields in ragged.items() for cell in fields]
    for column in cells.columns:
        if any(b"\n" in text or b"\r" in text for text in map(text_bytes, column.chunks)):
            rows = pc.indices_nonzero(pc.match_substring_regex(column, r"[\r\n]"))
            suspects += zip(rows.to_pylist(), column.take(rows).to_pylist(), strict=True)
    for row, cell in suspects:
        counts = [line.count(separator) for line in cell.splitlines()]
        whole_rows = counts[1:].count(dialect.width - 1)
        is_prose = f"{separator} " in cell and whole_rows < 3
        if whole_rows and whole_rows >= len(counts) / 2 - 1 and not is_prose:
            raise InputError(
                f"Row {dialect.first_row + row} opens a quote that takes in the rows after it. "
                'Close the quote, or write a quote inside a cell twice: "".'
            )
