"""What a user's prover may be, and what it is given."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypedDict

from scenario_ledger.model import Json

SAID_NO = "the prover said no"


@dataclass(frozen=True)
class Candidate:
    """What a prover is given. `files` has a folder scenario's files by path, and is else empty."""

    key: str
    name: str
    scenario: dict[str, Json]
    files: dict[str, bytes]


@dataclass(frozen=True)
class Command:
    """A prover that is a program, with the folder to run it in."""

    words: str | Sequence[str]
    cwd: str | os.PathLike[str] | None = None


# A function passes by returning True or None. It fails with False, a why or an exception.
ProverFunction = Callable[[Candidate], bool | str | None]
ProverCommand = Command | str | Sequence[str]
Prover = ProverFunction | ProverCommand


class ProofOptions(TypedDict, total=False):
    """`progress(done, total)` is called before the first proof and after each."""

    prove: Prover | None
    prove_batch: ProverCommand | None
    prove_timeout: float | None
    jobs: int | None
    progress: Callable[[int, int], object] | None


def timed_out(seconds: float) -> str:
    return f"the prover timed out after {seconds:g} s"
