"""Every syntax, dialect and place as one table, for tests that must hold in all of them.

A kind writes a suite from plain cases. `edit` then changes its bytes as a person would, and
`keys` gives each case's key, which for a kind with no ids is not its name.
"""

import csv
import io
import json
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import yaml

import scenario_ledger as sl
from scenario_ledger.suites.places.stored import NOTHING_STORED
from scenario_ledger.suites.suite import open_place
from support import scenario, write_harness


class Case(NamedTuple):
    name: str  # fit to be a file's name
    tools: list[str]
    prompt: str = ""
    arguments: dict | None = None  # of each call, where the kind has any

    @property
    def says(self):
        return self.prompt or f"Ask for {self.name} politely"

    @property
    def passes(self):
        return {"id": 1} if self.arguments is None else dict(self.arguments)


def plain(case):
    steps = ((tool, case.passes) for tool in case.tools)
    return scenario(case.name, *steps, scenario_key=case.name, instruction=case.says)


def tau2(case):
    actions = [{"name": tool, "arguments": case.passes} for tool in case.tools]
    return {"id": case.name, "ticket": case.says, "evaluation_criteria": {"actions": actions}}


def adk(case):
    uses = [{"name": tool, "args": case.passes} for tool in case.tools]
    asked = {"parts": [{"text": case.says}]}
    turn = {"user_content": asked, "intermediate_data": {"tool_uses": uses}}
    return {"eval_id": case.name, "conversation": [turn]}


def adk_turns(case):
    uses = [{"tool_name": tool, "tool_input": case.passes} for tool in case.tools]
    return [{"query": case.says, "expected_tool_use": uses, "reference": "Done."}]


def promptfoo(case):
    matches = [
        {"type": "trajectory:tool-args-match", "value": {"name": tool, "args": case.passes}}
        for tool in case.tools
    ]
    asserts = [{"type": "tool-call-f1", "value": list(case.tools)}, *matches]
    return {"description": case.name, "vars": {"ask": case.says}, "assert": asserts}


def promptfoo_keyless(case):
    return {name: value for name, value in promptfoo(case).items() if name != "description"}


def promptfoo_row(case):
    expected = f"tool-call-f1:{','.join(case.tools)}"
    return {"__description": case.name, "ask": case.says, "__expected1": expected}


def deepeval(case):
    tools = [{"name": tool, "input_parameters": case.passes} for tool in case.tools]
    return {"input": case.says, "name": case.name, "expected_tools": tools}


def deepeval_keyless(case):
    return deepeval(case) | {"name": None}


def pydantic_evals(case):
    each = [
        {"ArgumentCorrectness": {"tool_name": tool, "expected_arguments": case.passes}}
        for tool in case.tools
    ]
    evaluators = [{"ToolCorrectness": list(case.tools)}, *each]
    return {"name": case.name, "inputs": case.says, "evaluators": evaluators}


def mapped(case):
    steps = [{"tool": tool, "input": case.passes} for tool in case.tools]
    return {"ref": case.name, "ask": case.says, "steps": steps}


def mapped_row(case):
    return {"id": case.name, "ask": case.says, "tools": ", ".join(case.tools)}


def as_json(value):
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def as_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def as_yaml(value, **options):
    return yaml.dump(value, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, **options)


def as_commented_yaml(values, head="", indent=""):
    items = "".join(f"# A case.\n{as_yaml([value])}\n" for value in values) or "[]\n"
    return head + textwrap.indent(items, indent)


def as_csv(shape):
    def dump(rows):
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(shape(Case("", [])))
        for row in rows:
            writer.writerow(json.dumps(v) if isinstance(v, list) else v for v in row.values())
        return text.getvalue()

    return dump


def one_file(name, shape, dump):
    return lambda cases: {name: dump([shape(case) for case in cases])}


def file_each(pattern, shape, dump):
    return lambda cases: {pattern.format(case.name): dump(shape(case)) for case in cases}


def _side(case):
    """By its name alone, so that a case is in the same file on every branch."""
    return sum(case.name.encode()) % 3


def _two_lists(cases):
    return {
        "lists/a.json": as_json([tau2(case) for case in cases if _side(case)]),
        "lists/more/b.yaml": as_yaml([tau2(case) for case in cases if not _side(case)]),
    }


def _promptfoo_with_parts(cases):
    own, listed, lines = ([promptfoo(c) for c in cases if _side(c) == side] for side in range(3))
    tests = ["file://parts/*.yaml", *own, "file://parts/lines.jsonl"]
    return {
        "promptfooconfig.yaml": as_commented_yaml(tests, _CONFIG, "  "),
        "parts/list.yaml": as_commented_yaml(listed),
        "parts/lines.jsonl": as_lines(lines),
    }


@dataclass(frozen=True)
class Kind:
    name: str
    path: str  # what a command calls the suite
    texts: Callable[[list[Case]], dict[str, str]] | None  # None for a harness folder
    mapping: dict = field(default_factory=dict)
    has_keys: bool = True
    has_arguments: bool = True
    options: dict = field(default_factory=dict)  # of each rebuild

    def write(self, cases, root="."):
        """Write the suite under `root`, in the place of any that is there, and return it."""
        for path in self.files(root):
            path.unlink()
        if self.texts is None:
            tools = sorted({tool for case in cases for tool in case.tools})
            for folder in Path(root, self.path).glob("scenarios/*"):
                folder.rmdir()
            write_harness(Path(root, self.path), [plain(case) for case in cases], tools)
        for name, text in self.texts(cases).items() if self.texts else ():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_bytes(text.encode())
        return self.suite(root)

    def suite(self, root="."):
        return sl.Suite(Path(root, self.path), **self.mapping)

    def files(self, root="."):
        tops = {self.path.split("/")[0], *(n.split("/")[0] for n in (self.texts or dict)([]))}
        paths = (p for top in tops for p in (Path(root, top), *Path(root, top).rglob("*")))
        return sorted(path for path in paths if path.is_file())

    def snapshot(self, root="."):
        return {str(path.relative_to(root)): path.read_bytes() for path in self.files(root)}

    def edit(self, old, new, root="."):
        """Replace some words, such as a case's prompt, wherever the suite has them."""
        holders = [path for path in self.files(root) if old.encode() in path.read_bytes()]
        assert holders, f"the suite does not say {old!r}"
        for path in holders:
            path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))

    def keys(self, cases, root="."):
        """By name, the key that each case gets on first sight. Call it right after `write`."""
        if self.has_keys:
            return {case.name: case.name for case in cases}
        stored = NOTHING_STORED._replace(tool_names=[tool for case in cases for tool in case.tools])
        found = open_place(self.suite(root), stored).scenarios
        return dict(zip((case.name for case in cases), found, strict=True))


_CONFIG = "prompts: ['{{ask}}']\nproviders: [echo]\ntests:\n"
_STEPS = {"key": "ref", "calls": "steps[].{name: tool, arguments: input}"}


def _single(name, file, shape, dump, **options):
    return Kind(name, file, one_file(file, shape, dump), **options)


KINDS = [
    _single("scenarios-json", "suite.json", plain, as_json),
    _single("tau2-jsonl", "tasks.jsonl", tau2, as_lines),
    _single("tau2-yaml-flow", "tasks.yaml", tau2, lambda c: as_yaml(c, default_flow_style=True)),
    _single(
        "adk-json", "a.evalset.json", adk, lambda c: as_json({"eval_set_id": "a", "eval_cases": c})
    ),
    _single(
        "promptfoo-yaml", "config.yaml", promptfoo, lambda c: as_commented_yaml(c, _CONFIG, "  ")
    ),
    _single("promptfoo-keyless", "tests.yml", promptfoo_keyless, as_commented_yaml, has_keys=False),
    _single(
        "promptfoo-csv", "tests.csv", promptfoo_row, as_csv(promptfoo_row), has_arguments=False
    ),
    _single("deepeval-csv", "goldens.csv", deepeval, as_csv(deepeval)),
    _single("deepeval-keyless", "goldens.json", deepeval_keyless, as_json, has_keys=False),
    _single(
        "pydantic-evals",
        "evals.yaml",
        pydantic_evals,
        lambda c: as_yaml({"name": "evals", "cases": c, "evaluators": []}),
    ),
    _single(
        "mapped-yaml",
        "own.yaml",
        mapped,
        lambda c: as_yaml({"evals": {"tests": c}}),
        mapping=_STEPS | {"cases": "evals.tests"},
    ),
    _single(
        "mapped-csv",
        "own.csv",
        mapped_row,
        as_csv(mapped_row),
        mapping={"calls": "tools"},
        has_arguments=False,
    ),
    Kind("tau2-glob", "tasks/task_*.json", file_each("tasks/task_{}.json", tau2, as_json)),
    Kind("adk-oldest-folder", "turns", file_each("turns/{}.test.json", adk_turns, as_json)),
    Kind("mapped-yaml-folder", "own", file_each("own/{}.yaml", mapped, as_yaml), _STEPS),
    Kind("lists-folder", "lists", _two_lists),
    Kind("promptfoo-parts", "promptfooconfig.yaml", _promptfoo_with_parts),
    Kind("harness", "desk", None),
]


def _source(name, path, frame, each, *, file=None, **options):
    """Code, with `each` filled in for every case where `frame` has CASES."""

    def texts(cases):
        rows = (
            each.replace("NAME", case.name)
            .replace("SAYS", json.dumps(case.says, ensure_ascii=False))
            .replace("TOOLS", json.dumps(case.tools)[1:-1])
            for case in cases
        )
        return {file or path: frame.replace("CASES", "".join(rows))}

    return Kind(name, path, texts, has_arguments=False, **options)


_PARAMETRIZE = (
    'import pytest\n\n\n@pytest.mark.parametrize("prompt, expected_tools", [\nCASES])\n'
    "def test_agent(prompt, expected_tools):\n    assert ask(prompt) == expected_tools\n"
)

# No rebuild edits these: a dropped case stays where it is.
KEPT_KINDS = [
    _single("kept-yaml", "tasks.yaml", tau2, as_commented_yaml, options={"on_drop": "keep"}),
    _source(
        "python-params",
        "test_agent.py",
        _PARAMETRIZE,
        '    pytest.param(SAYS, [TOOLS], id="NAME"),\n',
    ),
    _source(
        "python-keyless", "test_agent.py", _PARAMETRIZE, "    (SAYS, [TOOLS]),\n", has_keys=False
    ),
    _source(
        "python-marks",
        "tests",
        "import pytest\nCASES",
        '\n\n@pytest.mark.needs(TOOLS)\ndef test_NAME():\n    assert ask(SAYS) == "Done"\n',
        file="tests/test_agent.py",
        has_keys=False,
    ),
    _source(
        "typescript-glob",
        "evals/**/*.{ts,js}",
        'describeEval("desk", {\n  data: async () => [\nCASES  ],\n});\n',
        '    { name: "NAME", input: SAYS, expectedTools: [TOOLS] },\n',
        file="evals/desk.eval.ts",
    ),
    _source(
        "javascript",
        "agent.test.js",
        "CASES",
        'it("NAME", async () => {\n  const calls = await ask(SAYS);\n'
        "  expect(calls).toEqual([TOOLS]);\n});\n",
    ),
    _source(
        "go",
        "agent_test.go",
        "package agent\n\nvar cases = []Case{\nCASES}\n",
        '\t{Name: "NAME", Prompt: SAYS, WantTools: []string{TOOLS}},\n',
    ),
    _source(
        "rust-glob",
        "tests/*",
        "const EVALS: &[Case] = &[\nCASES];\n",
        '    Case { name: "NAME", prompt: SAYS, expected_tools: &[TOOLS] },\n',
        file="tests/evals.rs",
    ),
]
