import csv
import io

import pytest

from graftbench.study.files.csv import write_csv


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
