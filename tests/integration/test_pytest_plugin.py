"""The plugin, in real pytest processes. Each test asks much of one run, since runs are slow."""

import shlex
import sys
from pathlib import Path

import scenario_ledger as sl
from agent_project import lose_a_tool_and_regain_it, run_pytest, skipped
from support import LEDGER, keys, scenario, write_json

AGENT = """\
class Agent(dict):
    def tool_plain(self, function):
        self[function.__name__] = function


agent = Agent()
"""
SCRIPTED = """\
from shop.agent import agent


def tools_called(prompt):
    return [name for name in plan_for(prompt) if agent[name](7)]
"""


def test_a_project_needs_no_flag_and_no_settings_of_its_own():
    lose_a_tool_and_regain_it(AGENT, SCRIPTED)


SHAPES = """\
import json, unittest
from dataclasses import dataclass
from pathlib import Path

import pytest

DATA = json.loads(Path("suite.json").read_text())


@dataclass(slots=True)
class Case:
    name: str
    prompt: str
    expected_tools: list


TABLE = [
    Case(name="row-gone", prompt="Pay me back today", expected_tools=["refund"]),
    Case(name="row-here", prompt="Pay me back today", expected_tools=["find"]),
]


@pytest.mark.parametrize("model", ["small", "large"])
@pytest.mark.parametrize("case", TABLE, ids=lambda case: case.name)
def test_object(case, model): ...


ASK = "The words are behind a constant"
SHORT = [("undo", "refund"), (ASK, "refund"), ("Where is it now", "find")]


@pytest.mark.parametrize("prompt, expected_tool", SHORT, ids=["word", "constant", "found"])
def test_short(prompt, expected_tool): ...


@pytest.mark.parametrize("prompt", ["Undo it"])
def test_in_the_body(prompt):
    calls = []
    assert "refund" in calls


@pytest.mark.parametrize("case", DATA)
def test_document(case): ...


@pytest.mark.parametrize("key", [case["scenario_key"] for case in DATA])
def test_key(key): ...


@pytest.mark.parametrize("path", sorted(Path("each").iterdir()), ids=lambda path: path.stem)
def test_file(path): ...


@pytest.fixture(params=DATA)
def given(request): ...


def test_fixture(given): ...


@pytest.mark.parametrize("word", ["gone", "went", "left"])
def test_unrelated(word): ...


@pytest.mark.parametrize("word", ["gone"])
def test_lone_word(word): ...


@pytest.mark.parametrize("word, label", [("gone", "refund"), ("cat", "pet")])
def test_two_words(word, label): ...


@pytest.mark.parametrize("case", [DATA[0] | {"name": "x", "scenario_key": "x", "ask": "Not it"}])
def test_lookalike(case): ...


class Checks:
    def test_inherited(self, prompt, expected_tool): ...


@pytest.mark.parametrize(
    "prompt, expected_tool", [("Undo my order now", "refund"), ("Look at my order", "find")]
)
class TestClass(Checks):
    pass


@pytest.mark.needs("refund")
class TestMarked:
    def test_marked(self): ...


@pytest.mark.needs(any_of=["refund", "find"])
def test_either(): ...


class Old(unittest.TestCase):
    @pytest.mark.needs("refund")
    def test_unittest(self): ...
"""
DROPPED = {
    "test_object[row-gone-small]": "row-gone",
    "test_object[row-gone-large]": "row-gone",
    "test_document[case0]": "gone",
    "test_key[gone]": "gone",
    "test_file[own-gone]": "own-gone",
    "test_fixture[given0]": "gone",
    "test_in_the_body[Undo it]": "test_in_the_body",
    "test_marked": "test_marked",
    "test_unittest": "test_unittest",
}
KEYLESS = {"test_inherited[Undo my order now-refund]", "test_short[word]", "test_short[constant]"}


def lose_refund(settings=""):
    same = {"instruction": "You are a shop assistant"}
    gone = scenario("gone", "refund", scenario_key="gone", ask="Send it all back", **same)
    here = scenario("here", "find", scenario_key="here", ask="Find my order", **same)
    write_json("suite.json", [gone, here])
    for name, tool in (("own-gone", "refund"), ("own-here", "find")):
        write_json(f"each/{name}.json", scenario(name, tool))
    Path("test_shapes.py").write_text(SHAPES)
    suites = "".join(
        f'[[suites]]\npath = "{p}"\n' for p in ("suite.json", "each", "test_shapes.py")
    )
    Path("scenario-ledger.toml").write_text(
        f'tools = "tools.txt"\non-drop = "keep"\nmax-drops = 0\n{settings}\n{suites}'
    )
    Path("tools.txt").write_text("find\nrefund\n")
    for one in sl.read_settings():
        sl.rebuild(one.suite, **one.options)
    Path("tools.txt").write_text("find\n")


def test_every_way_to_pass_a_case_is_skipped_under_xdist_with_the_ledger_unwritten():
    lose_refund()
    ledger = Path(LEDGER).read_bytes()
    said, tests = run_pytest("-n2", "--strict-markers", "-Werror")
    assert skipped(tests) == {*DROPPED, *KEYLESS}
    assert {name: tests[name]["scenario_key"] for name in DROPPED} == DROPPED
    assert tests["test_key[here]"]["scenario_suite"] == "suite.json"
    strangers = {name for name, test in tests.items() if "scenario_key" not in test}
    assert {name.partition("[")[0] for name in strangers} == {
        "test_unrelated",
        "test_lone_word",
        "test_two_words",
        "test_lookalike",
    }
    assert "12 skipped as dropped" in said
    assert Path(LEDGER).read_bytes() == ledger


def test_choosing_tests_changes_nothing_and_the_dropped_can_be_run():
    lose_refund()
    Path("test_other.py").write_text(
        "import pytest\n@pytest.mark.needs('refund')\ndef test_key_elsewhere(): ...\n"
    )
    Path("test_shapes.py").write_text(SHAPES.replace("(key): ...", "(key): assert key == 'here'"))
    said, tests = run_pytest("-k", "test_key", "--run-dropped", expect=1)
    assert not skipped(tests) and tests["test_key[gone]"]["scenario_key"] == "gone"
    assert "test_key_elsewhere has a `needs` mark, but is no case of a suite" in said
    _, tests = run_pytest("--lf")
    assert skipped(tests) == tests.keys() == {"test_key[gone]"}


def test_the_run_stops_if_the_tools_cannot_be_had():
    lose_refund()
    Path("tools.txt").unlink()
    said, _ = run_pytest(expect=4)
    assert "tools.txt" in said and "Traceback" not in said


def test_a_prover_that_runs_pytest_does_not_take_a_skip_for_a_proof():
    lose_refund()
    Path("test_proof.py").write_text(
        "import pytest\n@pytest.mark.parametrize('key', ['gone'])\ndef test_it(key): assert 0\n"
    )
    sl.rebuild("suite.json", tools=["find"], on_drop="keep")
    prover = shlex.join([sys.executable, "-m", "pytest", "test_proof.py"])
    result = sl.rebuild("suite.json", tools=["find", "refund"], on_drop="keep", prove=prover)
    assert keys(result.restore_failed) == ["gone"]


def test_with_no_settings_it_loads_nothing():
    Path("pyproject.toml").write_text('[project]\ndependencies = ["scenario-ledger"]\n')
    Path("test_a.py").write_text(
        "import sys\ndef test_a():\n"
        "    ours = {name for name in sys.modules if name.startswith('scenario_ledger.')}\n"
        "    assert ours == {'scenario_ledger.pytest_plugin'}\n"
    )
    assert run_pytest()[1] == {"test_a": {"skipped": False}}
