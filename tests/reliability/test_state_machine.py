"""Random lives of a suite, in which the product must do what the model does."""

import json
import shutil
import sqlite3
import tempfile
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import scenario_ledger as sl
from reliability.model import Model, Refusal, Scenario
from support import (
    TOOLS,
    fails,
    read_json,
    scenario,
    snapshot,
    tool,
    write_harness,
    write_json,
)

CAPABILITIES = [*(("tools", name) for name in TOOLS), ("sub_goals", "won"), ("sub_goals", "paid")]
UNKNOWN = ("tools", "narrate")

needs = st.frozensets(st.sampled_from([*CAPABILITIES, UNKNOWN]), min_size=1, max_size=2)
picks = st.integers(0, 11)
options = st.sampled_from(
    [{}] * 3
    + [{"prove": 1}, {"prove": 2}, {"no_restore": True}, {"drop_unknown": True}]
    + [{"on_drop": "keep"}] * 3
    + [{"on_drop": "keep", "prove": 1}]
)
# What goes, or else comes back, and the argument that it then takes.
flips = st.dictionaries(
    st.sampled_from(CAPABILITIES), st.sampled_from(["percent", "percent", "amount"]), max_size=3
)
# Hypothesis turns rules off at random, so every edit may bring new capabilities and a rebuild.
# Without one (None), edits pile up for a later rebuild.
then = st.tuples(flips, st.tuples(options, picks).map(lambda o: o[0] if o[1] < 10 else None))
NOW = ({}, {})


def pick(items, n):
    return items[n % len(items)]


def names(kind, capabilities):
    return sorted(name for its_kind, name in capabilities if its_kind == kind)


def as_json(capabilities):
    return json.dumps({kind: names(kind, capabilities) for kind in ("tools", "sub_goals")})


def document(s):
    steps = [(name, {"percent": 5}) for name in names("tools", s.needs)]
    goals = names("sub_goals", s.needs)
    return scenario(s.name, *steps, sub_goals=goals, scenario_key=s.key, wording=s.wording)


class FilePlace:
    def __init__(self, folder):
        self.path = folder / "suite.json"

    def write(self, documents, tools, goals):
        write_json(self.path, documents)
        tools = [tool(name, **{argument: "number"}) for name, argument in tools.items()]
        self.inputs = {"tools": tools, "sub_goals": goals}

    def assert_holds(self, documents):
        assert read_json(self.path) == documents


class FolderSuite:
    def __init__(self, folder):
        self.path, self.inputs = folder / "harness", {}

    def write(self, documents, tools, goals):
        shutil.rmtree(self.path, ignore_errors=True)
        (self.path / "scenarios").mkdir(parents=True)
        tools = [{"name": name, "args": [argument]} for name, argument in tools.items()]
        write_harness(self.path, documents, tools, goals)

    def assert_holds(self, documents):
        folders = {path.name: path for path in (self.path / "scenarios").iterdir()}
        assert sorted(folders) == sorted(d["name"] for d in documents)
        for d in documents:
            assert read_json(folders[d["name"]] / "scenario.json") == d
            files = {path.stem for path in folders[d["name"]].rglob("*.py")}
            assert files >= {"setup", *d["sub_goals"]}
        assert read_json(self.path / "scenarios.json") == [
            d | {"steps": len(d["solution"]), "folder": f"scenarios/{d['name']}"} for d in documents
        ]


def having(*states):
    return precondition(lambda self: self.model.keys(*states))


class Life(RuleBasedStateMachine):
    def __init__(self, kind, reached):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
        self.suite, self.ledger = kind(self.folder), self.folder / "ledger.db"
        self.model, self.reached, self.fresh = Model(), reached, count(1)
        self.capabilities = dict.fromkeys(CAPABILITIES, "percent")
        self.auditor = None  # a plain connection, once there is a ledger
        self.past = []  # the suite before and after each rebuild, as git would have it

    def teardown(self):
        if self.auditor:
            self.auditor.close()
        shutil.rmtree(self.folder)

    @initialize(first=st.lists(needs, min_size=3, max_size=5))
    def start(self, first):
        self.model.suite = [self.new(its_needs) for its_needs in first]
        self.save(NOW)
        self.auditor = sqlite3.connect(self.ledger)

    @rule(then=then)
    def change_capabilities(self, then):
        self.save(then)

    @having("dropped")
    @rule(how=options)
    def regain_every_capability(self, how):
        self.save(({c: "percent" for c in CAPABILITIES if c not in self.capabilities}, how))

    @rule(name=st.sampled_from(TOOLS), takes=st.sampled_from(["amount", "percent"]), then=then)
    def define_a_tool(self, name, takes, then):
        self.capabilities["tools", name] = takes
        self.save(then)

    @rule(at=picks, needs=needs, namesake=st.booleans(), then=then)
    def add(self, at, needs, namesake, then):
        new, suite = self.new(needs), self.model.suite
        if namesake and (away := self.away()):
            new = replace(new, name=pick(away, at).name)
        suite.insert(at % (len(suite) + 1), new)
        self.save(then)

    @precondition(lambda self: self.model.suite)
    @rule(n=picks, needs=st.none() | needs, then=then)
    def edit(self, n, needs, then):
        suite = self.model.suite
        old = pick(suite, n)
        suite[suite.index(old)] = replace(old, needs=needs or old.needs, wording=next(self.fresh))
        self.save(then)

    @precondition(lambda self: self.model.suite)
    @rule(n=picks, then=then)
    def remove(self, n, then):
        self.model.suite.remove(pick(self.model.suite, n))
        self.save(then)

    @rule(n=picks, then=then)
    def revert(self, n, then):
        self.model.suite = list(pick(self.past[::-1], n))
        self.save(then)

    @precondition(lambda self: self.away())
    @rule(n=picks, spell=st.sampled_from([str, str.upper, lambda key: key.replace("-", " _")]))
    def reuse_a_retired_key(self, n, spell):
        old = pick(self.away(), n)
        self.model.suite.append(replace(old, key=spell(old.key), wording=next(self.fresh)))
        self.save(NOW)

    @precondition(lambda self: self.model.suite and self.model.version % 4 == 0)  # now and then
    @rule(n=picks)
    def use_a_key_twice(self, n):
        self.model.suite.append(replace(pick(self.model.suite, n), name="twin"))
        self.save(NOW)

    @having("dropped")
    @rule(n=picks)
    def discard(self, n):
        key = pick(self.model.keys("dropped") + self.model.keys("removed")[:1], n)
        self.compare(
            lambda model: model.discard(key),
            lambda: sl.discard(self.suite.path, key, ledger=self.ledger),
        )
        self.reached["discard"] += 1

    @precondition(lambda self: self.away())
    @rule(n=picks, source=st.sampled_from(["ledger", "file", "suite"]), needs=needs, how=options)
    def restore_by_hand(self, n, source, needs, how):
        wanted = pick(self.away(), n)
        if source != "ledger":
            wanted = replace(wanted, needs=needs, wording=next(self.fresh))
        if source == "suite":
            places = self.model.places()
            self.model.suite = sorted(
                [*self.model.suite, wanted], key=lambda s: places.index(s.key)
            )
            self.save()
        self.run(how, wanted, source=document(wanted) if source == "file" else None)

    @invariant()
    def the_suite_on_disk_is_the_models(self):
        self.suite.assert_holds([document(s) for s in self.model.suite])

    @invariant()
    def the_views_are_the_models(self):
        model, records = self.model, self.model.records
        assert self.rows("key, number, state FROM scenarios") == sorted(
            (key, r.number, r.state) for key, r in records.items()
        )
        assert self.rows(
            "key, name, version, needs, missing, restore_failed NOT NULL FROM dropped_keys"
        ) == sorted(
            (key, r.content.name, r.retired_in, as_json(r.content.needs), as_json(r.missing),
             r.failure is not None)
            for key, r in records.items() if r.state == "dropped"
        )  # fmt: skip
        assert self.rows("key FROM pending_restores") == sorted(zip(model.pending()))
        assert self.rows("key, version FROM retired_names") == sorted(
            (key, records[key].retired_in) for key in model.keys("dropped", "removed")
        )
        assert self.rows("version, key, kind FROM events") == sorted(model.events)
        assert self.rows("max(version) FROM suite_versions") == [(model.version,)]

    @invariant()
    def the_ledger_verifies(self):
        self.reached["steps"] += 1
        assert sl.verify(ledger=self.ledger).ok

    def rows(self, select):
        return sorted(self.auditor.execute(f"SELECT {select}"))

    def new(self, needs):
        n = next(self.fresh)
        return Scenario(f"case-{n}", f"name_{n}", needs, n)

    def away(self):
        """Retired scenarios whose key and name are not on disk."""
        taken = {word for s in self.model.suite for word in (s.key, s.name)}
        retired = (self.model.records[k].content for k in self.model.keys("dropped", "removed"))
        return [s for s in retired if not taken & {s.key, s.name}]

    def save(self, then=({}, None)):
        flipped, how = then
        for capability, takes in flipped.items():
            if not self.capabilities.pop(capability, None):
                self.capabilities[capability] = takes if capability[0] == "tools" else "percent"
        tools = {n: self.capabilities["tools", n] for n in names("tools", self.capabilities)}
        documents = [document(s) for s in self.model.suite]
        self.suite.write(documents, tools, names("sub_goals", self.capabilities))
        if how is not None:
            self.run(how)

    def run(self, how, by_hand=None, source=None):
        flags = {name: value for name, value in how.items() if name != "prove"}
        given = {"ledger": self.ledger, **self.suite.inputs, **flags}
        unprovable = list(self.model.records)[:: how["prove"]] if "prove" in how else []
        if "prove" in how:
            given["prove"] = lambda candidate: candidate.key not in unprovable
        before = list(self.model.suite)
        expected, result = self.compare(
            lambda model: model.rebuild(self.capabilities, by_hand, unprovable, **flags),
            lambda: (
                sl.restore(self.suite.path, by_hand.key, source=source, **given)
                if by_hand
                else sl.rebuild(self.suite.path, **given)
            ),
        )
        if result is None:  # the user gives up the edits that were refused
            self.model.suite = list(self.past[-1])
            self.save()
            return
        for outcome, keys in expected.items():
            reported = [getattr(item, "key", item) for item in getattr(result, outcome)]
            assert sorted(reported) == sorted(keys), outcome
            self.reached[outcome] += len(keys)
        assert {r.proof for r in result.restored} <= {"proved" if "prove" in how else "checked"}
        self.reached.update(
            self.model.records[key].failure[0] for key in expected["restore_failed"]
        )
        self.reached.update(
            kept=len(result.dropped) * ("on_drop" in how),
            restored_in_place=len(result.restored) * ("on_drop" in how),
            amended=len(result.amended),
        )
        self.reached.update(by_hand=bool(by_hand), taken_out=len(result.taken_out))
        for state in (before, list(self.model.suite)):
            if [state] != self.past[-1:]:
                self.past.append(state)

    def compare(self, on_model, on_product):
        """Both results, or two Nones once both have refused alike and nothing was written."""
        model = deepcopy(self.model)
        try:
            expected = on_model(model)
        except Refusal as refusal:
            before = snapshot(self.folder)
            with fails(str(refusal)):
                on_product()
            assert snapshot(self.folder) == before
            self.reached.update(["refused", f"refused: {refusal}"])
            return None, None
        self.model = model
        return expected, on_product()


@pytest.mark.parametrize("kind", [FilePlace, FolderSuite])
def test_the_product_agrees_with_the_model_after_every_step(kind, long):
    reached = Counter()
    run_state_machine_as_test(
        lambda: Life(kind, reached),
        settings=settings(
            max_examples=150 if long else 8,
            stateful_step_count=50 if long else 25,
            phases=[Phase.generate, *[Phase.shrink] * long],  # shrinking takes minutes
            derandomize=True,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
    print(dict(reached))
    for outcome in ("dropped", "restored", "restore_failed", "refused", "kept", "taken_out"):
        assert reached[outcome], f"no run reached {outcome}, so the agreement shows little"


def test_discarding_a_scenario_does_not_excuse_a_misfit_that_arose_after_its_drop():
    """A life that the random runs found."""
    life = Life(FilePlace, Counter())
    life.start([frozenset({("tools", "discount")})])
    life.change_capabilities(({("tools", "discount"): "percent"}, {}))
    life.define_a_tool("discount", "amount", NOW)
    life.discard(0)
    try:
        life.restore_by_hand(0, "ledger", None, {})
    finally:
        life.teardown()
    assert life.reached["refused: restore_failed"] == 1


def test_a_misfit_with_one_tool_does_not_excuse_the_same_with_another():
    """A life that the random runs found."""
    life = Life(FilePlace, Counter())
    life.capabilities["tools", "find"] = life.capabilities["tools", "quote"] = "amount"
    life.start([frozenset({("tools", "find")})])
    life.change_capabilities(({("tools", "find"): "amount"}, {}))
    try:
        life.restore_by_hand(0, "file", frozenset({("tools", "quote")}), {})
    finally:
        life.teardown()
    assert life.reached["refused: restore_failed"] == 1


def test_an_edit_to_a_kept_case_clears_its_failed_restore():
    """A life that the random runs found."""
    life, keep = Life(FilePlace, Counter()), {"on_drop": "keep"}
    flip = {("tools", "find"): "percent"}
    life.start([frozenset(flip)])
    try:
        life.change_capabilities((flip, keep))
        life.change_capabilities((flip, keep | {"prove": 1}))
        life.edit(0, None, (flip, keep))
        life.the_views_are_the_models()
    finally:
        life.teardown()
    assert (life.reached["restore_failed"], life.reached["amended"]) == (1, 1)
