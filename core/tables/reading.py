"""Every way to get a table: from a file, from JSON values, or piece by piece."""

from core.tables.formats import read_table
from core.tables.pieces import read_pieces, stack, thin
from core.tables.records import table_of_columns, table_of_rows
from core.tables.table import Table

__all__ = [
    "Table",
    "read_pieces",
    "read_table",
    "stack",
    "table_of_columns",
    "table_of_rows",
    "thin",
]
