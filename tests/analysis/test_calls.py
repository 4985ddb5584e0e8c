import pytest

from graftbench.analysis.calls import names_same_model
from graftbench.grading.facts import Served
from tests.analysis.grades import analysed, brief, edits


@pytest.mark.parametrize(
    ("asked", "named", "same"),
    [
        ("openai/gpt-5.4", "gpt-5.4-2026-03-05", True),
        ("anthropic/claude-sonnet-4.5", "claude-sonnet-4-5-20250929", True),
        ("gpt-4", "gpt-4-0613", True),
        ("gemini-2.0-flash", "models/gemini-2.0-flash-001", True),
        ("llama3", "llama3:latest", True),
        ("claude-3-5-haiku-latest", "claude-3-5-haiku-20241022", True),
        ("gpt-4o-2024-08-06", "gpt-4o-2024-05-13", False),
        ("gpt-5.4", "gpt-5.4-mini", False),
        ("claude-sonnet-4", "claude-sonnet-4-5-20250929", False),
        ("llama3:70b", "llama3:8b", False),
    ],
)
def test_a_dated_snapshot_is_the_model_that_was_asked_for_and_a_sibling_is_not(asked, named, same):
    assert names_same_model(asked, named) is same


@pytest.mark.parametrize(("added", "warned"), [({"temperature": 1}, True), ({"tool_choice": "auto"}, False)])
def test_arms_that_were_sent_other_settings_are_warned_of(added, warned):
    cell = {"section": "main", "variant": "", "model": "m", "role": "editor", "asked": "m", "named": "m"}
    served = tuple(
        Served(**cell, arm=arm, settings={"temperature": 0} | more, replies=1)
        for arm, more in (("A", {}), ("B", added))
    )
    warnings = analysed(brief(), edits("A", "1") + edits("B", "1"), served=served).warnings
    assert ["the settings that were sent" in warning for warning in warnings] == [True] * warned
