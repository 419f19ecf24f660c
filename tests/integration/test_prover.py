import os
import select
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

import scenario_ledger as sl
from support import (
    COMMAND,
    LEDGER,
    TOOLS,
    fails,
    keys,
    query,
    scenario,
    snapshot,
    without,
    write_harness,
    write_json,
)


@pytest.fixture
def dropped(project):
    project.rebuild(without("discount"))
    return project


def python(source):
    return [sys.executable, "-S", "-c", f"import json, os, sys, time\n{source}"]


def whys(result):
    return [failure.why for failure in result.restore_failed]


def test_a_command_reads_each_scenario_and_its_last_error_line_is_the_why(dropped):
    source = "if json.load(sys.stdin)['name'] == 'big': sys.exit('noise\\ntoo generous\\n')"
    result = dropped.rebuild(prove=python(source))
    assert [(r.key, r.proof) for r in result.restored] == [("small", "proved")]
    assert whys(result) == ["too generous"]


def test_a_command_runs_without_a_shell(dropped):
    assert dropped.rebuild(prove="true ; touch touched").restored
    assert not Path("touched").exists()


def test_a_folder_scenario_is_unpacked_and_its_code_is_not_run():
    write_harness("deals", [scenario("a", "find")])
    Path("deals/scenarios/a/setup.py").write_text("open('ran', 'w')")
    sl.rebuild("deals")
    sl.rebuild("deals", tools=[])
    source = "d = os.environ['SCENARIO_DIR']; sys.exit(f'{d}: {sorted(os.listdir(d))}')"
    result = sl.rebuild("deals", prove=python(source))
    assert whys(result) == ["$SCENARIO_DIR: ['scenario.json', 'setup.py']"]
    assert not Path("ran").exists()


def test_one_that_hangs_is_stopped_with_its_children(dropped):
    os.mkfifo("alive")
    watch = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    result = dropped.rebuild(prove=["sh", "-c", "sleep 600 > alive & wait"], prove_timeout=0.3)
    assert whys(result) == ["the prover timed out after 0.3 s"] * 2
    os.set_blocking(watch, True)
    assert os.read(watch, 1) == b""  # which would block while a child held the pipe
    os.close(watch)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_rebuild_that_is_told_to_stop_takes_its_prover_along(dropped, number):
    os.mkfifo("alive")
    os.mkdir("scratch")
    words = ["rebuild", dropped.path, "--tools", write_json("tools.json", TOOLS)]
    rebuild = subprocess.Popen(
        [*COMMAND, *words, "--prove", "sh -c 'sleep 0.2; sleep 60 > alive'"],
        env=os.environ | {"TMPDIR": os.path.abspath("scratch")},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # nohup would have it ignored
    )
    with open("alive", "rb") as watch:  # opens once the prover runs, and ends when it does
        rebuild.send_signal(number)
        assert rebuild.wait() == 128 + number
        assert select.select([watch], [], [], 30)[0]
    assert os.listdir("scratch") == []


@pytest.mark.parametrize("option", ["--prove", "--prove-batch"])
def test_a_rebuild_that_is_killed_takes_its_prover_along(dropped, option):
    os.mkfifo("alive")
    words = ["rebuild", dropped.path, "--tools", write_json("tools.json", TOOLS)]
    stubborn = """sh -c 'trap "" TERM; read _; sleep 60 > alive'"""
    with subprocess.Popen([*COMMAND, *words, option, stubborn]) as rebuild, open("alive") as watch:
        rebuild.kill()
        assert select.select([watch], [], [], 30)[0]


def test_one_that_passes_its_time_limit_may_clean_up(dropped):
    prover = ["sh", "-c", "trap 'sleep 0.1; touch cleaned; exit' TERM; sleep 600 & wait"]
    result = dropped.rebuild(prove=prover, prove_timeout=1, jobs=2)
    assert whys(result) == ["the prover timed out after 1 s"] * 2
    assert Path("cleaned").exists()


@pytest.mark.parametrize("command", ["./absent", "'unclosed", ""])
def test_one_that_cannot_start_stops_the_rebuild_with_nothing_written(dropped, command):
    before = snapshot(".")
    with fails("prover_unavailable"):
        dropped.rebuild(prove=command)
    assert snapshot(".") == before


def test_the_password_in_a_variables_url_is_masked(dropped, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://app:hunter2@db/deals")
    dropped.rebuild(prove=python("sys.exit('cannot reach ' + os.environ['DATABASE_URL'])"))
    ((why,),) = query("SELECT DISTINCT restore_failed FROM dropped_keys")
    assert why == "cannot reach postgres://app:***@db/deals"


def test_secrets_are_masked_and_the_why_is_capped(dropped, monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", "hunter2-hunter2")
    dropped.rebuild(prove=python("sys.exit('x' * 490 + os.environ['SERVICE_API_KEY'] * 99)"))
    ((why,),) = query("SELECT DISTINCT restore_failed FROM dropped_keys")
    assert why == "x" * 490 + "*" * 9 + "…"


@pytest.mark.parametrize(
    ("prover", "why"),
    [
        (lambda candidate: False, "the prover said no"),
        (lambda candidate: "", "the prover said no"),
        (lambda candidate: f"{candidate.scenario['name']} is wrong", "small is wrong"),
        (lambda candidate: 1 / 0, "ZeroDivisionError: division by zero"),
    ],
)
def test_a_function_fails_with_false_a_why_or_an_exception(dropped, prover, why):
    assert whys(dropped.rebuild(prove=prover))[0] == why


@pytest.mark.parametrize("seconds", [None, 60])
@pytest.mark.parametrize("verdict", [0, 1, (False, "broken"), [], object()])
def test_a_function_that_answers_anything_else_proves_nothing(dropped, verdict, seconds):
    before = snapshot(".")
    with fails("prover_unavailable", f"type `{type(verdict).__name__}`"):
        dropped.rebuild(prove=lambda candidate: verdict, prove_timeout=seconds)
    assert snapshot(".") == before


def test_a_function_can_be_given_a_time_limit(dropped):
    release = threading.Event()
    result = dropped.rebuild(prove=lambda candidate: release.wait(), prove_timeout=0.05)
    release.set()
    assert whys(result) == ["the prover timed out after 0.05 s"] * 2


def test_progress_counts_the_proofs(dropped):
    seen = []
    result = dropped.rebuild(prove=lambda candidate: None, progress=lambda *at: seen.append(at))
    assert (keys(result.restored), seen) == (["small", "big"], [(0, 2), (1, 2), (2, 2)])


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(b"Play", b"Pray", 1),
        lambda text: b" " + text,
        lambda text: text + b"\n",
        lambda text: text[:-1],
    ],
    ids=["same size", "at the start", "at the end", "cut short"],
)
def test_an_edit_of_one_byte_during_a_proof_is_left_alone(dropped, edit):
    edited = edit(dropped.path.read_bytes())

    def prove(candidate):
        dropped.path.write_bytes(edited)

    with fails("suite_changed"):
        dropped.rebuild(prove=prove)
    assert dropped.path.read_bytes() == edited


def test_proofs_that_all_fail_alike_point_to_the_prover(project):
    project.rebuild(without("discount"))
    assert project.rebuild(prove=lambda candidate: candidate.key).warnings == []
    assert "All 2 proofs failed" in project.rebuild(prove=lambda _: "No module").warnings[0]


def test_the_ledger_is_not_locked_during_a_proof(dropped):
    def prove(candidate):
        with closing(sqlite3.connect(LEDGER, timeout=0)) as other:
            other.execute("BEGIN EXCLUSIVE")

    assert keys(dropped.rebuild(prove=prove).restored) == ["small", "big"]
