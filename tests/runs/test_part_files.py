"""A folder of parts is one table, with one result for each part."""

import pandas as pd
import pytest

from evframe import InputError
from evframe.runs import RunSpec
from evframe.runs._part_files import joined, parts_in


def sample_of(folder, spec):
    return joined(folder, [part.sample(1, spec) for part in parts_in(folder, {}, None)], spec)


def write_parts(folder, *columns):
    for k, column in enumerate(columns):
        frame = pd.DataFrame({"x": [0.5 + row for row in range(len(column))], "it": column})
        frame.to_parquet(folder / f"part.{k}.parquet")


def test_no_two_parts_share_a_result(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "part.0.parquet").touch()
        (folder / f"{name}.parquet").symlink_to(tmp_path / name / "part.0.parquet")
    (folder / "a.parquet.csv").touch()
    names = [part.result_name for part in parts_in(folder, {}, None)]
    assert names == ["a.parquet.csv", "a.parquet (2).csv", "b.parquet.csv"]


def test_categories_of_digits_stay_categories(tmp_path):
    write_parts(tmp_path, pd.Categorical(["10", "20", None]), pd.Categorical(["20", "30"]))
    column = sample_of(tmp_path, RunSpec(""))["it"]
    assert (column.kind, column.text.tolist()) == ("text", ["10", "20", "", "20", "30"])


def test_an_order_is_that_of_all_the_parts(tmp_path):
    orders = (["20", "5"], ["100", "20"], ["5", "70"])
    write_parts(tmp_path, *(pd.Categorical(order, order, ordered=True) for order in orders))
    assert sample_of(tmp_path, RunSpec(""))["it"].order == ("100", "20", "5", "70")
    write_parts(tmp_path, pd.Categorical(["5", "100"], ["5", "20", "100"], ordered=True))
    with pytest.raises(InputError, match="'it' in different orders"):
        sample_of(tmp_path, RunSpec(""))


def test_cells_are_typed_by_all_the_parts(tmp_path):
    (tmp_path / "0.csv").write_text("code,version,took,x\n1,1.1,1:30,\n2,1.10,2:00,\n")
    (tmp_path / "1.csv").write_text(
        "code,version,took,x\nA,1.2,25:00,1.5\nB,1.2,2:00,2\nC,1,3:00,3\n"
    )
    table = sample_of(tmp_path, RunSpec("", categories=["version"]))
    assert table["code"].text.tolist() == [*"12ABC"]
    assert table["version"].text[:2].tolist() == ["1.1", "1.10"]
    assert table["took"].numbers.tolist() == [1.5, 2, 25, 2, 3]
    assert table["x"].text.tolist() == ["", "", "1.5", "2", "3"]
