"""Giving a scenario a new key that continues its old one."""

from typing import Unpack

from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.keys import fold_key
from scenario_ledger.model import NotAScenario
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.rebuilding.read import Inputs
from scenario_ledger.rebuilding.rebuild import rebuild_with
from scenario_ledger.results import RebuildResult
from scenario_ledger.rules.request import LinkKey, Rebuild, RenameKey
from scenario_ledger.rules.retired_keys import is_retired_as
from scenario_ledger.suites.dialects.base import key_text
from scenario_ledger.suites.suite import AnySuite
from scenario_ledger.wording import code, unknown_key


def rename_key(
    suite: AnySuite, old: str, new: str, *, link: bool = False, **options: Unpack[RebuildOptions]
) -> RebuildResult:
    """Rename a live or dropped scenario's key, and rebuild. The old key stays retired.

    With `link`, the suite has `new` already. It continues `old`, whose own content is given up.
    """
    try:
        key_text(new, "NEW")
    except NotAScenario as error:
        raise Refused("scenario_key_invalid", f"The new key cannot be used: {error}.") from error
    if old == new:
        raise CannotRun("usage", "Give the old key and a different new one.")

    def request(inputs: Inputs) -> Rebuild:
        state, cases = inputs.state, inputs.cases
        if old not in state.records and (link or old not in cases.scenarios):
            raise unknown_key(old, inputs.reader.suite, state.records)
        if not _holds(inputs, old) and state.history.successors.get(old) == new:
            # It is no error, so that a command that was killed can be run again.
            inputs.warnings.append(f"{code(old)} is renamed to {code(new)} already.")
            return Rebuild(inputs.policy)
        return _linking(inputs, old, new) if link else _renaming(inputs, old, new)

    return rebuild_with(suite, options, request)


def _renaming(inputs: Inputs, old: str, new: str) -> RenameKey:
    state, cases = inputs.state, inputs.cases
    if new in cases.scenarios and new not in state.dropped:
        link = cases.invocation.quoted("rename-key", old, new, flags=["--link"])
        raise Refused(
            "scenario_key_taken",
            f"The suite already has {code(new)}.",
            f"Choose another key. If it is {code(old)} rewritten, link the two with {link}.",
        )
    _refuse_retired(inputs, old, new)
    if not _holds(inputs, old):
        now = state.successor(old)
        advice = f"It is now {code(now)}: rename that." if now else "Restore it first."
        raise Refused(
            "scenario_not_live", f"{code(old)} is neither in the suite nor dropped.", advice
        )
    return RenameKey(inputs.policy, old, new)


def _linking(inputs: Inputs, old: str, new: str) -> LinkKey:
    if not _holds(inputs, new):
        raise Refused(
            "scenario_not_live", f"--link needs {code(new)} to be in the suite, or dropped from it."
        )
    found = inputs.cases.scenarios.get(old)
    if found and not inputs.state.history.has_revision(old, found.fingerprint):
        raise Refused(
            "scenario_not_recorded",
            f"{code(old)} has edits that no rebuild has recorded, and linking would lose them.",
            f"Make them under {code(new)}, and delete {code(old)} first.",
        )
    return LinkKey(inputs.policy, old, new)


def _refuse_retired(inputs: Inputs, old: str, new: str) -> None:
    """The new key may be, or be like, one of the scenario's own, but no other that is retired."""
    state, folded = inputs.state, fold_key(new)
    live = (key for key, record in state.records.items() if record.state == "live")
    gone = {key: "deleted" for key in live if key not in inputs.cases.scenarios}
    gone |= {key: retired.state for key, retired in state.retired.items()}
    for key, how in gone.items():
        if key == new or fold_key(key) == folded != fold_key(old):
            now = state.successor(key)
            if now == old and how == "removed":
                continue
            what = f"an earlier key of {code(now)}" if now else how
            cause = f"{is_retired_as(new, key)} is {what}."
            raise Refused("scenario_key_retired", cause, "Choose another key.")


def _holds(inputs: Inputs, key: str) -> bool:
    return key in inputs.cases.scenarios or key in inputs.state.dropped
