"""Git's own result stands where it agrees with the ledger, and main's versions never move."""

from pathlib import Path

import pytest

import scenario_ledger as sl
from branching import (
    append,
    case,
    commit,
    fork,
    git,
    rebuild_all,
    replace,
    start_repository,
    write_tools,
)
from support import fails, keys, query, snapshot

SUITE = Path("suite.yaml")
THREE = {"suite.yaml": case("a") + case("b") + case("c")}
ANCHORED = {"suite.yaml": case("a").replace("sales", "&who sales") + case("b") + case("c")}


def adding(key, path=SUITE):
    return lambda: append(path, case(key))


def assert_gits_result_stands():
    git("merge", "feature", ok=False)
    assert git("diff", "--name-only", "--diff-filter=U").split() == [".scenario-ledger.db"]
    by_git = SUITE.read_text()
    assert sl.merge().warnings == []
    assert SUITE.read_text() == by_git
    assert not any(result.appended for result in rebuild_all())


def test_one_sides_layout_and_the_others_edit_of_one_case():
    fork(
        THREE,
        lambda: (replace(SUITE, "prompt: ask a", "prompt:   'ask a'"), append(SUITE, case("f"))),
        lambda: replace(SUITE, "sales", "support"),
    )
    assert_gits_result_stands()


def test_the_order_that_git_gave():
    fork(
        THREE,
        lambda: replace(SUITE, case("a"), case("a") + case("z")),
        lambda: SUITE.write_text(case("a") + case("b") + case("c") + case("m")),
    )
    assert_gits_result_stands()


class TestAnAliasStaysAnAlias:
    NEW = case("m").replace("sales", "*who")

    def test_where_git_merged_the_file(self):
        fork(ANCHORED, lambda: replace(SUITE, "sales", "it"), lambda: append(SUITE, self.NEW))
        assert_gits_result_stands()
        assert sl.show("m")["owner"] == "it"

    @pytest.mark.parametrize("onto", ["main", "feature"])
    def test_where_git_could_not(self, onto):
        fork(
            ANCHORED,
            lambda: (replace(SUITE, "sales", "it"), append(SUITE, case("f"))),
            lambda: append(SUITE, self.NEW),
        )
        git("merge", "feature", ok=False)
        sl.merge(onto=onto)
        assert SUITE.read_text().endswith(case("f") + self.NEW)
        assert sl.show("m")["owner"] == "it"

    def test_in_a_case_that_both_sides_edited(self):
        def editing(key, old, new):
            return lambda: (replace(SUITE, old, new), append(SUITE, case(key)))

        used = self.NEW.replace("*who", "*who\n  last: 1")
        files = {"suite.yaml": ANCHORED["suite.yaml"] + used + case("z")}
        fork(files, editing("f", "ask m", "tell m"), editing("g", "last: 1", "last: 2"))
        git("merge", "feature", ok=False)
        sl.merge()
        assert used.replace("ask", "tell").replace("last: 1", "last: 2") in SUITE.read_text()


@pytest.mark.parametrize("lost", [[], ["quote"]], ids=["live", "dropped"])
def test_a_comment_against_a_deletion_is_a_conflict(lost):
    fork(
        {"suite.yaml": case("a") + case("b", "quote")},
        lambda: (replace(SUITE, "ask b", "ask b  # Why."), adding("f")(), write_tools(*lost)),
        lambda: replace(SUITE, case("b", "quote"), ""),
    )
    git("merge", "feature", ok=False)
    with fails("merge_conflict", "`b`"):
        sl.merge()


@pytest.mark.parametrize("onto", ["main", "feature"])
def test_a_dropped_case_returns_with_the_comment_that_the_other_side_gave_it(onto):
    commented = case("b", "quote").replace("ask b", "ask b  # Why.")
    fork(
        {"suite.yaml": case("a") + case("b", "quote")},
        lambda: write_tools("quote"),
        lambda: SUITE.write_text(case("m") + case("a") + commented),
    )
    git("merge", "feature", ok=False)
    sl.merge(onto=onto)
    write_tools()
    rebuild_all()
    assert SUITE.read_text() == case("m") + case("a") + commented


def test_the_comments_of_the_side_that_was_not_taken_are_printed():
    fork(
        {"suite.yaml": case("a").replace("sales", "sales  # Old.")},
        lambda: replace(SUITE, "ask a", "F  # Why F."),
        lambda: replace(SUITE, "ask a", "M  # Why M."),
    )
    git("checkout", "--quiet", "feature")
    git("rebase", "main", ok=False)
    (warning,) = sl.merge(take={"a": "trunk"}).warnings
    assert warning == "What was taken for `a` lacks these comments: `# Why F.`."


class TestACrissCross:
    def cross(self, on_feature, on_main, take=None):
        """Each branch merges the other's first commit, whose edit no rebuild saw."""
        fork(
            THREE,
            lambda: (adding("f")(), rebuild_all(), on_feature()),
            lambda: (adding("m")(), rebuild_all(), on_main()),
            rebuild=False,
        )
        main, feature = git("rev-parse", "main", "feature").split()
        for branch, other in (("feature", main), ("main", feature)):
            git("checkout", "--quiet", branch)
            git("merge", other, ok=False)
            sl.merge(onto="HEAD", take=take)
            commit()

    def go_on(self, on_feature, on_main):
        for branch, work in (("feature", on_feature), ("main", on_main)):
            git("checkout", "--quiet", branch)
            work()
            append(SUITE, case(f"late-{branch}"))
            rebuild_all()
            commit()
        git("merge", "feature", ok=False)

    def test_an_edit_that_one_side_undid_stays_undone(self):
        self.cross(lambda: replace(SUITE, "ask a", "F"), lambda: replace(SUITE, "ask b", "M"))
        self.go_on(lambda: replace(SUITE, "M", "ask b"), lambda: replace(SUITE, "F", "ask a"))
        sl.merge()
        assert SUITE.read_text().startswith(THREE["suite.yaml"])

    def test_a_key_that_each_side_settled_its_own_way_is_a_conflict(self):
        edits = (lambda new=new: replace(SUITE, "ask a", new) for new in "FM")
        self.cross(*edits, take={"a": "trunk"})
        self.go_on(lambda: None, lambda: None)
        with fails("merge_conflict", "1 conflict. `a` in suite.yaml: the branches have merged"):
            sl.merge()


@pytest.mark.parametrize(("parent", "left"), [("1", "mh"), ("2", "fh")])
def test_a_reverted_merge_keeps_the_parent_that_was_named(parent, left):
    fork(THREE, adding("f"), adding("m"))
    git("merge", "feature", ok=False)
    sl.merge()
    commit()
    adding("h")()
    rebuild_all()
    commit()
    git("revert", "--no-edit", "-m", parent, "HEAD~", ok=False)
    sl.merge()
    assert SUITE.read_text() == "".join(map(case, f"abc{left}"))


def test_markers_that_git_kept_no_copy_of_are_no_edit_until_someone_adds_a_line():
    fork(THREE, adding("f"), adding("m"))
    git("checkout", "--quiet", "feature")
    git("rebase", "--apply", "main", ok=False)
    as_left = SUITE.read_text()
    replace(SUITE, "ask a", "By hand.")
    with fails("uncommitted_work", "`suite.yaml`"):
        sl.merge()
    SUITE.write_text(as_left)
    assert sl.merge().warnings == []


class TestMovedFiles:
    def moving(self, name):
        def feature():
            adding("f")()
            rebuild_all()
            git("mv", "suite.yaml", "moved.yaml")
            replace("scenario-ledger.toml", '"suite.yaml"\n', f'"moved.yaml"\n{name}')

        fork(THREE, feature, lambda: (adding("m")(), rebuild_all()), rebuild=False)
        git("merge", "feature", ok=False)

    def test_a_suite_that_the_settings_follow(self):
        self.moving('name = "suite.yaml"\n')
        sl.merge()
        assert Path("moved.yaml").read_text() == "".join(map(case, "abcfm"))
        assert git("ls-files", "--unmerged", "--modified") == ""

    def test_a_suite_that_nothing_follows_is_refused_with_the_way_on(self):
        self.moving("")
        before = snapshot(".")
        with fails("suite_moved", "the `name` `suite.yaml`"):
            sl.merge()
        assert snapshot(".") == before
        append("scenario-ledger.toml", 'name = "suite.yaml"\n')
        git("add", "scenario-ledger.toml")
        sl.merge()
        assert Path("moved.yaml").read_text() == "".join(map(case, "abcfm"))

    def test_a_file_of_the_suite_takes_the_other_sides_cases_and_title_along(self):
        one, new = Path("evals/one.yaml"), Path("evals/a.yaml")
        fork(
            {str(one): "# Old.\n\n" + THREE["suite.yaml"], "evals/two.yaml": case("d")},
            lambda: (adding("f", one)(), one.rename(new)),
            lambda: (adding("m", one)(), replace(one, "Old", "New")),
        )
        git("merge", "feature", ok=False)
        sl.merge()
        assert new.read_text() == "# New.\n\n" + "".join(map(case, "abcfm"))
        assert not one.exists()

    def test_a_folder_takes_the_other_sides_new_file_along(self):
        def feature():
            git("mv", "evals", "cases")
            replace("scenario-ledger.toml", '"evals"\n', '"cases"\nname = "evals"\n')

        fork(
            {"evals/a.yaml": case("a")}, feature, lambda: Path("evals/m.yaml").write_text(case("m"))
        )
        git("merge", "feature", ok=False)
        sl.merge()
        assert Path("cases/m.yaml").read_text() == case("m")
        assert git("ls-files", "--unmerged", "--modified", "--others") == ""

    def test_a_file_that_one_side_deleted_keeps_what_the_other_added(self):
        files = {"evals/a.yaml": case("a"), "evals/b.yaml": case("b")}
        fork(files, Path("evals/a.yaml").unlink, adding("m", "evals/a.yaml"))
        git("merge", "feature", ok=False)
        sl.merge()
        assert Path("evals/a.yaml").read_text() == case("m")

    def test_a_new_file_on_each_side(self):
        def writing(key):
            return lambda: (
                Path(f"evals/{key}.yaml").write_text(case(key)),
                adding(key * 2, "evals/z.yaml")(),
            )

        fork({"evals/z.yaml": case("z")}, writing("f"), writing("m"))
        git("merge", "feature", ok=False)
        sl.merge()
        assert [path.read_text() for path in sorted(Path("evals").iterdir())] == [
            case("f"), case("m"), case("z") + case("ff") + case("mm"),
        ]  # fmt: skip


@pytest.mark.parametrize("line", ["origin/main", "upstream/master", "hub/develop"])
@pytest.mark.parametrize("takes_ours", [False, True])
def test_the_remotes_versions_never_move_whatever_the_local_main_says(line, takes_ours):
    """Here `feature` is what the host's main has become, and the local main has gone its way."""
    fork(THREE, adding("f"), adding("m"))
    git("update-ref", f"refs/remotes/{line}", "feature")
    git("checkout", "--quiet", "feature")
    published = query("SELECT version, hash FROM suite_versions")
    git("checkout", "--quiet", "main")
    git("merge", line, ok=False)
    if takes_ours:
        git("checkout", "HEAD", "--", ".scenario-ledger.db")
    sl.merge()
    assert query("SELECT version, hash FROM suite_versions LIMIT 2") == published


def test_several_branches_at_once_are_refused():
    fork(THREE, adding("f"), adding("m"))
    git("checkout", "--quiet", "-b", "third", "main~")
    Path("notes.md").write_text("Notes.")
    commit()
    git("checkout", "--quiet", "main")
    git("merge", "third", "feature", ok=False)
    with fails("merge_conflict", "one at a time"):
        sl.merge()


def test_a_suite_whose_cases_stay_in_place_is_left_to_git():
    files = {"suite.yaml": case("a") + case("b", "quote")}
    fork(
        files,
        lambda: (replace(SUITE, "ask a", "F"), write_tools("quote")),
        lambda: replace(SUITE, "ask a", "M"),
        settings='on-drop = "keep"',
    )
    git("merge", "feature", ok=False)
    with fails("merge_conflict", "`suite.yaml` first"):
        sl.merge()
    SUITE.write_text(settled := files["suite.yaml"].replace("ask a", "Both."))
    result = sl.merge()
    assert (result.appended, result.staged) == (1, [".scenario-ledger.db"])
    assert (SUITE.read_text(), sl.show("a")["prompt"]) == (settled, "Both.")
    write_tools()
    assert keys(rebuild_all()[0].restored) == ["b"]


def test_a_file_that_was_taken_from_one_side_and_added_is_merged_as_usual():
    fork(
        {"suite.yaml": "# Old.\n\n" + THREE["suite.yaml"]},
        lambda: (adding("f")(), replace(SUITE, "Old", "New")),
        adding("m"),
    )
    git("merge", "feature", ok=False)
    git("checkout", "--ours", SUITE)
    git("add", SUITE)
    sl.merge()
    assert SUITE.read_text() == "# New.\n\n" + "".join(map(case, "abcfm"))


def test_two_ledgers_that_lag_are_joined_and_the_suite_is_gits():
    def discarding(key):
        return lambda: (replace(SUITE, case(key, "quote"), ""), sl.discard(SUITE, key))

    def lag():
        write_tools("quote")
        rebuild_all()
        replace("scenario-ledger.toml", 'on-drop = "keep"', 'record = "from-git"')
        commit()
        git("branch", "--force", "main")
        discarding("a")()

    files = {"suite.yaml": case("a", "quote") + case("b") + case("c", "quote")}
    fork(files, lag, discarding("c"), rebuild=False, settings='on-drop = "keep"')
    git("merge", "feature", ok=False)
    assert sl.merge().staged == [".scenario-ledger.db"]
    git("commit", "--no-edit")
    assert SUITE.read_text() == case("b")
    assert [sl.history(key).state for key in "abc"] == ["removed", "live", "removed"]
    assert sl.verify().ok


def test_two_suites_in_one_file():
    def write(*keys):
        lists = ("".join(map(case, some)) for some in keys)
        SUITE.write_text("quick:\n{}slow:\n{}".format(*lists))

    def split():
        tables = (f'[[suites]]\npath = "{SUITE}"\nname = "{n}"\ncases = "{n}"\n' for n in names)
        append("scenario-ledger.toml", "".join(tables))
        write("a", "b")
        rebuild_all()
        commit()
        git("branch", "--force", "main")
        write("af", "b")

    names = "quick", "slow"
    fork({"other.yaml": case("z")}, split, lambda: write("a", "bm"))
    git("merge", "feature", ok=False)
    sl.merge()
    assert SUITE.read_text() == f"quick:\n{case('a')}{case('f')}slow:\n{case('b')}{case('m')}"


def test_a_file_that_was_settled_by_hand_stands_byte_for_byte():
    fork(THREE, adding("f"), adding("m"))
    git("merge", "feature", ok=False)
    SUITE.write_text(by_hand := f"# Title.\n\n{case('c')}# Why.\n" + "".join(map(case, "amfn")))
    (result,) = sl.merge().suites
    assert (SUITE.read_text(), result.added, result.removed) == (by_hand, ["n"], ["b"])


def test_a_key_that_git_put_in_twice_is_there_once():
    fork(THREE, lambda: SUITE.write_text(case("n") + THREE["suite.yaml"]), adding("n"))
    git("merge", "feature", ok=False)
    sl.merge()
    assert sorted(SUITE.read_text().split("- ")) == sorted("".join(map(case, "abcn")).split("- "))


def test_a_suite_in_code_is_left_to_git():
    def function(name, tool):
        return f'@pytest.mark.needs("{tool}")\ndef test_{name}():\n    run("Ask {name}.")\n\n\n'

    code = Path("test_agent.py")
    start_repository()
    Path("scenario-ledger.toml").write_text(f'tools = "tools.txt"\n[[suites]]\npath = "{code}"\n')
    for branch, text, lost in (
        ("main", function("a", "find"), []),
        ("feature", function("f", "quote") + function("a", "find"), ["quote"]),
        ("main", function("a", "find") + function("m", "refund"), []),
    ):
        git("checkout", "--quiet", *["-b"] * (branch == "feature"), branch, ok=None)
        code.write_text(text)
        write_tools(*lost)
        rebuild_all()
        commit()
    git("merge", "feature", ok=False)
    by_git = code.read_text()
    (result,) = sl.merge().suites
    assert (code.read_text(), result.live, result.still_dropped) == (by_git, 2, 1)
