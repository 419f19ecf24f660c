"""Which of a suite's cases to run with today's tools."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Unpack

from scenario_ledger.audit.outputs import refuse_as_output, refuse_part_of
from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.tree import File
from scenario_ledger.files.writing import replace_file, writing
from scenario_ledger.rebuilding.capabilities import read_given
from scenario_ledger.rebuilding.options import RebuildOptions, reject_unknown
from scenario_ledger.rebuilding.read import Inputs, open_inputs
from scenario_ledger.results import Result
from scenario_ledger.rules.decide import decide
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.request import Observe, Policy, Rebuild
from scenario_ledger.rules.restore import last_failures
from scenario_ledger.store.location import StrPath
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.suite import AnySuite, as_suite
from scenario_ledger.wording import count, drop_reason


class Live(Result):
    """The keys that the suite holds now, in its order. `dropped` has each one's reason."""

    suite: str
    live: list[str]
    dropped: dict[str, str]
    warnings: list[str]


def live(
    suite: AnySuite, *, output: StrPath | None = None, **options: Unpack[RebuildOptions]
) -> Live:
    """What a rebuild would leave live. It writes no ledger, and runs no prover.

    With `output`, it writes a copy of a data suite there, without the dropped cases.
    """
    with open_live(suite, options) as (inputs, result):
        if output is not None:
            refuse_as_output(output, inputs.reader.store.path)
            _write_copy(inputs.place, result.live, Path(output))
        return result


@contextmanager
def open_live(suite: AnySuite, options: RebuildOptions) -> Iterator[tuple[Inputs, Live]]:
    reject_unknown(options)
    with open_inputs(as_suite(suite), read_given(options), {**options, "dry_run": True}) as inputs:
        # A retired key taken again is for `check` to refuse. It need not stop a test run.
        kind = Observe if inputs.cases.keeps_dropped else Rebuild
        state, decision = inputs.state, decide_plainly(inputs, kind)
        refuse_empty_tool_list(inputs, decision)
        failed = {one.key: f"its restore failed: {one.failure.why}" for one in decision.failed}
        dropped = {
            key: drop_reason(state.tools.missing_of(scenario.needs), None)
            or failed.get(key, "its restore is pending")
            for key, scenario in inputs.place.scenarios.items()
            if key not in decision.live
        }
        yield (
            inputs,
            Live.model_construct(
                suite=inputs.reader.suite,
                live=[key for key in inputs.place.scenarios if key not in dropped],
                dropped=dropped,
                warnings=[*inputs.warnings, *inputs.place.warnings(decision.live)],
            ),
        )


def decide_plainly(inputs: Inputs, kind: type[Rebuild] = Rebuild) -> Decision:
    """With no limit on drops, and with each prover's last word in place of a new proof."""
    request = kind(Policy(no_restore=inputs.policy.no_restore))
    return decide(inputs.state, inputs.cases, request, partial(last_failures, inputs.state))


def refuse_empty_tool_list(inputs: Inputs, decision: Decision) -> None:
    """Else a server that failed to connect would skip every test, and the run would pass."""
    tools = inputs.state.tools
    stale = [one for one in decision.retired_in_suite.values() if tools.missing_of(one.needs).tools]
    if stale and not tools.present.tools:
        raise Refused(
            "too_many_drops",
            f"The tool list is empty, which drops {count(len(stale), 'scenario')} of "
            f"{inputs.cases.label}.",
            "Check the setting `tools`. If the agent really has none, delete those cases.",
        )


def _write_copy(place: Place, keys: list[str], output: Path) -> None:
    if not (place.editor and place.files()):
        why = place.why_read_only or "it is not on disk"
        advice = "Let the test runner skip what `live` does not list."
        raise Refused("suite_read_only", f"{place.label} cannot be copied: {why}.", advice)
    refuse_part_of(output, place.label, place.layout)
    files = place.editor.render([place.scenarios[key] for key in keys])
    if place.files() == [Path(place.label)] == list(files):
        replace_file(output, [file.data.decode() for file in files.values()])
        return
    if place.harness:
        lists = (place.harness.contract, place.harness.catalogue)
        files |= {path: File(path.read_bytes()) for path in lists if path.exists()}
    if Path(os.path.realpath(output)).is_relative_to(os.path.realpath(place.label)):
        raise CannotRun("usage", f"{output} is inside the suite.", "Write the copy elsewhere.")
    with writing(output):
        output.mkdir(parents=True, exist_ok=True)
        if any(output.iterdir()):  # a file of an earlier copy might hold a dropped case
            raise CannotRun("usage", f"{output} is not empty.", "Name a new folder for the copy.")
        folders = [os.path.abspath(path.parent) for path in (*place.files(), *files)]
        folders += [os.path.abspath(place.label)] * os.path.isdir(place.label)
        root = os.path.commonpath(folders)
        for path, file in files.items():
            copy = output / os.path.relpath(path, root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.data)
            copy.chmod(file.mode & 0o777)
