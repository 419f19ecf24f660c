"""Giving a scenario a new key that continues its old one."""

from dataclasses import replace
from typing import Unpack

from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.keys import fold_key
from scenario_ledger.model import NotAScenario
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.rebuilding.read import Survey
from scenario_ledger.rebuilding.rebuild import rebuild_with
from scenario_ledger.results import RebuildResult
from scenario_ledger.rules.retired_keys import is_retired_as
from scenario_ledger.rules.situation import Situation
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

    def request(survey: Survey) -> Survey:
        situation = survey.situation
        if old not in situation.records and (link or old not in situation.scenarios):
            raise unknown_key(old, survey.name, situation.records)
        if not _holds(situation, old) and survey.past.successors.get(old) == new:
            # It is no error, so that a command that was killed can be run again.
            return survey.warned(f"{code(old)} is renamed to {code(new)} already.")
        survey = replace(survey, action="rename")
        return _linking(survey, old, new) if link else _renaming(survey, old, new)

    return rebuild_with(suite, options, request)


def _renaming(survey: Survey, old: str, new: str) -> Survey:
    situation = survey.situation
    if _holds(situation, new) and new not in situation.retirements:
        link = situation.invocation.quoted("rename-key", old, new, flags=["--link"])
        raise Refused(
            "scenario_key_taken",
            f"The suite already has {code(new)}. Choose another key. If it is {code(old)} "
            f"rewritten, link the two with {link}.",
        )
    _refuse_retired(situation, old, new)
    if not _holds(situation, old):
        now = situation.successor(old)
        way_on = f"It is now {code(now)}: rename that." if now else "Restore it first."
        raise Refused(
            "scenario_not_live", f"{code(old)} is neither in the suite nor dropped. {way_on}"
        )
    return survey.supposing(new_keys={old: new})


def _linking(survey: Survey, old: str, new: str) -> Survey:
    situation = survey.situation
    if not _holds(situation, new):
        raise Refused(
            "scenario_not_live", f"--link needs {code(new)} to be in the suite, or dropped from it."
        )
    found = situation.scenarios.get(old)
    if found and not survey.past.has_revision(old, found.fingerprint):
        raise Refused(
            "scenario_not_recorded",
            f"{code(old)} has edits that no rebuild has recorded, and linking would lose them. "
            f"Make them under {code(new)}, and delete {code(old)} first.",
        )
    others = {key: scenario for key, scenario in situation.scenarios.items() if key != old}
    withdrawn = {old: found} if found else {}
    return survey.supposing(scenarios=others, withdrawn=withdrawn, same_as={old: new})


def _refuse_retired(situation: Situation, old: str, new: str) -> None:
    """The new key may differ from the old by a separator, but from no other that is retired."""
    folded = fold_key(new)
    for key, record in situation.records.items():
        is_retired = key in situation.retirements or key not in situation.scenarios
        if is_retired and (key == new or fold_key(key) == folded != fold_key(old)):
            now = situation.successor(key)
            gone = "deleted" if record.state == "live" else record.state
            state = f"an earlier key of {code(now)}" if now else gone
            raise Refused(
                "scenario_key_retired",
                f"{is_retired_as(new, key)} is {state}. Choose another key.",
            )


def _holds(situation: Situation, key: str) -> bool:
    record = situation.records.get(key)
    return key in situation.scenarios or (record is not None and record.state == "dropped")
