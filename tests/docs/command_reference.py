"""Writes docs/commands.md from the commands' own help. `make docs` runs it."""

from pathlib import Path

import click

from scenario_ledger_cli.main import cli

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"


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
    for name, command in cli.commands.items():
        text = command.get_help(click.Context(command, info_name=name, parent=root))
        sections.append(f"## {name}\n\n```text\n{text}\n```")
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
