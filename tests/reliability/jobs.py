"""A rebuild that is ready to run, and what an unbroken run of it leaves."""

import shutil
import sys
from pathlib import Path

import scenario_ledger as sl
from reliability.processes import command, succeed, watch_steps
from scenario_ledger_cli.main import run
from support import (
    LEDGER,
    TOOLS,
    query,
    read_json,
    scenario,
    snapshot,
    without,
    write_contract,
    write_harness,
    write_json,
)

JOURNAL = Path(f"{LEDGER}-journal")
PAGE = 16_384


class FileSuite:
    def __init__(self, name="suite"):
        self.path, self.tools = Path(f"{name}.json"), Path(f"{name}-tools.json")
        self.arguments = [str(self.path), "--tools", str(self.tools)]

    def set_tools(self, tools):
        write_json(self.tools, tools)

    def write(self, documents):
        write_json(self.path, documents).chmod(0o640)

    def read(self):
        return read_json(self.path)

    def add(self, document):
        self.write([*self.read(), document])

    def edit(self, name, **fields):
        self.write([d | fields if d["name"] == name else d for d in self.read()])

    def remove(self, name):
        documents = {document["name"]: document for document in self.read()}
        removed = documents.pop(name)
        self.write(list(documents.values()))
        return removed

    def units(self):
        """What must only ever change in one piece."""
        return {self.path.name: snapshot(self.path)}


class FolderSuite:
    def __init__(self, name="suite"):
        self.path, self.arguments = Path(name), [name]
        self.scenarios, self.index = self.path / "scenarios", self.path / "scenarios.json"

    def set_tools(self, tools):
        write_contract(self.path, tools)

    def write(self, documents):
        write_harness(self.path, documents, sub_goals=["won"])
        for document in documents:
            (self.scenarios / document["name"] / "setup.py").chmod(0o755)
        self.index.chmod(0o640)

    def read(self):
        """The folders' documents, in the index's order."""
        place = {entry["name"]: n for n, entry in enumerate(read_json(self.index))}
        folders = sorted(self.scenarios.iterdir(), key=lambda p: place.get(p.name, len(place)))
        return [read_json(folder / "scenario.json") for folder in folders]

    def add(self, document):
        write_json(self.scenarios / document["name"] / "scenario.json", document)

    def edit(self, name, **fields):
        path = self.scenarios / name / "scenario.json"
        write_json(path, read_json(path) | fields)

    def remove(self, name):
        removed = read_json(self.scenarios / name / "scenario.json")
        shutil.rmtree(self.scenarios / name)
        return removed

    def units(self):
        return {path.name: snapshot(path) for path in (self.index, *self.scenarios.iterdir())}


def new_suite(kind, name="suite"):
    """Four scenarios and no ledger yet. `small` and `big` need `discount`."""
    suite = {"file": FileSuite, "folder": FolderSuite}[kind](name)
    suite.write(
        [
            scenario("small", "find", "discount", sub_goals=["won"] * (kind == "folder")),
            scenario("find", "find"),
            scenario("quote", "quote"),
            scenario("big", "discount"),
        ]
    )
    suite.set_tools(TOOLS)
    return suite


def rebuild(suite, tools=None, *flags):
    """In this process, which leaves everything loaded for the ones forked from it."""
    if tools is not None:
        suite.set_tools(tools)
    assert run(["rebuild", *suite.arguments, *flags]) == 0


def ready_to_drop_and_restore(kind, name="suite"):
    """The next rebuild restores two scenarios, and drops two whose content no ledger has yet."""
    suite = new_suite(kind, name)
    rebuild(suite)
    rebuild(suite, without("discount"))
    suite.edit("quote", instruction="Edited since the last rebuild.")
    suite.add(scenario("late", "quote"))
    suite.set_tools(without("quote"))
    return suite


def recorded():
    """All that the ledger says, but for times and the hashes that cover them."""
    return [
        query("SELECT seq, suite, version, key, kind, reason, needs, missing FROM events"),
        query("SELECT seq, suite, version, key, number, kind, content FROM revisions"),
        query("SELECT suite, version, agent_version, live, dropped, digest FROM suite_versions"),
        query("SELECT digest FROM contents ORDER BY digest"),
    ]


def files():
    """Every name, mode and byte in the project, but for the ledger's bytes."""
    return snapshot(".") | {LEDGER.name: None}


class Job:
    """One rebuild, to be broken again and again. With `first`, it creates the ledger."""

    def __init__(self, kind, spare, *, first=False, name="suite"):
        self.suite = (new_suite if first else ready_to_drop_and_restore)(kind, name)
        self.arguments = ["rebuild", *self.suite.arguments, "--agent-version", "v3"]
        if first:
            self.suite.set_tools(without("discount"))
            self.arguments.append("--drop-unknown")
        self.spare = spare

    def rehearse(self):
        """Run it unbroken, note its steps and what it leaves, and go back to the start."""
        shutil.copytree(".", self.spare / "start")
        self.documents, self.before = self.suite.read(), self.suite.units()
        report = lambda step: print("step:", step, file=sys.stderr)  # noqa: E731
        lines = succeed(*self.arguments, prepare=lambda: watch_steps(report)).stderr.splitlines()
        self.steps = [line.removeprefix("step: ") for line in lines if line.startswith("step: ")]
        self.after, self.end = self.suite.units(), (files(), recorded())
        self.documents += self.suite.read()
        self.ledger_size = LEDGER.stat().st_size
        self.reset()
        return self

    def reset(self):
        for path in Path().iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.copytree(self.spare / "start", ".", dirs_exist_ok=True)

    def run(self, prepare):
        return command(*self.arguments, prepare=prepare)

    def assert_nothing_is_lost(self):
        for name, unit in self.suite.units().items():
            assert unit in (self.before.get(name), self.after.get(name)), f"{name} is not whole"
        # Opening the ledger would clear its journal, which is for the next rebuild to meet.
        copy = self.spare / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        for path in filter(Path.exists, (LEDGER, JOURNAL)):
            shutil.copy(path, copy)
        on_disk = self.suite.read()
        for document in self.documents:
            if document not in on_disk:
                assert document.items() <= sl.show(document["name"], ledger=copy / LEDGER).items()

    def assert_recovers(self):
        """Then go back to the start."""
        self.assert_nothing_is_lost()
        assert run(self.arguments) == 0
        assert (files(), recorded()) == self.end
        assert sl.verify().ok
        self.reset()
