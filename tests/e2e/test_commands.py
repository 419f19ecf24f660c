"""The command as a real process: output, exit codes and where things are found."""

import json
import os
import pty
import re
import shlex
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
        "test_agent.py:9:",
        "1 skipped as dropped",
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


def paste(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-c", command], check=True, env=os.environ | {"PATH": path})


def test_a_refusals_command_repeats_the_options_in_force():
    key = "-it's\na key"
    write_json("my suite.json", {"tests": [{"id": key, "uses": ["discount"]}]})
    write_json("more.json", ["discount"])
    flags = ["my suite.json", "--ledger", "own.db", "--suite", "own", "--tools", "fewer.json"]
    cli("rebuild", *flags, "--cases", "tests", "--calls", "uses", "--drop-unknown")
    write_json("my suite.json", {"tests": [{"id": key, "uses": ["discount"], "edited": 1}]})
    message = cli_json("rebuild", *flags, "--tools", "more.json", expect=1)["error"]["message"]
    assert "--ledger own.db" in cli("check-key", "--ledger", "own.db", "--", key, expect=1).stdout
    paste(re.search("`(scenario-ledger restore .*?)`", message)[1])
    assert cli_json("status", "--ledger", "own.db")["live"] == 1


def test_the_commands_for_a_failed_restore_work_when_pasted(project):
    project.rebuild(without("discount"))
    project.rebuild(prove=lambda candidate: candidate.key == "big" or "no")
    (warning,) = cli_json("check", project.path, "--tools", "all.json")["warnings"]
    for command in re.findall("`(scenario-ledger .*?)`", warning):
        paste(command)
    assert len(project.read()) == 4


def test_check_prints_one_command_after_a_rename(project):
    write_json("all.json", [f"mcp__deals__{name}" for name in TOOLS])
    told = cli("check", project.path, "--tools", "all.json", expect=1).stdout
    (command,) = re.findall("scenario-ledger .*", told)
    paste(command)
    assert len(project.read()) == 4
    cli("check", project.path, "--tools", "all.json", "--strict")


def test_history_shows_runs_among_the_entries_of_both_keys(project):
    Path("run.csv").write_text("key,outcome\nsmall,fail\n")
    cli("runs", "import", "run.csv", "--label", "nightly")
    cli("rename-key", project.path, "small", "modest")
    told = cli("history", "modest").stdout
    parts = ["It was `small`", "added", "run: fail", "nightly", "renamed to `modest`"]
    assert sorted(parts, key=told.index) == parts


@pytest.mark.parametrize(
    ("line", "exit_code"),
    [("status >&-", 0), ("rebuild suite.json --tools - <&-", 2), ("rebuild suite.json 2>&-", 0)],
)
def test_a_closed_standard_stream_gives_no_traceback(project, line, exit_code):
    done = subprocess.run(f"{shlex.join(COMMAND)} {line}", shell=True, capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (exit_code, False)


def test_help_lists_every_command_by_task_even_without_sighup():
    script = (
        "import signal, click; del signal.SIGHUP; from scenario_ledger_cli import main; "
        "main.cli.add_command(click.Command('extra')); print(*main.cli.commands); main.main()"
    )
    told = subprocess.check_output([sys.executable, "-c", script, "--help"], text=True)
    assert sorted(re.findall(r"^  ([a-z][a-z-]+)(?:  |$)", told, re.M)) == sorted(
        told.splitlines()[0].split()
    )
    assert told.index("Start:") < told.index("  demo") < told.index("Other commands:")


@pytest.mark.parametrize(
    ("line", "offered"), [("rename-t", "plain,rename-tool"), ("check --tools a", "file,a")]
)
def test_a_shell_can_complete_commands_and_files(line, offered):
    asking = {
        "_SCENARIO_LEDGER_COMPLETE": "bash_complete",
        "COMP_WORDS": f"scenario-ledger {line}",
        "COMP_CWORD": str(len(line.split())),
    }
    assert cli(env=os.environ | asking).stdout.strip() == offered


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

    def test_tool_sources_are_joined_and_a_shared_one_is_asked_once(self):
        Path("dump.sh").write_text("echo asked >> calls; echo discount")
        sources = 'tools = ["fewer.json", {command = "sh dump.sh"}]'
        settings = self.SUITES.format("").replace('tools = "all.json"', sources)
        Path("scenario-ledger.toml").write_text(settings)
        assert [s["live"] for s in cli_json("rebuild", cwd="evals")["suites"]] == [4, 1]
        assert Path("calls").read_text() == "asked\n"

    def test_a_batch_prover_flag_replaces_the_settings_prover(self, project):
        project.rebuild(without("discount"))
        result = cli_json("rebuild", "suite.json", "--prove-batch", "false", "--jobs", "2")
        assert [failure["key"] for failure in result["restore_failed"]] == ["small", "big"]

    def test_strict_and_provided_tools_come_from_the_settings(self, project):
        project.add(scenario("a", "handoff"))
        Path("scenario-ledger.toml").write_text("strict = true")
        assert "`handoff` is not in the tool list" in cli("check", "suite.json", expect=1).stdout
        Path("scenario-ledger.toml").write_text('strict = true\nprovided-tools = ["handoff"]')
        cli("check", "suite.json")

    def test_bare_status_history_and_renames_cover_every_suite(self):
        cli("rebuild")
        assert [s["suite"] for s in cli_json("status")["suites"]] == ["own", "suite.json"]
        assert cli_json("history", "1")["suite"] == "own"
        write_json("all.json", [*without("quote"), "price"])
        cli("rename-tool", "qoute", "price", expect=2)
        renamed = cli_json("rename-tool", "quote", "price", "--set", "n=1")["suites"]
        assert [s["changed"] for s in renamed] == [["quote", "big"], []]
        assert cli_json("show", "quote")["solution"] == [{"tool": "price", "arguments": {"n": 1}}]
