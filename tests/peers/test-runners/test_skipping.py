"""Dropped cases in real test runners: pytest with a pydantic-ai agent, and vitest."""

import os
import re
import subprocess
import sys
from pathlib import Path

import scenario_ledger as sl
from agent_project import lose_a_tool_and_regain_it

PAGE = (Path(__file__).parents[3] / "docs/reference/pytest.md").read_text("utf-8")
VITEST = "vitest@3.2.4"

AGENT = 'from pydantic_ai import Agent\n\nagent = Agent(instructions="You help with orders.")\n'
SCRIPTED = """\
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from shop.agent import agent


def tools_called(prompt):
    calls = [ToolCallPart(name, {"order": 7}) for name in plan_for(prompt)]
    replies = iter([*calls, TextPart("Done")])
    model = FunctionModel(lambda messages, info: ModelResponse(parts=[next(replies)]))
    messages = agent.run_sync(prompt, model=model).all_messages()
    parts = (part for message in messages for part in message.parts)
    return [part.tool_name for part in parts if isinstance(part, ToolReturnPart)]
"""


def test_a_pydantic_ai_project_needs_no_flag_and_no_settings_of_its_own():
    lose_a_tool_and_regain_it(AGENT, SCRIPTED)


def test_the_manuals_vitest_file_skips_what_is_dropped(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("package.json").write_text('{"type": "module"}')
    subprocess.run(["npm", "install", "--silent", "--no-audit", VITEST], check=True)
    Path("agent.test.ts").write_text(re.search(r"```ts\n(.*?)```", PAGE, re.DOTALL)[1])
    Path("scenario-ledger.toml").write_text('tools = "tools.txt"\n')
    for label, tools in enumerate(
        [["find_order", "refund"], ["find_order"], ["find_order", "refund"]]
    ):
        Path("tools.txt").write_text("\n".join(tools))
        Path("agent.ts").write_text(f"export const toolsCalled = async () => {tools};")
        subprocess.run(
            ["npx", "vitest", "run", "--reporter=junit", "--outputFile=run.xml"], check=True
        )
        sl.rebuild("agent.test.ts", tools="tools.txt")
        sl.import_runs(["run.xml"], label=str(label))
    life = sl.history("money back")
    assert [entry.kind for entry in life.entries] == ["added", "drop", "restore"]
    assert [run.outcome for run in life.runs] == ["pass", "skip", "pass"]
    assert [run.outcome for run in sl.history("lookup").runs] == ["pass"] * 3
