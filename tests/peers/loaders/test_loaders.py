"""The frameworks' own loaders accept their files after a drop and after a restore.

Each file is written by the framework itself where it can be. No model is called.
"""

import json
import os
from pathlib import Path

import pytest

import scenario_ledger as sl
from suite_kinds import Case, adk, adk_turns, as_json

# These are read when the frameworks are imported, which each test does for itself.
os.environ |= {
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "OTEL_SDK_DISABLED": "true",
}

TOOLS = ["log", "diff", "init"]


def assert_loads_throughout(suite, load):
    """`load` gives the tool that each case in the file expects."""
    sl.rebuild(suite, tools=TOOLS)
    for tools in (TOOLS[1:], TOOLS[1:2], [], TOOLS[::2], TOOLS):
        sl.rebuild(suite, tools=tools)
        assert load() == tools


@pytest.mark.parametrize("name", ["cases.yaml", "cases.json"])
def test_pydantic_evals(name):
    from pydantic_evals import Case, Dataset
    from pydantic_evals.evaluators import MaxToolCalls, ToolCorrectness

    cases = [
        Case(
            name=None if tool == "diff" else tool,
            inputs=f"Run\n{tool}\n",
            evaluators=(ToolCorrectness([tool]),),
        )
        for tool in TOOLS
    ]
    Dataset(name="git", cases=cases, evaluators=[MaxToolCalls(5)]).to_file(name)

    def load():
        return [case.evaluators[0].expected_tools[0] for case in Dataset.from_file(name).cases]

    assert_loads_throughout(name, load)


@pytest.mark.parametrize("syntax", ["json", "jsonl", "csv"])
def test_deepeval(syntax):
    from deepeval.dataset import EvaluationDataset, Golden
    from deepeval.test_case import ToolCall

    goldens = [
        Golden(
            input=f'Run,\n"{tool}"', expected_tools=[ToolCall(name=tool, input_parameters={"n": 1})]
        )
        for tool in TOOLS
    ]
    path = EvaluationDataset(goldens=goldens).save_as(syntax, ".", "goldens")

    def load():
        dataset = EvaluationDataset()
        getattr(dataset, f"add_goldens_from_{syntax}_file")(path)
        return [golden.expected_tools[0].name for golden in dataset.goldens]

    assert_loads_throughout(path, load)


def adk_tools(path):
    from google.adk.evaluation.local_eval_sets_manager import load_eval_set_from_file

    cases = load_eval_set_from_file(str(path), "set").eval_cases
    return [case.conversation[0].intermediate_data.tool_uses[0].name for case in cases]


def older_set():
    return [
        {"name": tool, "data": adk_turns(Case(tool, [tool])), "initial_session": {}}
        for tool in TOOLS
    ]


@pytest.mark.parametrize("is_older", [False, True])
def test_adk_eval_sets(is_older):
    current = {"eval_set_id": "set", "eval_cases": [adk(Case(tool, [tool])) for tool in TOOLS]}
    Path("a.evalset.json").write_text(as_json(older_set() if is_older else current))
    assert_loads_throughout("a.evalset.json", lambda: adk_tools("a.evalset.json"))


def test_adk_still_loads_a_set_that_it_converted_while_a_case_was_away():
    from google.adk.evaluation.local_eval_sets_manager import load_eval_set_from_file

    path = Path("a.evalset.json")
    path.write_text(as_json(older_set()))
    for tools in (TOOLS, TOOLS[1:]):
        sl.rebuild(path, tools=tools)
    path.write_text(load_eval_set_from_file(str(path), "set").model_dump_json(indent=2))
    assert len(sl.rebuild(path, tools=TOOLS).restore_failed) == 1
    assert adk_tools(path) == TOOLS[1:]


def test_a_folder_of_adks_oldest_files():
    from google.adk.evaluation.agent_evaluator import AgentEvaluator

    Path("evals").mkdir()
    Path("evals/test_config.json").write_text(
        json.dumps({"criteria": {"tool_trajectory_avg_score": 1}})
    )
    for number, tool in enumerate(TOOLS):
        Path(f"evals/{number}.test.json").write_text(as_json(adk_turns(Case(tool, [tool]))))

    def first_tool(path):
        config = AgentEvaluator.find_config_for_test_file(path)
        (case,) = AgentEvaluator._load_eval_set_from_file(path, config, {}).eval_cases
        return case.conversation[0].intermediate_data.tool_uses[0].name

    def load():
        return [first_tool(str(path)) for path in sorted(Path("evals").glob("*.test.json"))]

    assert_loads_throughout("evals", load)
