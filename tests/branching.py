"""A real git repository with suites in it, for tests of merges and of history."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import scenario_ledger as sl
from support import scenario, write_contract, write_harness, write_json

TOOLS = ["find", "discount", "quote", "refund"]
GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_EDITOR": "true",
    **{f"GIT_{who}_NAME": "tester" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "tester@example.invalid" for who in ("AUTHOR", "COMMITTER")},
}


def git(*words, ok=True):
    """Returns what it printed. With `ok=None`, whether it succeeded."""
    done = subprocess.run(
        ["git", *words], env=os.environ | GIT_ENVIRONMENT, capture_output=True, text=True
    )
    if ok is None:
        return done.returncode == 0
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done.stdout


def start_repository():
    git("init", "--quiet", "--initial-branch=main", "--template=")


def commit(message="Change"):
    git("add", "--all")
    git("commit", "--quiet", "--allow-empty", "--message", message)


def write_tools(*missing):
    """With a comment between names, so that git merges changes to any two of them."""
    lines = (f"# {tool}\n#\n" + ("" if tool in missing else f"{tool}\n") for tool in TOOLS)
    Path("tools.txt").write_text("".join(["spare\n", *lines]))


def missing_tools():
    return [tool for tool in TOOLS if tool not in Path("tools.txt").read_text().split("\n")]


class JsonSuite:
    path = Path("suite.json")

    def read(self):
        return json.loads(self.path.read_bytes())

    def write(self, scenarios):
        write_json(self.path, scenarios)

    def names(self):
        return [document["name"] for document in self.read()]

    def get(self, name):
        return next(document for document in self.read() if document["name"] == name)

    def add(self, *scenarios):
        self.write([*self.read(), *scenarios])

    def edit(self, name, /, **fields):
        assert name in self.names()
        self.write([d | fields if d["name"] == name else d for d in self.read()])

    def delete(self, name):
        self.write([document for document in self.read() if document["name"] != name])


class LinesSuite(JsonSuite):
    path = Path("suite.jsonl")

    def read(self):
        return [json.loads(line) for line in self.path.read_text().splitlines() if line.strip()]

    def write(self, scenarios):
        self.path.write_text("".join(json.dumps(document) + "\n" for document in scenarios))


class FolderSuite(JsonSuite):
    path = Path("deals")

    def read(self):
        index = json.loads((self.path / "scenarios.json").read_bytes())
        folders = [self.path / entry["folder"] for entry in index]
        assert sorted(folders) == sorted(self.path.glob("scenarios/*"))
        assert all((folder / "setup.py").exists() for folder in folders)
        return [json.loads((folder / "scenario.json").read_bytes()) for folder in folders]

    def write(self, scenarios):
        shutil.rmtree(self.path / "scenarios", ignore_errors=True)
        write_harness(self.path, scenarios)
        (self.path / "scenarios").mkdir(exist_ok=True)
        write_contract(self.path, TOOLS)


class Team:
    """Three suites of three kinds in one ledger. Each edit is made to all of them."""

    def __init__(self, suites=None):
        self.suites = suites or [JsonSuite(), LinesSuite(), FolderSuite()]

    def start(self, *, rebuild=True):
        start_repository()
        tables = (f'[[suites]]\npath = "{s.path}"\ntools = "tools.txt"\n' for s in self.suites)
        Path("scenario-ledger.toml").write_text("".join(tables))
        write_tools()
        for suite in self.suites:
            suite.write([scenario(f"{tool}-{n}", tool) for n in (1, 2) for tool in TOOLS])
        if rebuild:
            self.rebuild()
        commit("Start")
        return self

    def __getattr__(self, edit):
        return lambda *words, **fields: [getattr(s, edit)(*words, **fields) for s in self.suites]

    def rebuild(self, **options):
        return [sl.rebuild(one.suite, **one.options | options) for one in sl.read_settings()]

    def lose(self, *tools):
        write_tools(*missing_tools(), *tools)
        return self.rebuild()

    def regain(self, *tools):
        write_tools(*set(missing_tools()) - set(tools or TOOLS))
        return self.rebuild()

    def contents(self):
        first, *others = self.read()
        assert all(other == first for other in others)
        return {document["name"]: document for document in first}


def case(key, tool="find"):
    """An item of a YAML list, whose first and last fields git can merge apart."""
    return f"- id: {key}\n  prompt: ask {key}\n  tools: [{tool}]\n  level: 1\n  owner: sales\n"


def append(path, text):
    Path(path).write_text(Path(path).read_text() + text)


def replace(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def rebuild_all():
    return [sl.rebuild(one.suite, **one.options) for one in sl.read_settings()]


def fork(files, on_feature, on_main, *, rebuild=True, settings=""):
    """Each folder or lone file is a suite. Both branches work and commit; main is checked out."""
    start_repository()
    suites = dict.fromkeys(path.partition("/")[0] for path in files)
    tables = "".join(f'[[suites]]\npath = "{suite}"\n' for suite in suites)
    shared = f'tools = "tools.txt"\ncalls = "tools"\n{settings}\n'
    for path, text in (files | {"scenario-ledger.toml": shared + tables}).items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
    write_tools()
    rebuild_all()
    commit("Start")
    git("branch", "feature")
    for branch, work in (("feature", on_feature), ("main", on_main)):
        git("checkout", "--quiet", branch)
        work()
        if rebuild:
            rebuild_all()
        commit(f"Work on {branch}")
