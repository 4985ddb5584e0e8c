from graftbench.core.recent import LONGEST_TEXT, remembering


def counting(calls):
    made = []

    @remembering(calls)
    def function(*arguments):
        made.append(arguments)
        return len(made)

    return function


def test_texts_are_told_apart_by_value_and_all_else_by_identity():
    function, tree = counting(4), ["page"]
    assert function("ab", tree) == function("".join(["a", "b"]), tree) == 1
    assert function("ab", ["page"]) == 2
    assert function("ac", tree) == 3


def test_only_the_latest_calls_are_held_and_no_very_long_text():
    function, long = counting(1), "x" * (LONGEST_TEXT + 1)
    assert [function(text) for text in ("a", "b", "a", long, long, "a")] == [1, 2, 3, 4, 5, 3]
