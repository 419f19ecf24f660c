"""The command as the pre-commit hooks start it.

pre-commit activates the hook's own venv, which lacks the project's packages. Left so, `python` in
a tool source or a prover would be that venv's.
"""

import os
import shutil
import sys

from scenario_ledger_cli.main import main


def use_the_projects_environment() -> None:
    own = os.path.join(sys.prefix, "bin")
    # Ours goes last, for the programs among the hook's `additional_dependencies`.
    path = [*(folder for folder in os.get_exec_path() if folder != own), own]
    os.environ.pop("VIRTUAL_ENV", None)
    # An editor commits with no venv activated. Hooks run in the repository's root.
    for venv in map(os.path.abspath, (".venv", "venv")):
        if shutil.which(os.path.join(venv, "bin", "python")):
            os.environ["VIRTUAL_ENV"] = venv
            path.insert(0, os.path.join(venv, "bin"))
            break
    os.environ["PATH"] = os.pathsep.join(path)


if __name__ == "__main__":
    use_the_projects_environment()
    main()
