"""Which ledger a call finds, and what may not be written over."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import scenario_ledger as sl
from support import (
    LEDGER,
    TOOLS,
    Project,
    fails,
    keys,
    scenario,
    snapshot,
    without,
    write_harness,
    write_json,
)


def repository(folder):
    subprocess.run(["git", "init", "-q", folder], check=True)
    project = Project(Path(folder, "s.json"))
    project.write(scenario("a", "find"), scenario("b", "discount"))
    return project


class TestFindingTheLedger:
    def test_from_above_the_repository_it_is_found_by_the_suite(self, monkeypatch):
        shutil.rmtree(".git")
        project = repository("inner")
        with monkeypatch.context() as patch:
            patch.chdir("inner")
            sl.rebuild("s.json", tools=without("discount"), drop_unknown=True)
        assert keys(project.rebuild().restored) == ["b"]
        assert sl.status(suite=project.path).live == 2
        assert not LEDGER.exists()

    def test_a_nested_repository_does_not_use_the_outer_ledger(self, project, monkeypatch):
        repository("inner")
        outer = LEDGER.absolute(), LEDGER.read_bytes()
        monkeypatch.chdir("inner")
        assert sl.rebuild("s.json", tools=TOOLS).ledger_created
        assert outer[0].read_bytes() == outer[1]
        monkeypatch.chdir("..")
        assert sl.find_ledger(suite="inner/s.json") == Path("inner", LEDGER).absolute()
        assert sl.find_ledger(suite=project.path) == outer[0]

    def test_an_outer_ledger_that_knows_the_suite_is_used_with_a_warning(self, monkeypatch):
        repository("inner").rebuild()
        monkeypatch.chdir("inner")
        result = sl.rebuild("s.json", tools=TOOLS)
        assert (result.suite, result.ledger_created) == ("inner/s.json", False)
        assert "is outside the repository" in result.warnings[0]
        assert sl.status().suite == "inner/s.json"

    def test_every_drop_warns_while_git_ignores_the_ledger(self):
        project = repository(".")
        Path(".gitignore").write_text("*.db\n")
        assert project.rebuild().warnings == []
        assert "git ignores the ledger" in project.rebuild(without("discount")).warnings[0]
        project.rebuild()
        Path(".gitignore").write_text(f"*.db\n!{LEDGER}\n")
        assert project.rebuild(without("discount")).warnings == []

    def test_a_drop_warns_of_a_chosen_ledger_outside_the_repository(self):
        project = repository("inner")
        assert project.rebuild(ledger="kept.db").warnings == []
        (warning,) = project.rebuild(without("discount"), ledger="kept.db").warnings
        assert "kept.db is outside the repository" in warning

    @pytest.mark.parametrize("pattern", ["*.db", "build/"])
    def test_the_advice_for_an_ignored_ledger_works_when_pasted(self, pattern):
        project, ledger = repository("."), Path("build", "my ledger.db")
        ledger.parent.mkdir()
        Path(".gitignore").write_text(pattern)
        project.rebuild(ledger=ledger)
        (warning,) = project.rebuild(without("discount"), ledger=ledger).warnings
        subprocess.run(warning.split("`")[-2], shell=True, check=True)
        project.rebuild(ledger=ledger)
        assert project.rebuild(without("discount"), ledger=ledger).warnings == []

    @pytest.mark.parametrize("lose", [LEDGER.unlink, lambda: LEDGER.write_bytes(b"")])
    def test_beginning_again_in_the_place_of_a_committed_ledger_warns(self, lose):
        project = repository(".")
        assert project.rebuild().warnings == []
        project.rebuild(without("discount"))
        commit = "git add -A && git -c user.name=t -c user.email=t@example.test commit -qm drop"
        subprocess.run(commit, shell=True, check=True)
        lose()
        (warning,) = project.rebuild().warnings
        assert "WAS DELETED OR EMPTIED" in warning
        subprocess.run(warning.split("`")[-2], shell=True, check=True)
        assert keys(project.rebuild().restored) == ["b"]


class TestOutput:
    @pytest.mark.parametrize(
        "part", ["contract.json", "scenarios.json", "scenarios/a/setup.py", "scenarios/a/new.md"]
    )
    def test_no_part_of_a_harness_is_replaced(self, part):
        sl.rebuild(write_harness("h", [scenario("a", "find")]))
        before = snapshot("h")
        for write in (sl.check_output, sl.export_ledger, lambda to: sl.report().write(to, "md")):
            with fails("usage", "part of the suite h"):
                write(f"h/{part}")
        assert snapshot("h") == before
        sl.check_output("h/report.md")

    def test_a_tool_list_is_known_by_its_names_even_through_a_link(self, project):
        write_json("tools.json", without("discount"))
        os.symlink("tools.json", "link")
        with fails("usage", "the tool list"):
            sl.export_ledger("link")
        sl.check_output("tools.json", may_hold_tools=True)

    def test_an_earlier_output_may_be_replaced(self, project):
        project.rebuild(without("discount"))
        for _ in range(2):
            sl.export_ledger("all.jsonl")
            sl.export_dropped("dropped.json")
            for format in ("json", "csv", "md"):
                sl.report().write(f"report.{format}", format)
        assert "small" in Path("report.csv").read_text()

    @pytest.mark.parametrize("name", ["scenario-ledger.toml", "s.json", "t.json", ".mcp.json"])
    def test_what_the_settings_name_is_safe_before_any_rebuild(self, name):
        Path("scenario-ledger.toml").write_text(
            'tools = ["t.json", {mcp-config = ".mcp.json"}]\nsuites = [{path = "s.json"}]'
        )
        with fails("usage", "Write to another file"):
            sl.check_output(name)
