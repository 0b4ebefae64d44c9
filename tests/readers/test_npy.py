"""Arrays keep their values, whatever their type."""

import numpy as np
import pytest
from sklearn import metrics

from tests.readers.support import save_arrays


@pytest.mark.parametrize("dtype", ["int64", "uint64", ">i8", "U20", "S20"])
def test_long_ids_in_arrays_stay_distinct(shell, dtype):
    ids = [2**62, 2**62 + 1]
    save_arrays(a=[1, 1, 0, 1], ids=np.repeat(ids, 2).astype(dtype))
    slices = shell.result("estimate a.npy --by ids.npy")["slices"]
    assert {name: x["a"]["value"] for name, x in slices.items()} == {
        str(ids[0]): 1,
        str(ids[1]): 0.5,
    }


def test_text_and_dates_in_arrays_stay_as_typed(shell):
    days = ["2024-01-02", "2024-01-03"]
    save_arrays(
        a=[1, 1, 0, 1], v=np.repeat(["3.1", "3.10"], 2), d=np.repeat(days, 2).astype("M8[D]")
    )
    assert list(shell.result("estimate a.npy --by v.npy")["slices"]) == ["3.1", "3.10"]
    assert list(shell.result("estimate a.npy --by d.npy")["slices"]) == days


@pytest.mark.parametrize("dtype", ["uint8", "int8", "bool", "float16"])
def test_narrow_numbers_do_not_wrap(shell, dtype):
    truth, predicted = np.array([[0, 1, 0, 1], [120, 0, 0, 1]]).astype(dtype)
    save_arrays(y=truth, a=predicted)
    expected = metrics.mean_squared_error(truth.astype(float), predicted.astype(float))
    assert shell.values("a.npy --truth y.npy --metric mse") == expected


def test_a_file_of_several_arrays(shell):
    with open("a.npy", "wb") as file:
        np.save(file, [1, 0])
        np.save(file, [1, 1])
    shell.refuses("estimate a.npy", "more than one array")
