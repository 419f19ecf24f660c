"""One scenario's folder, as stored content and back."""

from scenario_ledger.suites.scenario_folder.reading import mended_folder, read_folder
from scenario_ledger.suites.scenario_folder.stored import (
    CODE_FIELDS,
    authored_files,
    files_of,
    with_code,
)
from scenario_ledger.suites.scenario_folder.writing import write_folder

__all__ = [
    "CODE_FIELDS",
    "authored_files",
    "files_of",
    "mended_folder",
    "read_folder",
    "with_code",
    "write_folder",
]
