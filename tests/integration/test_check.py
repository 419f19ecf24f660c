"""The CI gate, and the warning about rewritten scenarios."""

import scenario_ledger as sl
from support import LEDGER, TOOLS, Project, fails, keys, scenario, snapshot, tool, without

CHANGED = [*without("discount"), tool("discount", "rate")]


def check(project, tools=TOOLS, **options):
    before = snapshot(".")
    result = sl.check(project.path, tools=tools, **options)
    assert snapshot(".") == before
    return result


def test_edits_and_additions_pass(project):
    project.add(scenario("new", "find"))
    assert check(project).ok


def test_a_due_drop_or_restore_fails_with_the_command_that_settles_it(project):
    (finding,) = check(project, without("discount")).findings
    assert finding.message == "2 scenarios would be dropped: `small`, `big`."
    assert finding.command == "scenario-ledger rebuild suite.json"
    project.rebuild(without("discount"))
    assert check(project, without("discount")).ok
    assert "would be restored" in check(project).findings[0].message


def test_a_dropped_scenario_put_back_by_a_merge_fails(project):
    original = project.read()
    project.rebuild(without("discount"))
    project.write(*original)
    assert not check(project, without("discount")).ok


def test_a_refusal_is_raised(project):
    project.rebuild(without("discount"))
    project.add(scenario("small", "find"))
    with fails("scenario_key_retired"):
        check(project)


def test_a_restore_that_already_failed_against_these_tools_only_warns(project):
    project.rebuild(without("discount"))
    assert not check(project, CHANGED).ok
    project.rebuild(CHANGED)
    result = check(project, CHANGED)
    assert result.ok
    assert "already failed" in result.warnings[0]
    assert not check(project, [*CHANGED, "other"]).ok


def test_a_failed_proof_stands_until_a_prover_says_otherwise(project):
    project.rebuild(without("discount"))
    project.rebuild(prove=lambda candidate: "no")
    assert check(project).ok
    assert check(project, prove=lambda candidate: "no, in other words").ok
    assert not check(project, prove=lambda candidate: True).ok


def test_a_failed_proof_is_not_trusted_once_the_tools_change(project):
    project.rebuild(without("discount"))
    project.rebuild(prove=lambda candidate: "no")
    result = check(project, [*TOOLS, "other"])
    assert (keys(result.restored), result.restore_failed) == (["small", "big"], [])


def test_with_no_ledger_it_says_so_and_creates_none():
    project = Project("suite.json")
    project.write(scenario("a", "find"))
    assert "no record of `suite.json`" in check(project).warnings[0]
    assert not LEDGER.exists()


def test_a_rewrite_under_a_new_key_is_named_and_its_advice_keeps_the_history(project):
    asks = "Ask for a tenth off the harbour crane lease, because a rival has quoted less."
    project.edit("small", instruction=asks)
    project.rebuild()
    project.rebuild(without("discount"))
    rewrite = scenario("rebate", "find", instruction=asks.replace("Ask", "Beg"))
    project.add(rewrite, scenario("unrelated", "find", ("quote", {"percent": 5})))
    for result in (check(project, without("discount")), project.rebuild(without("discount"))):
        assert [(pair.key, pair.dropped_key) for pair in result.lookalikes] == [("rebate", "small")]
        assert "`scenario-ledger restore suite.json small`" in result.warnings[0]
    project.edit("rebate", scenario_key="small")
    sl.restore(project.path, "small")
    assert (sl.history("small").state, sl.history("small").number) == ("live", 2)
