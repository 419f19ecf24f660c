"""Checking that the ledger is what was written."""

import re
from contextlib import nullcontext

from scenario_ledger.errors import CannotRun
from scenario_ledger.results import Result
from scenario_ledger.store.audits import integrity_problem
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import sound_chain
from scenario_ledger.store.failures import Damaged, how_to_repair
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.runs import runs_damage
from scenario_ledger.store.snapshot import read_file, read_recorded
from scenario_ledger.wording import code, printable


class Verification(Result):
    """`versions` and `head` describe the part of the chain that is sound."""

    ok: bool
    versions: int
    head: str | None
    damage: str | None
    next_step: str | None


def verify(*, head: str | None = None, ledger: StrPath | None = None) -> Verification:
    """Recompute every hash and compare the schema. Names the first damage.

    Only an earlier `head`, kept somewhere else, can reveal that versions were cut off the end.
    """
    if head is not None and not re.fullmatch(r"[0-9a-f]{12,64}", head := head.strip().lower()):
        raise CannotRun("usage", f"{code(head)} is not a hash: give 12 to 64 hexadecimal digits.")
    hashes: list[str] = []
    damage = next_step = None
    try:
        with (read_file if find_ledger(ledger).exists() else read_recorded)(ledger) as store:
            _check(store, hashes, head)
    except Damaged as error:
        damage, next_step = error.what, error.next_step
    return Verification(
        ok=damage is None,
        versions=len(hashes),
        head=hashes[-1] if hashes else None,
        damage=damage,
        next_step=next_step,
    )


def _check(store: Store, hashes: list[str], head: str | None) -> None:
    """Raises `Damaged`. Each sound version's hash is added to `hashes` on the way."""
    merged: list[str] = []
    for version, rows in sound_chain(store):
        hashes.append(version.hash)
        merged += (origin.hash for origin in rows.origins)
    if head and not any(known.startswith(head) for known in (*hashes, *merged)):
        raise store.damaged(
            f"the head {head} is not in the chain: versions were cut off or rewritten, "
            "or it is another ledger's"
        )
    if damage := runs_damage(store):
        raise store.damaged(damage)
    if damage := store.schema_damage():
        raise store.damaged(damage, how_to_repair(store.path))
    # On the file itself: a migrated copy has rewritten some of its tables.
    opened = (
        Store.open(store.path) if store.is_scratch and store.path.exists() else nullcontext(store)
    )
    with opened as file:
        if problem := integrity_problem(file):
            raise store.damaged(printable(problem), how_to_repair(store.path))
