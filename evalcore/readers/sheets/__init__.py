"""The code common to all formats with named columns. DuckDB does the parsing.

A format gives a `scan.Scan`, which is SQL for its cells. `sheet` finds columns by name, `fetch`
loads them, and `shapes` assigns them to models. `totals`, `wide` and `row_order` refuse files that
could be read in two ways.
"""
