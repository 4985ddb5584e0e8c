import asyncio
import os
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from graftbench.core.chat import Request, user
from graftbench.gateway.attempts import Attempt
from graftbench.records.journal.appending import Appender
from graftbench.records.journal.chain import Line, encode
from graftbench.records.journal.files import journal_files
from graftbench.records.journal.packing import pack, unpack
from graftbench.records.journal.reading import JournalReader
from graftbench.records.journal.writing import CellWriter, Journal
from graftbench.study.cells import Cell, Shard

names = st.lists(st.sampled_from("abcde"), max_size=12)


def test_a_record_is_one_ascii_line_that_reads_back_even_with_half_a_character():
    record = {"kind": "é\n\x7f half \ud83d", "numbers": [1e-7, 1.0, 2**70]}
    data = encode(record)
    assert data == rb'{"kind":"\u00e9\n\u007f half \ud83d","numbers":[1e-07,1.0,1180591620717411303424]}'
    assert Line(1, 0, "", data[1:] + b"\n").parse() == record


@given(names, names)
def test_any_request_is_unpacked_as_it_was_packed(previous, current):
    before, now = {"messages": previous}, {"messages": current}
    assert unpack(pack(now, before), before) == now


def test_a_sliding_window_under_a_changing_system_prompt_is_one_stretch():
    packed = pack({"messages": ["S2", "c", "d", "e", "f"]}, {"messages": ["S1", "a", "b", "c", "d", "e"]})
    assert packed == {"messages": ["S2", [3, 3], "f"]}


@given(st.integers(1, 6), st.integers(1, 6), st.data())
def test_shards_overlap_exactly_when_they_share_a_task(first, second, data):
    one, other = (Shard(data.draw(st.integers(1, of)), of) for of in (first, second))
    tasks = [set(range(shard.number - 1, 60, shard.of)) for shard in (one, other)]
    assert one.overlaps(other) == bool(tasks[0] & tasks[1])


def test_a_providers_own_body_is_stored_in_linear_space_and_given_back_whole(tmp_path):
    start = {"run": "", "models": {"editor:m": "x"}, "options": {}, "follows": {}}
    journal = Journal(tmp_path, Shard(), start, paid=False)
    writer, sizes = CellWriter(journal, Cell("s", "t", "a", "", "m"), 0, ""), []
    for turn in range(1, 40):
        messages = tuple(user(f"turn {number:03} " * 50) for number in range(turn))
        wire = {"model": "m", "contents": [{"parts": [m["content"]]} for m in messages], "max_tokens": 5}
        writer.attempt(Request("editor", messages), Attempt(wire=wire, answered=True))
        sizes.append(journal.file.path.stat().st_size)
    journal.close()
    growth = [after - before for before, after in pairwise(sizes)]
    assert max(growth) - min(growth) < 10
    reading = JournalReader(journal_files(tmp_path), {"editor:m": "x"}, requests=True)
    (history,) = reading
    last = reading.values.calls(history.entries)[-1]
    assert list(last.attempts[0].wire.items()) == list(wire.items()) and last.request.messages == messages


def test_writers_share_an_fsync_and_none_goes_on_before_its_line_is_covered(tmp_path, monkeypatch):
    appender, synced = Appender(tmp_path / "j.jsonl", None), []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_size))

    async def write():
        appender.append(b'{"kind":"x"}')
        size = appender.path.stat().st_size
        await appender.sync()
        assert synced[-1] >= size

    async def main():
        await asyncio.gather(*(write() for _ in range(50)))

    asyncio.run(main())
    assert len(synced) <= 2
    appender.close()
