"""A rebuild that cannot write says so, loses nothing, and is finished by the next one."""

import errno
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from reliability.jobs import PAGE, Job, files, new_suite, rebuild
from reliability.processes import (
    at_step,
    command,
    drop_privileges,
    limit_files,
    on_connect,
    read_only,
    succeed,
)
from support import COMMAND, LEDGER, TOOLS, without, write_json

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
    ("kind", "path"),
    [
        ("file", "tests"),
        ("file", "tests/suite.json"),
        ("folder", "tests/suite/scenarios.json"),
        ("folder", "tests/suite"),
        ("folder", "tests/suite/scenarios"),
        ("folder", "tests/suite/scenarios/quote"),
    ],
)
def test_a_read_only_part_of_the_suite(kind, path, spare):
    job = Job(kind, spare, name="tests/suite").rehearse()
    with read_only(path):
        for _ in range(2):  # a second try, before anything is mended, does no harm either
            outcome = job.run(drop_privileges)
            assert_blames_the_suite(outcome, job, errno.EACCES)
            assert path in outcome.stderr
    job.assert_recovers()


@pytest.mark.parametrize("path", [LEDGER, Path()], ids=["file", "folder"])
def test_a_read_only_ledger(kind, path, spare):
    job = Job(kind, spare, name="tests/suite").rehearse()
    before = files()
    with read_only(path):
        assert_blames_the_ledger(job.run(drop_privileges), "you may write")
    assert files() == before
    job.assert_recovers()


def test_a_read_only_folder_inside_a_dropped_scenario_is_cleared_away():
    suite = new_suite("folder")
    (suite.scenarios / "small" / "checks").chmod(0o555)
    rebuild(suite)
    suite.set_tools(without("discount"))
    succeed("rebuild", suite.path, prepare=drop_privileges)
    assert not [name for name in files() if "tmp" in name]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder to another user")
def test_another_users_folder_inside_a_dropped_scenario_holds_up_no_later_write():
    suite = new_suite("folder")
    cache = write_json(suite.scenarios / "small" / "__pycache__" / "setup.pyc", 0).parent
    os.chown(cache, 1, 1)
    rebuild(suite)
    for tools in (without("discount"), TOOLS):
        suite.set_tools(tools)
        outcome = succeed("rebuild", suite.path, prepare=drop_privileges)
    assert len(suite.read()) == 4
    assert "suite/.scenario-ledger-tmp is left from an earlier write" in outcome.stderr


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("status --ledger closed/ledger.db", "ledger_unavailable"),
        ("check suite --ledger closed/ledger.db", "ledger_unavailable"),
        ("rebuild closed", "bad_input"),
        ("declare-tool closed/suite find", "bad_input"),
        ("import closed/dropped.json", "bad_input"),
        ("export --format dropped-json -o closed/dropped.json", "write_failed"),
        ("report -o closed/report.md", "write_failed"),
        ("demo closed/demo", "system_error"),
    ],
)
def test_a_path_through_a_closed_folder(line, code):
    rebuild(new_suite("folder"))
    Path("closed").mkdir(0o600)
    outcome = command(*line.split(), prepare=drop_privileges)
    assert outcome.status == 2
    assert re.search(rf"\({code}\): .*closed.*Permission denied", outcome.stderr)


@pytest.mark.parametrize("line", ["report", "status", "status --json"])
def test_no_room_for_standard_output(line, project):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*COMMAND, *line.split()], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.decode()) == (
        2,
        f"Error (system_error): A read or write failed: {os.strerror(errno.ENOSPC)}.\n",
    )
