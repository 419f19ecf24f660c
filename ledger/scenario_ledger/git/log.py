"""`log`: a line for each thing that happened. It serves as git's textconv for the ledger."""

from scenario_ledger.results import Result
from scenario_ledger.store.happenings import happenings
from scenario_ledger.store.location import StrPath
from scenario_ledger.store.snapshot import read_file, read_ledger
from scenario_ledger.wording import printable


class LogLine(Result):
    suite: str
    version: int
    what: str
    key: str | None = None
    why: str | None = None

    def __str__(self) -> str:
        said = " ".join(filter(None, [self.suite, f"v{self.version}", self.what, self.key]))
        return printable(f"{said}: {self.why}" if self.why else said)


def log(ledger: StrPath | None = None) -> list[LogLine]:
    """Every version with what it did, oldest first, and then every run.

    A file that is named is never caught up, so that git compares the files themselves.
    """
    with (read_file if ledger else read_ledger)(ledger) as store:
        return [
            LogLine(suite=suite, version=version, what=what, key=key, why=why)
            for suite, version, what, key, why in happenings(store)
        ]
