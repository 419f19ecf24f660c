"""Several provers at once, and a prover that is started once."""

import os
import re
import select
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
import time
import tracemalloc
from pathlib import Path

import pytest

import scenario_ledger as sl
from support import (
    LEDGER,
    Project,
    fails,
    keys,
    query,
    scenario,
    snapshot,
    write_harness,
)

KEYS = ["a", "b", "c", "d"]
PRELUDE = """import json, os, sys, time
open("starts", "a").write(".")
def say(key, ok=True, why=None): print(json.dumps({"key": key, "ok": ok, "why": why}))
"""


@pytest.fixture
def dropped():
    project = Project("suite.json")
    project.write(*(scenario(key, "find") for key in KEYS))
    project.rebuild()
    project.rebuild([])
    return project


@pytest.fixture
def no_process_left():
    """Call it for whether every process that opened the file `alive` has ended."""
    os.mkfifo("alive")
    watch = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: bool(select.select([watch], [], [], 30)[0]) and os.read(watch, 1) == b""
    os.close(watch)


def python(source):
    return [sys.executable, "-S", "-c", PRELUDE + source]


def batch(body):
    """A batch prover that runs `body` with each `question` and its `key`."""
    loop = "for line in sys.stdin:\n question = json.loads(line); key = question['key']\n"
    return python(loop + textwrap.indent(body, " "))


def whys(result):
    return {failure.key: failure.why for failure in result.restore_failed}


def starts():
    return len(Path("starts").read_text())


def test_a_batch_prover_starts_once_and_judges_each_scenario(dropped):
    result = dropped.rebuild(
        prove_batch=batch(
            "assert question['folder'] is None and question['scenario']['name'] == question['name']"
            "\nsay(key, key in 'ac', 'wrong total' if key == 'b' else None)"
        )
    )
    assert [(r.key, r.proof) for r in result.restored] == [("a", "proved"), ("c", "proved")]
    assert (whys(result), starts()) == ({"b": "wrong total", "d": "the prover said no"}, 1)


def test_a_batch_prover_is_given_a_copy_of_each_folder():
    write_harness("deals", [scenario("a", "find")])
    sl.rebuild("deals")
    sl.rebuild("deals", tools=[])
    prover = batch("d = question['folder']; say(key, False, f'{d}: {sorted(os.listdir(d))}')")
    assert whys(sl.rebuild("deals", prove_batch=prover)) == {
        "a": "$SCENARIO_DIR: ['scenario.json', 'setup.py']"
    }


def test_lines_that_are_no_answer_to_the_question_are_ignored(dropped):
    noise = (
        "print('loading', line, '[\"ok\"]', '[' * 10**5 + '\"ok\"', sep='\\n'); say('other')\n"
        "os.write(1, b'\\xff\"ok\"\\n'); say('d' if key != 'd' else 'a')\n"
    )
    result = dropped.rebuild(prove_batch=batch(noise + "say(key, False, 'no')"))
    assert whys(result) == dict.fromkeys(KEYS, "no")


MISHAPS = {
    "sys.exit('out of memory')": "exited with status 1 before it answered: out of memory",
    "sys.exit(0)": "exited with status 0 before it answered",
    "os.kill(os.getpid(), 9)": "exited with status -9 before it answered",
    "time.sleep(600)": "timed out after 1 s",
    "os.execvp('yes', ['yes'])": "timed out after 1 s",
    "say('z'); continue": "timed out after 1 s; it gave an answer for `z`, which was not asked for",
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_mishap_fails_that_scenario_alone_and_a_new_prover_takes_the_rest(
    dropped, mishap, no_process_left
):
    prover = batch(f"if key == 'b': os.system('sleep 600 > alive &'); {mishap}\nsay(key)")
    result = dropped.rebuild(
        prove_batch=prover, prove_timeout=1 if "1 s" in MISHAPS[mishap] else 60
    )
    assert (keys(result.restored), starts()) == (["a", "c", "d"], 2)
    assert whys(result) == {"b": f"the prover {MISHAPS[mishap]}"}
    assert no_process_left()


@pytest.mark.parametrize("ok", ["'false'", "1", "None"])
def test_only_true_passes(dropped, ok):
    result = dropped.rebuild(prove_batch=batch(f"say(key, {ok})"))
    assert whys(result) == dict.fromkeys(KEYS, "the prover's `ok` was neither true nor false")


def test_a_prover_that_leaves_between_scenarios_fails_neither(dropped):
    result = dropped.rebuild(prove_batch=batch("say(key); time.sleep(0.05); break"))
    assert (keys(result.restored), starts()) == (KEYS, 4)


def test_a_prover_that_answers_only_when_its_input_ends_still_gets_the_right_verdicts(dropped):
    source = "for q in map(json.loads, sys.stdin.readlines()[::-1]): say(q['key'], q['key'] != 'b')"
    result = dropped.rebuild(prove_batch=python(source), prove_timeout=1)
    assert keys(result.restored) == ["a", "c", "d"]


def test_a_large_question_waits_for_no_prover_beyond_the_time_limit():
    project = Project("suite.json")
    project.write(scenario("a", "find", instruction="é" * 10**6))
    project.rebuild()
    project.rebuild([])
    deaf = project.rebuild(prove_batch="sleep 600", prove_timeout=0.1)
    assert whys(deaf) == {"a": "the prover timed out after 0.1 s"}
    counting = batch("say(key, question['scenario']['instruction'] == 'é' * 10**6)")
    assert keys(project.rebuild(prove_batch=counting).restored) == ["a"]


def test_a_batch_prover_may_clean_up_when_its_input_ends(dropped):
    *words, source = batch("say(key)")
    dropped.rebuild(prove_batch=[*words, source + "\nopen('cleaned', 'w')"])
    assert Path("cleaned").exists()


@pytest.mark.parametrize("option", ["prove", "prove_batch"])
def test_a_flood_on_one_line_costs_no_memory(dropped, option):
    flood = "head -c 40000000 /dev/zero; head -c 40000000 /dev/zero | tr '\\0' . >&2; exit 1"
    sl.discard(dropped.path, KEYS[1:])
    tracemalloc.start()
    result = dropped.rebuild(**{option: ["sh", "-c", flood]})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert whys(result)["a"].endswith("." * 400 + "…")
    assert peak < 25_000_000


def test_an_endless_flood_of_errors_ends_at_the_time_limit(dropped):
    result = dropped.rebuild(prove=["sh", "-c", "yes >&2"], prove_timeout=0.1, jobs=4)
    assert whys(result) == dict.fromkeys(KEYS, "the prover timed out after 0.1 s")


@pytest.mark.parametrize(
    "telling",
    ["say(key, False, secret)", "sys.exit(secret)", "say(secret); break", "sys.exit(secret * 99)"],
)
def test_no_secret_nor_the_start_of_one_reaches_the_ledger(dropped, monkeypatch, telling):
    monkeypatch.setenv("SERVICE_TOKEN", "hunter2" * 333)
    result = dropped.rebuild(prove_batch=batch(f"secret = os.environ['SERVICE_TOKEN']; {telling}"))
    assert list(whys(result)) == KEYS
    assert b"hunter" not in LEDGER.read_bytes()


MEETING = """open('came-' + key, 'w')
while len([name for name in os.listdir() if name.startswith('came-')]) < 4: time.sleep(0.01)
"""


@pytest.mark.parametrize(
    "prover",
    [
        {"prove": python("key = json.load(sys.stdin)['name']\n" + MEETING)},
        {"prove_batch": batch(MEETING + "say(key)")},
        {"prove": lambda candidate, meeting=threading.Barrier(4): meeting.wait(30) >= 0},  # noqa: B008
    ],
    ids=["command", "batch", "function"],
)
def test_jobs_prove_at_the_same_time(dropped, prover):
    seen = []
    result = dropped.rebuild(
        **prover, jobs=9, progress=lambda done, _: seen.append((done, threading.get_ident()))
    )
    assert keys(result.restored) == KEYS
    assert seen == [(done, threading.get_ident()) for done in range(5)]


def test_the_rows_are_the_same_in_any_order_of_answers(dropped):
    def rows(**options):
        dropped.rebuild(**options)
        return query("SELECT seq, version, key, kind, reason FROM events"), dropped.read()

    def last_first(candidate):
        place = KEYS.index(candidate.key)
        assert turns[place + 1].wait(30)
        threading.Timer(0.02, turns[place].set).start()
        return candidate.key in "bc"

    turns = [threading.Event() for _ in range(5)]
    turns[4].set()
    shutil.copy(LEDGER, "before.db")
    in_order = rows(prove=lambda candidate: candidate.key in "bc")
    shutil.copy("before.db", LEDGER)
    dropped.write()
    assert rows(prove=last_first, jobs=4) == in_order


@pytest.mark.parametrize("option", ["prove", "prove_batch"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_process_and_no_verdict(dropped, option, number, no_process_left):
    def interrupt_once_all_run():
        while len(list(Path().glob("came-*"))) < 3:
            time.sleep(0.01)
        os.kill(os.getpid(), number)

    before = LEDGER.read_bytes()
    prover = ["sh", "-c", "exec 3> alive; sleep 600 & touch came-$$; wait"]
    usual = signal.signal(number, lambda *_: sys.exit(128 + number))
    threading.Thread(target=interrupt_once_all_run, daemon=True).start()
    try:
        with pytest.raises(SystemExit):
            dropped.rebuild(**{option: prover}, jobs=3)
    finally:
        signal.signal(number, usual)
    assert no_process_left()
    assert LEDGER.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ({"prove": "true", "prove_batch": "true"}, "usage", "one prover"),
        ({"prove_batch": lambda candidate: True}, "usage", "takes a command"),
        ({"prove": "true", "jobs": 0}, "usage", "1 or more"),
        ({"prove_batch": "./absent", "jobs": 3}, "prover_unavailable", "Check --prove-batch"),
        ({"prove_batch": ""}, "prover_unavailable", "it is empty"),
    ],
)
def test_a_prover_that_cannot_be_used_stops_the_rebuild(dropped, options, code, message):
    before = snapshot(".")
    with fails(code, message):
        dropped.rebuild(**options)
    assert snapshot(".") == before


def test_the_manuals_batch_prover_works(dropped):
    page = (Path(__file__).parents[2] / "docs/reference/proving.md").read_text("utf-8")
    Path("prove.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    Path("my_agent.py").write_text(
        "def replay(scenario): assert scenario['name'] != 'c', 'no deal'"
    )
    result = dropped.rebuild(prove_batch=[sys.executable, "prove.py"], jobs=2)
    assert keys(result.restored) == ["a", "b", "d"]
    assert whys(result) == {"c": "AssertionError('no deal')"}


def test_proving_loads_where_there_are_no_posix_names():
    source = (
        "import os, select, signal; del os.killpg, signal.SIGKILL, select.poll\n"
        "import scenario_ledger.rebuilding.proving.prove"
    )
    assert subprocess.run([sys.executable, "-c", source]).returncode == 0


@pytest.mark.parametrize(
    ("line", "operator"),
    [
        ("true && false", "&&"),
        ("true x; false", ";"),
        ("true | false", "|"),
        ("true 2>log", "2>"),
        ("true 'a && b' \"c | d\" a\\|b pkg>=1", ""),
    ],
)
def test_a_prover_written_for_a_shell_gets_a_warning_with_the_form_that_works(
    dropped, line, operator
):
    result = dropped.rebuild(prove=line, dry_run=True)
    if not operator:
        assert result.warnings == []
        return
    (warning,) = result.warnings
    assert f"WITHOUT A SHELL, so `{operator}` and" in warning
    mended = dropped.rebuild(prove=warning.split("`")[-2])
    assert not any("SHELL" in warning for warning in mended.warnings)
    assert keys(mended.restored) == ([] if "false" in line else KEYS)


def test_a_time_limit_that_is_no_number_is_refused(dropped):
    with fails("usage", "number of seconds"):
        dropped.rebuild(prove="true", prove_timeout=float("nan"))


@pytest.mark.parametrize(
    "printed",
    ["{'key': key, 'ok': True}", "json.dumps({'ok': True})", "json.dumps({'ok': 1}, indent=1)"],
)
def test_a_malformed_answer_is_named_in_the_why(dropped, printed):
    result = dropped.rebuild(prove_batch=batch(f"print({printed}); break"))
    assert whys(result)["a"].endswith("an `ok` that was not one line of JSON with its `key`")


def test_an_answer_may_follow_a_progress_bar(dropped):
    prover = batch("print('50%', end='\\r'); say(key); break")
    assert keys(dropped.rebuild(prove_batch=prover).restored) == KEYS
