"""The name of a tool, a sub-goal or a scenario, as pydantic checks it."""

from typing import Annotated

from pydantic import StringConstraints

from scenario_ledger import limits

# SQLite's JSON functions cut text at a NUL, so such a name could not be found again.
Name = Annotated[str, StringConstraints(max_length=limits.KEY_CHARACTERS, pattern=r"^[^\x00]*$")]
