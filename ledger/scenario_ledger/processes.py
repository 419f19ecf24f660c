"""Running users' programs: provers, commands that list tools, and MCP servers.

No program outlives the call that started it, and none can block it or fill the memory.
"""

import os
import selectors
import subprocess
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from threading import Event, Thread
from typing import IO, Self, TypeVar

Report = TypeVar("Report")

TICK_SECONDS = 0.05  # how often a job looks whether it is cancelled
GRACE_SECONDS = 2.0  # for a program to exit once its input has ended

_EXIT_TICK_SECONDS = 0.002
_CHUNK_BYTES = 64 * 1024
_CHUNKS_IN_A_PIPE = 16  # at the largest size that Linux gives one
_ERROR_LINES = 30
_ERROR_LINE_BYTES = 64 * 1024

# Reads a process group's id and waits. At the next line, or at the end of its input because we
# were killed, it ends that group: TERM, and KILL a second later.
_WATCHDOG = """
read -r group || exit
read -r _
kill -s TERM -- "-$group" || exit
tries=50
while [ $((tries -= 1)) -ge 0 ]; do sleep 0.02; kill -s 0 -- "-$group" || exit; done
kill -s KILL -- "-$group"
"""


class Cancelled(Exception):
    """Unwinds a job whose reports are no longer wanted."""


def run_jobs(
    jobs: Sequence[Callable[[Event], Iterable[Report]]], note: Callable[[Report], object]
) -> None:
    """Run each job in a thread, and pass what they yield to `note` in this one.

    An error or Ctrl-C sets the event that the jobs were given, and waits for them to unwind.
    Even a single job gets a thread, so that no signal falls between starting a process and
    taking charge of it.
    """
    cancelled = Event()
    reports: SimpleQueue[Report | BaseException | None] = SimpleQueue()

    def work(job: Callable[[Event], Iterable[Report]]) -> None:
        try:
            for report in job(cancelled):
                reports.put(report)
            reports.put(None)
        except BaseException as error:
            reports.put(error)

    threads = [Thread(target=work, args=[job]) for job in jobs]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            while (report := reports.get()) is not None:
                if isinstance(report, BaseException):
                    raise report
                note(report)
    finally:
        cancelled.set()
        for thread in filter(Thread.is_alive, threads):
            thread.join()


class Process:
    """A program in a process group of its own. Starting it may raise OSError or ValueError.

    It is fed and read only while `output`, `lines` or `wait` runs.
    """

    def __init__(
        self,
        words: Sequence[str],
        cwd: str | os.PathLike[str] | None,
        environment: Mapping[str, str],
        cancelled: Event,
    ) -> None:
        self.errors = ErrorLines()
        self._cancelled = cancelled
        self._unsent, self._then_close = memoryview(b""), False
        self._open_line = bytearray()
        self._selector = selectors.PollSelector()
        with ExitStack() as stack:
            # The reading end stays open here too, to show what the program has not read.
            theirs, ours = os.pipe()
            self._unread = stack.enter_context(open(theirs, "rb", buffering=0))
            self._input = stack.enter_context(open(ours, "wb", buffering=0))
            os.set_blocking(ours, False)
            self._watchdog = stack.enter_context(
                _start(["/bin/sh", "-c", _WATCHDOG], subprocess.PIPE, subprocess.DEVNULL)
            )
            self._child = stack.enter_context(
                _start(words, self._unread, subprocess.PIPE, cwd, environment)
            )
            stack.callback(self._end_group)
            self._tell_watchdog(b"%d\n" % self._child.pid)
            for pipe in filter(None, (self._child.stdout, self._child.stderr)):
                self._selector.register(pipe, selectors.EVENT_READ)
            self.close = stack.pop_all().close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def status(self) -> int | None:
        """None until it has been seen to end."""
        return self._child.returncode

    @property
    def is_sending(self) -> bool:
        return bool(self._unsent)

    def send(self, data: bytes, *, then_close: bool = False) -> None:
        if not self._unsent:
            self._selector.register(self._input, selectors.EVENT_WRITE)
        self._unsent, self._then_close = memoryview(bytes(self._unsent) + data), then_close

    def end_input(self) -> None:
        if self._unsent:
            self._selector.unregister(self._input)
        self._unsent = memoryview(b"")
        self._input.close()

    def left_input_unread(self) -> bool:
        self.end_input()
        return bool(self._unread.read(1))

    def output(self, seconds: float) -> Iterator[bytes]:
        """Standard output as it comes, until the program ends or the time is up.

        The end of a pipe says nothing: a child of the program may hold it open for ever.
        """
        deadline = time.monotonic() + seconds
        while self._child.poll() is None:
            if self._cancelled.is_set():
                raise Cancelled
            tick = TICK_SECONDS if self._selector.get_map() else _EXIT_TICK_SECONDS
            yield from self._exchange(min(deadline - time.monotonic(), tick))
            if time.monotonic() >= deadline:
                return
        self._end_group()
        yield from self._output_so_far()

    def lines(self, seconds: float, longest: int) -> Iterator[bytes | bytearray]:
        """Likewise, by lines. One that has over `longest` bytes is cut."""
        for chunk in self.output(seconds):
            first, *others = chunk.split(b"\n")
            if len(self._open_line) < longest:
                self._open_line += first
            if others:
                line, self._open_line = self._open_line, bytearray(others.pop())
                yield line
                yield from others
        if self.status is not None:
            yield self._open_line

    def wait(self, seconds: float) -> None:
        deque(self.output(seconds), maxlen=0)

    def forget_output(self) -> None:
        deque(self._output_so_far(), maxlen=0)
        self.errors, self._open_line = ErrorLines(), bytearray()

    def _output_so_far(self) -> Iterator[bytes]:
        for _ in range(_CHUNKS_IN_A_PIPE):
            yield from self._exchange(0)

    def _exchange(self, seconds: float) -> Iterator[bytes]:
        for key, _ in self._selector.select(seconds):
            if key.fileobj is self._input:
                self._unsent = self._unsent[os.write(key.fd, self._unsent) :]
                if not self._unsent:
                    self._selector.unregister(self._input)
                    if self._then_close:
                        self._input.close()
            elif not (chunk := os.read(key.fd, _CHUNK_BYTES)):
                self._selector.unregister(key.fileobj)
            elif key.fileobj is self._child.stderr:
                self.errors.feed(chunk)
            else:
                yield chunk

    def _end_group(self) -> None:
        if self._watchdog.returncode is None:
            self._tell_watchdog(b"\n")
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(GRACE_SECONDS)
            self._child.kill()  # needed only if someone killed the watchdog
            self._watchdog.wait()

    def _tell_watchdog(self, line: bytes) -> None:
        assert self._watchdog.stdin
        with suppress(BrokenPipeError):
            self._watchdog.stdin.write(line)


def _start(
    words: Sequence[str],
    stdin: IO[bytes] | int,
    output: int,
    cwd: str | os.PathLike[str] | None = None,
    environment: Mapping[str, str] | None = None,
) -> subprocess.Popen[bytes]:
    if not words:
        raise ValueError("it is empty")
    return subprocess.Popen(
        [os.path.expanduser(words[0]), *words[1:]],
        bufsize=0,
        stdin=stdin,
        stdout=output,
        stderr=output,
        cwd=cwd,
        env=environment,
        start_new_session=True,
    )


class ErrorLines:
    """The last lines of a program's error output."""

    def __init__(self) -> None:
        self._ended: deque[bytes] = deque(maxlen=_ERROR_LINES)
        self._open = b""

    def feed(self, chunk: bytes) -> None:
        ended, _, rest = (self._open + chunk).rpartition(b"\n")
        lines = ended.rstrip().rsplit(b"\n", _ERROR_LINES)
        self._ended.extend(line.lstrip()[:_ERROR_LINE_BYTES] for line in lines if line.strip())
        self._open = rest.lstrip()[:_ERROR_LINE_BYTES]

    def masked(self, mask: Callable[[str], str]) -> list[str]:
        """Those that are not blank, each passed through `mask`."""

        def shown(line: bytes) -> str:
            text = mask(line.decode(errors="replace"))
            # A cut line may end in the start of a secret, which no mask would recognise.
            is_cut = len(line) == _ERROR_LINE_BYTES
            return text[: -_ERROR_LINE_BYTES // 2] + "…" if is_cut else text.strip()

        return [shown(line) for line in (*self._ended, self._open) if line]
