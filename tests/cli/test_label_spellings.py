"""Two spellings are one label only if they can be nothing else."""

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from tests.readers.support import save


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
    truth = [*"aAaAb"]
    predicted = [*"aAAAb"]
    save(shell, "f.csv", pd.DataFrame({"y": truth, "p": predicted}))
    expected = f1_score(truth, predicted, average="macro")
    assert shell.values("f.csv --truth y --metric macro_f1") == pytest.approx(expected)


@pytest.mark.parametrize("odd", ["Cat", "cat.", "\uff43at"])
def test_a_true_label_that_is_nearly_another(shell, odd):
    shell.write("f", f"y,a\ncat,cat\n{odd},cat\ndog,dog\ndog,dog\n")
    shell.refuses("estimate f --truth y", "data row", "--labels text")
    assert shell.values("f --truth y --labels text") == 0.75


@pytest.mark.parametrize("option", ["--group", "--by"])
def test_one_row_that_nearly_names_a_group(shell, option):
    shell.write("f", "g,y,a\nnorth,1,1\nnorth,0,1\nNorth,1,1\nsouth,1,0\nsouth,0,0\n")
    shell.refuses(f"estimate f --truth y {option} g", "data row 3 has 'North'", "--labels text")
    assert shell.values(f"f --truth y {option} g --labels text") == pytest.approx(0.6)
