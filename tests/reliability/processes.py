"""The command in forked processes, which start at once and can be hindered from outside."""

import ctypes
import io
import multiprocessing
import os
import re
import resource
import signal
import sqlite3
import sys
import traceback
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from scenario_ledger_cli.main import run

FORK = multiprocessing.get_context("fork")
PATIENCE = 120  # seconds; only ever reached by a test that would otherwise hang


class Outcome(NamedTuple):
    status: int  # negative for the signal that ended it
    stdout: str = ""
    stderr: str = ""


class Child:
    """`scenario-ledger ARGUMENTS`, started in a process that first calls `prepare`."""

    def __init__(self, *arguments, prepare=lambda: None):
        self.pipe, theirs = FORK.Pipe(duplex=False)
        words = [str(argument) for argument in arguments]
        self.process = FORK.Process(target=_main, args=(words, prepare, theirs), daemon=True)
        self.process.start()
        theirs.close()

    def finish(self):
        with self.pipe:
            if not self.pipe.poll(PATIENCE):
                self.process.kill()
                raise TimeoutError("the command hung")
            try:
                outcome = self.pipe.recv()
            except EOFError:
                outcome = None
        self.process.join()
        outcome = outcome or Outcome(self.process.exitcode)
        assert "Traceback" not in outcome.stderr, outcome.stderr
        return outcome


def _main(words, prepare, pipe):
    # Output is kept in memory, where a limit on file size does not reach it.
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            prepare()
            status = run(words)
        except BaseException:
            traceback.print_exc()
            status = 1
    pipe.send(Outcome(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()))


def command(*arguments, **how):
    return Child(*arguments, **how).finish()


def succeed(*arguments, **how):
    outcome = command(*arguments, **how)
    assert outcome.status == 0, outcome
    return outcome


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def drop_privileges():
    """Make root obey permissions, by giving up all its Linux capabilities.

    Unlike a change of user, this leaves pytest's private folders, and a Python that is installed
    under /root, as readable as they are to an ordinary user who owns them.
    """
    if os.geteuid() == 0:
        header, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        if ctypes.CDLL(None, use_errno=True).capset(header, nothing):
            raise OSError(ctypes.get_errno(), "capset failed")


@contextmanager
def read_only(*paths):
    modes = {path: path.stat().st_mode for path in map(Path, paths)}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def limit_files(size, *, fatal=False):
    """A write past `size` bytes into any file fails, or if `fatal` ends the process there."""
    sys.dont_write_bytecode = True
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fatal else signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def on_connect(hook):
    """Pass `hook` each connection that is opened to a file from now on."""
    connect = sqlite3.connect

    def hooked(address, *arguments, **options):
        connection = connect(address, *arguments, **options)
        if address != ":memory:":
            hook(connection)
        return connection

    sqlite3.connect = hooked


_FILE_EVENTS = {"open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.chmod", "os.chown"}
_SQL_STEP = re.compile(r"\s*(BEGIN IMMEDIATE|INSERT INTO \S+|CREATE|COMMIT|ROLLBACK)", re.I)


def watch_steps(before):
    """Call `before(step)` ahead of each change to a file and each SQL statement that writes.

    Like statements in a row, such as the rows of one table, are one step.
    """
    sys.dont_write_bytecode = True
    fsync, last = os.fsync, None

    def audit(event, arguments):
        if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            return
        if event == "open" and isinstance(arguments[0], int):  # a pipe to git
            return
        if event == "os.mkdir" and os.path.isdir(arguments[0]):
            return
        if event in _FILE_EVENTS:
            before(event)

    def trace(statement):
        nonlocal last
        if (found := _SQL_STEP.match(re.sub("--.*", "", statement))) and found[1] != last:
            last = found[1]
            before(f"sql {last}")

    def watched_fsync(descriptor):  # it raises no audit event
        before("os.fsync")
        fsync(descriptor)

    os.fsync = watched_fsync
    on_connect(lambda connection: connection.set_trace_callback(trace))
    sys.addaudithook(audit)


def at_step(n, act):
    """A `prepare` that calls `act()` just before step `n`, counting from 0."""
    steps = iter(range(sys.maxsize))
    return lambda: watch_steps(lambda step: next(steps) == n and act())
