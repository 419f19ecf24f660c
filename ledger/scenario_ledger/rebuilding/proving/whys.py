"""Making a why from what a prover prints. The ledger is permanent, so no secret may be in it."""

import os
import re

from scenario_ledger.secret_patterns import SECRET_NAME, URL_PASSWORD

SAID_NO = "the prover said no"

_SECRET_NAME = re.compile(SECRET_NAME, re.I)
_SHORTEST_SECRET = 4
_LINE_BYTES = 64 * 1024


class LastLine:
    """The start of the last line that is not blank, of output of any size."""

    def __init__(self) -> None:
        self._ended = self._open = b""

    def feed(self, chunk: bytes) -> None:
        ended, newline, rest = (self._open + chunk).rpartition(b"\n")
        if newline and (ended := ended.rstrip()):
            self._ended = ended.rpartition(b"\n")[2].lstrip()[:_LINE_BYTES]
        self._open = rest.lstrip()[:_LINE_BYTES]

    def text(self) -> str:
        line = self._open or self._ended
        text = line.decode(errors="replace")
        if len(line) < _LINE_BYTES:
            return text.strip()
        # The cut may have left the start of a secret, which masking would not recognise.
        text, unsafe = masked(text), max(map(len, _secrets()), default=0)
        return text[: max(0, len(text) - unsafe)] + "…"


def timed_out(seconds: float) -> str:
    return f"the prover timed out after {seconds:g} s"


def masked(why: str) -> str:
    for secret in sorted(_secrets(), key=lambda secret: (-len(secret), secret)):
        why = why.replace(secret, "***")
    return why


def _secrets() -> set[str]:
    values = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    values += (found for value in os.environ.values() for found in URL_PASSWORD.findall(value))
    lines = (line.strip() for value in values for line in value.splitlines())
    return {line for line in lines if len(line) >= _SHORTEST_SECRET}
