"""When a rebuild says no to all of itself."""

from collections.abc import Sequence

from scenario_ledger.errors import Refused
from scenario_ledger.keys import fold_key
from scenario_ledger.model import STATE_AFTER, Entry, Needs, Retirement, merge_needs
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.observed import is_replaced
from scenario_ledger.rules.request import Policy, Rebuild
from scenario_ledger.rules.retired_keys import why_renamed, why_retired, why_retiring
from scenario_ledger.rules.state import Cases, State
from scenario_ledger.wording import count, how_to_declare, listed, not_declared


def refuse_reused_keys(state: State, cases: Cases, request: Rebuild, decision: Decision) -> None:
    amendable = state.dropped if cases.keeps_dropped else {}
    reused = {
        key: retired
        for key, retired in state.retired.items()
        if key in cases.scenarios
        and not request.asks_back(key)
        and (key not in amendable or is_replaced(state, cases, cases.scenarios[key]))
        and not state.history.has_revision(key, cases.scenarios[key].fingerprint)
    }
    # A key that continues another may differ from it by as little as a separator.
    continuing = {fold_key(old): new for old, new in decision.renamed.items()}
    if (added := decision.keys("added")) and (by_folded := retired_after(state, decision)):
        for key in added:
            retired = by_folded.get(fold_key(key))
            if retired and continuing.get(retired.folded_key) != key:
                reused[key] = retired
    if reused:
        raise refuse_key(state, cases, *next(iter(reused.items())), also=list(reused)[1:])


def retired_after(state: State, decision: Decision) -> dict[str, Retirement]:
    """By folded key, what is retired, and the recorded keys that this decision retires."""
    leaving = [
        retired_by(entry, state.next_version)
        for entry in decision.of_kind("drop", "removed")
        if entry.subject.key in state.records
    ]
    return {retired.folded_key: retired for retired in (*leaving, *state.retired.values())}


def retired_by(entry: Entry, version: int) -> Retirement:
    key, missing = entry.subject.key, entry.missing or Needs()
    return Retirement(
        key, fold_key(key), STATE_AFTER[entry.kind], version, entry.reason or "", missing
    )


def refuse_key(
    state: State, cases: Cases, key: str, retired: Retirement, also: Sequence[str] = ()
) -> Refused:
    if retired.version == state.next_version:
        why = why_retiring(key, retired)
    elif successor := state.successor(retired.key):
        why = why_renamed(key, retired, successor)
    else:
        # `restore` would go by the content in the suite, and has to take all such keys at once.
        subject = cases.scenarios.get(key) or state.records[retired.key]
        together = [other for other in also if other in state.retired]
        waiting = state.tools.missing_of(subject.needs)
        why = why_retired(
            key, retired, cases.invocation, waiting, harness=cases.harness, also=together
        )
        if waiting and key in cases.scenarios:
            why += f" To rebuild before then, move it out of {cases.label} and keep it for "
            why += "`restore --from`."
    others = f" Also retired: {listed(also)}." if also else ""
    return Refused("scenario_key_retired", why + others, untouched=True)


def refuse_too_many(state: State, cases: Cases, policy: Policy, decision: Decision) -> None:
    drops = {entry.subject.key: entry.missing or Needs() for entry in decision.of_kind("drop")}
    lost, way_on = decision.lost(), "If the drops are meant, raise --max-drops."
    for key in policy.retired_on_branch:
        found, is_dropped = cases.scenarios.get(key), key in state.dropped
        if not (found or is_dropped):
            lost.append(key)
        elif found and is_dropped and (needs := state.tools.missing_of(found.needs)):
            drops[key] = needs
    if policy.limits_only_stale:
        drops = {key: needs for key, needs in drops.items() if key in cases.scenarios}
        way_on = f"If the drops are meant, edit or delete {listed([*drops])}, or raise --max-drops."
    if policy.max_drops is not None and len(drops) > policy.max_drops:
        missing = merge_needs(drops.values())
        raise Refused(
            "too_many_drops",
            f"This rebuild would drop {count(len(drops), 'scenario')}, more than --max-drops "
            f"{policy.max_drops}, because {not_declared(missing, harness=cases.harness)}.",
            f"{how_to_declare(missing, harness=cases.harness)} {way_on}",
            untouched=True,
        )
    if policy.max_removals is not None and len(lost) > policy.max_removals:
        raise Refused(
            "too_many_removals",
            f"This rebuild would remove {count(len(lost), 'scenario')}, more than --max-removals "
            f"{policy.max_removals}: {listed(lost)}.",
            f"Put back what was deleted from {cases.label}. "
            "If the removals are meant, raise --max-removals.",
            untouched=True,
        )
