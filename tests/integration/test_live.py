"""`live`, and `check --require-coverage`: two questions about the suites with today's tools."""

from pathlib import Path

import pytest

import lagging
import scenario_ledger as sl
from suite_kinds import KEPT_KINDS, KINDS, Case
from support import LEDGER, cli, cli_json, fails, scenario, write_json

CASES = [Case("one", ["tool_a"], "Where is my order"), Case("two", ["tool_b"], "Refund the kettle")]
BOTH = ["tool_a", "tool_b"]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_a_copy_has_only_the_live_cases(kind):
    suite, key_of = kind.write(CASES), kind.keys(CASES)
    sl.rebuild(suite, tools=BOTH)
    before = kind.snapshot(), Path(LEDGER).read_bytes()
    copy = Path("copy" + Path(kind.path).suffix * (len(kind.files()) == 1))
    found = sl.live(suite, tools=["tool_a"], output=copy, max_drops=0)
    assert found.live == [key_of["one"]]
    assert found.dropped == {key_of["two"]: "the agent no longer has `tool_b`"}
    assert (kind.snapshot(), Path(LEDGER).read_bytes()) == before
    if kind.name == "promptfoo-parts":
        copy /= kind.path
    copied = sl.check(sl.Suite(copy, **kind.mapping), tools=BOTH, ledger="other.db")
    assert copied.added == found.live


def test_a_copy_replaces_nothing_of_the_users():
    write_json("cases/a.json", [scenario("a", "tool_a")])
    write_json("old/a.json", [])
    for output, why in (("old", "is not empty"), ("cases", "is a suite"), ("cases/x", "inside")):
        with fails("usage", why):
            sl.live("cases", tools=BOTH, output=output)
    with fails("suite_read_only", "its cases are code"):
        sl.live(KEPT_KINDS[1].write(CASES), tools=BOTH, output="copy.py")


def test_a_case_is_live_again_with_its_tool_unless_its_proof_failed():
    kept = {"suite": KEPT_KINDS[1].write(CASES)}
    sl.rebuild(**kept, tools=BOTH)
    sl.rebuild(**kept, tools=["tool_a"])
    assert sl.live(**kept, tools=BOTH).live == ["one", "two"]
    sl.rebuild(**kept, tools=BOTH, prove=lambda candidate: "it times out")
    assert sl.live(**kept, tools=BOTH).dropped == {"two": "its restore failed: it times out"}


def test_the_command_lists_every_suite_of_a_ledger_that_lags():
    lagging.start()
    lagging.lose("find", "quote", "discount")
    assert cli("live").stdout == "refund-1\nrefund-2\n"


@pytest.mark.parametrize("record", ["from-git", "on-rebuild"])
def test_coverage_counts_all_suites_as_they_are_now(record):
    lagging.start('uncovered-ok = ["debug_*", "spare"]', record=record, suites=("evals", "more"))
    Path("tools.txt").write_text(Path("tools.txt").read_text() + "\ndebug_dump\nship\ntrack\n")
    lagging.put("shipping", "ship", suite="more")
    results = cli_json("check", "--require-coverage", expect=1)["suites"]
    (finding,) = (finding for result in results for finding in result["findings"])
    assert "needs 1 tool: `track`." in finding["message"]
    lagging.put("tracking", "track", suite="more")
    cli("check", "evals", "--require-coverage")


def test_a_dropped_case_covers_nothing():
    write_json("suite.json", [scenario("a", "tool_a", "tool_b")])
    sl.rebuild("suite.json", tools=BOTH)
    sl.rebuild("suite.json", tools=["tool_a"], on_drop="keep")
    options = {"tools": ["tool_a"], "on_drop": "keep"}
    assert sl.check("suite.json", **options).ok
    assert not sl.check("suite.json", require_coverage=True, **options).ok
