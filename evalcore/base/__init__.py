"""Types, records and small array operations, on which everything else is built."""
