"""What a merge decided that one of the sides may not expect."""

from collections.abc import Iterator

from scenario_ledger.git.merging.sides import Side
from scenario_ledger.git.merging.suite_merge import SuiteMerge
from scenario_ledger.rebuilding.invocation import invocation_of
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.store.lineage import Lineage
from scenario_ledger.wording import code, listed


def warnings_about(suite: SuiteMerge, options: RebuildOptions) -> Iterator[str]:
    name, sides = code(suite.where.name), (suite.trunk, suite.branch)
    given_up = []
    for key, verdict in suite.verdicts.items():
        if verdict.copy.kept or verdict.combined or not all(key in s.records for s in sides):
            continue
        onward = {new for side in sides if (new := _continued_as(key, side))}
        if len(onward) > 1:
            yield (
                f"The sides renamed {code(key)} of {name} differently, so both "
                f"{listed(sorted(onward))} are kept. Delete the one that you do not want."
            )
        elif not onward and _was_still_wanted(key, suite):
            given_up.append(key)
    if given_up and suite.where.suite:
        restore = invocation_of(suite.where.suite, options).quoted("restore", *given_up)
        yield (
            f"One side dropped or restored {listed(given_up)} of {name} and the other removed it, "
            f"so it stays removed. {restore} takes it back once its tools are there."
        )


def _was_still_wanted(key: str, suite: SuiteMerge) -> bool:
    """A removal outranks a drop or a restore, but that side was counting on the scenario."""
    base = suite.ancestor.copy(key)
    states = {side.records[key].state for side in (suite.trunk, suite.branch)}
    return base is not None and base.kept and not states <= {base.state, "removed"}


def _continued_as(key: str, side: Side) -> str | None:
    suite = side.reader.suite
    present = Lineage.of_key(side.ledger.store, suite, key).present(suite, key)
    return None if present == (suite, key) else present[1]
