"""When a rebuild says no to all of itself."""

from collections.abc import Sequence

from scenario_ledger.errors import Refused
from scenario_ledger.keys import fold_key
from scenario_ledger.model import Entry, Needs, Retirement, State, merge_needs
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.retired_keys import refusal, why_renamed, why_retired, why_retiring
from scenario_ledger.rules.situation import Situation
from scenario_ledger.wording import count, how_to_declare, listed, not_declared


def refuse_reused_keys(situation: Situation, decision: Decision) -> None:
    reused = {
        key: retired
        for key, retired in situation.retirements.items()
        if key in situation.scenarios
        and key not in situation.asked_back
        and not situation.past.has_revision(key, situation.scenarios[key].fingerprint)
    }
    # A key that continues another may differ from it by as little as a separator.
    continuing = {fold_key(old): new for old, new in decision.renamed.items()}
    if added := decision.of_kind("added"):
        by_folded = {retired.folded_key: retired for retired in retiring(situation, decision)}
        for key in (entry.subject.key for entry in added) if by_folded else ():
            retired = by_folded.get(fold_key(key))
            if retired and continuing.get(retired.folded_key) != key:
                reused[key] = retired
    if reused:
        raise refuse_key(situation, *next(iter(reused.items())), also=list(reused)[1:])


def retiring(situation: Situation, decision: Decision) -> list[Retirement]:
    """Keys that are retired, and those of earlier versions that this decision retires."""
    leaving = [
        retired_by(entry, situation.version)
        for entry in decision.of_kind("drop", "removed")
        if entry.subject.key in situation.records
    ]
    return [*leaving, *situation.retirements.values()]


def retired_by(entry: Entry, version: int) -> Retirement:
    """What a drop or a removal makes of its key."""
    key = entry.subject.key
    state: State = "dropped" if entry.missing else "removed"  # only a drop lists what is missing
    return Retirement(
        key, fold_key(key), state, version, entry.reason or "", entry.missing or Needs()
    )


def refuse_key(
    situation: Situation, key: str, retired: Retirement, also: Sequence[str] = ()
) -> Refused:
    if retired.version == situation.version:
        return refusal(why_retiring(key, retired), also)
    if successor := situation.successor(retired.key):
        return refusal(why_renamed(key, retired, successor), also)
    # `restore` would go by the content in the suite, and has to take all such keys at once.
    subject = situation.scenarios.get(key) or situation.records[retired.key]
    together = [other for other in also if other in situation.retirements]
    waiting = situation.missing_of(subject.needs)
    label, harness = situation.label, situation.harness
    why = why_retired(key, retired, situation.invocation, waiting, harness=harness, also=together)
    if waiting and key in situation.scenarios:
        why += f" To rebuild before then, move it out of {label} and keep it for `restore --from`."
    return refusal(why, also)


def refuse_too_many(situation: Situation, decision: Decision) -> None:
    drops, max_drops = decision.of_kind("drop"), situation.max_drops
    if max_drops is not None and len(drops) > max_drops:
        missing = merge_needs(entry.missing or Needs() for entry in drops)
        lack = not_declared(missing, harness=situation.harness)
        raise Refused(
            "too_many_drops",
            f"This rebuild would drop {count(len(drops), 'scenario')}, more than --max-drops "
            f"{max_drops}, because {lack}. Nothing was written. "
            f"{how_to_declare(missing, harness=situation.harness)} "
            "If the drops are meant, raise --max-drops.",
        )
    lost, max_removals = decision.lost(), situation.max_removals
    if max_removals is not None and len(lost) > max_removals:
        raise Refused(
            "too_many_removals",
            f"This rebuild would remove {count(len(lost), 'scenario')}, more than --max-removals "
            f"{max_removals}: {listed(lost)}. Nothing was written. Put back what was deleted from "
            f"{situation.label}. If the removals are meant, raise --max-removals.",
        )
