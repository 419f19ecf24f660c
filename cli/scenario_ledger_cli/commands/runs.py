"""runs import, list and compare."""

import click

COMMANDS: tuple[click.Command, ...] = ()
