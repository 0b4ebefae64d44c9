import json
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from evalcore.cli import main

CLEAN = "truth,a,b\n1,1,0\n0,0,0\n1,1,1\n0,1,1\n"


@pytest.fixture
def command(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["evalcore", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        output = capsys.readouterr()
        return stopped.value.code, output.out + output.err

    return call


@pytest.fixture
def compare(command, tmp_path):
    def call(content, *options):
        path = tmp_path / "it's [a] file.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return command("compare", path, "--truth", "truth", "--models", "a,b", *options)

    return call


def values(outcome):
    status, output = outcome
    assert status == 0, output
    return [json.loads(output)[side]["value"] for side in "ab"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "My results\n\n" + CLEAN,
        "My results,,\n" + CLEAN + ",,\n",
        CLEAN.replace("0,0,0\n", "\n  \n0,0,0\r\n"),
        CLEAN.replace("truth,a", " Truth , A"),
        "truth,a,b\nTrue,1.0,0\nFALSE,0.0,0\ntrue,1.0,1\nFalse,1.0, 1\n",
        "truth,a,b\nNA,NA,EU\nEU,EU,EU\nNA,NA,NA\nEU,NA,NA\n",
        'truth,a,b\n#x,#x,"y,\nz"\n"y,\nz","y,\nz","y,\nz"\n#x,#x,#x\n"y,\nz",#x,#x\n',
    ],
)
def test_files_as_people_save_them(compare, content):
    assert values(compare(content, "--format", "json")) == [0.75, 0.5]


def test_decimal_commas(compare):
    content = "truth;a;b\n1,5;1,0;2\n2;2,5;2\n"
    assert values(compare(content, "--format", "json", "--metric", "mae")) == [0.5, 0.25]


def test_a_positive_label(compare):
    content = "truth,a,b\nspam,0.9,0.1\nham,0.2,0.5\nspam,0.7,0.6\n"
    assert values(
        compare(content, "--format", "json", "--metric", "roc_auc", "--positive", "spam")
    ) == [1, 0.5]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN.replace("0,0,0", "0,,0"), (), "column 'a': data row 2 is empty (1 of 4 rows)"),
        (CLEAN.replace("0,0,0", "0,n/a,0"), (), "'n/a', which is not a number"),
        (CLEAN.replace("0,0,0", "0,0.3,0"), (), "is a score"),
        (CLEAN.replace("0,0,0", "0,0"), (), "data row 2 does not have the header's 3 cells"),
        (CLEAN.replace("0,0,0", "0,0,0,1"), (), "data row 2 does not have the header's 3 cells"),
        (CLEAN.replace(",b", ",bb"), (), "no column 'b'"),
        ("truth,a,b,a\n1,1,1,0\n", (), "2 columns called 'a'"),
        ("truth,a,b\ncat,cat,Cat\ndog,dog,dog\n", (), "only in letter case"),
        ("truth,a,b\ncat,0,1\ndog,1,1\n", (), "spell the classes alike"),
        ("truth,a,b\ncat,cat,dog\ndog,dog,dog\n", ("--metric", "f1"), "--positive"),
        ('truth,a,b\n"1,234",2,3\n4,5,6\n', ("--metric", "mse"), "thousands or decimals"),
        ("truth,a,b\n", (), "no rows"),
        ("", (), "is empty"),
        (CLEAN.encode("utf-16"), (), "not UTF-8"),
        (CLEAN, ("--metric", "macro-f1"), "did you mean 'macro_f1'"),
    ],
)
def test_bad_files_stop_with_the_cause(compare, content, options, message):
    status, output = compare(content, *options)
    assert status == 2
    assert message in output


def test_cifar10(command, real_data, backend):
    path = real_data / "classifiers/cifar10_test_30models.csv"
    arguments = (
        "compare",
        path,
        "--truth",
        "label",
        "--models",
        "resnet_basic_110,vgg16_keras",
        "--backend",
        backend,
    )
    status, output = command(*arguments)
    assert status == 0
    assert all(text in output for text in ("0.9346", "0.9359", "-0.0013", "No clear difference"))
    table = pd.read_csv(path)
    expected = [
        f1_score(table.label, table[name], average="macro")
        for name in ("resnet_basic_110", "vgg16_keras")
    ]
    assert values(command(*arguments, "--metric", "macro_f1", "--format", "json")) == pytest.approx(
        expected
    )


def test_a_missing_extra_names_its_install_command():
    code = "import sys; sys.modules['typer'] = None; from evalcore.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 2
    assert 'pip install ".[cli]"' in done.stderr


def test_importing_loads_neither_jax_nor_scipy_stats():
    code = "import sys, evalcore; evalcore.compare('mean', [1, 2.5], [0, 2]); print({'jax', 'scipy.stats'} & {*sys.modules})"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
        == "set()\n"
    )
