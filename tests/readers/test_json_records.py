"""JSON values are read as they are written."""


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


def test_odd_json_keys_and_arrays(shell):
    shell.write("f", '[{"a/b": 1, "*": 0, "é~": true},\n {"*": 1, "a/b": 1, "é~": "0"}]')
    assert shell.values("f") == {"a/b": 1, "*": 0.5, "é~": 0.5}
