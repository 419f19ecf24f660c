"""The two ways a call fails: a rule says no, or it cannot run."""


class LedgerError(Exception):
    """Any failure of scenario-ledger. `code` is stable; `message` is for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Refused(LedgerError):
    """A rule said no, and nothing was written."""


class CannotRun(LedgerError):
    """The input, the ledger or the machine kept the call from running."""
