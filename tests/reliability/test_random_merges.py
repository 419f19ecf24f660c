"""Random branches, merged in real repositories and compared with a model that knows no ledger."""

import contextlib
import copy
import random
import re
import shutil
from itertools import combinations
from pathlib import Path

import pytest

import scenario_ledger as sl
from branching import TOOLS, FolderSuite, JsonSuite, LinesSuite, Team, commit, git, write_tools
from support import scenario

CHUNKS = 4


class Branch:
    """What the scenarios would be if every tool came back. `dropped` ones are not in the file."""

    def __init__(self, team):
        self.scenarios = team.contents()
        self.recorded = dict(self.scenarios)
        self.missing, self.dropped, self.ever_missing, self.unsure = set(), set(), set(), set()

    def work(self, team, dice, name, *, may_reorder):
        for number in range(dice.randint(1, 5)):
            self.act(team, dice, f"{name}{number}", may_reorder)
            if dice.random() < 0.6:
                self.rebuild(team, fail=dice.random() < 0.25)
        # Whether a deletion that no rebuild saw is a drop depends on the tools when one does.
        self.unsure = self.recorded.keys() - self.scenarios.keys()

    def act(self, team, dice, label, may_reorder):
        (suite,) = team.suites
        documents = suite.read()
        key = dice.choice(documents)["name"] if documents else None
        act = dice.choice(["add", "edit", "edit", "delete", "move", "discard", *["tools"] * 4])
        if act == "add":
            self.scenarios[label] = scenario(label, dice.choice(TOOLS))
            documents.insert(dice.randint(0, len(documents)), self.scenarios[label])
        elif act == "edit" and key:
            self.scenarios[key] = self.scenarios[key] | {"instruction": f"Edit {label}."}
            documents = [self.scenarios[document["name"]] for document in documents]
        elif act == "delete" and key:
            documents.remove(self.scenarios.pop(key))
        elif act == "move" and key and may_reorder:
            documents.remove(self.scenarios[key])
            documents.insert(dice.randint(0, len(documents)), self.scenarios[key])
        elif act == "discard" and self.dropped:
            self.dropped.remove(key := dice.choice(sorted(self.dropped)))
            sl.discard(suite.path, key)
            del self.scenarios[key], self.recorded[key]
        elif act == "tools":
            self.missing ^= {dice.choice([*TOOLS, *sorted(self.missing) * 3])}
            self.ever_missing |= self.missing
            write_tools(*self.missing)
        suite.write(documents)

    def rebuild(self, team, *, fail):
        team.rebuild(prove=lambda candidate: not fail)
        lacking = {key: d for key, d in self.recorded.items() if need(d) in self.missing}
        self.scenarios = lacking | self.scenarios
        self.recorded = dict(self.scenarios)
        waiting = {key for key, d in self.scenarios.items() if need(d) in self.missing}
        self.dropped = waiting | (self.dropped if fail else set())


def need(document):
    return document["solution"][0]["tool"]


def three_way(base, ours, theirs):
    """The merged scenarios, with ours in a conflict, and the keys in conflict."""
    merged, conflicts = {}, set()
    for key in {*base, *ours, *theirs}:
        then, mine, other = base.get(key), ours.get(key), theirs.get(key)
        merged[key] = other if mine == then else mine
        if then != mine != other != then:
            conflicts.add(key)
    return {key: document for key, document in merged.items() if document}, conflicts


def merge_taking_ours(team, branch, onto):
    """Returns the keys that were in conflict."""
    conflicts = []
    if not git("merge", "--no-edit", branch, ok=None):
        try:
            sl.merge(onto=onto)
        except sl.Refused as error:
            assert error.code == "merge_conflict"
            conflicts = re.findall(r"--take ([\w-]+)=", error.message)
            ours = "trunk" if "The trunk is HEAD" in error.message else "branch"
            sl.merge(onto=onto, take=dict.fromkeys(conflicts, ours))
        git("commit", "--no-edit")
        assert git("status", "--porcelain") == ""
    return set(conflicts)


def with_every_tool(team):
    write_tools()
    team.rebuild()
    return team.contents()


def play(seed):
    dice = random.Random(seed)
    team = Team([dice.choice([JsonSuite, LinesSuite, FolderSuite])()]).start()
    start = Branch(team)
    if dice.random() < 0.5:
        start.missing, start.ever_missing = {"quote"}, {"quote"}
        write_tools("quote")
        start.rebuild(team, fail=False)
        commit()
    names = ["a", "b", "c"][: dice.choice([2, 2, 3])]
    reordering, branches, orders, heads = dice.choice(names), {}, {}, []
    for name in names:
        git("checkout", "--quiet", "-b", name, "main")
        branches[name] = copy.deepcopy(start)
        branches[name].work(team, dice, name, may_reorder=name == reordering)
        commit()
        heads.append(sl.verify().head)
        orders[name] = list(with_every_tool(team))
        git("reset", "--quiet", "--hard")
        git("clean", "--quiet", "-fd")

    ever_missing = set().union(*(branch.ever_missing for branch in branches.values()))
    deleted = set().union(*(branch.unsure for branch in branches.values()))
    documents = {k: d for branch in (start, *branches.values()) for k, d in branch.recorded.items()}
    unsure = {key for key in deleted if need(documents[key]) in ever_missing}
    results = []
    for head_is_trunk in (True, False):
        git("checkout", "--quiet", "--force", "--detach", "a")
        git("clean", "--quiet", "-fd")
        expected = branches["a"].scenarios
        for name in names[1:]:
            expected, conflicts = three_way(start.scenarios, expected, branches[name].scenarios)
            found = merge_taking_ours(team, name, "HEAD" if head_is_trunk else name)
            assert found - unsure == conflicts - unsure
        results.append(with_every_tool(team))
        assert without(unsure, results[-1]) == without(unsure, expected)
        assert all(sl.verify(head=head).ok for head in heads)
    assert list(results[0].items()) == list(results[1].items())
    assert_in_order(list(without(unsure, results[0])), orders, reordering, list(start.scenarios))


def without(keys, scenarios):
    return {key: document for key, document in scenarios.items() if key not in keys}


def assert_in_order(merged, orders, reordering, base):
    """As on the branch that could reorder. If it did not, as on every branch."""
    moved = [k for k in orders[reordering] if k in base] != [
        k for k in base if k in orders[reordering]
    ]
    for name in [reordering] if moved else orders:
        for earlier, later in combinations([key for key in orders[name] if key in merged], 2):
            assert merged.index(earlier) < merged.index(later), (name, orders, merged)


def test_a_merge_that_leaves_a_harness_folder_with_no_scenario():
    play(916)


@pytest.mark.parametrize("seed", [920, 1219], ids=["on both sides", "on one, and deleted"])
def test_a_merge_in_which_git_takes_a_scenarios_file_for_renamed(seed):
    play(seed)


def test_dropped_keys_do_not_follow_one_that_git_has_misplaced():
    play(1044)


@pytest.mark.parametrize("chunk", range(CHUNKS))
def test_random_branches_merge_as_the_model_says(chunk, long):
    for seed in range(chunk, 2000 if long else 8, CHUNKS):
        print(f"seed {seed}")
        (folder := Path(str(seed))).mkdir()
        with contextlib.chdir(folder):
            play(seed)
        shutil.rmtree(folder)
