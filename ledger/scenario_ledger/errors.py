"""The two ways a call fails: a rule says no, or it cannot run."""


class LedgerError(Exception):
    """Any failure of scenario-ledger. `code` is stable; `message` is for people.

    The given message is kept as `cause`. The whole adds that nothing was written, if `untouched`,
    and the `advice`. A caller that goes on, or has written something, quotes only what holds.
    """

    def __init__(
        self, code: str, message: str, advice: str = "", *, untouched: bool = False
    ) -> None:
        self.code, self.cause, self.advice = code, message, advice
        self.message = " ".join(filter(None, [message, "Nothing was written." * untouched, advice]))
        super().__init__(code, self.message)

    def __str__(self) -> str:
        return self.message


class Refused(LedgerError):
    """A rule said no, and nothing was written."""


class CannotRun(LedgerError):
    """The input, the ledger or the machine kept the call from running."""
