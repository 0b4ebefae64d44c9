"""Readers, which turn files of predictions or scores into one table.

`reader.Reader` says what a reader is, and `table` what it is asked and what it gives. Each module
of `formats` defines one, and `recognition` picks the one for the user's files. `sheets` is shared
by the formats that have named columns.

This file imports nothing, so that DuckDB is loaded only by those who read files.
"""
