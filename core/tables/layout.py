"""The rows below a header that are no houses: gaps, units, totals, notes and summaries."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.sales import Flags
from core.tables.cells import text_buffers
from core.tables.header import HEAD_ROWS, figure_columns, gives_units, is_figure, names_columns
from core.tables.spelling import fold, text_of
from core.tables.table import Form, Table, unique_names

_TAIL_ROWS = 8  # Notes and statistics are looked for among so many last rows.
_LONG_LABEL = 15  # Bytes. A shorter cell, alone in its row, may be all that is known of a house.
_TOTAL = (
    r"(?i)^\s*((grand |sub-?)?tota(l|ls|le|ux|al)|sum|summe|gesamt(summe)?|razem|"
    r"total g[eé]n[eé]ral|итого|всего|[合总總小][计計])\s*[:：]?\s*$|^\s*(sub)?total\s*[:(]"
)
_STATISTIC = re.compile(
    r"(average|avg|mean|median|min|max|count|moyenne|mittelwert|平均值?):?|total .*"
)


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
    repeats, notes = _repeated_headers(cells), _totals(cells) | _second_table(cells, skipped)
    notes |= _footer(cells, skipped, notes, ragged)
    notes[0] |= len(cells) > 1 and _is_subheading(cells, ragged)
    others = {"repeated header": repeats, "total or note": notes & ~repeats}
    left_out = {reason: int(rows.sum()) for reason, rows in others.items() if rows.any()}
    for rows in others.values():
        skipped |= rows
    offsets = np.flatnonzero(~skipped) if skipped.any() else None
    if offsets is not None:
        cells, places = cells.filter(~skipped), np.cumsum(~skipped) - 1
        ragged = {int(places[row]): fields for row, fields in ragged.items() if not skipped[row]}
    return Table(cells, names, form, has_header, first_row, offsets, ragged, left_out)


def _row(cells: pa.Table, row: int) -> list[str]:
    return [text_of(column[row].as_py()) for column in cells.columns]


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


def _is_subheading(cells: pa.Table, ragged: dict[int, list[str]]) -> bool:
    """Whether the first row gives units, the names in another language, or a lone notice."""
    first, figures = ragged.get(0) or _row(cells, 0), figure_columns([_row(cells, 1)])
    if not figures or any(map(is_figure, first)):
        return False
    are_names = all(first) and len(set(first)) == cells.num_columns and len(figures) > 3
    is_notice = not any(first[1:]) and _is_remark(first[0], cells[1:])
    return gives_units(first) or is_notice or (are_names and names_columns(first, figures))


def _is_remark(label: str, houses: pa.Table) -> bool:
    """Whether a cell alone in its row is too long to be all that is known of a house."""
    longest = max(len(text_of(cell)) for cell in [None, *houses[0][:HEAD_ROWS].to_pylist()])
    return houses.num_columns > 1 and len(label.encode()) > _LONG_LABEL and len(label) > 2 * longest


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
    # A word that labels many rows, or several with nothing left blank, is a category.
    first = _row(cells, int(np.argmax(totals))) if totals.sum() > 2 else [""]
    is_level = all(first) and not first[0].lower().startswith("sub")
    return totals & (totals.sum() <= max(2, len(cells) / 5) and not is_level)


def _has_letters(chunk: pa.Array) -> bool:
    return bool(text_buffers(chunk)[1].max(initial=0) > ord("9"))


def _second_table(cells: pa.Table, empty: Flags) -> Flags:
    """A summary under the table: after a gap, near the end, with a header of its own."""
    near_end = max(len(cells) // 3, len(cells) - HEAD_ROWS, 1)
    starts = np.flatnonzero(empty[near_end - 1 : -1] & ~empty[near_end:]) + near_end
    figures = figure_columns([_row(cells, int(np.argmin(empty)))]) if len(starts) else []
    for start in starts.tolist() if len(figures) > 1 else ():
        for row in (_row(cells, each) for each in range(start, min(start + 2, len(cells)))):
            is_header = names_columns(row, figures) and not any(map(is_figure, row))
            if is_header and sum(map(bool, row)) > 1 and row != cells.column_names:
                return ~empty & (np.arange(len(cells)) >= start)
    return np.zeros(len(cells), bool)


def _footer(cells: pa.Table, empty: Flags, totals: Flags, ragged: dict[int, list[str]]) -> Flags:
    """The last rows, as long as each is a lone remark or a statistic such as "Average"."""
    footer = np.zeros(len(cells), bool)
    for row in map(int, np.flatnonzero(~empty)[:0:-1][:_TAIL_ROWS]):
        filled = [(i, cell) for i, cell in enumerate(ragged.get(row) or _row(cells, row)) if cell]
        place, label = filled[0] if filled else (0, "0")
        if re.fullmatch(r"[-\d.,: ]*\d", label):
            break
        if len(filled) == 1 and place == 0 and cells.num_columns > 1:
            is_apart = empty[max(0, row - _TAIL_ROWS) : row].any() and len(label) > _LONG_LABEL
            footer[row] = row in ragged or is_apart or _is_remark(label, cells[: row // 2 + 1])
        if not footer[row] and _STATISTIC.fullmatch(fold(label)):
            is_level = row not in ragged and pc.index(cells.column(place), label).as_py() < row
            footer[row] = not is_level and (len(filled) < cells.num_columns or len(cells) >= 30)
        footer[row] |= totals[row] or (row in ragged and bool(re.match(_TOTAL, label)))
        if not footer[row]:
            break
    return footer
