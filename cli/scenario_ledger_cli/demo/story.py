"""The demo's steps. Each runs the real command, and the demo stops if one ends unexpectedly."""

import contextlib
import json
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import scenario_ledger as sl
from scenario_ledger_cli.demo import deals_desk
from scenario_ledger_cli.output import say

TOOL, SUB_GOAL = "apply_discount", "applied_discount_to_deal"


def tell(folder: Path, run: Callable[[list[str]], int]) -> None:
    def step(*words: str, expecting: int = 0) -> None:
        say(f"$ scenario-ledger {shlex.join(words)}", dim=True)
        if (status := run([*words, "--ledger", ".scenario-ledger.db"])) != expecting:
            raise sl.CannotRun("demo_failed", f"That step exited {status}, not {expecting}.")

    def import_run(label: str, failing: set[str]) -> None:
        deals_desk.write_results(Path("deals"), Path(f"{label}.csv"), failing)
        step("runs", "import", f"{label}.csv", "--label", label)

    # The refusal and the warnings are part of the story, so they stay in its order.
    with contextlib.chdir(folder), contextlib.redirect_stderr(sys.stdout):
        suite = Path("deals")
        deals_desk.write_harness(suite)
        shutil.copyfile(Path(__file__).with_name("prove.py"), "prove.py")
        # Settings of its own, so that those of a project around it do not apply.
        prover = shlex.join([sys.executable, "prove.py"])
        Path("scenario-ledger.toml").write_text(
            f'[[suites]]\npath = "deals"\nprove = {json.dumps(prover, ensure_ascii=False)}\n',
            "utf-8",
        )

        _heading("1. A deals desk has five scenarios. The first rebuild records them.")
        step("rebuild", "deals", "--agent-version", "v2")
        import_run("before-drop", failing={"manager-discount", "loyalty-discount", "approval-only"})

        _heading(f"2. Agent v3 loses `{TOOL}`, and the environment retires `{SUB_GOAL}`.")
        deals_desk.write_capabilities(suite, without=(TOOL, SUB_GOAL))
        step("rebuild", "deals", "--agent-version", "v3")

        _heading("3. The pass rate rises, but only because two hard scenarios left.")
        import_run("during-drop", failing={"approval-only"})
        step("runs", "compare")

        _heading("4. Someone writes a new scenario under a dropped key.")
        deals_desk.write_scenario(suite, "manager_discount", "Ask who may give discounts.", [])
        step("rebuild", "deals", expecting=1)
        shutil.rmtree(suite / "scenarios" / "manager_discount")

        _heading("5. Agent v4 has the tool again. Both are declared, and the prover has its say.")
        step("declare-tool", "deals", TOOL)
        step("declare-sub-goal", "deals", SUB_GOAL)
        step("rebuild", "deals", "--agent-version", "v4")

        _heading("6. Each came back under its own key, so its runs line up.")
        import_run("after-restore", failing={"manager-discount"})
        step("history", "loyalty-discount")
        step("history", "manager-discount")

        _heading("7. A reviewer gets the whole story on one page.")
        step("report", "-o", "report.html")
    say(f"Open {folder / 'report.html'} in a browser.", bold=True)


def _heading(text: str) -> None:
    say()
    say(text, fg="cyan", bold=True)
