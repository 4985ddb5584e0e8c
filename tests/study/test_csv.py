import csv
import io

import pytest

from graftbench.core.errors import InputError
from graftbench.study.files.csv import write_csv
from graftbench.study.files.table import read_table


def read_back(value):
    _, row = csv.reader(io.StringIO(write_csv([{"a": value, "b": 1}], ["a", "b"]), newline=""))
    return row[0]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\uff1d1"])
def test_formula_like_text_stays_text(text):
    assert read_back(text) == f"'{text}"


@pytest.mark.parametrize("text", ["X-window2", 'a,"b"\n=c', "a\r=b", "é\u2028"])
def test_other_text_is_unchanged(text):
    assert read_back(text) == text


def test_numbers_stay_numbers_and_unknown_stays_empty():
    row = {"=d": -0.02, "ok": True, "cost": None, "lone": "\ud800"}
    assert write_csv([row], [*row, "absent"]) == "'=d,ok,cost,lone,absent\n-0.02,true,,\ufffd,\n"


def cells_of(tmp_path, text):
    (tmp_path / "table.csv").write_text(text, "utf-8")
    table = read_table(tmp_path / "table.csv", ["task", "arm"])
    return [[row.at(column) for column in range(len(table.columns))] for row in table.rows]


@pytest.mark.parametrize(
    ("separator", "mark"), [(",", '""""'), (",", "\u3003"), (";", " \u201d"), (",", "''"), ("\t", '"')]
)
def test_a_ditto_mark_stands_for_the_cell_above(tmp_path, separator, mark):
    text = f"task,arm\nt1,patch\nt2,{mark}\nt3,{mark}\n{mark},tree\n".replace(",", separator)
    assert cells_of(tmp_path, text) == [["t1", "patch"], ["t2", "patch"], ["t3", "patch"], ["t3", "tree"]]


@pytest.mark.parametrize("rows", ['t2,"\nt3,"\n', '",tree\nt2,patch\n",tree\n'])
def test_two_bare_ditto_marks_do_not_swallow_the_rows_between_them(tmp_path, rows):
    with pytest.raises(InputError, match=r"line 3: .* ditto mark"):
        cells_of(tmp_path, f"task,arm\nt1,patch\n{rows}")


def test_a_quoted_value_may_start_and_end_with_a_line_break(tmp_path):
    assert cells_of(tmp_path, 'task,arm\nt1,"\na,b\n"\n') == [["t1", "a,b"]]


def test_no_break_spaces_and_full_width_letters_read_as_plain_ones(tmp_path):
    assert cells_of(tmp_path, "task,arm\ntask\xa01,\uff21\uff12\nx²,b\n") == [["task 1", "A2"], ["x²", "b"]]
