"""Excel workbooks. The table is on the visible sheet with the most cells."""

import io
import re
import zipfile
from dataclasses import replace
from itertools import islice

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from core.errors import InputError, TooLargeError
from core.spelling.text import text_of
from core.tables.formats.header import HEAD_ROWS, find_header
from core.tables.formats.layout import lay_out
from core.tables.formats.records import column_of
from core.tables.table import Form, Table, check_size

_BYTES_PER_CELL = 32  # calamine holds the whole rectangle between a sheet's farthest cells.
_SMALL_SHEET = 2_000_000  # Cells of a rectangle that may be as empty as it likes.
_BLOCK = 1 << 22
# The reference of a cell, unless it holds only a style.
_CELL = re.compile(rb"""r\s*=\s*["']([A-Za-z]{1,7})0*([0-9]{1,12})["'](?![^>]{0,99}/>)""")
# The record in which an .xls sheet states its last row and column ([MS-XLS] Dimensions).
_DIMENSIONS = re.compile(rb"\0\x02\x0e\0..\0\0(..[\0\x01]\0).\0(.[\0\x01])\0\0", re.DOTALL)


def read_workbook(data: bytes) -> Table:
    if data.startswith(b"PK"):
        _check_unpacked_size(data)
    else:
        for found in _DIMENSIONS.findall(data):
            last_row, last_column = (int.from_bytes(each, "little") for each in found)
            _check_rectangle(last_row, last_column, len(data))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    largest, tables = None, 0
    for sheet in (book.get_sheet_by_name(name, load_merged_cells=False) for name in names):
        tables += sheet.height > 1 and sheet.width > 1
        if sheet.height * sheet.width > (largest.height * largest.width if largest else 0):
            largest = sheet
    if largest is None:
        raise InputError("The workbook is empty. Send a header and a row for each house.")
    table = _read_sheet(largest)
    warning = (
        f"The workbook has {tables} sheets of data, and only the largest, {largest.name!r}, "
        "was read. To use another, save it as a file of its own."
    )
    return replace(table, warnings=(warning,)) if tables > 1 else table


def _read_sheet(sheet: CalamineSheet) -> Table:
    check_size(
        rows=sheet.height, columns=sheet.width, size=_BYTES_PER_CELL * sheet.height * sheet.width
    )
    rows = sheet.to_python(empty_as_none=True)
    head = [list(map(text_of, row)) for row in islice(rows, HEAD_ROWS)]
    top, has_header = find_header(head)
    body = rows[top + has_header :]
    columns = [column_of([row[place] for row in body]) for place in range(sheet.width)]
    first_row = (sheet.start or (0, 0))[0] + top + has_header + 1
    return lay_out(columns, head[top] if has_header else None, Form(), first_row, {})


def _check_unpacked_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("This zip file is no .xlsx workbook. Send the table as CSV or .xlsx.")
        check_size(size=sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            xml = archive.read(member)
            if b"sheetData" in xml:
                _check_rectangle(*_extent(xml), len(xml))


def _extent(xml: bytes) -> tuple[int, int]:
    """The last row and the last column that hold anything."""
    rows = columns = 0
    for start in range(0, len(xml), _BLOCK):
        found = _CELL.findall(xml, start, start + _BLOCK + 200)
        rows = max([rows, *map(int, {digits for _, digits in found})])
        columns = max([columns, *map(_column_number, {letters for letters, _ in found})])
    return rows, columns


def _check_rectangle(rows: int, columns: int, saved_size: int) -> None:
    if rows * columns > max(_SMALL_SHEET, saved_size):
        raise TooLargeError(
            f"A sheet reaches row {rows:,} and column {columns:,}, but is nearly empty. "
            "Delete the cells that lie far from the table."
        )
    check_size(rows=rows, size=rows * columns * _BYTES_PER_CELL)


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26, AA is 27."""
    places = enumerate(reversed(letters.upper()))
    return sum((letter - ord("A") + 1) * int(26**place) for place, letter in places)
