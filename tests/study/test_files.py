import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graftbench.core.errors import InputError
from graftbench.core.schema import Strict
from graftbench.study.files.text import read_text, write_text
from graftbench.study.files.yaml import parse_yaml

TEXT = "label: Café “déjà” – 5 €\nnext: line\n"  # noqa: RUF001


@pytest.mark.parametrize(
    "raw",
    [
        *(TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        TEXT.encode("cp1252"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
    ],
)
def test_text_reads_the_same_however_it_was_saved(tmp_path, raw):
    (tmp_path / "file").write_bytes(raw)
    assert read_text(tmp_path / "file") == TEXT


@pytest.mark.parametrize(
    ("raw", "sentence"),
    [
        ("a: 1\ntitle: Привет мир, как дела\n".encode("cp1251"), "line 2: this is not UTF-8"),
        (b"PK\x03\x04\x14\x00\x06\x00\x08\x00\x21\x21\x21\x21\x21\x21\x21\x21", "is not a text file"),
        (b"x" * 101, "larger than the limit"),
    ],
)
def test_text_that_could_be_misread_is_refused(tmp_path, raw, sentence):
    (tmp_path / "file").write_bytes(raw)
    with pytest.raises(InputError, match=sentence):
        read_text(tmp_path / "file", limit=100)


@pytest.mark.parametrize(
    ("raw", "reading"),
    [
        (TEXT.encode("cp1252"), "cp1252, which gives 'Café'"),
        ("a\nшлюз".encode("cp1251"), "cp1252, which gives 'øëþç'"),
        ("name: café\n".encode() + "other: café\n".encode("cp1252"), "cp1252, which gives 'cafÃ©'"),
        (TEXT.encode("utf-16-le"), "utf-16-le, which gives 'Café'"),
        (TEXT.encode("utf-16"), None),
        (TEXT.encode("utf-8-sig"), None),
    ],
)
def test_a_guessed_encoding_is_announced_once_with_a_word_to_check(tmp_path, caplog, raw, reading):
    (path := tmp_path / "file").write_bytes(raw)
    read_text(path)
    read_text(path)
    said = f"{path} is not UTF-8, and was read as {reading}; if that is wrong, save it as UTF-8."
    assert caplog.messages == ([said] if reading else [])


@pytest.mark.parametrize(
    ("declared", "saved", "title"),
    [
        ("iso-8859-2", "iso-8859-2", "Łódź, Žluťoučký"),
        ("windows-1251", "cp1251", "Привет мир"),
        ("Shift_JIS", "shift_jis", "日本語のテキスト"),
        ("ISO-8859-1", "cp1252", "“5 €”"),
        ("iso-8859-2", "utf-8", "Łódź"),
    ],
)
def test_html_that_is_not_unicode_is_read_as_it_declares(tmp_path, declared, saved, title):
    page = f'<html><head><meta charset="{declared}"></head><body><p data-title="{title}"></p></body></html>'
    (tmp_path / "page.html").write_bytes(page.encode(saved))
    assert read_text(tmp_path / "page.html") == page


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write_text(tmp_path / "file", "old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_text(tmp_path / "file", "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("file", "old")]


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *((word, word) for word in ("16:9", "off", "no", "010", "1_000", "2026-01-02", ".inf", "1e999", "=")),
        ("[16:9, 4:3]", ["16:9", "4:3"]),
        ("1e3", 1000),
        ("0.5", 0.5),
        ("TRUE", True),
        ("'true'", "true"),
        ("", None),
        ("9007199254740993", 9007199254740993),
        ("{1: a, true: b}", {"1": "a", "true": "b"}),
        ("[&a {x: 1, y: 2}, {y: 3, <<: *a}]", [{"x": 1, "y": 2}, {"x": 1, "y": 3}]),
    ],
)
def test_yaml_means_what_was_typed(typed, value):
    found = parse_yaml(f"key: {typed}\n", "f").data["key"]
    assert (found, type(found)) == (value, type(value))


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 35))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("a: 1\nb: 2\na: 3\n", 'line 3: "a" is given twice, first on line 1'),
        ("a:\n\tb: 1\n", "line 2: YAML cannot be indented with a tab"),
        ("a:\n\xa0\xa0b: 1\n", "line 2: YAML cannot be indented with a no-break space"),
        ("a:\xa01\nb: 2\n", "line 1: a no-break space follows the colon"),
        ("```yaml\na: 1\n```\n", "line 1: this is a Markdown fence"),
        ("a: 1\nb: this: that\n", "line 2: .* put quotes around text"),
        ("a: [1, 2\nb: 3\n", "line 1: a bracket or quote that opens here is not closed"),
        ("a: 1\nb:2\nc: 3\n", "line 2: .* a colon and a space"),
        ('a: "C:\\Users"\n', "line 1: a backslash"),
        ("a: 1\nb: é\x07\n", "line 2: .* U.0007"),
        ("a: !!python/object:os.system x\n", "line 1: tags are not read"),
        ("a: &a [*a]\n", "line 1: .* names no earlier anchor"),
        ("a: 1\n---\nb: 2\n", "line 2: a second document"),
        ("a: " + "[" * 100_000, "line 1: this is nested more than 40"),
        (TOWER, "line 40: this is nested more than 40"),
        (BOMB, "line 15: with its aliases spelt out"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 50}]", "line 2: with its aliases spelt out"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml_is_one_sentence_with_its_line(text, sentence):
    with pytest.raises(InputError, match=f"^f, {sentence}"):
        parse_yaml(text, "f")


class Shape(Strict):
    version: str = ""
    names: tuple[str, ...] = ()
    on: bool = True


def test_a_value_is_read_as_the_type_that_its_key_wants():
    found = parse_yaml("version: 1.10\nnames: 007\non: off\n", "f").validated(Shape)
    assert (found.version, found.names, found.on) == ("1.10", ("007",), False)


def test_a_list_without_brackets_is_not_taken_for_one_name():
    with pytest.raises(InputError, match=r"line 1: names is .*; make it a list"):
        parse_yaml("names: a, b\n", "f").validated(Shape)


@given(st.lists(st.sampled_from([*"[]{}:,-&*!|>'\"#?%\t\n a1", "names", "<<", ": ", "\n  "]), max_size=25))
def test_no_yaml_raises_anything_but_a_sentence(pieces):
    try:
        assert isinstance(parse_yaml("".join(pieces), "f").validated(Shape), Shape)
    except InputError as error:
        assert str(error).startswith("f, line ")
