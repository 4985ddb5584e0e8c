"""Wherever a quick path stands beside a careful one, the two must agree."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from graftbench.core.canonical import pretty
from graftbench.gateway.bodies import encoded
from graftbench.gateway.decoding import decode
from graftbench.gateway.streams import events_of
from graftbench.records.journal.chain import Line, encode, encode_record

TEXT = st.text(st.characters(max_codepoint=127)) | st.text() | st.just("half \ud83d")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e300, 1e300) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(VALUES.map(lambda value: json.dumps(value).encode()) | st.binary(), min_size=1, max_size=4))
@example([b" padded ", b"", b"a\xe2\x80\xa8b\x0bc", b"\xe2\x80", b"[DONE]"])
@example([b"{}", b"[" * 64 + b"]" * 64, b"[DONE]"])
@example([b"[" * 65 + b"]" * 65])
@example([b"[1,\n2]"])
def test_a_stream_reads_the_same_with_and_without_a_comment(events):
    plain = b"".join(b"data: %s\n\n" % event for event in events)
    assert events_of(plain) == events_of(b": comment\n\n" + plain)


@given(VALUES | st.integers(-(2**70), 2**70))
@example([2**64 - 1, 2**64, -(2**63), -(2**63) - 1])
def test_a_value_reads_the_same_beside_one_that_needs_mending(value):
    text = json.dumps(value)
    assert repr(decode(f"[{text}, null]")) == repr(decode(f"[{text}, NaN]"))


@given(st.dictionaries(TEXT, TEXT) | VALUES)
@example({"content": "".join(map(chr, range(127)))})
@example({"content": "\x7f"})
def test_the_bytes_that_name_a_message_are_the_standard_librarys(value):
    assert encode(value) == json.dumps(value, separators=(",", ":")).encode()


@given(VALUES)
def test_a_record_is_one_ascii_line_that_reads_back(value):
    data = encode_record({"kind": value})
    assert data.isascii() and b"\n" not in data
    assert Line(1, 0, "", data[1:] + b"\n").parse() == json.loads(data) == {"kind": value}


@given(VALUES)
def test_a_request_loses_nothing_but_half_characters(value):
    whole = json.loads(json.dumps(value, ensure_ascii=False).replace("\ud83d", "\ufffd"))
    assert json.loads(encoded({"value": value}).decode()) == {"value": whole}


@given(st.dictionaries(TEXT | st.integers(0, 20).map(str), VALUES))
@example({"a": [1.0, 1e21, 1e-7, 2**53 + 1], "b": {"2": 0, "1": 0}})
@example({"a": "".join(map(chr, range(300))) + "\u2028", "b": [[], {}, float("nan"), 10**14]})
def test_a_tree_is_printed_the_same_beside_a_fraction(value):
    with_fraction = pretty({"value": value, "last": 0.5})
    assert pretty({"value": value, "last": 5}) == with_fraction.removesuffix("0.5\n}") + "5\n}"
