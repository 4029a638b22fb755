"""A model put to work on a table, on many files, and on sales of known price."""
