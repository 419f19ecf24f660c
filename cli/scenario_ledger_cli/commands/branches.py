"""merge, log and adopt."""

import click

COMMANDS: tuple[click.Command, ...] = ()
