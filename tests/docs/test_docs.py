"""The manual says what the product does."""

import inspect
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import scenario_ledger as sl
from docs.command_reference import PAGE, reference
from run_files import add_run
from scenario_ledger.scanning import languages, shapes
from scenario_ledger_cli.main import run
from support import LEDGER, cli, query, scenario, tool

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text("utf-8") for path in (ROOT / "docs").rglob("*.md")}
QUESTIONS = re.findall(r"### (.*)\n\n```sql\n([^`]*)```\n\n```text\n((?s:.*?))```", PAGES["sql.md"])
EXAMPLES = (ROOT / "examples/audits.sql").read_text("utf-8")
QUESTIONS += re.findall(r"-- (.*\?)\n([^;]*);\n/\*\n((?s:.*?))\*/", EXAMPLES)


def deals_desk():
    suite = sl.MemorySuite(
        "deals",
        [
            scenario("lookup", "find_deal", instruction="Find deal D7."),
            scenario("loyalty-discount", "find_deal", ("apply_discount", {"percent": 10})),
            scenario("fixed-discount", ("apply_discount", {"amount": 50})),
            scenario("quote", "find_deal", "send_quote"),
            scenario("greeting", "find_deal"),
        ],
    )
    tools = ["find_deal", "close_deal"]
    sl.rebuild(suite, tools=[*tools, "apply_discount", "send_quote"], agent_version="v1")
    suite.scenarios = [suite.scenarios[0] | {"instruction": "Who owns D7?"}, *suite.scenarios[1:4]]
    sl.rebuild(suite, tools=tools, agent_version="v2")
    sl.rebuild(suite, tools=[*tools, tool("apply_discount", "percent")], agent_version="v3")
    first = {"loyalty-discount": "pass fail", "fixed-discount": "fail", "quote": "pass"}
    add_run("before", at=1, lookup="pass", **first)
    add_run("during", at=2, lookup="pass")
    add_run("after", at=3, lookup="fail", **{"loyalty-discount": "pass pass"})


@pytest.mark.parametrize(("question", "sql", "shown"), QUESTIONS, ids=[q[0] for q in QUESTIONS])
def test_each_audit_question_has_the_answer_shown(question, sql, shown, capsys):
    deals_desk()
    assert run(["sql", sql]) == 0
    assert capsys.readouterr().out == shown


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="the sqlite3 shell is not installed")
def test_the_sqlite3_shell_gives_the_same_answers():
    deals_desk()
    assert len(QUESTIONS) == PAGES["sql.md"].count("```sql") + EXAMPLES.count("/*")
    for _, sql, _ in QUESTIONS:
        printed = subprocess.check_output(["sqlite3", "-readonly", "-json", LEDGER, sql])
        assert json.loads(printed) == sl.sql(sql).rows


def test_every_view_is_listed_with_its_columns():
    deals_desk()
    listed = dict(re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", PAGES["sql.md"], re.MULTILINE))
    assert listed == dict(
        query(
            "SELECT m.name, group_concat(c.name, ', ') FROM sqlite_master AS m, "
            "pragma_table_info(m.name) AS c WHERE m.type = 'view' GROUP BY m.name"
        )
    )


def test_the_python_examples_run():
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGES["python.md"], re.DOTALL)), {})
    assert [entry.kind for entry in sl.history("refund").entries] == ["added", "drop", "restore"]


def test_the_example_of_a_shape_finds_a_tool_that_is_not_found_without_it(monkeypatch):
    Path("agent.ts").write_text('tools.set("refund", pay);')
    assert not sl.scan().tools
    added = vars(languages) | vars(shapes)
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGES["development.md"], re.DOTALL)), added)
    calls = (*shapes.SHAPES[shapes.Kind.CALL], added["put_in_map"])
    monkeypatch.setitem(shapes.SHAPES, shapes.Kind.CALL, calls)
    assert [one.name for one in sl.scan().tools] == ["refund"]


def test_live_offers_no_flag_that_it_would_ignore():
    assert not re.search("--(prove|jobs|max-|agent-version)", cli("live", "--help").stdout)


def test_every_public_name_is_documented():
    for name in (name for name in sl.__all__ if not inspect.ismodule(getattr(sl, name))):
        assert re.search(rf"(`|sl\.){name}\b", PAGES["python.md"]), name


def test_every_error_code_is_documented():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("[lc]*/scenario_*/**/*.py"))
    raised = set(re.findall(r'(?:Refused|CannotRun|__init__)\(\s*"(\w+)"', source))
    table = PAGES["ledger.md"].partition("|---|---|---|---|")[2].partition("\n\n")[0]
    assert raised == set(re.findall(r"`([a-z_]+)`", table)) - {"sql"}


def test_every_link_between_pages_leads_to_a_heading():
    for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md")):
        for target, anchor in re.findall(
            r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name}: {target}#{anchor}"


def test_the_command_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run `make docs`"


def test_the_manuals_settings_are_accepted():
    Path("scenario-ledger.toml").write_text(
        re.search(r"```toml\n(.*?)```", PAGES["settings.md"], re.S)[1]
    )
    assert [configured.options["max_drops"] for configured in sl.read_settings()] == [50, 50]


def test_no_commands_summary_is_cut_short_at_80_columns():
    assert "..." not in cli("--help", env=os.environ | {"COLUMNS": "80"}).stdout.split("Start:")[1]
