"""Merging branches and adopting a history, in real repositories."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

from measure import LEDGER_COMMAND, figure, in_turns, process, seconds
from suites import write_suite

import scenario_ledger as sl

SUITE = Path("suite.json")
IDENTITY = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]


def git(*words, check=True):
    return subprocess.run(["git", *IDENTITY, *words], check=check, capture_output=True).stdout


def commit():
    git("add", "--all")
    git("commit", "--message=Change")


def edit_one(text):
    SUITE.write_bytes(SUITE.read_bytes().replace(b'"purpose": null', b'"purpose": "%s"' % text, 1))


@contextlib.contextmanager
def repository(name):
    Path(name).mkdir()
    with contextlib.chdir(name):
        git("init", "--initial-branch=main")
        shutil.copyfile("../all.json", "tools.json")
        yield


def merge():
    """Ten versions from a branch, into a trunk that has dropped a sixth of the suite."""
    for size in (100, 20_000):
        with repository(f"merge-{size}"):
            merge_costs(size)


def merge_costs(size):
    write_suite(SUITE, size)
    sl.rebuild(SUITE, tools="tools.json")
    commit()
    git("checkout", "-b", "feature")
    for number in range(10):
        edit_one(b"edit %d" % number)
        sl.rebuild(SUITE, tools="tools.json")
    commit()
    git("checkout", "main")
    git("branch", "start")
    shutil.copyfile("../fewer.json", "tools.json")
    sl.rebuild(SUITE, tools="tools.json")
    commit()

    def cost(start, prepare, *words):
        git("checkout", "--force", "--detach", start)
        prepare()
        os.sync()
        return process(LEDGER_COMMAND, *words, "--tools", "../fewer.json").seconds

    rebuild, in_conflict, by_ref = in_turns(
        7 if size < 1000 else 3,
        lambda: cost("start", lambda: None, "rebuild", SUITE),
        lambda: cost("main", lambda: git("merge", "feature", check=False), "merge"),
        lambda: cost("main", lambda: None, "merge", "feature"),
    )
    for label, ours in (("a conflict", in_conflict), ("a ref", by_ref)):
        figure(f"merge of {label}, {size:,} ({ours:.2f} s) against a rebuild", ours / rebuild, 3)


def merge_files():
    """One-case files, of which both sides edited every tenth, in different lines."""
    few, many = (files_cost(size) for size in (200, 2000))
    figure(f"merge of 2,000 files ({many:.1f} s) against 200 ({few:.1f} s)", many / few, 12)


def files_cost(size):
    def write(first, last):
        for n in range(size):
            ends = (first, last) if n % 10 == 0 else (0, 0)
            text = "id: k{}\nfirst: {}\ntools: [find]\nlevel: 1\nlast: {}\n".format(n, *ends)
            Path(f"cases/{n}.yaml").write_text(text)
        sl.rebuild(sl.Suite("cases", calls="tools"), tools=["find"])
        commit()

    def cost():
        git("checkout", "--force", "main")
        git("merge", "feature", check=False)
        return process(LEDGER_COMMAND, "merge", "--tools", "tools.txt").seconds

    with repository(f"files-{size}"):
        Path("cases").mkdir()
        Path("tools.txt").write_text("find\n")
        write(0, 0)
        git("checkout", "-b", "feature")
        write(1, 0)
        git("checkout", "main")
        write(0, 1)
        return in_turns(3, cost)[0]


def edit_in_commits(commits):
    write_suite(SUITE, 114)
    commit()
    for number in range(1, commits):
        text = SUITE.read_bytes().replace(b'"purpose": "last"', b'"purpose": "%d"' % number)
        SUITE.write_bytes(text)
        if b'"purpose": null' not in text:
            write_suite(SUITE, 114)
        edit_one(b"last")
        commit()


def adopt():
    with repository("history"):
        edit_in_commits(1500)

        def adopted(commits):
            for written in (".scenario-ledger.db", "scenario-ledger.toml"):
                Path(written).unlink(missing_ok=True)
            since = f"main~{commits - 1}"
            return process(
                LEDGER_COMMAND, "adopt", SUITE, "--tools", "tools.json", "--since", since
            )

        def loop():
            Path(".scenario-ledger.db").unlink()
            for id in git("rev-list", "--reverse", "--max-count=300", "main").split():
                git("checkout", id)
                process(LEDGER_COMMAND, "rebuild", SUITE, "--tools", "tools.json")

        adopted(2)  # compiling the bytecode would count as memory
        many, ours = adopted(1500), adopted(300)
        label = f"adopt, 300 commits ({ours.seconds:.1f} s) against checkout and rebuild"
        figure(label, ours.seconds / seconds(loop), 0.2)
        figure("adopt, 1,500 commits against 300: memory", many.mebibytes / ours.mebibytes, 1.1)


def catch_up():
    """`check` on a ledger that lags by 200 commits, each of which edits a task."""
    ledger, cache = Path(".scenario-ledger.db"), Path(".git/scenario-ledger")
    settings = 'record = "from-git"\ntools = "tools.json"\n[[suites]]\npath = "suite.json"\n'
    with repository("lagging"):
        Path(".gitignore").write_text("*.db\n")
        Path("scenario-ledger.toml").write_text(settings)
        edit_in_commits(201)
        git("checkout", "main~200")
        sl.record()
        behind = ledger.read_bytes()
        git("checkout", "main")
        sl.record()
        current = ledger.read_bytes()

        def check(recorded, *, warm):
            ledger.write_bytes(recorded)
            shutil.rmtree(cache, ignore_errors=True)
            if warm:
                process(LEDGER_COMMAND, "check")
            return process(LEDGER_COMMAND, "check").seconds

        def adopted():
            ledger.unlink()
            return process(LEDGER_COMMAND, "adopt", SUITE).seconds

        none, warm, cold, whole = in_turns(
            5,
            lambda: check(current, warm=True),
            lambda: check(behind, warm=True),
            lambda: check(behind, warm=False),
            adopted,
        )
        figure(f"check, 200 commits behind, warm ({warm:.2f} s) against none", warm / none, 1.5)
        figure(f"check, 200 commits behind, cold ({cold:.2f} s) against adopt", cold / whole, 1)
        for number in range(1000):
            Path("notes.txt").write_text(str(number))
            commit()
        (idle,) = in_turns(5, lambda: check(current, warm=False))
        each = (idle - none) / 1000
        label = f"an unrelated commit ({each * 1000:.2f} ms) against one that edits"
        figure(label, each / ((cold - none) / 200))


BENCHMARKS = (merge, merge_files, adopt, catch_up)
