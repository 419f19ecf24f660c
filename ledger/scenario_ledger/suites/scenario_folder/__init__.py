"""One scenario's folder: in memory, in the ledger and on disk. It knows nothing of its suite."""

from scenario_ledger.suites.scenario_folder.disk import (
    mended_folder,
    read_folder,
    render_folder,
    write_folder,
)
from scenario_ledger.suites.scenario_folder.stored import (
    CODE_FIELDS,
    DOCUMENT,
    authored_files,
    files_of,
    folder_name,
    with_code,
)

__all__ = [
    "CODE_FIELDS",
    "DOCUMENT",
    "authored_files",
    "files_of",
    "folder_name",
    "mended_folder",
    "read_folder",
    "render_folder",
    "with_code",
    "write_folder",
]
