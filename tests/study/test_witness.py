"""A registration with an outside witness, against `openssl ts`."""

import base64
import json
import random
import shutil
import subprocess
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import pytest

from graftbench import Source
from graftbench.grading.witnessing import witnessing
from graftbench.records.store import open_run
from graftbench.study.briefs import witness
from graftbench.study.briefs.fingerprint import fingerprint
from graftbench.study.briefs.load import load_study
from graftbench.study.briefs.lockfile import read_lock
from graftbench.study.briefs.timestamps import BadTimestamp, Timestamp, read_certificates
from tests.loopback import dead_url, loopback
from tests.runner.labs import EDITS, RUN, edit, flawless, make_lab, on, write
from tests.study.authority import Authority, serving

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")

BRIEF, LOCK = Path("briefs/BRIEF-t.md"), Path("briefs/BRIEF-t.lock")
FIXED = EDITS.replace("count: 6", "count: 2")
DRAWN = FIXED.replace("seed: 7", "seed: witness")
MIXED = DRAWN.replace(
    "corpus: {generator: edits, seed: witness, options: {count: 2, buckets: [s]}}",
    """sections:
  a: {corpus: {generator: edits, seed: witness, options: {count: 1, buckets: [s]}}}
  b: {corpus: {generator: edits, seed: 7, options: {count: 1, buckets: [s]}}}""",
)
OWN_GENERATOR = """from dataclasses import replace
from graftbench.bundled.corpora import edits


def generate(source, **options):
    return edits.generate(source, **options)
"""


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"), "rsa")


@pytest.fixture(scope="module")
def another(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("another"), "ec")


@pytest.fixture
def register(cli, authority):
    def witnessed(*more, by=authority):
        with serving(by) as url:
            return cli("register", "t", "--witness", url, *more)

    return witnessed


def run(cli, *more):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for arguments in (("init", "-q"), ("add", "-A"), (*who, "commit", "-qm", "Register")):
        subprocess.run(["git", *arguments], check=True)
    with loopback(flawless) as server:
        return cli(*on(server, *more, exploratory=False))


def change_witness(**changes):
    lock = json.loads(LOCK.read_text())
    LOCK.write_text(json.dumps(lock | {"witness": lock["witness"] | changes}))


def fails(result, words, status=1):
    assert (result.status, result.err.count("\n")) == (status, 1) and words in result.err, result


@pytest.mark.parametrize(
    ("brief", "standing"),
    [(FIXED, "witnessed"), (DRAWN, "tasks drawn after the witness"), (MIXED, "witnessed")],
    ids=["fixed", "drawn", "mixed"],
)
def test_a_witnessed_run_verifies_under_its_authority_and_no_other(
    cli, register, authority, another, brief, standing
):
    make_lab(brief)
    assert register().status == 0 and run(cli).status == 0
    result = cli("verify", RUN, "--trust", authority.root, "--json").json
    assert {check["status"] for check in result["checks"]} == {"ok"} and result["standing"] == "confirmatory"
    assert (result["witness"]["standing"], result["witness"]["signature_checked"]) == (standing, True)
    fails(cli("verify", RUN, "--trust", another.root), "not signed under any of the trusted certificates")
    unchecked = cli("verify", RUN)
    assert unchecked.status == 0 and "skipped witness" in unchecked.out and "--trust" in unchecked.out
    assert witnessing(open_run(RUN)).standing == standing


def test_openssl_accepts_the_token_for_the_statement_that_the_docs_describe(cli, register, another):
    make_lab(DRAWN)
    register(by=another)
    lock = json.loads(LOCK.read_text())
    stamp = lock.pop("witness")
    lock["hashes"] = {k: v for k, v in lock["hashes"].items() if k not in ("tasks/main", "requests/main")}
    signed = json.dumps(lock | {"drawn": stamp["drawn"]}, sort_keys=True, separators=(",", ":"))
    (another.folder / "statement").write_text(signed)
    (another.folder / "token").write_bytes(base64.b64decode(stamp["token"]))
    assert b"Verification: OK" in another.openssl("ts -verify -data statement -in token -CAfile root.pem")


def test_with_no_witness_a_run_is_self_asserted_and_fails_a_demand_for_one(cli, authority):
    make_lab(FIXED)
    cli("register", "t")
    run(cli)
    assert "is self-asserted" in cli("verify", RUN).out
    fails(cli("verify", RUN, "--trust", authority.root), "only its author's clock")
    fails(cli("verify", RUN, "--trust", "models.yaml"), "holds no certificate", 2)


def swap_token(register):
    honest = LOCK.read_text()
    LOCK.unlink()
    edit(BRIEF, "at_least: 50", "at_least: 40")
    register()
    other = json.loads(LOCK.read_text())["witness"]
    edit(BRIEF, "at_least: 40", "at_least: 50")
    LOCK.write_text(honest)
    change_witness(token=other["token"])


def change_seed(register):
    """With the hashes of the tasks mended to match."""
    change_witness(seed=7)
    LOCK.write_text(json.dumps(json.loads(LOCK.read_text()) | {"hashes": fingerprint(load_study("t"))}))


FORGERIES = {
    "is for another lock": swap_token,
    "the seed is not the one": change_seed,
    "time is not the one": lambda _: change_witness(time="2020-01-01T00:00:00Z"),
    "not an RFC 3161 timestamp": lambda _: change_witness(token="AAAA"),
}


@pytest.mark.parametrize(("words", "forge"), FORGERIES.items(), ids=FORGERIES)
def test_a_forged_lock_is_refused_by_run_and_fails_verify(
    cli, register, authority, monkeypatch, words, forge
):
    make_lab(DRAWN)
    register()
    forge(register)
    fails(run(cli), words)
    monkeypatch.setattr("graftbench.study.briefs.lock.witness_fault", lambda lock: None)
    with loopback(flawless) as server:
        assert "confirmatory" in cli(*on(server, exploratory=False)).out
    fails(cli("verify", RUN, "--trust", authority.root), words)
    fails(cli("verify", RUN), words)
    assert witnessing(open_run(RUN)).standing == "self-asserted"


def test_tasks_of_the_authors_choosing_fail_beside_an_honest_token(cli, register, authority, monkeypatch):
    make_lab(DRAWN)
    with monkeypatch.context() as forger:
        source = "graftbench.study.briefs.generation.Source"
        forger.setattr(source, lambda grammar, seed, *rest: Source(grammar, seed + 1, *rest))
        assert register().status == 0 and run(cli).status == 0
    fails(cli("verify", RUN, "--trust", authority.root), "not those that the witness's seed gives")


def test_calls_that_precede_the_witness_fail(cli, register, monkeypatch):
    make_lab(FIXED)
    register()
    run(cli)
    monkeypatch.setattr("graftbench.grading.witnessing.CLOCK_SKEW", timedelta(minutes=-5))
    fails(cli("verify", RUN), "the calls began before")


def test_a_run_that_departs_from_a_witnessed_lock_is_self_asserted(cli, register, authority):
    make_lab(DRAWN)
    register()
    edit(BRIEF, "at_least: 50", "at_least: 40")
    run(cli, "--exploratory")
    assert cli("verify", RUN, "--json").json["witness"]["standing"] == "self-asserted"
    fails(cli("verify", RUN, "--trust", authority.root), "departs from the lock")


def test_a_labs_own_generator_and_documents_are_signed_and_needed_to_verify(cli, register, authority):
    make_lab(DRAWN.replace("generator: edits", "generator: own, documents: corpora/page.json"))
    write("corpora/own.py", OWN_GENERATOR)
    pages = [json.dumps(task.tree.to_data()) for task in load_study("H").study.tasks["main"][:2]]
    write("corpora/page.json", pages[0])
    assert register().status == 0 and run(cli).status == 0
    assert cli("verify", RUN, "--trust", authority.root).status == 0
    write("corpora/page.json", pages[1])
    fails(cli("verify", RUN), "corpora/page.json is not what was registered")
    write("corpora/own.py", "raise SystemExit('this must not be run')")
    fails(cli("verify", RUN), "corpora/own.py is not the one that was registered")


def test_a_generator_that_ignores_the_seed_cannot_claim_drawn_tasks(cli, register):
    make_lab(DRAWN.replace("generator: edits", "generator: own"))
    write(
        "corpora/own.py",
        OWN_GENERATOR.replace("edits.generate(source", "edits.generate(replace(source, seed=1)"),
    )
    fails(register(), "same tasks whatever the seed")
    assert not LOCK.exists()


def test_a_drawn_seed_can_be_rehearsed_but_not_registered_without_a_witness(cli):
    make_lab(DRAWN)
    assert cli("run", "t", "--model", "reader").status == 0
    fails(cli("register", "t"), "--witness URL", 2)
    assert not LOCK.exists()
    edit(BRIEF, "seed: witness", "seed: witnes")
    fails(cli("register", "t"), '"witness"', 2)


def test_an_amendment_needs_a_new_token_which_signs_the_old_one_and_draws_new_tasks(cli, register, another):
    make_lab(DRAWN)
    register()
    first, tasks = read_lock(BRIEF), load_study("t").study.tasks
    assert "unchanged" in register().out and "unchanged" in cli("register", "t").out
    edit(BRIEF, "at_least: 50", "at_least: 40")
    fails(cli("register", "t", "--amend", "A typo"), "--witness URL", 2)
    assert read_lock(BRIEF) == first
    assert register("--amend", "A typo", by=another).status == 0
    amended = read_lock(BRIEF)
    assert amended.amendments[0].earlier.witness == first.witness and load_study("t").study.tasks != tasks
    assert "the tasks were drawn again" in amended.amendments[0].changes
    assert run(cli).status == 0 and cli("verify", RUN, "--trust", another.root).status == 0
    assert "another lock" in witness.witness_fault(amended.model_copy(update={"amendments": ()}))


def test_a_lock_can_gain_a_witness_but_after_data_only_by_an_amendment(cli, register):
    make_lab(FIXED)
    cli("register", "t")
    plain = LOCK.read_text()
    assert register().status == 0 and read_lock(BRIEF).witness and not read_lock(BRIEF).amendments
    LOCK.write_text(plain)
    run(cli)
    fails(register(), "--amend")
    assert register("--amend", "Late").status == 0 and read_lock(BRIEF).amendments[0].had_data
    assert witnessing(open_run(RUN)).standing == "self-asserted"


def test_an_authority_that_fails_gets_one_sentence_and_leaves_no_lock(cli, authority, monkeypatch):
    make_lab(FIXED)
    asking = "ts -query -data tsa.cnf -cert -"
    answers = [
        (lambda _: b"<html>Hello</html>", 200, "not an RFC 3161 timestamp"),
        (lambda _: b"", 200, "not an RFC 3161 timestamp"),
        (lambda query: authority(query)[:-9], 200, "not an RFC 3161 timestamp"),
        (lambda _: b"0" * 300_000, 200, "far more than"),
        (lambda _: authority(authority.openssl(asking + "sha256")), 200, "another request"),
        (lambda _: authority(authority.openssl(asking + "sha1")), 200, "a refusal"),
        (authority, 503, "status 503"),
    ]
    for answer, status, words in answers:
        with serving(answer, status) as url:
            fails(cli("register", "t", "--witness", url), words, 2)
    down = cli("register", "t", "--witness", dead_url() + "?key=secret")
    fails(down, "cannot be reached", 2)
    monkeypatch.setattr(witness, "CLOCK_SKEW", timedelta(minutes=-5))
    with serving(authority) as url:
        fails(cli("register", "t", "--witness", url), "this machine's clock", 2)
    assert "secret" not in down.err and not LOCK.exists()


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1", "ftp://127.0.0.1/", "http://[", "http://", "http://127.0.0.1:99999"]
)
def test_what_is_no_address_is_refused_before_anything_is_sent(cli, monkeypatch, url):
    make_lab(FIXED)
    monkeypatch.setattr("graftbench.study.briefs.timestamps._post", lambda *_: pytest.fail("sent"))
    fails(cli("register", "t", "--witness", url), "not an HTTP address", 2)


def test_a_key_in_the_authoritys_address_is_not_stored(cli, authority):
    make_lab(FIXED)
    with serving(authority) as url:
        result = cli("register", "t", "--witness", url.replace("//", "//me:secret@") + "/secret?key=secret")
    assert result.status == 0 and "secret" not in LOCK.read_text() + result.out


def test_no_change_to_a_token_that_still_verifies_gives_another_seed_or_time(cli, register, authority):
    make_lab(DRAWN)
    register()
    lock, rng, trusted = read_lock(BRIEF), random.Random(7), read_certificates(authority.root)
    honest, accepted = Timestamp.parse(base64.b64decode(lock.witness.token)), 0
    for place in range(0, len(honest.der), 3):
        der = bytearray(honest.der)
        der[place] ^= 1 << rng.randrange(8)
        with suppress(BadTimestamp):
            changed = Timestamp.parse(bytes(der))
            changed.check_signature(witness.statement(lock, lock.witness.drawn), trusted)
            assert (changed.signature, changed.time) == (honest.signature, honest.time)
            accepted += 1
    assert 0 < accepted < len(honest.der) / 3  # The certificates that travel with it are not signed.
