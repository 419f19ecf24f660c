"""Whoever may only read the project can still audit it."""

import re
import shlex
from pathlib import Path

import pytest

from reliability.jobs import new_suite, rebuild
from reliability.processes import command, drop_privileges, read_only
from scenario_ledger_cli.main import run
from support import TOOLS, snapshot, without

# The command, its exit status and something that it must print or write.
READERS = [
    ("status", 0, "small"),
    ("history small", 0, "no longer has `discount`"),
    ("show small", 0, "Play the part of small."),
    ("diff 1 2", 0, "small"),
    ("check-key unused", 0, "unused"),
    ("check-key small", 1, "retired"),
    ("sql 'SELECT key FROM dropped_keys'", 0, "small"),
    ("verify", 0, "2 versions"),
    ("export --format jsonl -o {out}", 0, "small"),
    ("export --format dropped-json -o {out}", 0, "small"),
    ("check {suite}", 1, "small"),
    ("rebuild {suite} --dry-run", 0, "small"),
    ("report", 0, "small"),
    ("report --format html -o {out}", 0, "small"),
]


@pytest.mark.parametrize(
    ("kind", "line", "status", "expected"),
    [("folder", *r) for r in READERS] + [("file", *r) for r in READERS if "{suite}" in r[0]],
)
def test_a_reading_command_works_on_a_read_only_project(kind, line, status, expected, spare):
    suite, out = new_suite(kind), spare / "out"
    rebuild(suite)
    rebuild(suite, without("discount"))
    suite.set_tools(TOOLS)
    words = shlex.split(line.format(suite=shlex.join(suite.arguments), out=shlex.quote(str(out))))
    assert run(words) == status  # loads what it needs while that is still allowed
    out.write_text("")
    before = snapshot(".")
    with read_only(".", *Path().rglob("*")):
        outcome = command(*words, prepare=drop_privileges)
    assert outcome.status == status, outcome
    assert expected in outcome.stdout + outcome.stderr + out.read_text()
    assert snapshot(".") == before


def test_a_command_that_writes_is_stopped_by_the_same_permissions():
    """Without this, the test above could be passing on root's privileges."""
    suite = new_suite("file")
    rebuild(suite, TOOLS)
    rebuild(suite, without("discount"))
    with read_only(".", *Path().rglob("*")):
        outcome = command("discard", suite.path, "small", prepare=drop_privileges)
    assert outcome.status == 2
    assert re.search("ledger_unavailable.*readonly", outcome.stderr)
