"""Results that DeepEval and Inspect themselves wrote, with a stand-in for the model."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import scenario_ledger as sl
from run_files import stored, suite_of
from support import write_json

OFFLINE = {
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "DEEPEVAL_RESULTS_FOLDER": "saved",
    "OTEL_SDK_DISABLED": "true",
}

DEEPEVAL = """
from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, ErrorConfig
from deepeval.metrics import BaseConversationalMetric, BaseMetric
from deepeval.test_case import ConversationalTestCase, LLMTestCase, Turn

class Judge:
    threshold = 0.5
    __name__ = "Judge"

    def measure(self, case, *_, **__):
        said = case.turns[-1].content if hasattr(case, "turns") else case.actual_output
        self.score = {"good": 0.75, "bad": 0.25}[said]  # anything else is a crash
        self.success = self.score >= self.threshold
        return self.score

    async def a_measure(self, case, *_, **__):
        return self.measure(case)

    def is_successful(self):
        return self.success

class TurnJudge(Judge, BaseMetric): pass
class TalkJudge(Judge, BaseConversationalMetric): pass

def run(cases, metric):
    evaluate(
        cases,
        [metric],
        async_config=AsyncConfig(run_async=False),
        error_config=ErrorConfig(ignore_errors=True),
    )
"""

INSPECT = """
from inspect_ai import Task, eval, eval_retry, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, solver
from pathlib import Path

def answer(*_):
    output = ModelOutput.from_content("mockllm", "yes")
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)  # needs no tokenizer
    return output

@solver
def maybe_crash():
    async def solve(state, generate):
        if state.sample_id == "crash" and not Path("mended").exists():
            raise RuntimeError("the sandbox is down")
        return state
    return solve

@task
def desk():
    targets = {"good": "yes", "bad": "no", 7: "yes", "crash": "yes"}
    samples = [Sample(id=key, input="Well?", target=target) for key, target in targets.items()]
    return Task(samples, solver=[maybe_crash(), generate()], scorer=includes(), epochs=2)

def run(*names, **options):
    models = [get_model(f"mockllm/{name}", custom_outputs=answer) for name in names]
    return eval(desk(), model=models, log_dir="logs", display="none", **options)
"""


def run_program(library, script):
    Path("program.py").write_text(library + script)
    subprocess.run([sys.executable, "program.py"], env=os.environ | OFFLINE, check=True)


def test_deepevals_saved_runs_with_and_without_names():
    goldens = [{"name": name, "input": f"Be {name}."} for name in ("good", "bad", "crash")]
    goldens.append({"input": "I have no name."})
    tools = {"expected_tools": [{"name": "find"}]}
    suite = write_json("goldens.json", [golden | tools for golden in goldens])
    *_, nameless = sl.rebuild(suite, tools=["find"]).added
    cases = f"[LLMTestCase(**g, actual_output=g.get('name', 'good')) for g in {goldens}]"
    run_program(DEEPEVAL, f"run({cases}, TurnJudge())")

    (saved,) = Path("saved").glob("*.json")
    result = sl.import_runs([saved, ".deepeval/.latest_run_full.json"])
    assert [(run.source, run.already_imported) for run in result.runs] == [
        ("deepeval", False),
        ("deepeval", True),
    ]
    assert set(stored("key, outcome, score")) == {
        ("good", "pass", 0.75),
        ("bad", "fail", 0.25),
        ("crash", "error", None),
        (nameless, "pass", 0.75),
    }
    assert sl.import_runs(".deepeval/.latest_test_run.json").runs[0].already_imported


def test_deepevals_conversations():
    suite_of("good", "bad")
    turns = "[Turn(role='user', content='Well?'), Turn(role='assistant', content=name)]"
    cases = f"[ConversationalTestCase(name=name, turns={turns}) for name in ('good', 'bad')]"
    run_program(DEEPEVAL, f"run({cases}, TalkJudge())")
    sl.import_runs("saved/*.json")
    assert stored() == [("bad", "fail"), ("good", "pass")]


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_inspects_logs(log_format):
    suite_of("good", "bad", "7", "crash")
    run_program(INSPECT, f"run('a', fail_on_error=False, log_format={log_format!r})")
    (log,) = Path("logs").glob(f"*.{log_format}")
    result = sl.import_runs(log)
    assert (result.runs[0].source, result.warnings) == ("inspect", [])
    outcomes = {"7": "pass", "bad": "fail", "crash": "error", "good": "pass"}
    assert stored("key, trial, outcome") == [
        (key, trial, outcome) for key, outcome in outcomes.items() for trial in (0, 1)
    ]


def test_inspects_logs_of_two_models():
    suite_of("good", "bad", "7", "crash")
    run_program(INSPECT, "run('a', 'b', fail_on_error=False)")
    assert sl.import_runs("logs/*.eval", variant="mockllm/b").runs[0].results == 8
    assert "`mockllm/a`, `mockllm/b`" in sl.import_runs("logs/*.eval").warnings[0]


def test_inspects_retry_joins_the_log_that_it_resumes():
    suite_of("good", "bad", "7", "crash")
    script = """
if __name__ == "__main__":
    logs = eval("program.py@desk", model="mockllm/a", log_dir="logs", display="none", max_samples=1)
    Path("mended").touch()
    eval_retry(logs, log_dir="logs", display="none")
"""
    # A retry makes the model anew from its name, so the task answers for itself.
    library = INSPECT.replace(", generate()]", "]").replace(
        "return state", "state.output = answer(); return state"
    )
    run_program(library, script)
    first, _ = sorted(Path("logs").glob("*.eval"), key=os.path.getmtime)
    assert "did not finish" in sl.import_runs(first).warnings[0]
    (run,) = sl.import_runs("logs/*.eval").runs
    assert (run.results, run.passed, run.failed) == (8, 6, 2)
