"""Run a program, and leave none of its processes behind. Usage: supervisor.py PARENT_ID WORD...

This is a script, so that it still acts when scenario-ledger itself is killed. It also ends the
children of a launcher such as `npx` or `uvx` that exits before they do.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1.0  # under the time that the MCP SDK allows before it kills this script


def supervise(parent: int, words: list[str]) -> int:
    stop_signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stop_signals.append(number))
    try:
        program = subprocess.Popen(words, process_group=0)
    except OSError as error:
        print(f"{words[0]}: {error.strerror}; no shell runs the command", file=sys.stderr)
        return 127
    while program.returncode is None and not stop_signals and os.getppid() == parent:
        with suppress(subprocess.TimeoutExpired):
            program.wait(_POLL_SECONDS)
    _end_group(program)
    status = program.wait()
    return status if status >= 0 else 128 - status


def _end_group(program: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + _GRACE_SECONDS
    with suppress(ProcessLookupError, PermissionError):  # the group is empty
        os.killpg(program.pid, signal.SIGTERM)
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS / 5)
            program.poll()
            os.killpg(program.pid, 0)
        os.killpg(program.pid, signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(supervise(int(sys.argv[1]), sys.argv[2:]))
