"""The next step for each finding, as a whole command that needs no settings."""

import os
from collections.abc import Iterator
from pathlib import Path

from scenario_ledger.audit.status import DroppedKey, Status
from scenario_ledger.model import merge_needs
from scenario_ledger.reports.model import Advice, NextSteps
from scenario_ledger.reports.present import by_standing
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import find_ledger
from scenario_ledger.store.suites import SuiteHead, invocation_for
from scenario_ledger.wording import Invocation, code, shell_line


def reader_flags(store: Store, head: SuiteHead) -> list[str]:
    """How a command that takes no SUITE argument reaches this suite from the current folder."""
    return ["--suite", head.suite, *ledger_flags(store.path)]


def ledger_flags(ledger: Path | None) -> list[str]:
    return ["--ledger", os.path.relpath(ledger)] if ledger and ledger != find_ledger() else []


def next_steps(store: Store, head: SuiteHead, status: Status) -> NextSteps:
    run = invocation_for(store, head)
    waiting, failed, due = by_standing(status.dropped, status.pending)

    def rebuild(text: str, *, when: object) -> list[Advice]:
        return [Advice(text=text, command=run.command("rebuild"))] if when else []

    steps = NextSteps(
        waiting=list(_bring_back(waiting, run, harness=head.harness)) if waiting else [],
        failed=list(_mend(failed[0].key, run, reader_flags(store, head))) if failed else [],
        pending=rebuild("To check each one and put it back, run", when=due),
        misfits=rebuild("Edit the calls to fit the tool, then run", when=status.misfits),
        interrupted=rebuild("To finish it, run", when=status.interrupted),
    )
    if not status.from_git:
        return steps
    # No rebuild is ever due, and a deleted case comes back only when it is asked for.
    restore = run.command("restore", *(one.key for one in due))
    return steps.model_copy(
        update={
            "waiting": [],
            "pending": [Advice(text="To put it back, run", command=restore)] if due else [],
            "misfits": [],
        }
    )


def _bring_back(waiting: list[DroppedKey], run: Invocation, *, harness: bool) -> Iterator[Advice]:
    absent = merge_needs(it.waiting_for for it in waiting)
    if harness:
        verb = "declare-tool" if absent.tools else "declare-sub-goal"
        name = (*absent.tools, *absent.sub_goals)[0]
        yield Advice(text=f"When {code(name)} is back, run", command=run.command(verb, name))
        yield Advice(text="Then run", command=run.command("rebuild"))
    else:
        # The ledger does not know where the lists are kept.
        kinds = {"tools": absent.tools, "sub-goals": absent.sub_goals}
        lists = [kind for kind, names in kinds.items() if names]
        flags = [word for kind in lists for word in (f"--{kind}", f"{kind.upper()}_FILE")]
        keywords = ", ".join(f"{it}={it}".replace("-", "_") for it in lists)
        yield Advice(
            text=f"When what is missing is back, pass your list of {' and of '.join(lists)} to",
            command=run.command("rebuild", flags=flags)
            if run.suite
            else f"rebuild(suite, {keywords})",
        )
    yield _give_up(waiting[0].key, run)


def _mend(key: str, run: Invocation, flags: list[str]) -> Iterator[Advice]:
    words = [*flags, "--", key] if key.startswith("-") else [key, *flags]
    show = shell_line(["scenario-ledger", "show", *words])
    text = f"If {code(key)} is still in the suite, mend it there. If not, save a copy with"
    yield Advice(text=text, command=f"{show} > mended.json")
    restore = run.command("restore", key, flags=["--from", "mended.json"])
    yield Advice(text="Edit the copy, then run", command=restore)
    yield _give_up(key, run)


def _give_up(key: str, run: Invocation) -> Advice:
    # A dropped case that is kept in its file would come straight back.
    text = f"To give up {code(key)} instead, delete any copy in the suite and run"
    return Advice(text=text, command=run.command("discard", key))
