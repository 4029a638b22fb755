"""Files and JSON as tables of cells, and priced tables as files."""
