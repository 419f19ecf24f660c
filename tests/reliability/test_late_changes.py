"""What people and other processes do after a version is committed, and before it is written."""

import signal
import subprocess

import pytest

import scenario_ledger as sl
from reliability.jobs import Job, files, rebuild, recorded
from reliability.processes import at_step, command, die, succeed
from support import COMMAND, scenario, without, write_json


def committed(job):
    """The first step after the version's commit, when no lock is held."""
    return job.steps.index("sql COMMIT", job.steps.index("sql INSERT INTO versions")) + 1


@pytest.fixture
def prepared(kind, spare):
    return Job(kind, spare).rehearse()


@pytest.fixture
def interrupted(prepared):
    assert prepared.run(at_step(committed(prepared), die)).status == -signal.SIGKILL
    assert sl.status().interrupted
    return prepared


def test_an_edit_while_the_new_files_are_written_aside_is_never_overwritten(prepared):
    job, edit = prepared, lambda: prepared.suite.edit("quote", instruction="Edited late.")
    for n in range(committed(job), job.steps.index("os.rename")):
        outcome = job.run(at_step(n, edit))
        assert (outcome.status, "suite_changed" in outcome.stderr) == (2, True), job.steps[n]
        assert "Edited late." in [document["instruction"] for document in job.suite.read()]
        job.reset()


def test_a_version_that_another_process_finishes_is_not_written_again(prepared):
    def finish():
        subprocess.run([*COMMAND, *prepared.arguments], check=True, capture_output=True)

    assert prepared.run(at_step(committed(prepared), finish)).status == 0
    assert (files(), recorded()) == prepared.end


def test_an_edit_to_a_scenario_whose_drop_was_not_written_stays_and_has_a_way_on(interrupted):
    suite = interrupted.suite
    suite.edit("quote", instruction="Edited late.")
    edited = suite.units()
    outcome = command(*interrupted.arguments)
    assert (outcome.status, suite.units()) == (1, edited)
    assert f"move it out of {suite.path} and keep it for `restore --from`" in outcome.stderr

    kept = write_json("kept.json", suite.remove("quote"))
    rebuild(suite)
    suite.set_tools(without())
    succeed("restore", *suite.arguments, "quote", "--from", kept)
    assert sl.show("quote")["instruction"] == "Edited late."


def test_a_new_scenario_cannot_take_the_name_of_a_restore_that_was_not_written(interrupted):
    interrupted.suite.add(scenario("small", "find", scenario_key="other"))
    before = files(), recorded()
    outcome = command(*interrupted.arguments)
    assert (outcome.status, (files(), recorded())) == (1, before)
    assert "yet to write `small`" in outcome.stderr
    assert "`other` has taken its name" in outcome.stderr
