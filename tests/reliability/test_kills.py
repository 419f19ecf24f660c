"""A rebuild is killed at every step, and the next one finishes its job."""

import signal
from itertools import pairwise
from pathlib import Path

from reliability.jobs import JOURNAL, PAGE, Job
from reliability.processes import at_step, die, limit_files
from scenario_ledger.store.connection import Store
from support import LEDGER, events

FULL = 2


def test_the_rebuild_under_test_both_drops_and_restores(kind, spare):
    assert Job(kind, spare).run(lambda: None).status == 0
    assert sorted(event[1:] for event in events() if event[0] == 3) == [
        ("big", "restore"), ("late", "drop"), ("quote", "drop"), ("small", "restore"),
    ]  # fmt: skip


def test_after_a_kill_at_any_step_the_next_rebuild_ends_as_an_unbroken_one(job):
    assert {"sql COMMIT", "open", "os.fsync", "os.rename"} <= set(job.steps)
    for n, step in enumerate(job.steps):
        print(f"killed before step {n}: {step}")
        assert job.run(at_step(n, die)).status == -signal.SIGKILL
        job.assert_recovers()
    assert job.run(at_step(len(job.steps), die)).status == 0


def test_after_a_kill_inside_a_commit_the_next_rebuild_ends_as_an_unbroken_one(job, long):
    """No Python runs inside COMMIT, so the kernel does the killing, part way through a page."""
    steps = enumerate(pairwise(job.steps), 1)
    commits = [n for n, (last, step) in steps if "INSERT" in last and step == "sql COMMIT"]
    assert len(commits) == 2  # the version's and the receipt's
    for n in commits:
        torn = 0
        for size in range(job.ledger_size - PAGE // 2, 0, -PAGE * (1 if long else 3)):
            print(f"killed in the commit of step {n}, at byte {size}")
            before = LEDGER.read_bytes() if LEDGER.exists() else b""
            outcome = job.run(at_step(n, lambda size=size: limit_files(size, fatal=True)))
            assert outcome.status in (-signal.SIGXFSZ, 0)  # it may write nothing so far in
            torn += JOURNAL.exists() and JOURNAL.read_bytes()[0] and LEDGER.read_bytes() != before
            job.assert_recovers()
        assert torn, "no kill left a half-written ledger"


def test_what_is_written_is_synced_before_it_counts(job):
    """No test can cut the power, so this holds the order that would make a cut harmless."""
    steps = [step for step in job.steps if step in ("open", "os.fsync", "os.rename")]
    assert all(then == "os.fsync" for step, then in pairwise(steps) if step == "open")
    assert steps[-1] == "os.fsync"
    with Store.open(Path("new.db").resolve(), create=True) as store:
        assert store.connection.execute("PRAGMA synchronous").fetchone() == (FULL,)
