"""Small builders that the tests share."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import scenario_ledger as sl

LEDGER = Path(".scenario-ledger.db")
COMMAND = [sys.executable, "-m", "scenario_ledger_cli"]
TOOLS = ["find", "discount", "quote"]
SAMPLES = Path(__file__).parents[2] / "shared" / "data"

needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the public samples are not here")


def scenario(name, *steps, sub_goals=(), **fields):
    """A step is a tool's name, or a (tool, arguments) pair."""
    pairs = [(step, {}) if isinstance(step, str) else step for step in steps]
    return {
        "name": name,
        "instruction": f"Play the part of {name}.",
        "solution": [{"tool": tool, "arguments": arguments} for tool, arguments in pairs],
        "sub_goals": list(sub_goals),
        **fields,
    }


def tool(name, *required, **types):
    """An OpenAI tool whose `required` arguments take anything."""
    properties = {arg: {} for arg in required} | {arg: {"type": t} for arg, t in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def without(*names):
    return [name for name in TOOLS if name not in names]


def write_json(path, value):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False), "utf-8")
    return path


def read_json(path):
    return json.loads(Path(path).read_bytes())


def write_harness(root, scenarios, tools=TOOLS, sub_goals=()):
    root = Path(root)
    write_contract(root, tools)
    goals = [{"name": name, "check": check_source(name)} for name in sub_goals]
    write_json(root / "sub_goals.json", {"sub_goals": goals})
    index = []
    for document in scenarios:
        folder = root / "scenarios" / document["name"]
        write_json(folder / "scenario.json", document)
        (folder / "setup.py").write_text("def setup(world):\n    pass\n")
        for goal in document["sub_goals"]:
            (folder / "checks").mkdir(exist_ok=True)
            (folder / "checks" / f"{goal}.py").write_text(check_source(goal) + "# footer\n")
        place = {"steps": len(document["solution"]), "folder": f"scenarios/{document['name']}"}
        index.append(document | place)
    write_json(root / "scenarios.json", index)
    return root


def write_contract(root, tools):
    entries = [{"name": t, "args": []} if isinstance(t, str) else t for t in tools]
    write_json(Path(root, "contract.json"), {"agent": "deals", "tools": entries})


def check_source(goal):
    return f"def check(world, calls):\n    return world.get({goal!r})\n"


def snapshot(path):
    """Every name, mode and byte at or under a path."""
    path = Path(path)
    return {
        str(p.relative_to(path)): (p.lstat().st_mode, p.is_file() and p.read_bytes())
        for p in ([path] if path.is_file() else path.rglob("*"))
    }


def cli(*arguments, expect=0, stdin=None, **popen):
    """Run the command as a real process."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin or "", capture_output=True, text=True, **popen
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def query(sql, *parameters, ledger=LEDGER):
    """Through a plain connection, as an auditor's own tools would."""
    with closing(sqlite3.connect(ledger)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def tamper(*statements, ledger=LEDGER):
    """Run statements with the triggers dropped, then put the triggers back."""
    with closing(sqlite3.connect(ledger)) as connection, connection:
        triggers = connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
        triggers = triggers.fetchall()
        drops = [f"DROP TRIGGER {name}" for name, _ in triggers]
        for statement in (*drops, *statements, *(sql for _, sql in triggers)):
            connection.execute(statement)


def events():
    return query("SELECT version, key, kind FROM events ORDER BY seq")


def keys(items):
    return [item.key for item in items]


def fails(code, match=None):
    return pytest.raises(sl.LedgerError, match=match, check=lambda error: error.code == code)


class Project:
    """A suite in one file, and short ways to edit and rebuild it."""

    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def started(cls, folder):
        project = cls((folder / "suite.json").relative_to(Path.cwd()))
        project.write(
            scenario("find", "find"),
            scenario("small", "find", ("discount", {"percent": 5})),
            scenario("quote", "quote"),
            scenario("big", ("discount", {"percent": 30}), "quote"),
        )
        project.rebuild()
        return project

    def write(self, *scenarios):
        write_json(self.path, list(scenarios))

    def read(self):
        return read_json(self.path)

    def names(self):
        return [document["name"] for document in self.read()]

    def add(self, *scenarios):
        self.write(*self.read(), *scenarios)

    def edit(self, name, **fields):
        self.write(*(d | fields if d["name"] == name else d for d in self.read()))

    def delete(self, *names):
        self.write(*(document for document in self.read() if document["name"] not in names))

    def rebuild(self, tools=TOOLS, **options):
        return sl.rebuild(self.path, tools=tools, **options)
