"""A prover's process: fed and read without blocking, and killed with its children."""

import os
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO, Self

from scenario_ledger.errors import CannotRun
from scenario_ledger.rebuilding.proving.jobs import TICK_SECONDS, Backlog
from scenario_ledger.rebuilding.proving.prover import Command
from scenario_ledger.rebuilding.proving.whys import LastLine
from scenario_ledger.wording import code

_CHUNK_BYTES = 64 * 1024
_CHUNKS_IN_A_PIPE = 16  # at the largest size that Linux gives one
_EXIT_TICK_SECONDS = 0.002


class Process:
    """Its output goes to pipes that are read as they fill, so a flood costs no memory or disk."""

    def __init__(
        self,
        command: Command,
        option: str,
        stdin: IO[bytes],
        environment: Mapping[str, str],
        backlog: Backlog,
    ) -> None:
        self.errors = LastLine()
        self._backlog = backlog
        self._unsent = memoryview(b"")
        self._input: IO[bytes] | None = None
        self._then_close = False
        self._selector = selectors.PollSelector()
        self._child = _start(command, option, stdin, environment)
        self._pipes = [pipe for pipe in (self._child.stdout, self._child.stderr) if pipe]
        for pipe in self._pipes:
            self._selector.register(pipe, selectors.EVENT_READ)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._kill()
        for pipe in self._pipes:
            pipe.close()

    @property
    def status(self) -> int | None:
        """None unless `output` has seen the process end."""
        return self._child.returncode

    def send(self, pipe: IO[bytes], data: bytes, *, then_close: bool) -> None:
        """Have `output` write this to a pipe, as fast as the process takes it."""
        os.set_blocking(pipe.fileno(), False)
        self._input, self._unsent, self._then_close = pipe, memoryview(data), then_close
        self._selector.register(pipe, selectors.EVENT_WRITE)

    @property
    def is_sending(self) -> bool:
        return self._input is not None

    def stop_sending(self) -> None:
        if self._input:
            self._selector.unregister(self._input)
            if self._then_close:
                self._input.close()
        self._input = None

    def wait(self, seconds: float) -> None:
        for _ in self.output(seconds):
            pass

    def output(self, seconds: float) -> Iterator[bytes]:
        """Standard output as it comes, until the process ends or the time is up.

        The end of a pipe says nothing: a child of the prover may hold it open for ever.
        """
        deadline = time.monotonic() + seconds
        while self._child.poll() is None:
            self._backlog.raise_if_cancelled()
            if (left := deadline - time.monotonic()) <= 0:
                return
            tick = TICK_SECONDS if self._selector.get_map() else _EXIT_TICK_SECONDS
            yield from self._exchange(min(left, tick))
        self._kill()
        yield from self.output_so_far()

    def output_so_far(self) -> Iterator[bytes]:
        for _ in range(_CHUNKS_IN_A_PIPE):
            yield from self._exchange(0)

    def _exchange(self, seconds: float) -> Iterator[bytes]:
        for key, _ in self._selector.select(seconds):
            if key.events == selectors.EVENT_WRITE:
                self._unsent = self._unsent[os.write(key.fd, self._unsent) :]
                if not self._unsent:
                    self.stop_sending()
            elif not (chunk := os.read(key.fd, _CHUNK_BYTES)):
                self._selector.unregister(key.fileobj)
            elif key.fileobj is self._child.stderr:
                self.errors.feed(chunk)
            else:
                yield chunk

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()


def _start(
    command: Command, option: str, stdin: IO[bytes], environment: Mapping[str, str]
) -> subprocess.Popen[bytes]:
    line = command.words if isinstance(command.words, str) else shlex.join(command.words)
    inherited = {name: value for name, value in os.environ.items() if name != "SCENARIO_DIR"}
    try:
        if not (words := shlex.split(line)):
            raise ValueError("it is empty")
        return subprocess.Popen(
            words,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**inherited, **environment},
            cwd=command.cwd,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise CannotRun(
            "prover_unavailable",
            f"The prover {code(line)} could not be started: "
            f"{getattr(error, 'strerror', error)}. Nothing was written. Check {option}; "
            "it runs without a shell.",
        ) from error
