"""The demo's steps. Each runs the real command, and the demo stops if one ends unexpectedly."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import scenario_ledger as sl
from scenario_ledger_cli.demo import deals_desk, shop
from scenario_ledger_cli.output import say

TOOL, SUB_GOAL = "apply_discount", "applied_discount_to_deal"
LEDGER = ".scenario-ledger.db"


def tell(folder: Path, run: Callable[[list[str]], int]) -> None:
    def step(*words: str, expecting: int = 0) -> None:
        say(f"$ scenario-ledger {shlex.join(words)}", dim=True)
        _expect(run([*words] if words == ("scan",) else [*words, "--ledger", LEDGER]), expecting)

    def import_run(label: str, failing: set[str]) -> None:
        deals_desk.write_results(Path("deals"), Path(f"{label}.csv"), failing)
        step("runs", "import", f"{label}.csv", "--label", label)

    # The refusal and the warnings are part of the story, so they stay in its order.
    with contextlib.chdir(folder), contextlib.redirect_stderr(sys.stdout):
        Path("shop").mkdir()
        with contextlib.chdir("shop"):
            _tell_of_cases_in_code(step)

        suite = Path("deals")
        deals_desk.write_harness(suite)
        shutil.copyfile(Path(__file__).with_name("prove.py"), "prove.py")
        # Settings of its own, so that those of a project around it do not apply.
        prover = shlex.join([sys.executable, "prove.py"])
        Path("scenario-ledger.toml").write_text(
            f'[[suites]]\npath = "deals"\nprove = {json.dumps(prover, ensure_ascii=False)}\n',
            "utf-8",
        )

        _heading("3. A deals desk has five scenarios. The first rebuild records them.")
        step("rebuild", "deals", "--agent-version", "v2")
        import_run("before-drop", failing={"manager-discount", "loyalty-discount", "approval-only"})

        _heading(f"4. Agent v3 loses `{TOOL}`, and the environment retires `{SUB_GOAL}`.")
        deals_desk.write_capabilities(suite, without=(TOOL, SUB_GOAL))
        step("rebuild", "deals", "--agent-version", "v3")

        _heading("5. The pass rate rises, but only because two hard scenarios left.")
        import_run("during-drop", failing={"approval-only"})
        step("runs", "compare")

        _heading("6. Someone writes a new scenario under a dropped key.")
        deals_desk.write_scenario(suite, "manager_discount", "Ask who may give discounts.", [])
        step("rebuild", "deals", expecting=1)
        shutil.rmtree(suite / "scenarios" / "manager_discount")

        _heading("7. Agent v4 has the tool again. Both are declared, and the prover has its say.")
        step("declare-tool", "deals", TOOL)
        step("declare-sub-goal", "deals", SUB_GOAL)
        step("rebuild", "deals", "--agent-version", "v4")

        _heading("8. Each came back under its own key, so its runs line up.")
        import_run("after-restore", failing={"manager-discount"})
        step("history", "loyalty-discount")
        step("history", "manager-discount")

        _heading("9. A reviewer gets the whole story on one page.")
        step("report", "-o", "report.html")
    say(f"Open {folder / 'report.html'} in a browser.", bold=True)


def _tell_of_cases_in_code(step: Callable[..., None]) -> None:
    _heading("1. A shop's agent has its cases in pytest. A commit has removed one of its tools.")
    if not shutil.which("git"):
        say("This part needs git, which is not installed.")
        return
    shop.write_history()
    step("scan", expecting=1)

    _heading("2. Once the project is adopted, that case is skipped until the tool is back.")
    step("adopt")
    if not find_spec("pytest"):
        say("pytest is not installed. Any other runner can ask which cases to run:")
        step("live")
        return
    say("$ pytest -q -rs", dim=True)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-rs", "--color=no"],
        env=os.environ | {"SCENARIO_LEDGER": LEDGER, "PYTEST_ADDOPTS": ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    for line in done.stdout.decode(errors="replace").splitlines():
        say(line)
    _expect(done.returncode, 0)


def _expect(status: int, expected: int) -> None:
    if status != expected:
        raise sl.CannotRun("demo_failed", f"That step exited {status}, not {expected}.")


def _heading(text: str) -> None:
    say()
    say(text, fg="cyan", bold=True)
