"""Sharing scenarios out among jobs that prove at the same time."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import SimpleQueue

from scenario_ledger.model import Scenario

# How long a job may wait before it looks again whether it is cancelled.
TICK_SECONDS = 0.05


class Cancelled(Exception):
    """Unwinds a job whose verdicts are no longer wanted."""


class Backlog:
    """The scenarios that no job has taken yet. Every job iterates over the same one."""

    def __init__(self, scenarios: Sequence[Scenario]) -> None:
        self._waiting = deque(scenarios)
        self._cancelled = False

    def __iter__(self) -> Iterator[Scenario]:
        with suppress(IndexError):
            while not self._cancelled:
                yield self._waiting.popleft()

    def cancel(self) -> None:
        self._cancelled = True

    def raise_if_cancelled(self) -> None:
        if self._cancelled:
            raise Cancelled


# A key, with why it does not hold or None if it does.
Verdict = tuple[str, str | None]
Job = Callable[[Backlog], Iterator[Verdict]]


def run_jobs(
    job: Job, scenarios: Sequence[Scenario], jobs: int, note: Callable[[str, str | None], None]
) -> None:
    """Run `job` in threads, and pass each verdict to `note` in this one.

    Even a single job gets a thread. Python handles signals in the main thread only, so Ctrl-C
    cannot fall between a job's starting a process and its taking charge of it.
    """
    backlog = Backlog(scenarios)
    reports: SimpleQueue[Verdict | BaseException | None] = SimpleQueue()

    def work() -> None:
        try:
            for verdict in job(backlog):
                reports.put(verdict)
            reports.put(None)
        except BaseException as error:
            reports.put(error)

    threads = [threading.Thread(target=work) for _ in range(min(jobs, len(scenarios)))]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            for report in iter(reports.get, None):
                if isinstance(report, BaseException):
                    raise report
                note(*report)
    finally:
        backlog.cancel()
        for thread in threads:
            if thread.is_alive():
                thread.join()
