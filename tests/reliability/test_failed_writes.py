"""A rebuild that cannot write says so, loses nothing, and is finished by the next one."""

import errno
import json
import os
import re
from pathlib import Path

import pytest

from reliability.jobs import PAGE, Job, files
from reliability.processes import at_step, drop_privileges, limit_files, on_connect, read_only
from support import LEDGER

TAKES_NO_ROOM = {"os.remove", "os.rmdir", "sql ROLLBACK"}


def no_space():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def assert_blames_the_suite(outcome, job, number):
    assert outcome.status == 2, outcome
    problem = f"Could not write {job.suite.path}: {os.strerror(number)}."
    assert re.search(rf"\(write_failed\): {re.escape(problem)} .*again", outcome.stderr)


def assert_blames_the_ledger(outcome, advice="the disk has room"):
    assert outcome.status == 2, outcome
    assert re.search(rf"\(ledger_unavailable\): \S*{LEDGER}: .*{advice}", outcome.stderr)


def test_no_space_at_any_step_of_writing_the_suite(job):
    steps = [(n, step) for n, step in enumerate(job.steps) if not step.startswith("sql")]
    assert steps
    for n, step in steps:
        if step not in TAKES_NO_ROOM:
            print(f"no space at step {n}: {step}")
            assert_blames_the_suite(job.run(at_step(n, no_space)), job, errno.ENOSPC)
            assert not [name for name in files() if "tmp" in name]
            job.assert_recovers()


def test_a_disk_that_fills_at_any_step_of_writing_the_ledger(job):
    """SQLite writes from C, out of reach of an injected error, so the kernel refuses it."""
    steps = [(n, step) for n, step in enumerate(job.steps) if step.startswith("sql")]
    assert steps
    for n, step in steps:
        if step not in TAKES_NO_ROOM:
            print(f"full from step {n}: {step}")
            outcome = job.run(at_step(n, lambda: limit_files(0)))
            if "write_failed" in outcome.stderr:  # it was the suite's turn to be written
                assert_blames_the_suite(outcome, job, errno.EFBIG)
            else:
                assert_blames_the_ledger(outcome)
            job.assert_recovers()


def test_a_limit_on_file_size_that_stops_the_ledger_part_way(job, long):
    for size in range(PAGE // 2, job.ledger_size // 2, PAGE * (1 if long else 6)):
        print(f"no room past byte {size}")
        assert_blames_the_ledger(job.run(lambda size=size: limit_files(size)))
        assert job.suite.units() == job.before
        job.assert_recovers()


def test_a_limit_on_file_size_that_stops_the_suite_part_way(job):
    outcome = job.run(at_step(job.steps.index("open"), lambda: limit_files(40)))
    assert_blames_the_suite(outcome, job, errno.EFBIG)
    assert job.suite.units() == job.before
    job.assert_recovers()


def test_a_ledger_that_cannot_grow(kind, spare):
    """A page limit gives SQLITE_FULL, as a full disk does; a size limit gives an I/O error."""
    job = Job(kind, spare)
    job.suite.edit("quote", instruction=os.urandom(4 * PAGE).hex())
    job.arguments.append("--json")
    job.rehearse()
    outcome = job.run(lambda: on_connect(lambda c: c.execute("PRAGMA max_page_count = 1")))
    assert_blames_the_ledger(outcome, "disk is full")
    assert json.loads(outcome.stdout)["error"]["code"] == "ledger_unavailable"
    job.assert_recovers()


@pytest.mark.parametrize(
    ("kind", "folder"),
    [
        ("file", "tests"),
        ("folder", "tests/suite"),
        ("folder", "tests/suite/scenarios"),
        ("folder", "tests/suite/scenarios/quote"),
    ],
)
def test_a_read_only_folder_of_the_suite(kind, folder, spare):
    job = Job(kind, spare, name="tests/suite").rehearse()
    with read_only(folder):
        for _ in range(2):  # a second try, before anything is mended, does no harm either
            assert_blames_the_suite(job.run(drop_privileges), job, errno.EACCES)
    job.assert_recovers()


@pytest.mark.parametrize("path", [LEDGER, Path()], ids=["file", "folder"])
def test_a_read_only_ledger(kind, path, spare):
    job = Job(kind, spare, name="tests/suite").rehearse()
    before = files()
    with read_only(path):
        assert_blames_the_ledger(job.run(drop_privileges), "you may write")
    assert files() == before
    job.assert_recovers()
