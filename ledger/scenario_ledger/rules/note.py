"""The note for whoever edits the suite next, person or model."""

from scenario_ledger.model import merge_needs
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.misfits import why_of
from scenario_ledger.rules.state import Cases, State
from scenario_ledger.wording import code, listed, not_declared

_MOST = 25


def write_note(state: State, cases: Cases, decision: Decision) -> str:
    lines = []
    if restored := [entry.subject.key for entry in decision.restored]:
        lines.append(
            f"Restored under their own keys, so do not rewrite: {listed(restored, _MOST)}."
        )
    to_mend = [
        f"- {code(key)} (stays dropped until mended): {failure.why}"
        for key, failure, _ in decision.failed
    ] + [f"- {code(key)}: {why_of(found)}" for key, found in decision.misfits.items()]
    if to_mend:
        lines += ["Mend these, and keep their keys:", *to_mend[:_MOST]]
        if len(to_mend) > _MOST:
            lines.append(f"- and {len(to_mend) - _MOST:,} more")
    waiting = {
        key: missing
        for key, dropped in decision.dropped_after(state).items()
        if (missing := state.tools.missing_of(dropped.needs))
    }
    if waiting:
        because = not_declared(merge_needs(waiting.values()), harness=cases.harness)
        lines.append(f"Dropped, because {because}: {listed(list(waiting), _MOST)}.")
    if lines:
        way = "with `declare-tool`" if cases.harness else "to the --tools file"
        lines.append(
            "Never rewrite a dropped scenario under a new key: it would lose its run history. "
            f"It returns by itself with its needs. If the agent has a tool again, add it back {way}"
            + ("." if cases.harness else " (in a harness folder, with `declare-tool`).")
        )
    return "\n".join(lines)
