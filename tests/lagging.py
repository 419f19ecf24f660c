"""A repository whose ledger is recorded from git."""

import json
import os
from pathlib import Path

import scenario_ledger as sl
from branching import TOOLS, commit, git, missing_tools, start_repository, write_tools
from support import LEDGER, query, scenario

SETTINGS = Path("scenario-ledger.toml")
SUITE = "evals"
CACHE = Path(".git/scenario-ledger")


def configure(*lines, record="from-git", tools='"tools.txt"', suites=(SUITE,)):
    tables = [f'[[suites]]\npath = "{path}"' for path in suites]
    SETTINGS.write_text(
        "\n".join([f'record = "{record}"', f"tools = {tools}", *lines, *tables, ""])
    )


def start(*lines, **settings):
    """Two cases for each tool, `find-1` to `refund-2`, each in a file so that git merges them."""
    start_repository()
    configure(*lines, **settings)
    write_tools()
    for tool in TOOLS:
        put(f"{tool}-1", tool)
        put(f"{tool}-2", tool)
    return committed()


def file_of(name, suite=SUITE):
    return Path(suite, f"{name}.json")


def put(name, *steps, suite=SUITE, **fields):
    Path(suite).mkdir(exist_ok=True)
    file_of(name, suite).write_text(json.dumps(scenario(name, *steps, **fields), indent=1))


def lose(*tools):
    write_tools(*missing_tools(), *tools)


def regain(*tools):
    write_tools(*set(missing_tools()) - set(tools))


def committed():
    commit()
    return head()


def head():
    return git("rev-parse", "HEAD").strip()


def branch(name, start="main"):
    git("checkout", "--quiet", "-b", name, start)


def run(call, *words, **options):
    """A call on the first suite, with its settings."""
    configured = sl.read_settings()[0]
    return call(configured.suite, *words, **configured.options | options)


def dropped(**options):
    return [one.key for one in sl.status(**options).dropped]


def kinds(key):
    return [entry.kind for entry in sl.history(key).entries]


def hashes(ledger=LEDGER):
    rows = "SELECT suite, version, git_commit, hash FROM suite_versions ORDER BY seq"
    return query(rows, ledger=ledger) if os.path.exists(ledger) else []
