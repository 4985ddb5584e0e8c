from rich.cells import cell_len

from graftbench.report.columns import columns


def test_words_are_aligned_left_and_figures_right():
    rows = [("Arm", "Check", "Solved"), ("patch", "ok", "9/10"), ("a", "FAILED", "100/1,000")]
    assert columns(rows, words=2) == [
        "  Arm    Check      Solved",
        "  patch  ok           9/10",
        "  a      FAILED  100/1,000",
    ]


def test_markup_and_emoji_codes_stay_text():
    assert columns([("Arm", "n"), ("[bold]a[/] :smile: [/x]", "1")])[1] == "  [bold]a[/] :smile: [/x]  1"


def test_wide_characters_keep_the_figures_in_line():
    assert len(set(map(cell_len, columns([("Arm", "n"), ("編集", "1"), ("patch", "22")])))) == 1


def test_a_long_label_wraps_and_loses_nothing(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    lines = columns([("Arm", "Solved"), ("word " * 30 + "x" * 100, "9/10")])
    assert max(map(len, lines)) == 80
    assert lines[1].endswith(" 9/10")
    assert ("".join(lines).count("word"), "".join(lines).count("x")) == (30, 100)


def test_columns_that_do_not_fit_go_below_with_their_own_rows_and_headings():
    wide = "9" * 40
    lines = columns([("Arm", "One", "Two"), ("m1:",), ("a", wide, wide), ("m2:",), ("b", wide, "")])
    assert [line.split() for line in lines] == [
        *(["Arm", "One"], ["m1:"], ["a", wide], ["m2:"], ["b", wide]),
        [],
        *(["Arm", "Two"], ["m1:"], ["a", wide]),
    ]
