"""What reports say of edits, renames, misfits, merges and git refs."""

import re
from pathlib import Path
from typing import get_args

import pytest

import lagging
import scenario_ledger as sl
from branching import JsonSuite, Team, commit, git, start_repository
from report_support import import_run, told
from scenario_ledger.model import Entry, Kind
from scenario_ledger.plan import CapabilityChange, Changes, VersionMetadata
from scenario_ledger.reports.changes import TITLES
from scenario_ledger.reports.present import by_standing
from scenario_ledger.reports.suite_page import short_names
from scenario_ledger.rules.plan import make_plan
from scenario_ledger.store.append import append
from scenario_ledger.store.connection import Store
from scenario_ledger.store.reader import SuiteReader
from support import (
    LEDGER,
    TOOLS,
    Project,
    cli,
    fails,
    keys,
    query,
    scenario,
    snapshot,
    tool,
    without,
    write_json,
)

both_formats = pytest.mark.parametrize("format", ["md", "html"])


@pytest.fixture
def merged():
    """main dropped the quotes, while a branch edited one of them. Then main merged the branch."""
    team = Team([JsonSuite()]).start()
    git("switch", "--create", "branch")
    team.edit("quote-1", instruction="Hurry.")
    team.rebuild()
    commit()
    git("switch", "main")
    team.lose("quote")
    commit()
    git("merge", "branch", ok=False)
    sl.merge()
    commit()


@both_formats
def test_a_suite_whose_tasks_were_all_edited_says_so(project, format):
    project.write(*(document | {"instruction": "Hurry."} for document in project.read()))
    project.edit("find", solution=[{"tool": "quote", "arguments": {}}])
    project.rebuild()
    text = told(format, since=1)
    assert "version 2: 4 edited." in text
    assert "new content, with the same needs small" in text
    assert "now needs quote; no longer needs find find" in text


@both_formats
def test_additions_after_the_first_version_are_named(project, format):
    project.add(scenario("fresh", "find"))
    project.rebuild()
    assert "new to the suite fresh" in told(format)


def test_a_merged_version_says_where_it_came_from_and_what_it_amended(merged):
    origin = sl.report().suites[0].versions[2].origin
    assert f"Merged from another branch, where its hash was {origin[:12]}." in told("html")
    assert "Merged from other branches: 1 version, the latest 3." in told("md")
    for format in ("md", "html"):
        text = told(format, since=2)
        assert "1 edited while dropped." in text
        assert "2 scenarios waiting" in text


def test_an_adopted_version_names_its_commit():
    team = Team([JsonSuite()]).start(rebuild=False)
    team.delete("refund-2")
    commit()
    sl.adopt("suite.json", tools="tools.txt")
    last, first = (line[:7] for line in git("rev-list", "HEAD").split())
    assert f"Adopted from git: 2 commits, {first} to {last}." in told("md")
    assert f"1 scenario in version 2 (commit {last})" in told("md")
    assert f"Adopted from the git commit {last}. Removed 1 scenario" in told("html")


@both_formats
def test_tools_that_no_live_scenario_needs_are_named(project, format):
    assert "declares a need" not in told(format)
    project.rebuild([*without("quote"), "refund"])
    project.delete("small")
    project.rebuild([*without("quote"), "refund"])
    assert sl.report().suites[0].unexercised == ["discount", "refund"]
    assert re.search("declares a need for 2 tools: discount,? refund", told(format))


@both_formats
def test_a_restore_is_credited_to_what_it_last_waited_for(project, format):
    project.rebuild(without("discount"))
    project.rebuild(["find"])
    project.rebuild(without("quote"))
    project.rebuild(TOOLS)
    assert not re.search("(version 5|scenarios?): the agent has discount", told(format, since=4))


@both_formats
def test_a_wrong_credit_by_an_earlier_release_is_put_right(project, format):
    project.rebuild(["find"])
    wrong = "the agent has `discount` again"
    with Store.open(LEDGER.resolve()) as store, store.writing():
        before = SuiteReader(store, "suite.json").recorded()
        restore = Entry("restore", before.records["big"], sl.Needs(), wrong, proof="checked")
        changes = Changes([restore], [CapabilityChange("tool", "quote", {"name": "quote"}, 1)])
        append(store, make_plan(before, VersionMetadata("rebuild", "ana", None, None), changes))
    assert "it last waited for the tool quote (recorded as: the agent" in told(format)
    assert sl.report().suites[0].events[-1].reason == wrong


def test_markdown_leads_with_the_present_and_gives_a_failed_restore_its_remedy(project):
    project.rebuild(["find"])
    project.rebuild(without("quote"), prove=lambda _: "the price is wrong")
    text = told("md")
    assert text.startswith(
        "Scenario report: suite.json Now 1 live, 3 dropped, at version 3. 2 scenarios waiting for "
        "the tool quote. 1 scenario failed to restore. History, over versions 1 to 3: 3 dropped"
    )
    assert "run scenario-ledger restore suite.json small --from mended.json." in text
    assert "next rebuild" not in text


@both_formats
def test_a_misfit_is_told_until_it_is_mended(project, format):
    stricter = [*without("discount"), tool("discount", "percent", "code")]
    project.rebuild(stricter)
    assert re.search(
        "2 scenarios no longer fitting a tool.*code.*small.*Edit the calls", told(format)
    )
    project.delete("small", "big")
    project.rebuild(stricter)
    assert "no longer fit" not in told(format)


@both_formats
def test_a_likely_rename_comes_with_its_command_and_a_real_one_is_history(project, format):
    tools = write_json("tools.json", [*without("discount"), "mcp__shop__discount"])
    project.rebuild(tools)
    (hint,) = sl.status().likely_renames
    assert f"may have been renamed to mcp__shop__discount. If so, run {hint.command}" in told(
        format
    )
    sl.rename_tool(project.path, "discount", "mcp__shop__discount", tools=tools)
    text = told(format, since=2)
    assert "The tool discount was renamed to mcp__shop__discount." in text
    assert "may have been" not in text


def test_what_is_due_is_what_the_view_says(project):
    project.rebuild(without("quote"))
    query("DROP VIEW pending_restores")
    query("CREATE VIEW pending_restores AS SELECT * FROM dropped_keys WHERE key = 'big'")
    status = sl.status()
    assert list(map(keys, by_standing(status.dropped, status.pending))) == [["quote"], [], ["big"]]
    assert "1 restore pending" in cli("status").stdout


class TestLinks:
    @staticmethod
    def kinds(key, suite="suite.json"):
        (life,) = (it for it in sl.report(suite=suite).suites[0].scenarios if it.key == key)
        return [(it.version, it.kind, it.state) for it in life.moments]

    @both_formats
    def test_a_renamed_key_is_one_scenario_and_no_removal(self, project, format):
        project.rebuild(without("discount"))
        sl.rename_key(project.path, "big", "huge", tools=without("discount"))
        project.rebuild()
        text = told(format)
        assert "2 dropped, 2 restored, 1 renamed, 4 added." in text
        assert "formerly big huge" in text
        assert "Added (4)" not in text
        assert keys(sl.report().suites[0].scenarios) == ["find", "small", "quote", "huge"]
        assert self.kinds("huge") == [
            (1, "added", "live"),
            (2, "drop", "dropped"),
            (3, "renamed", "dropped"),
            (4, "restore", "live"),
        ]

    def test_runs_follow_a_key_through_two_renames(self, project):
        import_run("before", {"big": "pass"})
        sl.rename_key(project.path, "big", "huge", tools=TOOLS)
        sl.rename_key(project.path, "huge", "vast", tools=TOOLS)
        import_run("after", {"vast": "fail"})
        assert "1 regressed (vast)" in told("md")
        assert [kind for _, kind, _ in self.kinds("vast")] == ["added", "renamed", "renamed"]

    def test_a_rewrite_that_is_linked_later_ends_as_the_new_key_stands(self, project):
        project.rebuild(without("quote"))
        project.add(scenario("offer", "find"))
        project.rebuild(without("quote"))
        sl.rename_key(project.path, "quote", "offer", link=True, tools=without("quote"))
        assert self.kinds("offer")[-1] == (4, "renamed", "live")
        assert "version 4: 1 renamed." in told("md", since=3)

    def test_an_old_key_that_returns_is_a_scenario_of_its_own(self, project):
        sl.rename_key(project.path, "big", "huge", tools=TOOLS)
        project.write(*project.read()[:-1], project.read()[-1] | {"name": "huge"})
        sl.restore(project.path, "big", tools=TOOLS)
        assert self.kinds("huge") == [
            (1, "added", "live"),
            (2, "renamed", "live"),
            (3, "changed", "live"),
        ]
        assert self.kinds("big")[-1] == (3, "returned", "live")

    @both_formats
    @pytest.mark.parametrize("arrives_first", [False, True])
    def test_a_move_is_told_in_both_suites(self, project, format, arrives_first):
        other = Project("other.json")
        other.write(scenario("local", "find"))
        other.rebuild()
        other.add(project.read()[-1])
        project.delete("big")
        for suite in (other, project) if arrives_first else (project, other):
            suite.rebuild()
        for suite, words in (
            ("suite.json", "to the suite other"),
            ("other.json", "from the suite"),
        ):
            text = told(format, suite=suite, since=1)
            assert ": 1 moved." in text
            assert words in text
        assert [kind for _, kind, _ in self.kinds("big", "other.json")] == ["added", "moved"]


class TestBase:
    @pytest.fixture(autouse=True)
    def repository(self):
        start_repository()

    @pytest.mark.parametrize(("ref", "new"), [("branch", 2), ("main~", 3)])
    def test_a_merged_version_is_known_by_its_origin(self, merged, ref, new):
        (suite,) = sl.report(base=ref).suites
        assert [it.version for it in suite.versions if it.version <= 3] == [new]
        assert ("Dropped 2 scenarios" in told("html", base=ref)) == (ref == "branch")

    def test_it_covers_what_every_suite_gained_since_the_ref(self, project):
        project.rebuild(without("quote"))
        sl.rebuild(sl.MemorySuite("quiet", [scenario("a", "find")]), tools=TOOLS)
        commit()
        project.rebuild(["find"])
        sl.rebuild(sl.MemorySuite("young", [scenario("b", "find")]), tools=TOOLS)
        quiet, old, young = sl.report(base="main").suites
        assert [[it.version for it in suite.versions] for suite in (quiet, old, young)] == [
            [],
            [3],
            [1],
        ]
        assert keys(old.events) == ["small"]
        assert keys(old.waiting) == ["small", "quote", "big"]
        for format in ("md", "html"):
            assert "version 3, new since main: 1 dropped." in told(format, base="main")
            assert "No version since main." in told(format, base="main")

    def test_it_writes_markdown_to_a_job_summary_that_exists(self, project):
        commit()
        project.rebuild(without("discount"))
        summary = Path("step_summary_1f0c")
        summary.touch()
        cli("report", "--base", "main", "-o", summary)
        assert summary.read_text("utf-8") == sl.report(base="main").render("md")

    def test_everything_is_new_if_the_ref_had_no_ledger(self, project):
        Path(".gitignore").write_text(f"{LEDGER}\n")
        commit()
        assert sl.report(base="main").suites[0].versions == sl.report().suites[0].versions != []

    @both_formats
    def test_it_goes_by_the_work_tree_and_writes_nothing(self, project, format):
        commit()
        project.edit("find", instruction="Anything will do.")
        project.add(scenario("brand-new", "find"))
        project.delete("quote")
        before = snapshot(LEDGER), snapshot(project.path)
        text = told(format, base="main")
        assert "at version 2, which is the work tree and is not yet recorded" in text
        assert "new since main: 1 removed, 1 edited, 1 added." in text
        assert "brand-new" in text
        assert sl.verify(head=sl.report(base="main").head).ok
        assert (snapshot(LEDGER), snapshot(project.path)) == before
        assert "brand-new" not in told(format)

    @both_formats
    def test_a_suite_that_does_not_read_is_a_warning_over_what_is_recorded(self, project, format):
        commit()
        project.rebuild(without("quote"))
        project.path.write_text("[{")
        text = told(format, base="main")
        assert "Warning: Changes that no rebuild has recorded are left out. suite.json" in text
        assert "new since main: 2 dropped." in text

    def test_a_ledger_that_lags_tells_only_what_the_branch_did(self):
        lagging.start()
        sl.record()
        lagging.put("on-main", "find")
        commit()
        lagging.branch("change")
        lagging.lose("quote")
        commit()
        assert "new since main: 2 dropped." in told("md", base="main")
        assert sl.report(base="main").head == sl.status().head == sl.verify().head

    def test_a_bad_ref_or_a_second_starting_point_is_an_error(self, project):
        commit()
        assert "nowhere" in cli("report", "--base", "nowhere", expect=2).stderr
        with fails("usage", "one of --since and --base"):
            sl.report(base="main", since=1)


def test_every_kind_of_entry_has_a_title():
    assert set(get_args(Kind)) <= TITLES.keys()


class TestNeeds:
    @pytest.fixture(autouse=True)
    def suite(self):
        self.cases = [
            {"id": "either", "any": ["quote", "offer"], "never": ["refund"]},
            {"id": "starred", "any": ["crm_*"], "calls": ["find"]},
        ]
        self.tools = ["find", "quote", "offer", "refund", "crm_read", "track"]
        self.rebuild(self.tools)

    def rebuild(self, tools):
        suite = sl.MemorySuite("mapped", self.cases, calls="calls", any_of="any", forbids="never")
        sl.rebuild(suite, tools=tools)

    def test_coverage_counts_all_suites_and_alternatives_but_not_what_is_forbidden(self):
        assert sl.report().suites[0].unexercised == ["refund", "track"]
        sl.rebuild(sl.MemorySuite("other", [scenario("a", "track")]), tools=self.tools)
        assert [suite.unexercised for suite in sl.report().suites] == [["refund"], ["refund"]]
        assert sl.report(suite="mapped").suites[0].unexercised == ["refund"]

    @both_formats
    def test_a_scenario_waits_for_any_one_of_its_alternatives(self, format):
        self.rebuild(["find", "refund", "crm_read"])
        assert "waiting for any one of offer, quote" in told(format)
        assert "the tools offer" not in told(format)

    @both_formats
    def test_an_edit_of_alternatives_or_of_what_is_forbidden_is_named(self, format):
        self.cases[0] = {"id": "either", "any": ["quote", "track"], "never": ["find"]}
        self.rebuild(self.tools)
        assert (
            "now needs one of (quote, track); no longer needs one of (offer, quote); "
            "now forbids find; no longer forbids refund"
        ) in told(format, since=1)


@pytest.mark.parametrize(
    "names",
    [
        {
            "retail": "retail",
            "evals/one/long/unshared/name.yaml": "evals/one/long/unshared/name.yaml",
        },
        {
            "team_evals_billing_cases.yaml": "…_billing_…",
            "team_evals_returns_cases.yaml": "…_returns_…",
        },
        {
            "eu/web/evals/cases.yaml": "eu/web/…",
            "eu/app/evals/cases.yaml": "eu/app/…",
            "us/web/evals/cases.yaml": "us/web/…",
        },
        {
            "a-long-suite-name/cases.yaml": "a-long-suite-name/cases.yaml",
            "a_long_suite_name/cases.yaml": "a_long_suite_name/cases.yaml",
        },
    ],
)
def test_a_long_name_keeps_what_tells_it_from_the_others(names):
    assert short_names(list(names)) == names
