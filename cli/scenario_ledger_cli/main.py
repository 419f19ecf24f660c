"""The command group, and how failures become exit codes."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress

import click

import scenario_ledger as sl
from scenario_ledger_cli import output
from scenario_ledger_cli.command_table import CommandTable
from scenario_ledger_cli.grouped_help import GroupedByTask


@click.group(
    cls=GroupedByTask,
    commands=CommandTable(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit 0: done. Exit 1: a rule or check said no. Exit 2: it could not run.",
)
@click.option("--ledger", metavar="FILE", help="The same as after the command.")
@click.version_option(package_name="scenario-ledger", prog_name="scenario-ledger")
@click.pass_context
def cli(context: click.Context, ledger: str | None) -> None:
    """Find the test cases that expect a tool which your agent has lost, record why they are
    dropped, and restore them under their own keys when it returns.

    Most projects need three commands: `scan` to look, `adopt` once, and `check` in CI.
    """
    context.default_map = {context.invoked_subcommand or "": {"ledger": ledger}}


def run(arguments: list[str]) -> int:
    as_json = "--json" in arguments
    try:
        # The demo gets `run` as the context's object, to run commands of its own.
        return int(cli.main(arguments, "scenario-ledger", standalone_mode=False, obj=run) or 0)
    except sl.LedgerError as error:
        return _report(error, as_json)
    except OSError as error:  # left alone it would exit 1, which says that a rule said no
        what = error.filename or "A read or write failed"
        return _report(sl.CannotRun("system_error", f"{what}: {error.strerror}."), as_json)
    except click.ClickException as error:
        if as_json:
            output.print_json({"error": {"code": "usage", "message": error.format_message()}})
        error.show()
        return 2
    except click.Abort:
        click.echo("Interrupted. Run it again to finish anything that was begun.", err=True)
        return 130


def _report(error: sl.LedgerError, as_json: bool) -> int:
    if as_json:
        with suppress(OSError):
            output.print_json(output.error_document(error))
    return output.print_error(error)


def _replace_closed_streams() -> None:
    """Open /dev/null on each closed stream, in order, so no suite file gets its descriptor."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def main() -> None:
    # A rebuild makes no cycles, and searching for them often doubles its time. But each parsed
    # source file is one, so a walk through history must search now and then.
    gc.set_threshold(250_000, 0, 0)
    # A cancelled CI job must unwind, or a prover would outlive it and its time limit.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    _replace_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    with suppress(OSError):  # output that could not be written is reported once, by `run`
        sys.stdout.close()
    gc.freeze()  # or the interpreter would search them once more on its way out
    sys.exit(status)
