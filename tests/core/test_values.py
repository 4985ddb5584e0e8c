import re

import pytest

import graftbench
from graftbench.core.canonical import BadJson, compact, loads, pretty, read_number, same, trim
from graftbench.core.rng import Rng
from graftbench.core.slices import matches
from tests.conftest import ROOT


def test_numbers_print_as_javascript_prints_them():
    numbers = [1.0, -0.0, 2e-5, 1e-6, 2e-7, 3e16, 1e21, 1.5e21, 2**53 + 1]
    assert compact(numbers) == "[1,0,0.00002,0.000001,2e-7,30000000000000000,1e+21,1.5e+21,9007199254740992]"


def test_index_keys_come_first_and_only_what_must_be_is_escaped():
    value = {"b": "é\u2028\ud800\n", "10": [], "2": {}, "01": 0}
    assert compact(value) == '{"2":{},"10":[],"b":"é\u2028\\ud800\\n","01":0}'
    assert pretty({"a": [1, 2]}) == '{\n  "a": [\n    1,\n    2\n  ]\n}'


def test_a_boolean_is_never_a_number_at_any_depth():
    assert same({"a": [1], "b": 0}, {"b": 0.0, "a": [1.0]})
    assert not same({"a": [1]}, {"a": [True]})
    assert not same({"a": None}, {})


@pytest.mark.parametrize(
    "text", ["NaN", "-Infinity", "[1,]", "", "[" * 201 + "]" * 201, '"\n"'], ids=range(6)
)
def test_json_is_strict(text):
    with pytest.raises(BadJson):
        loads(text)


def test_numbers_are_read_in_the_dialects_syntax_only():
    assert [read_number(text) for text in ("+.5", " 5. ", "010", "1e2", "0x1f")] == [0.5, 5, 10, 100, 31]
    assert {
        read_number(text) for text in ("", "1_0", "nan", "1e999", "-0x1", "\u0663", "0x" + "f" * 999)
    } == {None}


def test_trimming_is_javascripts():
    assert trim("\ufeff\x1c a\x85\xa0") == "\x1c a\x85"


def test_a_stream_is_decided_by_its_name():
    def draws(*name):
        rng = Rng(*name)
        return [rng.between(0, 999) for _ in range(3)]

    assert draws(7, "undo", 1) == [119, 443, 465] != draws(7, "undo", 2)


def test_a_slice_needs_every_key_and_takes_ranges():
    where = {"step": ("2-3", "9-"), "targets": ("2-3",)}
    assert [n for n in range(11) if matches(where, {"step": str(n), "targets": "2-3"})] == [2, 3, 9, 10]
    assert not matches(where, {"step": "2"})


def test_the_api_page_runs_and_names_every_export(cli):
    assert cli("run", "X", "--model", "reader", "--limit", "1", "--out", "runs/trial").status == 0
    page = (ROOT / "docs/reference/api.md").read_text()
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert len(names["grades"]) == 48
    assert list(names["calls"].messages.map(len)) == list(range(2, 26, 2))
    assert [name for name in graftbench.__all__ if not re.search(rf"`{name}\b", page)] == []
    assert all(getattr(graftbench, name) for name in graftbench.__all__)
