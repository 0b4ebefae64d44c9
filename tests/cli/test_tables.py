"""Tables are read as they are written, or the command asks."""

import gzip
import io
import os
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import f1_score

from evalcore.cli import answers, tables

SCORES = pd.DataFrame({"a": [1, 0, 1, 1], "b": [0, 0, 1, 1]})
MEANS = SCORES.mean().to_dict()
FORMATS = ["csv", "jsonl", "parquet"]


def save(shell, name, table):
    if name.endswith("parquet"):
        content = io.BytesIO()
        pl.DataFrame(table.to_dict("list")).write_parquet(content)
        shell.write(name, content.getvalue())
    else:
        shell.write(name, table.to_csv(index=False) if "csv" in name else table.to_dict("records"))
    return name


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("folder", ["a=1", "lr=0.1/seed=3", "x[1]*?"])
def test_the_path_adds_nothing(shell, folder, suffix):
    save(shell, f"x1yz/f.{suffix}", SCORES * 0)
    assert shell.values(f"'{save(shell, f'{folder}/f.{suffix}', SCORES)}'") == MEANS


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_suffix_does_not_decompress(shell, suffix):
    assert shell.values(save(shell, f"f.{suffix}.gz", SCORES)) == MEANS
    shell.write("g.gz", gzip.compress(b"a\n1\n"))
    shell.refuses("estimate g.gz", "archive")


def test_json_values_keep_their_text(shell):
    shell.write("f", [{"y": x, "a": x} for x in ("Paris", "Rome")] + [{"y": "1945", "a": 1945}])
    assert shell.values("f --truth y") == 1
    names = ["09:15", "09:15:00", "2024-1-2", "550E8400-E29B-41D4-A716-446655440000"]
    for pair in (names[:2], names[2:3], names[3:]):
        shell.write("f", [{"t": name, "a": i} for name in pair for i in (0, 1)])
        assert list(shell.result("estimate f --by t")["slices"]) == pair


def test_json_numbers_that_name_things_keep_their_digits(shell):
    names = ["3.1", "3.10", "18446744073709551616", "18446744073709551617"]
    shell.write("f", "".join(f'{{"v": {name}, "a": {i}}}\n' for name in names for i in (0, 1)))
    assert list(shell.result("estimate f --by v")["slices"]) == names


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("names", [("3.1", "3.10"), ("007", "7"), (2**62, 2**62 + 1)])
def test_names_stay_as_typed(shell, names, suffix):
    table = pd.DataFrame({"v": np.repeat(names, 2), "i": [0, 1, 0, 1], "s": [1, 1, 0, 1]})
    file = save(shell, f"f.{suffix}", table)
    expected = {str(name): x for name, x in table.groupby("v").s.mean().items()}
    slices = shell.result(f"estimate {file} --score s --by v")["slices"]
    assert {name: x["f"]["value"] for name, x in slices.items()} == expected
    assert shell.values(f"{file} --model-column v --id i --score s") == expected
    assert shell.values(f"{file} --model-column i --id v --score s") == {"0": 0.5, "1": 1}


def test_many_ids_stay_as_typed_past_the_sample(shell, monkeypatch):
    monkeypatch.setattr(tables, "SAMPLE_ROWS", 20)
    ids = [*map(str, range(30)), "007", "7.0", "0x7"]
    table = pd.DataFrame({"id": ids, "y": ["x"] * 32 + ["z"], "a": "x"})
    assert shell.values(save(shell, "f.csv", table) + " --id id --truth y") == 32 / 33


def test_ids_that_one_file_spells_otherwise_throughout(shell):
    shell.write("a.csv", "id,s\n001,1\n002,0\n003,1\n")
    shell.write("b.csv", "id,s\n3.0,1\n1.0,1\n2.0,0\n")
    assert shell.result("compare a.csv b.csv --id id --score s")["difference"]["std_error"] == 0


@pytest.mark.parametrize("suffix", FORMATS)
def test_names_that_differ_in_case_are_different_columns(shell, suffix):
    file = save(shell, f"f.{suffix}", SCORES.set_axis(["Acc", "acc"], axis=1))
    assert shell.values(f"{file} --score acc") == MEANS["b"]
    assert shell.values(file) == {"Acc": MEANS["a"], "acc": MEANS["b"]}
    shell.refuses(f"estimate {file} --score ACC", "2 columns called")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"s": 1}\n{"s": 0, "s": 1}\n', "2 columns called 's'"),
        ('{"s": [1, 0]}\n{"s": [1, 1]}\n', "lists or objects"),
        ('{"s": 1}\n{"t": 1}\n', "data row 2 is empty"),
        ('{"s": 1}\n{"s": NaN}\n', "data row 2 is empty"),
        ('{"s": 1}\n{"s": 0}\n{"s": \n', "cannot be read"),
        ("s\n1\n1_0\n", "'1_0', which is not a number"),
        ('s\n1\n""\n0\n', "data row 2 is empty"),
    ],
)
def test_cells_that_are_no_scores(shell, content, message):
    shell.write("f", content)
    shell.refuses("estimate f --score s", message)


def test_odd_json_keys_and_arrays(shell):
    shell.write("f", '[{"a/b": 1, "*": 0, "é~": true},\n {"*": 1, "a/b": 1, "é~": "0"}]')
    assert shell.values("f") == {"a/b": 1, "*": 0.5, "é~": 0.5}


def test_parquet_types(shell):
    duckdb.sql(
        "SELECT {'s': [i]} AS meta, (i < 3) AS s, (i / 4)::DECIMAL(4, 2) AS d, "
        "(i // 2 + 0.1)::FLOAT AS f, if(i = 1, 'nan'::DOUBLE, 1) AS gap FROM range(4) t(i)"
    ).write_parquet("f.parquet")
    assert shell.values("f.parquet --models s,d") == {"s": 0.75, "d": 0.375}
    assert list(shell.result("estimate f.parquet --score s --by f")["slices"]) == ["0.1", "1.1"]
    shell.refuses("estimate f.parquet --score s --group gap", "data row 2 is empty")
    shell.refuses("estimate f.parquet --score meta", "lists or objects")


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("id", [10, 25, 31, 47]),
        ("questionId", [1, 1, 0, 0]),
        ("seed", [0, 0, 1, 1]),
        ("patient", [47, 25, 31, 10]),
        ("tokens", [80, 80, 95, 120]),
    ],
)
def test_an_id_is_never_a_model(shell, name, ids):
    save(shell, "f.csv", SCORES.assign(**{name: ids}))
    shell.refuses("leaderboard f.csv", repr(name), "--id", "--models")
    assert shell.values(f"f.csv --models a,{name}")[name] == np.mean(ids)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("name", ["Unnamed: 0", "__index_level_0__"])
def test_an_index_of_pandas_is_not_a_model(shell, name, suffix):
    assert shell.values(save(shell, f"f.{suffix}", SCORES.assign(**{name: [9, 2, 5, 7]}))) == MEANS


def test_models_may_have_a_different_value_in_each_row(shell):
    shell.write("f", "a,b\n120,11\n340,17\n95,12\n210,30\n")
    assert shell.values("f") == {"a": 191.25, "b": 17.5}
    shell.write("f", "y,a\nOslo,Oslo\nRome,Rome\nBern,Bonn\nRiga,Riga\n")
    assert shell.values("f --truth y") == 0.75


@pytest.mark.parametrize("name", ["id", "question", "text", "Unnamed: 0"])
def test_files_in_different_orders_are_not_paired_by_order(shell, name):
    first = pd.DataFrame({name: [f"q{i}" for i in range(40)], "s": np.arange(40.0)})
    second = first.assign(s=first.s + 1 + np.arange(40) % 2)[::-1]
    save(shell, "a.csv", first)
    save(shell, "b.jsonl", second)
    gate = "compare a.csv b.jsonl --score s --fail-if-worse"
    shell.refuses(gate, repr(name), "--id", "--row-order")
    assert shell.run(f"{gate} --id '{name}'")[0] == 1
    assert shell.run(f"{gate} --row-order")[0] == 0
    assert shell.values("a.csv b.jsonl --score s") == {"a": 19.5, "b": 21}


def test_other_columns_that_differ_do_not_stop_pairing_by_order(shell):
    shell.write("a.csv", "id,run_id,ok,reply,s\n1,x,1,p,1\n2,x,0,q,0\n3,x,0,r,1\n")
    shell.write("b.csv", "id,run_id,ok,reply,s\n1,z,0,p,1\n2,z,1,t,0\n3,z,0,u,0\n")
    found = shell.result("compare a.csv b.csv --score s")
    assert found["difference"]["value"] == pytest.approx(1 / 3)


ROWS = "1,0\n0,0\n1,1\n1,1\n"
NAMED_ROWS = "q1,1,0\nq2,0,0\nq3,1,1\nq4,1,1\n"
NUMBERED = {"column1": 0.75, "column2": 0.5}


@pytest.mark.parametrize(
    ("content", "given", "remedy", "expected"),
    [
        ("0\n1\n1\n1\n", "", "--header none", 0.75),
        (ROWS, "", "--header none", NUMBERED),
        ("100,200\n" + ROWS, "", "--header 1", {"100": 0.75, "200": 0.5}),
        ("a,b\n" + NAMED_ROWS, "", "--row-names", MEANS),
        ("a,b\n" + NAMED_ROWS.replace("q", ""), "--models a,b", "--row-names", MEANS),
        ("a\n1,1\n2,0\n3,1\n4,1\n", "--score a", "--row-names", 0.75),
        ("a\n0,5\n1,5\n", "--score a", "--decimal comma", 1),
        ("5,5\na,b\n" + ROWS, "--models a,b", "--header 2", MEANS),
        ("q,a,b\n" + NAMED_ROWS + "Total,3,2\n", "--models a,b", "--footer 1", MEANS),
        ("q,a,b\n" + NAMED_ROWS + "Mean,.75,.5\nstd,.5,.6\n\n", "--id q", "--footer 2", MEANS),
        ("q,a\nsome,1\nall,0\n", "--id q", "--footer 0", 0.5),
        ("a,b\n" + ROWS * 3 + "9,6\n", "", "--footer 1", MEANS),
        ('a\tnote\n1\t"x\n0\ty\n1\tz\n1\tw"\n0\tv\n', "--score a", "--no-quotes", 0.6),
        ('a\tnote\n1\t"x\n0\ty\n1\tz\n1\tw"\n0\tv\n', "--score a", "--quotes", 0.5),
        ('y\ta\n"x\t"x\nz\tz\nz\t"x\nz\tz\n', "--truth y", "--no-quotes", 0.75),
        ('a,b\n"1,000",1\n2,3\n', "", "--decimal point", {"a": 501, "b": 2}),
        ("a;b\n1.000;1,5\n2;3\n", "", "--decimal comma", {"a": 501, "b": 2.25}),
        ("é,b\n1,0\n1,1\n".encode("cp1252"), "", "--encoding cp1252", {"é": 1, "b": 0.5}),
        (("a,b\n" + ROWS).encode("utf-16"), "", "--encoding utf-16", MEANS),
        ('{"a": 1}\n{"a": 0}'.encode("utf-16"), "", "--encoding utf-16", 0.5),
    ],
)
def test_a_file_with_two_readings_asks(shell, content, given, remedy, expected):
    shell.write("f", content)
    shell.refuses(f"estimate f {given}", remedy.split()[0])
    assert shell.values(f"f {given} {remedy}") == expected


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_total_in_any_format(shell, suffix):
    table = pd.concat([SCORES, SCORES.sum().to_frame().T]).assign(q=[*"wxyz", "TOTAL"])
    file = save(shell, f"f.{suffix}", table)
    shell.refuses(f"estimate {file} --models a,b", "--footer 1")
    assert shell.values(f"{file} --models a,b --footer 1") == MEANS


@pytest.mark.parametrize("second", ["y,a,b", "\ufeffy,a,b", "b,y,a", '"y","a","b"'])
def test_a_repeated_header_is_no_row(shell, second):
    shell.write("f", f"y,a,b\nu,u,v\nv,v,v\n{second}\nu,u,u\n")
    shell.refuses("estimate f --truth y", "data row 3 repeats the header")


@pytest.mark.parametrize(
    ("content", "given", "expected"),
    [
        ('a\tnote\n1\t"Hi" he said\n0\t"x\n1\ty\n1\tz\n', "--score a", 0.75),
        ('a,note\n1,"two\nlines"\n0,x\n', "--score a", 0.5),
        (f"a,note\n1,{'x' * 200_000}\n0,y\n", "--score a", 0.5),
        (f"a,note\n1,y\n0,{'é' * 3_000_000}\n", "--score a", 0.5),
        ("a,b\r" + ROWS.replace("\n", "\r"), "", MEANS),
        ("a,b,\n" + ROWS, "", MEANS),
        ("a,b\n" + ROWS.replace("\n", ",\n"), "", MEANS),
        ("Scores\n\nbase,1000\n" + ROWS, "", {"base": 0.75, "1000": 0.5}),
        ("a;b\n0,5;1,125\n1,5;0,875\n", "", {"a": 1, "b": 1}),
        ("y,a\naverage,average\ngood,average\naverage,average\n", "--truth y", 2 / 3),
        ("y,a\na,a\ny,y\ny,y\na,a\n", "--truth y", 1),
    ],
    ids=range(11),
)
def test_a_file_with_one_reading_is_read(shell, content, given, expected):
    shell.write("f", content)
    assert shell.values(f"f {given}") == expected


@pytest.mark.parametrize(
    "pair", [("3.1", "3.10"), ("7", "007"), ("1000", "1e3"), ("1", '"1,000"'), ("2", "²")]
)
def test_two_spellings_of_a_number_may_be_two_labels(shell, pair):
    shell.write("f", "y,a\n{0},{0}\n{1},{0}\n{1},{1}\n5,5\n".format(*pair))
    shell.refuses("estimate f --truth y", "--labels numbers", "--labels text")
    assert shell.values("f --truth y --labels text") == 0.75
    assert shell.values("f --truth y --labels numbers") == 1


def test_labels_with_one_reading(shell):
    shell.write("f", "y,a\n1,1.000000e+00\n+1,TRUE\né,e\u0301\né,é\n")
    assert shell.values("f --truth y") == 1
    shell.write("f", f"y,a\n{2**60},{2**60}.0\n{2**60 + 1},{2**60}.0\n")
    assert shell.values("f --truth y") == 0.5
    truth, predicted = [*"aAaAb"], [*"aAAAb"]
    save(shell, "f.csv", pd.DataFrame({"y": truth, "p": predicted}))
    expected = f1_score(truth, predicted, average="macro")
    assert shell.values("f.csv --truth y --metric macro_f1") == pytest.approx(expected)


@pytest.mark.parametrize("odd", ["Cat", "cat.", "\uff43at"])
def test_a_true_label_that_is_nearly_another(shell, odd):
    shell.write("f", f"y,a\ncat,cat\n{odd},cat\ndog,dog\ndog,dog\n")
    shell.refuses("estimate f --truth y", "data row", "--labels text")
    assert shell.values("f --truth y --labels text") == 0.75


@pytest.mark.parametrize("given", ["--truth y", "--models a,b", "--truth y --metric mcc"])
def test_a_margin_that_passes_any_model(shell, given):
    save(shell, "f.csv", SCORES.assign(y=[1, 0, 1, 0]))
    shell.refuses(f"compare f.csv {given} --margin 5", "would pass any model", "--margin 0.05")


def test_a_margin_in_the_scores_own_units(shell):
    save(shell, "f.csv", SCORES * 100)
    assert shell.result("compare f.csv --margin 5")["margin"]["size"] == 5


@pytest.mark.parametrize("error", [RuntimeError, MemoryError, KeyboardInterrupt, EOFError])
def test_a_crash_is_not_a_failed_gate(shell, monkeypatch, error):
    def crash(options):
        raise error

    monkeypatch.setattr(answers, "load", crash)
    shell.refuses("compare a b --fail-if-worse")


def test_bad_usage_and_a_figure_that_fails(shell, monkeypatch):
    save(shell, "f.csv", SCORES)
    monkeypatch.setenv("PATH", "")  # so that there is no TeX
    shell.refuses("compare f.csv --plot x.pgf")
    shell.refuses("compare f.csv --no-such-option")
    shell.refuses("compare f.csv --encoding nonsense", "--encoding")


@pytest.mark.parametrize("arguments", ["compare f.csv", "--help"])
def test_a_closed_pipe_is_not_a_failed_gate(shell, arguments):
    save(shell, "f.csv", SCORES)
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "evalcore.cli", *arguments.split()]
    done = subprocess.run(command, stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == 2


def test_a_console_that_lacks_some_letters(shell, monkeypatch):
    shell.write("f.csv", "模型,é\n" + ROWS)
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", console)
    assert shell.run("compare f.csv")[0] == 0
    shown = console.buffer.getvalue().decode("cp1252")
    assert r"\u6a21\u578b and é" in shown
    assert r"\u2500" not in shown


def test_messages_are_short_and_leave_the_users_text_alone(shell):
    shell.write("lr=1/f.csv", f"a,b\n1,0\nk=\x1b{'x' * 2_000_000},1\n")
    output = shell.refuses("estimate lr=1/f.csv", "lr=1/f.csv", r"'k=\x1bxx", "not a number")
    assert len(output) < 300


@pytest.mark.parametrize("option", ["--group", "--by"])
def test_one_row_that_nearly_names_a_group(shell, option):
    shell.write("f", "g,y,a\nnorth,1,1\nnorth,0,1\nNorth,1,1\nsouth,1,0\nsouth,0,0\n")
    shell.refuses(f"estimate f --truth y {option} g", "data row 3 has 'North'", "--labels text")
    assert shell.values(f"f --truth y {option} g --labels text") == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("content", "given"),
    [
        ("q,a,b\nTotal,3,2\n" + NAMED_ROWS, "--models a,b"),
        ("m,q,s\na,1,1\na,Total,1\nb,1,0\nb,Total,0\n", "--model-column m --id q --score s"),
        ("q,site,a\n1,x,1\n2,y,1\nTotal,both,2\n", "--score a"),
    ],
)
def test_totals_in_other_places(shell, content, given):
    shell.write("f", content)
    shell.refuses(f"estimate f {given}", "'Total'", "--footer 0")


def test_the_truth_does_not_win_a_leaderboard(shell):
    save(shell, "f.csv", SCORES.assign(label=1))
    shell.refuses("leaderboard f.csv", "'label'", "--truth", "--models")
