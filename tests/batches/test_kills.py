"""A batch is money in flight, so no kill may lose one or make one twice."""

import random

import pytest

from tests.batches.killing import MOMENTS, killed
from tests.batches.labs import declare, open_batches, requests, run
from tests.runner.labs import RUN, SESSIONS, grades, make_lab, write

SESSION = SESSIONS.replace("count: 2, buckets: [l]", "count: 1, buckets: [s]")
TOOLS = """---
question: Do tools serve a session?
corpus: {generator: anaphora, seed: 8, options: {count: 1, buckets: [s]}}
arms: {tools: {reply: tools}}
---
Two calls for each step.
"""
BRIEFS = "t", "u"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_killed_at_20_seeded_points_no_request_is_billed_twice_and_no_reply_is_lost(cli, server, api):
    """Every batch holds requests of two runs, so a kill can also fall between their two files."""
    make_lab(SESSION)
    write("briefs/BRIEF-u.md", TOOLS)
    declare(server, api, stream=False)
    assert cli(*run(briefs=BRIEFS, out="live", batch=False)).status == 0
    once = requests(server)
    server.bill.clear()
    seeded = random.Random(api)
    moments = [*MOMENTS, *[("after", "the create")] * 2, *seeded.sample(MOMENTS, 4)]
    seeded.shuffle(moments)
    for moment in moments:
        assert killed(run(briefs=BRIEFS), *moment, passing=seeded.randrange(2)), moment
    assert cli(*run(briefs=BRIEFS)).status == 0
    assert (len(moments), requests(server), open_batches()) == (20, once, [])
    assert [grades(RUN / brief) for brief in BRIEFS] == [grades(f"live/{brief}") for brief in BRIEFS]
    assert cli("verify", RUN).status == 0
