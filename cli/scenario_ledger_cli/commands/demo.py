"""demo."""

import itertools
from collections.abc import Callable
from pathlib import Path

import click

import scenario_ledger as sl
from scenario_ledger_cli.output import say


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.pass_obj
def demo(run: Callable[[list[str]], int], folder: Path | None) -> None:
    """Run an example: scan, skip, drop, restore and report.

    DIR must be new or empty. Default: a new scenario-ledger-demo folder here.
    """
    from scenario_ledger_cli.demo.story import tell

    names = (f"scenario-ledger-demo-{n}".removesuffix("-1") for n in itertools.count(1))
    folder = folder or next(Path(name) for name in names if not Path(name).exists())
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise sl.CannotRun("usage", f"{folder} is not empty. Name a new folder.")
    say(f"Writing the example to {folder}.")
    tell(folder, run)


COMMANDS = (demo,)
