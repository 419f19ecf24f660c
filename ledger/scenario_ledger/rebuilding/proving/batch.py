"""A prover that is started once, and answers for one scenario after another.

It has only one question open at a time, so a crash or a hang is blamed on the right scenario.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress

from scenario_ledger.model import Json, Scenario
from scenario_ledger.rebuilding.proving.command import unpacked, without_path
from scenario_ledger.rebuilding.proving.jobs import Backlog, Verdict
from scenario_ledger.rebuilding.proving.process import Process
from scenario_ledger.rebuilding.proving.prover import Command
from scenario_ledger.rebuilding.proving.whys import SAID_NO, LastLine, masked, timed_out
from scenario_ledger.suites.places.recalled import document_of
from scenario_ledger.wording import code

_ANSWER_BYTES = 16 * 1024**2
_GRACE_SECONDS = 2.0  # for a prover whose input has ended
_NAMES_OK = re.compile(rb"""ok["']\s*:""")

Answer = dict[str, Json]


def ask_batch(command: Command, seconds: float, backlog: Backlog) -> Iterator[Verdict]:
    with closing(_BatchJob(command, seconds, backlog)) as job:
        for scenario in backlog:
            with unpacked(scenario) as folder:
                why = job.ask(scenario.key, _question(scenario, folder))
            yield scenario.key, without_path(why, folder)
        job.finish()


class _BatchJob:
    """Keeps a prover running, and replaces it when it dies or hangs."""

    def __init__(self, command: Command, seconds: float, backlog: Backlog) -> None:
        self._command, self._seconds, self._backlog = command, seconds, backlog
        self._grace = min(seconds, _GRACE_SECONDS)
        self._prover: _Conversation | None = None
        self._answers_only_at_the_end = False

    def ask(self, key: str, question: bytes) -> str | None:
        if self._prover is None:
            self._prover = _Conversation(self._command, self._backlog)
        prover = self._prover
        prover.put(question, last=self._answers_only_at_the_end)
        if answer := prover.answer(key, self._seconds):
            # A prover that answered before it had read the whole question cannot be reused.
            if self._answers_only_at_the_end or prover.process.is_sending:
                self.finish()
            return _why_from(answer)
        why = prover.why_unanswered(self._seconds)
        is_blameless = prover.left_before_reading() or self._was_holding_back(prover, key)
        self.close()
        return self.ask(key, question) if is_blameless else why

    def finish(self) -> None:
        """Let the prover clean up after itself before it is killed."""
        if self._prover:
            self._prover.end_input()
            self._prover.process.wait(self._grace)
        self.close()

    def close(self) -> None:
        if self._prover:
            self._prover.close()
        self._prover = None

    def _was_holding_back(self, prover: "_Conversation", key: str) -> bool:
        """Find out whether a silent prover only buffers its input or its output.

        Every scenario would time out on such a prover, so it gets a process for each instead.
        """
        if prover.answered or prover.process.status is not None or self._answers_only_at_the_end:
            return False
        prover.end_input()
        self._answers_only_at_the_end = prover.answer(key, self._grace) is not None
        return self._answers_only_at_the_end


class _Conversation:
    """One process of the prover, and the lines that go to it and come from it."""

    def __init__(self, command: Command, backlog: Backlog) -> None:
        self.answered: set[str] = set()
        self._near_miss: str | None = None  # what it printed in place of the answer
        with ExitStack() as stack:
            # The reading end stays open here too, to show what the prover has not read.
            theirs, ours = os.pipe()
            self._unread = stack.enter_context(open(theirs, "rb", buffering=0))
            self._input = stack.enter_context(open(ours, "wb", buffering=0))
            self.process = stack.enter_context(
                Process(command, "--prove-batch", self._unread, {"PYTHONUNBUFFERED": "1"}, backlog)
            )
            self.close = stack.pop_all().close

    def put(self, question: bytes, *, last: bool) -> None:
        for _ in self.process.output_so_far():
            pass  # what it printed before the question is no answer to it
        self.process.errors, self._near_miss = LastLine(), None
        self.process.send(self._input, question, then_close=last)

    def end_input(self) -> None:
        self.process.stop_sending()
        self._input.close()

    def answer(self, key: str, seconds: float) -> Answer | None:
        for line in filter(_NAMES_OK.search, _lines(self.process.output(seconds))):
            if (answer := _answer_in(line)) is None:
                self._near_miss = "an `ok` that was not one line of JSON with its `key`"
            elif (named := str(answer["key"])) == key:
                self.answered.add(key)
                return answer
            elif named not in self.answered:
                self._near_miss = f"an answer for {code(masked(named))}, which was not asked for"
        return None

    def left_before_reading(self) -> bool:
        """Whether the prover ended between two scenarios, which is the fault of neither."""
        if not self.answered or self.process.status is None:
            return False
        self.end_input()
        return bool(self._unread.read(1))

    def why_unanswered(self, seconds: float) -> str:
        status, last_line = self.process.status, self.process.errors.text()
        why = timed_out(seconds)
        if status is not None:
            why = f"the prover exited with status {status} before it answered"
        if self._near_miss:
            why += f"; it gave {self._near_miss}"
        return f"{why}: {last_line}" if last_line and status is not None else why


def _question(scenario: Scenario, folder: str | None) -> bytes:
    document = document_of(scenario.content)
    question = {"key": scenario.key, "name": scenario.name, "scenario": document, "folder": folder}
    return json.dumps(question).encode() + b"\n"


def _answer_in(line: bytes | bytearray) -> Answer | None:
    shown = line.rstrip().rpartition(b"\r")[2]  # a progress bar leaves its line open
    with suppress(ValueError, RecursionError):
        value = json.loads(shown.decode("utf-8-sig", errors="replace"))
        if isinstance(value, dict) and value.keys() >= {"key", "ok"}:
            return value
    return None


def _lines(output: Iterator[bytes]) -> Iterator[bytes | bytearray]:
    """A line that is too long for an answer is cut, and then no longer reads as one."""
    line = bytearray()
    for chunk in output:
        first, *others = chunk.split(b"\n")
        if len(line) < _ANSWER_BYTES:
            line += first
        if others:
            yield line
            yield from others[:-1]
            line = bytearray(others[-1])
    yield line


def _why_from(answer: Answer) -> str | None:
    if answer["ok"] is True:
        return None
    if answer["ok"] is not False:
        return "the prover's `ok` was neither true nor false"
    return str(answer.get("why") or "").strip() or SAID_NO
