"""What is no part of a scenario's meaning is merged too: comments, checks, and its file."""

from pathlib import Path

import pytest

import scenario_ledger as sl
from branching import TOOLS, commit, git, start_repository, write_tools
from support import fails, query, scenario, write_harness, write_json

YAML = """\
# The first.
- name: one
  instruction: Ask.
  level: 1
  solution: [{tool: find}]
  owner: sales
- name: two
  solution: [{tool: quote}]
"""
CHECKS = Path("suite/scenarios/one/checks")


def stop(suite, on_main, on_feature):
    """Both sides rebuild with other tools, so git stops at the ledger."""
    start_repository()
    for branch, work, lost in (
        ("main", lambda: None, []),
        ("feature", on_feature, ["refund"]),
        ("main", on_main, ["discount"]),
    ):
        git("checkout", "--quiet", *(["-b"] if branch == "feature" else []), branch, ok=None)
        work()
        write_tools(*lost)
        sl.rebuild(suite, tools="tools.txt")
        commit()
    git("merge", "feature", ok=False)


def replacing(path, old, new):
    return lambda: Path(path).write_text(Path(path).read_text().replace(old, new))


@pytest.mark.parametrize("new", ["owner: sales  # For now.", "owner: support"])
def test_a_comment_and_another_change_to_its_case_are_both_kept(new):
    Path("suite.yaml").write_text(YAML)
    stop(
        "suite.yaml",
        replacing("suite.yaml", "first", "oldest"),
        replacing("suite.yaml", "owner: sales", new),
    )
    sl.merge(tools="tools.txt")
    expected = YAML.replace("first", "oldest").replace("owner: sales", new)
    assert Path("suite.yaml").read_text() == expected


def test_one_comment_edited_on_both_sides_is_a_conflict():
    Path("suite.yaml").write_text(YAML)
    stop("suite.yaml", *(replacing("suite.yaml", "first", new) for new in ("oldest", "best")))
    with fails("merge_conflict", "`one`"):
        sl.merge(tools="tools.txt")
    sl.merge(tools="tools.txt", take={"one": "branch"})
    assert Path("suite.yaml").read_text() == YAML.replace("first", "best")


def test_each_sides_checks_are_kept():
    write_harness("suite", [scenario("one", "find", sub_goals=["won"])], TOOLS, ["won"])
    stop(
        "suite",
        lambda: (CHECKS / "ours.py").write_text("ours"),
        lambda: (CHECKS / "theirs.py").write_text("theirs"),
    )
    sl.merge(tools="tools.txt")
    assert sorted(path.name for path in CHECKS.iterdir()) == ["ours.py", "theirs.py", "won.py"]


def test_a_fixed_check_against_a_deleted_scenario_is_a_conflict():
    documents = [scenario(name, "find", sub_goals=["won"]) for name in ("one", "two")]
    write_harness("suite", documents, TOOLS, ["won"])
    stop(
        "suite",
        lambda: git("rm", "-r", str(CHECKS.parent)),
        lambda: (CHECKS / "won.py").write_text("fixed"),
    )
    with fails("merge_conflict", "`one`"):
        sl.merge(tools="tools.txt")


def test_a_changed_anchor_is_no_edit_of_a_case_that_the_other_side_deleted():
    first = "- name: one\n  owner: &owner sales\n  level: 1\n  solution: [{tool: find}]\n"
    second = "- name: two\n  owner: *owner\n"
    Path("suite.yaml").write_text(first + second)
    stop("suite.yaml", replacing("suite.yaml", second, ""), replacing("suite.yaml", "sales", "it"))
    sl.merge(tools="tools.txt")
    assert Path("suite.yaml").read_text() == first.replace("sales", "it")


def test_a_check_that_was_settled_by_hand_stands():
    write_harness("suite", [scenario("one", "find", sub_goals=["won"])], TOOLS, ["won"])
    stop("suite", *(lambda text=text: (CHECKS / "own.py").write_text(text) for text in "ab"))
    with fails("merge_conflict", "`one`"):
        sl.merge(tools="tools.txt")
    (CHECKS / "own.py").write_text("both")
    sl.merge(tools="tools.txt")
    assert (CHECKS / "own.py").read_text() == "both"


def test_a_hand_edit_that_is_overruled_is_named_and_kept():
    Path("suite.yaml").write_text(YAML)
    stop("suite.yaml", lambda: None, replacing("suite.yaml", "Ask.", "Tell."))
    Path("suite.yaml").write_text(by_hand := YAML.replace("two", "second"))
    git("add", "suite.yaml")
    (warning,) = sl.merge(tools="tools.txt").warnings
    assert "the merge has `one` as the other side left it" in warning
    assert git(*warning.split("`")[-2].split()[1:]) == by_hand


def test_line_ends_that_git_converts_are_no_edit():
    write_harness("suite", [scenario("one", "discount"), scenario("two", "find")], TOOLS)
    for path in Path("suite").rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    Path(".gitattributes").write_text("suite/** text eol=crlf\n")
    stop("suite", lambda: None, replacing("suite/scenarios/one/setup.py", "pass", "return"))
    (result,) = sl.merge(tools="tools.txt").suites
    assert result.changed == []
    assert "return" in query("SELECT files FROM revisions WHERE kind = 'amended'")[-1][0]


def test_an_edit_follows_a_file_that_the_other_side_renamed():
    for name in ("one", "two"):
        write_json(f"suite/{name}.json", scenario(name, "find"))
    stop(
        "suite",
        replacing("suite/one.json", "Play", "Act"),
        lambda: git("mv", "suite/one.json", "suite/first.json"),
    )
    sl.merge(tools="tools.txt")
    assert sorted(path.name for path in Path("suite").iterdir()) == ["first.json", "two.json"]
    assert "Act the part" in Path("suite/first.json").read_text()
