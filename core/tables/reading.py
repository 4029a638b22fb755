"""The one reader: bytes in any supported format to a table. The bytes tell the format."""

import codecs
import csv
import gzip
import io
import mmap
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError

from core import limits
from core.errors import InputError
from core.options import AS_SAVED, FileOptions
from core.tables.formats.columnar import read_arrow, read_parquet
from core.tables.formats.delimited import read_rows
from core.tables.formats.dialect import Content, as_utf8, find_dialect
from core.tables.formats.records import read_json
from core.tables.formats.workbooks import read_workbook
from core.tables.table import Table, check_size

_GZIP = b"\x1f\x8b"
_BINARY_FORMATS = {
    b"PAR1": ("Parquet", read_parquet),
    b"ARROW1\0": ("Arrow", read_arrow),
    b"\xff\xff\xff\xff": ("Arrow", read_arrow),
    b"PK\x03\x04": ("Excel", read_workbook),
    b"\xd0\xcf\x11\xe0": ("Excel", read_workbook),
}
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*["}]|\[\s*[\[\]{])')


def read_table(source: bytes | Path, options: FileOptions = AS_SAVED) -> Table:
    """Read CSV, TSV, Excel, Parquet, Arrow or JSON, gzipped or not."""
    return replace(_read(source, options), options=options)


def _read(source: bytes | Path, options: FileOptions) -> Table:
    data = _content(source)
    if data[:2] == _GZIP:
        with parsing("gzip"):
            data = _gunzip(data[:])
    for magic, (name, read) in _BINARY_FORMATS.items():
        if data[: len(magic)] == magic:
            with parsing(name):
                return read(data[:])
    encoding = options.encoding or "utf-8"
    text = as_utf8(data, encoding)
    if _JSON.match(text):
        return read_json(text[:].removeprefix(codecs.BOM_UTF8))
    with parsing("CSV"):
        return read_rows(text, find_dialect(text, encoding))


def _content(source: bytes | Path) -> Content:
    """A file is mapped, which spares a large CSV a copy."""
    size = source.stat().st_size if isinstance(source, Path) else len(source)
    check_size(size=size)
    if not isinstance(source, Path):
        return source
    with source.open("rb") as file:  # A pipe has no size.
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if size else file.read()


def is_delimited(head: bytes) -> bool:
    return not head.startswith((_GZIP, *_BINARY_FORMATS)) and not _JSON.match(head)


def _gunzip(data: bytes) -> bytes:
    """A large file is measured first, by seeking, so that a bomb is never held in memory."""
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        head = file.read(limits.MAX_BYTES // 8)
        if not file.peek(1):
            return head
        check_size(size=file.seek(limits.MAX_BYTES + 1))
    return gzip.decompress(data)


@contextmanager
def parsing(name: str) -> Iterator[None]:
    """Turn whatever a parser makes of damaged bytes into one error."""
    try:
        yield
    except (
        *(pa.ArrowException, CalamineError, csv.Error, struct.error, zipfile.BadZipFile),
        *(zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError),
    ) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(
            f"The {name} file is damaged or cut short ({cause}). Save it and send it again."
        ) from None
