"""Every syntax, dialect and place, through a merge and an adoption."""

import pytest
import yaml

import scenario_ledger as sl
from branching import TOOLS, commit, git, start_repository, write_tools
from suite_kinds import KINDS, Case
from support import keys, query, write_contract

every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)

A, B, C, D = (
    Case(name, [tool], prompt)
    for name, tool, prompt in (
        ("b-find", "find", "Look up the deal that was signed last week"),
        ("d-quote", "quote", "Send the customer a price for ten seats"),
        ("f-discount", "discount", "Take a tenth off for a loyal buyer"),
        ("h-refund", "refund", "Give back what was paid twice in March"),
    )
)
OURS = Case("c-ours", ["discount"], "Halve it for a charity")
THEIRS = Case("g-theirs", ["quote"], "What would a whole year cost")


def edited(case, words):
    return case._replace(prompt=f"{case.prompt} {words}")


def rebuild(kind, *missing):
    write_tools(*missing)
    return sl.rebuild(kind.suite(), tools="tools.txt")


def write(kind, *cases):
    kind.write(list(cases))
    if kind.name == "harness":  # its tools come from the list that every kind shares
        write_contract(kind.path, TOOLS)


def contents(kind):
    """The bytes, unless the writer wraps a case's lines by what comes before it."""
    files = kind.snapshot()
    return [*map(yaml.safe_load, files.values())] if kind.name.endswith("flow") else files


def diverge(kind, main, feature):
    """Each side is its cases, and the tools that it loses."""
    start_repository()
    write(kind, A, B, C, D)
    rebuild(kind)
    commit()
    git("branch", "feature")
    for branch, (cases, missing) in (("feature", feature), ("main", main)):
        git("checkout", "--quiet", branch)
        write(kind, *cases)
        rebuild(kind, *missing)
        commit()


def assert_all_comes_back(kind, *cases):
    git("commit", "--no-edit")
    assert git("status", "--porcelain") == ""
    rebuild(kind)
    merged = contents(kind)
    write(kind, *cases)
    assert merged == contents(kind)
    assert query("SELECT count(*) FROM scenarios") == [(len(cases),)]


@every_kind
@pytest.mark.parametrize("onto", ["main", "feature"])
def test_a_merge_keeps_each_sides_bytes_and_order(kind, onto):
    a, b = edited(A, "today"), edited(B, "again")
    diverge(kind, ([a, OURS, B, C, D], ["discount"]), ([A, b, C, THEIRS, D], ["quote"]))
    git("merge", "feature", ok=False)
    (result,) = sl.merge(onto=onto, tools="tools.txt").suites
    assert (result.live, result.still_dropped, result.removed) == (2, 4, [])
    assert_all_comes_back(kind, a, OURS, b, C, THEIRS, D)


@every_kind
def test_a_merge_with_a_side_that_dropped_everything(kind):
    c = edited(C, "soon")
    diverge(kind, ([A, B, C, D], TOOLS), ([A, B, c, THEIRS, D], []))
    git("merge", "feature", ok=False)
    assert sl.merge(tools="tools.txt").suites[0].still_dropped == 5
    assert_all_comes_back(kind, A, B, c, THEIRS, D)


@every_kind
def test_a_conflict_is_settled_by_taking_a_side(kind):
    ours, theirs = edited(D, "now"), edited(D, "later")
    diverge(kind, ([A, B, C, ours], []), ([A, B, C, theirs], ["refund"]))
    git("merge", "feature", ok=False)
    with pytest.raises(sl.Refused) as refusal:
        sl.merge(tools="tools.txt")
    key = refusal.value.message.split("`")[1]
    sl.merge(tools="tools.txt", take={key: "branch"})
    assert_all_comes_back(kind, A, B, C, theirs)


@every_kind
def test_an_adopted_drop_comes_back_byte_for_byte(kind):
    start_repository()
    b = edited(B, "again")
    for cases, missing in (([A, B, C], []), ([A, b, C], []), ([A, C], ["quote"])):
        write(kind, *cases)
        write_tools(*missing)
        commit()
    result = sl.adopt(kind.suite(), tools="tools.txt")
    assert (result.versions, len(result.dropped), result.removed) == (3, 1, [])
    assert keys(rebuild(kind).restored) == keys(result.dropped)
    restored = contents(kind)
    write(kind, A, b, C)
    assert restored == contents(kind)
