"""Where the table lies in a sheet or text file: below titles, above totals, between gaps."""

import re
from collections.abc import Sequence
from statistics import median
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.sales import Flags
from core.tables.cells import text_buffers
from core.tables.spelling import NOTHINGS, fold
from core.tables.table import Form, Table, unique_names

HEAD_ROWS = 100  # The header is looked for among so many rows.
_TAIL_ROWS = 8  # And notes and statistics among so many.
_FIGURE = re.compile(r"(?:[A-Z]{1,3}[$ ]|\W){0,4}\d(?!\d*(?:st|nd|rd|th|er|eme)? ?[A-Za-z]{5})")
_TOTAL = (
    r"(?i)^\s*((grand |sub-?)?tota(l|ls|le|ux|al)|sum|summe|gesamt(summe)?|suma|somme|razem|"
    r"total g[eé]n[eé]ral|итого|всего|[合总總小][计計])\s*[:：]?\s*$|^\s*(sub)?total\s*[:(]"
)
_STATISTIC = re.compile(
    r"(average|avg|mean|median|min|max|count|moyenne|mittelwert|平均值?):?|total .*"
)


def find_header(rows: Sequence[Sequence[str]]) -> tuple[int, bool]:
    """The index of the table's first row, and whether that is a header.

    A header is a full row with words where the rows below have figures.
    """
    filled = {i: sum(bool(cell.strip()) for cell in row) for i, row in enumerate(rows)}
    filled = {
        i: count for i, count in filled.items() if count and not _is_comment(rows[i])
    } or filled
    usual = median(list(filled.values())[len(filled) // 2 :])
    full = [i for i, count in filled.items() if count > usual / 2] or [0]
    figures = _figure_columns([rows[i] for i in full[len(full) // 2 :][:9]])
    headers = [i for i in full[:30] if _names_columns(rows[i], figures)]
    if headers:
        return max(headers, key=lambda i: (filled[i], -i)), True
    first = [cell for cell in rows[full[0]] if cell]
    return full[0], len(first) > 2 and first == [str(place) for place in range(len(first))]


def _is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith("# ") and not row[0].startswith("# of ")


def _figure_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    counts = np.zeros(max(map(len, rows)), int)
    for row in rows:
        counts[: len(row)] += [bool(_FIGURE.match(cell.strip())) for cell in row]
    return [int(place) for place in np.flatnonzero(counts >= len(rows) / 2)]


def _names_columns(row: Sequence[str], figures: list[int]) -> bool:
    cells = [row[place].strip() for place in figures if place < len(row) and row[place].strip()]
    named = sum(not _FIGURE.match(cell) and fold(cell) not in NOTHINGS for cell in cells)
    return not figures or (named > 0 and named >= len(cells) / 2)


def lay_out(
    columns: list[pa.ChunkedArray],
    header: Sequence[str] | None,
    form: Form,
    first_row: int,
    ragged: dict[int, list[str]],
) -> Table:
    """The table in the cells below a header, less empty rows and columns, totals and notes."""
    written = [""] * len(columns) if header is None else header
    kept = [i for i, name in enumerate(written) if name.strip() or not _blank(columns[i]).all()]
    columns, written = [columns[i] for i in kept], [written[i] for i in kept]
    if header is None:
        written = [f"x{place + 1}" for place in range(len(columns))]
    cells = pa.table(columns, names=written)
    names, has_header = unique_names(written), header is not None
    if not len(cells):
        return Table(cells, names, form, has_header, first_row)

    skipped = _empty_rows(cells, ragged)
    others = {
        "repeated header": _repeated_headers(cells),
        "total or note": _totals(cells) | _footer(cells, skipped, ragged),
    }
    left_out = {reason: int(rows.sum()) for reason, rows in others.items() if rows.any()}
    for rows in others.values():
        skipped |= rows
    offsets = np.flatnonzero(~skipped) if skipped.any() else None
    if offsets is not None:
        cells, places = cells.filter(~skipped), np.cumsum(~skipped) - 1
        ragged = {int(places[row]): fields for row, fields in ragged.items() if not skipped[row]}
    return Table(cells, names, form, has_header, first_row, offsets, ragged, left_out)


def _flags(mask: Any) -> Flags:
    return np.array(pc.fill_null(mask, False), dtype=bool)


def _blank(column: pa.ChunkedArray) -> Flags:
    if pa.types.is_string(column.type):
        return _flags(pc.or_kleene(pc.is_null(column), pc.utf8_is_space(column)))
    return _flags(pc.is_null(column))


def _empty_rows(cells: pa.Table, ragged: dict[int, list[str]]) -> Flags:
    empty = np.ones(len(cells), bool)
    for column in cells.columns:
        if empty.any():
            empty &= _blank(column)
    empty[[row for row, fields in ragged.items() if "".join(fields).strip()]] = False
    return empty


def _repeated_headers(cells: pa.Table) -> Flags:
    """Left where files were joined, or pages printed."""
    same = np.full(len(cells), cells.num_columns > 1)
    for name, column in reversed(list(zip(cells.column_names, cells.columns, strict=True))[-3:]):
        if same.any():
            same &= pa.types.is_string(column.type) and _flags(pc.equal(column, name))
    return same


def _totals(cells: pa.Table) -> Flags:
    """Rows whose first filled cell says "Total". A long table has subtotals only if it ends so."""
    if len(cells) > 50_000 and not _totals(cells[-HEAD_ROWS:]).any():
        return np.zeros(len(cells), bool)
    totals, unlabelled = np.zeros(len(cells), bool), np.ones(len(cells), bool)
    for column in cells.columns[:10]:
        if pa.types.is_string(column.type) and any(map(_has_letters, column.chunks)):
            totals |= unlabelled & _flags(pc.match_substring_regex(column, _TOTAL))
        if not column.null_count:
            break
        unlabelled &= _blank(column)
    # A word that labels many rows is a category.
    return totals if totals.sum() <= max(2, len(cells) / 5) else np.zeros_like(totals)


def _has_letters(chunk: pa.Array) -> bool:
    return bool(text_buffers(chunk)[1].max(initial=0) > ord("9"))


def _footer(cells: pa.Table, empty: Flags, ragged: dict[int, list[str]]) -> Flags:
    """The last rows, as long as each is a lone remark or a statistic such as "Average"."""
    footer = np.zeros(len(cells), bool)
    for row in map(int, np.flatnonzero(~empty)[:0:-1][:_TAIL_ROWS]):
        fields = ragged.get(row) or [column[row].as_py() for column in cells.columns]
        filled = [(i, cell) for i, cell in enumerate(fields) if cell is not None and cell != ""]
        place, label = filled[0]
        if not isinstance(label, str) or re.fullmatch(r"[-\d., ]*\d", label):
            break
        is_remark = len(filled) == 1 and (row in ragged or cells.num_columns > 2)
        if not is_remark and not re.match(_TOTAL, label):
            if not _STATISTIC.fullmatch(fold(label)):
                break
            is_level = row not in ragged and pc.index(cells.column(place), label).as_py() < row
            if is_level or (len(filled) == cells.num_columns and len(cells) < 30):
                break
        footer[row] = True
    return footer
