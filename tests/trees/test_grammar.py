import pytest

from graftbench import GraftbenchError, Node, load_grammar, parse, serialise


def grammar_with(tmp_path, line, root="form"):
    path = tmp_path / "form.yaml"
    path.write_text(f"root: {root}\ntypes:\n  rule:\n  form:\n    {line}\n", encoding="utf-8")
    return load_grammar(path)


@pytest.mark.parametrize(
    ("line", "sentence"),
    [
        ("children: [rul]", 'did you mean "rule"?'),
        ("children: [rule, rule]", "listed twice"),
        ("tag: input", "has no end tag"),
        ("tag: textarea", "holds only text"),
        ("tag: a b", "is not a tag"),
        ("attributes: {max length: number}", "cannot name an attribute"),
        ("attributes: {name: string}", "the node's own name"),
        ("attributes: {id: string}", "the node's own id"),
        ("attributes: {childCount: number}", "a marker in views"),
        ("attributes: {maxLength: number, max-length: number}", 'the attribute "maxLength"'),
        ("attributes: {size: {type: number, examples: [true]}}", "true is not a number"),
        ("attributes: {" + ", ".join(f"a{n}: json" for n in range(101)) + "}", "at most 100"),
    ],
    ids=lambda value: value[:30],
)
def test_a_grammar_that_cannot_be_written_is_refused_with_its_line(tmp_path, line, sentence):
    with pytest.raises(GraftbenchError, match=r"form\.yaml\D+5\b") as error:
        grammar_with(tmp_path, line)
    assert sentence in str(error.value)


def test_an_undeclared_root_gets_a_suggestion(tmp_path):
    with pytest.raises(GraftbenchError, match=r'form\.yaml\D+1\b.*did you mean "form"\?'):
        grammar_with(tmp_path, "children: [rule]", root="Form")


@pytest.mark.parametrize("format", ["json", "html"])
def test_unusual_attribute_names_round_trip(tmp_path, format):
    grammar = grammar_with(tmp_path, "attributes: {URL: string, größe: number, aria-label: json}")
    tree = Node("form", attributes={"URL": "a", "größe": 2, "aria-label": None})
    assert parse(serialise(tree, grammar, format), grammar, format) == tree
