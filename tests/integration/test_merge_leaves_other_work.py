"""A merge never overwrites, stages or records uncommitted work."""

from pathlib import Path

import pytest

import scenario_ledger as sl
from branching import FolderSuite, Team, append, case, commit, fork, git, rebuild_all, write_tools
from support import LEDGER, fails, query, snapshot

SUITES = {"evals/one.yaml": case("a"), "evals/two.yaml": case("b"), "other.yaml": case("c")}


def diverge():
    """Both sides add to evals/one.yaml."""
    fork(
        SUITES,
        lambda: append("evals/one.yaml", case("f")),
        lambda: append("evals/one.yaml", case("m")),
    )


def recorded_keys():
    return {key for (key,) in query("SELECT key FROM scenarios")}


def assert_refused(path, *other):
    before = snapshot(".")
    with fails("uncommitted_work", f"`{path}`"):
        sl.merge(*other)
    assert snapshot(".") == before


IN_THE_WAY = {
    "evals/two.yaml": lambda path: append(path, case("draft")),
    "evals/new.yaml": lambda path: path.write_text(case("draft")),
    "evals/copy.yaml": lambda path: path.write_text(case("b")),
    "tools.txt": lambda path: append(path, "draft\n"),
    "scenario-ledger.toml": lambda path: append(path, "max-drops = 9\n"),
}


@pytest.mark.parametrize("path", IN_THE_WAY)
def test_work_that_the_rebuild_would_read_is_refused_by_name(path):
    diverge()
    IN_THE_WAY[path](Path(path))
    git("merge", "feature", ok=False)
    assert_refused(path)


def test_a_deleted_file_is_work_too():
    diverge()
    Path("evals/two.yaml").unlink()
    git("merge", "feature", ok=False)
    assert_refused("evals/two.yaml")


@pytest.mark.parametrize("deleted", [False, True], ids=["edited", "deleted and written again"])
def test_a_file_that_git_merged_cleanly_takes_no_edit_until_it_is_added(deleted):
    two = Path("evals/two.yaml")
    on_feature = two.unlink if deleted else lambda: append(two, case("f"))
    fork(SUITES, on_feature, lambda: append("evals/one.yaml", case("m")))
    git("merge", "feature", ok=False)
    with two.open("a") as file:
        file.write(case("draft"))
    assert_refused(two)
    git("add", two)
    assert sl.merge().suites[0].added == ["draft"]


def test_a_tool_list_that_git_merged_cleanly_takes_no_edit():
    fork(SUITES, lambda: write_tools("quote"), lambda: append("evals/one.yaml", case("m")))
    git("merge", "feature", ok=False)
    write_tools("quote", "find")
    assert_refused("tools.txt")


class TestAFileThatGitIgnores:
    LOCAL = Path("evals/local.yaml")

    @pytest.fixture(autouse=True)
    def ignoring(self):
        Path(".gitignore").write_text("local.*\n")

    def test_its_cases_are_not_recorded(self):
        diverge()
        self.LOCAL.write_text(case("private"))
        assert_refused(self.LOCAL, "feature")
        git("merge", "feature", ok=False)
        assert_refused(self.LOCAL)
        git("add", "--force", self.LOCAL)
        assert sl.merge().suites[0].added == ["private"]

    def test_one_that_is_on_record_or_has_no_cases_is_not_in_the_way(self):
        fork(
            SUITES | {str(self.LOCAL): case("generated"), "evals/local.json": '{"mean": 1}'},
            *(lambda key=key: append("evals/one.yaml", case(key)) for key in "fm"),
        )
        git("merge", "feature", ok=False)
        assert sl.merge().suites[0].live == 5

    def test_a_scenarios_folder_is_not_recorded(self):
        team = Team([FolderSuite()]).start()
        for branch, tool in (("feature", "quote"), ("other", "refund")):
            git("checkout", "--quiet", "-b", branch, "main")
            team.lose(tool)
            commit()
        Path("deals/scenarios/find-1/local.txt").write_text("Private.")
        git("merge", "feature", ok=False)
        assert_refused("deals/scenarios/find-1")


def test_work_between_two_runs_is_not_staged_by_the_second():
    diverge()
    git("merge", "feature", ok=False)
    sl.merge()
    append("evals/one.yaml", case("draft"))
    assert_refused("evals/one.yaml")


def test_a_file_that_git_only_intends_to_add_is_untracked():
    diverge()
    git("merge", "feature", ok=False)
    Path("evals/new.yaml").write_text(case("draft"))
    git("add", "--intent-to-add", "evals/new.yaml")
    assert_refused("evals/new.yaml")


def test_a_ref_is_not_merged_by_tools_that_are_neither_committed_nor_recorded():
    diverge()
    write_tools("quote")
    assert_refused("tools.txt", "feature")
    rebuild_all()
    assert sl.merge("feature").appended == 1


def test_a_file_keeps_the_line_ends_that_git_gave_it():
    diverge()
    git("config", "core.autocrlf", "true")
    git("merge", "feature", ok=False)
    sl.merge()
    lines = Path("evals/one.yaml").read_bytes().split(b"\r\n")
    assert sorted(lines) == sorted("".join(map(case, "afm")).encode().split(b"\n"))


def test_git_add_makes_it_part_of_the_merge():
    diverge()
    append("evals/two.yaml", case("draft"))
    Path("evals/new.yaml").write_text(case("new"))
    git("merge", "feature", ok=False)
    git("add", "evals/two.yaml", "evals/new.yaml")
    assert sl.merge().suites[0].added == ["new", "draft"]
    assert Path("evals/two.yaml").read_text() == case("b") + case("draft")


def test_work_that_is_not_in_the_way_survives_an_abort():
    diverge()
    append("other.yaml", case("draft"))
    Path("evals/scores.json").write_text('{"mean": 1}')
    git("merge", "feature", ok=False)
    result = sl.merge()
    assert result.staged == [str(LEDGER), "evals/one.yaml"]
    assert result.warnings == [
        "`other.yaml` was not rebuilt, as `other.yaml` has uncommitted work."
    ]
    assert recorded_keys() == set("abcfm")
    git("merge", "--abort")
    assert Path("other.yaml").read_text() == case("c") + case("draft")
    assert Path("evals/scores.json").exists()


def test_an_uncommitted_ledger_is_not_staged():
    fork(SUITES, *(lambda k=k: append("evals/one.yaml", case(k)) for k in "fm"), rebuild=False)
    append("other.yaml", case("draft"))
    rebuild_all()
    git("merge", "feature", ok=False)
    assert_refused(LEDGER)


def test_an_edit_that_git_was_told_to_overlook_is_not_overwritten():
    def drop_and_restore():
        write_tools("quote")
        rebuild_all()
        write_tools()

    # The files do not change on the branch, but its versions come last, and end in a drop.
    files = {"evals/one.yaml": case("a") + case("b", "quote")}
    fork(files, drop_and_restore, drop_and_restore)
    git("checkout", "--quiet", "feature")
    write_tools("quote")
    rebuild_all()
    git("checkout", "evals")
    commit()
    git("checkout", "--quiet", "main")
    git("update-index", "--assume-unchanged", "evals/one.yaml")
    append("evals/one.yaml", "# Mine.\n")
    git("merge", "feature", ok=False)
    assert_refused("evals/one.yaml")


def test_a_scenarios_folder_has_work_unless_the_file_is_hidden():
    team = Team([FolderSuite()]).start()
    git("checkout", "--quiet", "-b", "feature")
    team.lose("quote")
    commit()
    git("checkout", "--quiet", "main")
    team.lose("refund")
    commit()
    secret, notes = (Path("deals/scenarios/find-1", name) for name in (".env", "notes.md"))
    secret.write_text("KEY=1")
    notes.write_text("Later.")
    git("merge", "feature", ok=False)
    assert_refused(notes)
    notes.unlink()
    sl.merge()
    assert git("ls-files", "--others").split() == [str(secret)]
    assert b"KEY=1" not in LEDGER.read_bytes()


def test_unstaged_work_on_a_staged_file_stays_out_of_a_stash_pop():
    fork(SUITES, lambda: None, lambda: None)
    append("evals/one.yaml", case("stashed"))
    rebuild_all()
    git("stash")
    append("evals/one.yaml", case("m"))
    rebuild_all()
    commit()
    append("other.yaml", case("staged"))
    git("add", "other.yaml")
    append("other.yaml", case("draft"))
    git("stash", "pop", ok=False)
    assert "other.yaml" not in sl.merge().staged
    assert "draft" not in recorded_keys()


def test_a_stashs_untracked_files_are_part_of_its_pop_but_not_an_edit_to_one():
    fork(SUITES, lambda: None, lambda: None)
    Path("evals/new.yaml").write_text(case("stashed"))
    rebuild_all()
    git("stash", "--include-untracked")
    append("evals/one.yaml", case("m"))
    rebuild_all()
    commit()
    git("stash", "pop", ok=False)
    append("evals/new.yaml", case("draft"))
    assert_refused("evals/new.yaml")
    Path("evals/new.yaml").write_text(case("stashed"))
    assert "evals/new.yaml" in sl.merge().staged
    assert query("SELECT state FROM scenarios WHERE key = 'stashed'") == [("live",)]


@pytest.mark.parametrize("work", [case("draft"), "  # A thought.\n"])
def test_a_ref_is_not_merged_over_work_that_is_neither_committed_nor_recorded(work):
    diverge()
    append("evals/two.yaml", work)
    assert_refused("evals/two.yaml", "feature")
    rebuild_all()
    sl.merge("feature")
    assert Path("evals/two.yaml").read_text() == case("b") + work


@pytest.mark.parametrize("removal_saw_it", [False, True])
def test_a_refs_removal_conflicts_with_a_comment_that_it_never_saw(removal_saw_it):
    def comment():
        append("evals/two.yaml", "  # A thought.\n")
        rebuild_all()

    def remove():
        if removal_saw_it:
            comment()
        Path("evals/two.yaml").unlink()

    fork(SUITES, remove, lambda: None)
    comment()
    if removal_saw_it:
        assert sl.merge("feature").changes[0].removed == ["b"]
    else:
        with fails("merge_conflict", "one side edited it"):
            sl.merge("feature")


@pytest.mark.parametrize("ref", [[], ["feature"]])
def test_an_edit_that_leaves_the_settings_as_they_were_is_not_in_the_way(ref):
    diverge()
    ours = Path("scenario-ledger.toml").read_text().replace("[[", "[[tool.scenario-ledger.")
    git("mv", "scenario-ledger.toml", "pyproject.toml")
    Path("pyproject.toml").write_text(f"[tool.scenario-ledger]\n{ours}")
    commit()
    append("pyproject.toml", '[project]\nversion = "2"\n')
    if not ref:
        git("merge", "feature", ok=False)
    assert sl.merge(*ref).appended == 1
    assert "pyproject.toml" in git("diff", "--name-only")


@pytest.mark.parametrize(
    ("path", "text", "added"),
    [
        ("evals/two.yaml", case("draft"), ["draft"]),
        ("evals/new.yaml", case("draft"), ["draft"]),
        ("evals/two.yaml", "\n# A draft.\n", []),
    ],
)
def test_work_since_a_failed_rebuild_is_not_recorded_by_the_next_run(path, text, added):
    def on_feature():
        append("evals/one.yaml", case("f", "quote"))
        rebuild_all()
        write_tools("quote")

    fork(
        SUITES, on_feature, lambda: (append("other.yaml", case("m")), rebuild_all()), rebuild=False
    )
    git("merge", "feature", ok=False)
    with fails("too_many_drops"):
        sl.merge(max_drops=0)
    with open(path, "a") as file:
        file.write(text)
    assert_refused(path)
    git("add", path)
    assert sl.merge().suites[0].added == added


class TestAMergeWhoseRebuildFailed:
    @pytest.fixture(autouse=True)
    def failed(self):
        """The person's edit is to a case that the merge drops, so only its ledger holds it."""
        fork(
            {"suite.yaml": case("a") + case("b", "quote") + case("c", "refund")},
            lambda: (write_tools("quote"), rebuild_all(), write_tools("quote", "refund"), commit()),
            lambda: (append("suite.yaml", case("m")), rebuild_all()),
            rebuild=False,
        )
        git("merge", "feature", ok=False)
        Path("suite.yaml").write_text(git("show", "HEAD:suite.yaml").replace("ask b", "By hand."))
        git("add", "suite.yaml")
        with fails("too_many_drops", "running it again finishes it"):
            sl.merge(max_drops=0)

    def test_it_is_finished_with_what_it_had_decided(self):
        assert [one.key for one in sl.merge().suites[0].dropped] == ["c"]
        assert sl.show("b")["prompt"] == "By hand."
        assert git("ls-files", "--unmerged", "--modified") == ""

    def test_tools_that_were_edited_since_must_be_added(self):
        write_tools("quote")
        assert_refused("tools.txt")
        git("add", "tools.txt")
        assert sl.merge().suites[0].dropped == []

    def test_it_is_forgotten_after_an_abort(self):
        git("reset", "--hard")
        git("merge", "feature", ok=False)
        sl.merge()
        assert sl.show("b")["prompt"] == "ask b"
