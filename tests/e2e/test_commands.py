"""The command as a real process: output, exit codes and where things are found."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from support import COMMAND, LEDGER, TOOLS, Project, cli, cli_json, scenario, without, write_json


@pytest.fixture(autouse=True)
def tool_lists(isolated):
    write_json("all.json", TOOLS)
    write_json("fewer.json", without("discount"))


def test_the_demo_tells_the_whole_story():
    told = cli("demo").stdout
    parts = [
        "2 scenarios dropped",
        "agent v3 no longer has `apply_discount`; the environment retired `applied_discount_to",
        "scenario_key_retired",
        "2 scenarios restored\n  proved",
        "`manager-discount` is number 4 of deals, and is live",
        "report.html",
    ]
    assert sorted(parts, key=told.index) == parts
    assert Path("scenario-ledger-demo/report.html").exists()
    assert not LEDGER.exists()
    assert "not empty" in cli("demo", "scenario-ledger-demo", expect=2).stderr


def test_a_drop_leads_with_what_happened_and_stays_short_for_hundreds():
    Project("s.json").write(*(scenario(f"n{n}", "discount") for n in range(500)))
    assert "Created the ledger" in cli("rebuild", "s.json", "--tools", "all.json").stdout
    lines = cli("rebuild", "s.json", "--tools", "fewer.json").stdout.splitlines()
    assert lines[:2] == ["500 scenarios dropped", "  the agent no longer has `discount`"]
    assert lines[2].endswith("n11 and 488 more")
    assert lines[-1].startswith("Commit .scenario-ledger.db")
    assert "`discount` is not in the tool list" in cli("status").stdout


def test_json_is_one_document_with_the_rest_on_standard_error(project):
    done = cli("rebuild", project.path, "--tools", "-", "--json", stdin="find\nquote\n")
    assert list(json.loads(done.stdout))[:11] == [
        "suite", "version", "agent_version", "added", "changed", "removed", "dropped", "restored",
        "restore_failed", "warnings", "note",
    ]  # fmt: skip
    assert "Commit .scenario-ledger.db" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "exit_code", "code"),
    [
        (["check-key", "new", "Small"], 1, "scenario_key_retired"),
        (["restore", "suite.json", "small"], 1, "restore_failed"),
        (["rebuild", "absent.json"], 2, "bad_input"),
        (["rebuild", "suite.json", "--no-such-flag"], 2, "usage"),
        (["status", "--ledger", "absent.db"], 2, "ledger_not_found"),
        (["history", "\udcff"], 2, "bad_input"),
    ],
)
def test_errors_have_a_code_and_an_exit_code(project, arguments, exit_code, code):
    project.rebuild(without("discount"))
    assert cli_json(*arguments, expect=exit_code)["error"]["code"] == code
    assert not Path("absent.db").exists()


def test_show_feeds_restore_and_discard_gives_up_the_rest(project):
    project.rebuild(without("discount"))
    mended = cli("show", "small", "--at", "v1").stdout.replace("discount", "quote")
    restored = cli("restore", project.path, "small", "--from", "-", stdin=mended)
    assert restored.stdout.startswith("1 scenario restored")
    assert cli("discard", project.path, "big").stdout.startswith("1 scenario discarded")
    assert cli_json("status")["dropped"] == []


def test_check_prints_a_command_that_settles_it(project):
    found = cli_json("check", project.path, "--tools", "fewer.json", expect=1)
    (command,) = {finding["command"] for finding in found["findings"]}
    cli(*command.split()[1:])
    cli("check", project.path, "--tools", "fewer.json")


def test_the_ledger_is_made_at_the_git_root_and_found_from_below(monkeypatch):
    Project("evals/s.json").write(scenario("a", "find"))
    result = cli_json("rebuild", "s.json", "--tools", "../all.json", cwd="evals")
    assert (result["suite"], LEDGER.exists()) == ("evals/s.json", True)
    cli("check-key", "b", "--suite", "s.json", cwd="evals")
    monkeypatch.setenv("SCENARIO_LEDGER", "absent.db")
    cli("status", expect=2)
    cli("--ledger", LEDGER, "status")


def test_users_text_cannot_drive_the_terminal(project):
    key = "\x1b[2J\x9b0m\u202eforged\nline"
    project.add(scenario(key, "discount", scenario_key=key))
    outputs = [
        cli("rebuild", project.path, "--tools", "fewer.json", "--agent-version", key),
        cli("status"),
        cli("history", key),
        cli("diff", "0", "2"),
        cli("show", key),
        cli("check-key", key, expect=1),
        *(cli("sql", "SELECT * FROM events", *flag) for flag in ([], ["--json"])),
    ]
    for done in outputs:
        assert not set(done.stdout + done.stderr) & set("\x1b\x9b\u202e")
        assert "forged\nline" not in done.stdout + done.stderr
    assert json.loads(outputs[4].stdout)["name"] == key


def test_a_progress_bar_shows_on_a_terminal_only(project):
    project.rebuild(without("discount"))
    arguments = ["rebuild", "suite.json", "--tools", "all.json", "--prove", "true", "--dry-run"]
    assert cli(*arguments).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([*COMMAND, *arguments], stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    shown = os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    assert b"Proving" in shown


def test_check_key_loads_no_heavy_library(project):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "check-key", "new"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "peewee" in loaded
    for library in ("pydantic", "sqlite_utils", "jsonschema", "jinja2", "tabulate", "jmespath"):
        assert library not in loaded


class TestSettings:
    SUITES = """
        tools = "all.json"
        [[{0}suites]]
        path = "suite.json"
        prove = "test -f all.json"
        [[{0}suites]]
        path = "evals/own.json"
        name = "own"
        cases = "tests"
        calls = "uses"
    """

    @pytest.fixture(autouse=True)
    def suites(self, project):
        write_json("evals/own.json", {"tests": [{"id": 1, "uses": ["discount"]}]})
        Path("scenario-ledger.toml").write_text(self.SUITES.format(""))

    @pytest.mark.parametrize("in_pyproject", [False, True])
    def test_a_bare_command_runs_every_suite_from_any_folder(self, in_pyproject):
        if in_pyproject:
            Path("scenario-ledger.toml").unlink()
            table = self.SUITES.format("tool.scenario-ledger.")
            Path("pyproject.toml").write_text("[tool.scenario-ledger]" + table)
        cli("rebuild", cwd="evals")
        overridden = cli_json("rebuild", "--tools", "-", stdin='["find", "quote"]')["suites"]
        assert [(s["suite"], len(s["dropped"])) for s in overridden] == [
            ("suite.json", 2),
            ("own", 1),
        ]
        cli("check", expect=1, cwd="evals")
        first, second = cli_json("rebuild", cwd="evals")["suites"]
        assert (first["restored"][0]["proof"], second["restored"][0]["proof"]) == (
            "proved",
            "checked",
        )

    def test_the_shared_settings_apply_to_a_suite_that_is_not_listed(self):
        Path("scenario-ledger.toml").write_text('tools = "fewer.json"\nmax-drops = 1')
        assert cli_json("rebuild", "suite.json", expect=1)["error"]["code"] == "too_many_drops"

    def test_one_suites_error_does_not_stop_the_others(self, project):
        project.path.write_text("[")
        first, second = cli_json("rebuild", expect=2)["suites"]
        assert (first["error"]["code"], second["added"]) == ("bad_input", ["1"])

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ('[[suites]]\npath = "a"\ntool = "b"', "unknown setting `tool`. Did you mean `tools`?"),
            ('tool = "b"', "Did you mean `tools`?"),
            ('suites = [{path = "a", name = "b"}, {path = "b"}]', "two suites are called `b`"),
            ("max_drops = 1", "Did you mean `max-drops`?"),
            ('max-drops = "1"', "max-drops: should be a valid integer"),
            ("[[suites]]", "suites[0].path"),
            ("tools =", "scenario-ledger.toml: Invalid value"),
        ],
    )
    def test_a_bad_setting_is_an_error(self, text, message):
        Path("scenario-ledger.toml").write_text(text)
        assert message in cli("check", expect=2).stderr
