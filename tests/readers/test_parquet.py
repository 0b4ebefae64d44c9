"""Parquet's types keep their meaning."""

import duckdb


def test_parquet_types(shell):
    duckdb.sql(
        "SELECT {'s': [i]} AS meta, (i < 3) AS s, (i / 4)::DECIMAL(4, 2) AS d, "
        "(i // 2 + 0.1)::FLOAT AS f, if(i = 1, 'nan'::DOUBLE, 1) AS gap FROM range(4) t(i)"
    ).write_parquet("f.parquet")
    assert shell.values("f.parquet --models s,d") == {"s": 0.75, "d": 0.375}
    assert list(shell.result("estimate f.parquet --score s --by f")["slices"]) == ["0.1", "1.1"]
    shell.refuses("estimate f.parquet --score s --group gap", "data row 2 is empty")
    shell.refuses("estimate f.parquet --score meta", "lists or objects")
