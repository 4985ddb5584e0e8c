import pytest

from graftbench.core.errors import InputError
from graftbench.episode.prompts import Prompts


def render(source):
    return Prompts({"p.md": source}).render("p.md", names=["a", "b"], shown="x" * 100_000)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            "{% for n in names %}{{ loop.index }}/{{ loop.length }} {{ n | upper }} {% endfor %}",
            "1/2 A 2/2 B",
        ),
        ("{% for k, v in {'a': 1}.items() %}{{ k ~ '=' ~ (v + 1) * 2 % 3 }}{% endfor %}", "a=1"),
        ("{% set rule = '-' * 3 %}{{ rule }}{{ names | join(', ') | replace('a', 'c') }}", "---c, b"),
        ("{{ names | json }} {{ 'a' in names }} {{ other | default('none') }}", '["a","b"] True none'),
        ("{{ 'a\nb' | indent(2) }}{% for n in range(2) %}{{ n }}{% endfor %}", "a\n  b01"),
        ("{{ names | reverse }} {{ names | select('ne', 'a') }} {{ names[1:] }}", "['b', 'a'] ['b'] ['b']"),
        ("{{ {'b': 1, 'a': 2} | dictsort(by='value') | first | first }} {{ 'ab' | reverse }}", "b ba"),
        ("{% raw %}{{ as it is }}{% endraw %}", "{{ as it is }}"),
    ],
)
def test_what_prompts_need_works(source, text):
    assert render(source) == text


@pytest.mark.parametrize(
    "source",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% for a in shown %}{{ shown }}{% endfor %}",
        "{% for a in shown %}{% if 'y' in shown %}{% endif %}{% endfor %}",
        "{{ 'a' * 999999999999 }}",
        "{{ 999999999999 * [1] }}",
        "{% set a = shown %}" + "{% set a = a ~ a %}" * 40,
        "{% set a = shown %}" + "{% set a = a + a %}" * 40,
        "{% set a = [] %}" + "{% set a = [a, a] %}" * 40 + "{{ a }}",
        "{{ ('\"' * 99999)" + " | json" * 40 + " }}",
        "{{ shown | replace('x', shown) }}",
        "{{ shown | join(shown) }}",
        "{{ 'a' | indent(999999999999) }}",
        "{% set a = range(9999) | list %}{{ a | select('in', a) | length }}",
        "{% set a = range(9999) %}{% for n in a %}{{ 'x' in a }}{% endfor %}",
        "{% set a = range(9999) %}{% for n in a %}{{ a | select('none') | length }}{% endfor %}",
        "{{ shown | trim(shown) }}",
        "{{ (shown * 99) | sort | length }}",
        *(
            f"{{% for n in range(9999) %}}{{% if {reading} %}}{{% endif %}}{{% endfor %}}"
            for reading in (
                "shown[1:]",
                "shown == shown",
                "shown is eq(shown)",
                "shown | trim('x')",
                "shown.startswith(shown)",
            )
        ),
    ],
    ids=lambda source: source[:70],
)
def test_a_prompt_that_loops_or_grows_without_bound_is_stopped(source):
    with pytest.raises(InputError, match=r"^briefs/prompts/p.md.*passes the limit"):
        render(source)


@pytest.mark.parametrize(
    ("source", "sentence"),
    [
        ("{{ 9 ** (9 ** 99) }}", "powers"),
        ("{% set a = 9 %}" + "{% set a = a * a %}" * 40, "huge numbers"),
        ("{{ '%999999999999d' % 1 }}", "for numbers only"),
        ("{{ '%999999999999d' is odd }}", "odd"),
        ("{{ 'a' | center(999999999999) }}", 'no filter "center"'),
        ("{{ 'a'.center(999999999999) }}", "cannot call this"),
        ("{{ {'to_data': 'a'.zfill}.to_data(999999999999) }}", "is a method"),
        ("{{ shown.title }}", "is a method"),
        ("{{ shown.title | string }}", "is a method"),
        ("{{ {'a': 1, 'b': 2}.keys() - [] }}", "for numbers only"),
        ("{{ lipsum(999999999) }}", "'lipsum' is undefined"),
        ("{% macro m() %}{{ m() }}{% endmacro %}", "only statements are if, for and set"),
        ("{% for n in names recursive %}{{ loop(names) }}{% endfor %}", "only statements"),
        ("{% include 'other.md' %}", "only statements"),
        ("{{ names.__class__ }}", "unsafe"),
        ("{{ names.append(1) }}", "unsafe"),
        ("{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}", "simplify"),
        ("one\n{{ nmes | json }}", "line 2: 'nmes' is undefined; this prompt can use names, shown"),
        ('one\ntwo {{"a": 1}}', "line 2: .*raw"),
    ],
    ids=lambda source: source[:30],
)
def test_anything_else_is_refused_in_a_sentence(source, sentence):
    with pytest.raises(InputError, match=f"^briefs/prompts/p.md.*{sentence}"):
        render(source)
