"""The command group, whose help lists the commands by task."""

import click

_TASKS = {
    "Start": ("scan", "adopt", "check", "status", "demo"),
    "Keep a suite in step with its agent": ("rebuild", "live", "tools"),
    "Mend": (
        *("rename-tool", "rename-argument", "rename-key", "restore", "discard", "check-key"),
        *("declare-tool", "declare-sub-goal"),
    ),
    "Look back": ("report", "runs", "history", "show", "diff", "log", "sql"),
    "Look after the ledger": ("record", "merge", "verify", "export", "import"),
}


class GroupedByTask(click.Group):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        grouped = {name for names in _TASKS.values() for name in names}
        others = [name for name in self.list_commands(context) if name not in grouped]
        width = max(map(len, self.commands))
        for task, names in {**_TASKS, "Other commands": others}.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(formatter.width))
                for name in names
                if name in self.commands
            ]
            if rows:
                with formatter.section(task):
                    formatter.write_dl(rows)
