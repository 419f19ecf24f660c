"""Writes docs/reference/commands.md from the commands' own help. `make docs` runs it."""

from pathlib import Path

import click

from scenario_ledger_cli.main import cli

PAGE = Path(__file__).parents[2] / "docs/reference/commands.md"


def reference():
    root = click.Context(
        cli, info_name="scenario-ledger", terminal_width=100, **cli.context_settings
    )
    sections = [
        "# Commands",
        "`make docs` generates this page from `--help`. With `--json`, a command prints one "
        "document on\nstandard output and everything else on standard error. See also the "
        "[result's fields](python.md#the-result)\nand the [error codes](ledger.md#errors).",
        f"```text\n{cli.get_help(root)}\n```",
    ]
    return "\n\n".join([*sections, *commands_of(root)]) + "\n"


def commands_of(parent):
    for name in parent.command.list_commands(parent):
        command = parent.command.get_command(parent, name)
        context = click.Context(command, info_name=name, parent=parent)
        if isinstance(command, click.Group):
            yield from commands_of(context)
        else:
            title = context.command_path.removeprefix("scenario-ledger ")
            yield f"## {title}\n\n```text\n{command.get_help(context)}\n```"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
