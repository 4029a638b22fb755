"""A reader for each format, and the finding of a table among a sheet's titles and notes."""
