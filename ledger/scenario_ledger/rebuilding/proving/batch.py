"""A prover that is started once, and answers for one scenario after another.

It has only one question open at a time, so a crash or a hang is blamed on the right scenario.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from scenario_ledger.model import Json
from scenario_ledger.processes import GRACE_SECONDS, Process
from scenario_ledger.rebuilding.proving.prover import SAID_NO, timed_out
from scenario_ledger.tools.live.masking import hide_secrets
from scenario_ledger.wording import code

_ANSWER_BYTES = 16 * 1024**2
_MENTIONS_OK = re.compile(rb"""ok["']\s*:""")


class BatchProver:
    """Keeps a prover running, and replaces it when it dies or hangs."""

    def __init__(self, start: Callable[[], Process], seconds: float) -> None:
        self._start, self._seconds, self._grace = start, seconds, min(seconds, GRACE_SECONDS)
        self._process: Process | None = None
        self._answered: set[str] = set()  # by this process
        self._near_miss = ""  # what it printed in place of the last answer
        self._buffers = False  # whether it answers only once its input ends

    def ask(self, key: str, question: bytes) -> str | None:
        """Why the scenario fails, or None if it passes."""
        process = self._process = self._process or self._start()
        process.forget_output()  # what it printed before the question is no answer to it
        self._near_miss = ""
        process.send(question, then_close=self._buffers)
        if answer := self._answer(process, key, self._seconds):
            # A prover that answered before it had read the whole question cannot be reused.
            if self._buffers or process.is_sending:
                self.finish()
            return _why_from(answer)
        why = self._why_unanswered(process)
        is_blameless = self._left_before_reading(process) or self._proves_to_buffer(process, key)
        self.close()
        return self.ask(key, question) if is_blameless else why

    def finish(self) -> None:
        """Let the prover clean up after itself before it is killed."""
        if self._process:
            self._process.end_input()
            self._process.wait(self._grace)
        self.close()

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process, self._answered = None, set()

    def _answer(self, process: Process, key: str, seconds: float) -> Json:
        for line in filter(_MENTIONS_OK.search, process.lines(seconds, _ANSWER_BYTES)):
            if (answer := _answer_in(line)) is None:
                self._near_miss = "an `ok` that was not one line of JSON with its `key`"
            elif (named := str(answer["key"])) == key:
                self._answered.add(key)
                return answer
            elif named not in self._answered:
                stray = code(hide_secrets(named))
                self._near_miss = f"an answer for {stray}, which was not asked for"
        return None

    def _why_unanswered(self, process: Process) -> str:
        gave = self._near_miss and f"; it gave {self._near_miss}"
        if process.status is None:
            return timed_out(self._seconds) + gave
        why = f"the prover exited with status {process.status} before it answered{gave}"
        return ": ".join([why, *process.errors.masked(hide_secrets)[-1:]])

    def _left_before_reading(self, process: Process) -> bool:
        """Whether the prover ended between two scenarios, which is the fault of neither."""
        return bool(self._answered) and process.status is not None and process.left_input_unread()

    def _proves_to_buffer(self, process: Process, key: str) -> bool:
        """End a silent prover's input, and see whether it answers then.

        Every scenario would time out on such a prover, so it gets a process for each instead.
        """
        if self._answered or process.status is not None or self._buffers:
            return False
        process.end_input()
        self._buffers = self._answer(process, key, self._grace) is not None
        return self._buffers


def _answer_in(line: bytes | bytearray) -> Json:
    shown = line.rstrip().rpartition(b"\r")[2]  # a progress bar leaves its line open
    with suppress(ValueError, RecursionError):
        value = json.loads(shown.decode("utf-8-sig", errors="replace"))
        if isinstance(value, dict) and value.keys() >= {"key", "ok"}:
            return value
    return None


def _why_from(answer: Json) -> str | None:
    if answer["ok"] is True:
        return None
    if answer["ok"] is not False:
        return "the prover's `ok` was neither true nor false"
    return str(answer.get("why") or "").strip() or SAID_NO
