"""May a new scenario take this key? Kept light: builders ask once for every scenario."""

from collections.abc import Sequence
from dataclasses import dataclass

from scenario_ledger import limits
from scenario_ledger.keys import fold_key
from scenario_ledger.model import Needs
from scenario_ledger.rules.retired_keys import why_renamed, why_retired
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import SuiteHead, WhichSuite, choose_suite, invocation_for
from scenario_ledger.store.timeline import present_key
from scenario_ledger.wording import code


@dataclass(frozen=True)
class KeyCheck:
    """`code` is the error that a rebuild would give, or None if the key is available."""

    key: str
    available: bool
    code: str | None
    message: str


def check_keys(
    keys: str | Sequence[str], *, suite: WhichSuite | None = None, ledger: StrPath | None = None
) -> list[KeyCheck]:
    """Answer for each key, as of the suite's latest version."""
    with read_ledger(find_ledger(ledger, suite), ask_tools=False) as store:
        head = choose_suite(store, suite)
        reader = SuiteReader(store, head.suite)
        return [check_key(reader, head, key) for key in ([keys] if isinstance(keys, str) else keys)]


def check_key(reader: SuiteReader, head: SuiteHead, key: str) -> KeyCheck:
    if not key.strip() or "\0" in key or len(key) > limits.KEY_CHARACTERS:
        message = f"A key is visible text of at most {limits.KEY_CHARACTERS:,} characters."
        return KeyCheck(key, False, "scenario_key_invalid", message)
    record = reader.records(key).get(key)
    if record and record.state == "live":
        message = f"The key {code(key)} is taken by the live scenario {code(record.name)}."
        return KeyCheck(key, False, "scenario_key_taken", message)
    if alike := reader.retirements(fold_key(key)):
        retired = next((one for one in alike if one.key == key), alike[0])
        now = present_key(reader.store, head.suite, retired.key)
        if now != (head.suite, retired.key):
            moved_to = None if now.suite == head.suite else now.suite
            message = why_renamed(key, retired, now.key, moved_to)
            return KeyCheck(key, False, "scenario_key_retired", message)
        waiting = reader.waiting_for(retired.key).get(retired.key, Needs())
        message = why_retired(
            key, retired, invocation_for(reader.store, head), waiting, harness=head.harness
        )
        return KeyCheck(key, False, "scenario_key_retired", message)
    return KeyCheck(key, True, None, f"The key {code(key)} is available.")
