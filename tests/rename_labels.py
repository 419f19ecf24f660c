"""Changes to tool lists with model-labelled renames, and how well the hints match them."""

import re
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.rules.likely_renames import Tool, likely_renames
from scenario_ledger.tools.definitions import tool_description, tool_schema
from scenario_ledger.tools.lists import read_capabilities

MADE = Path(__file__).parent / "fixtures" / "renames"
_LINE = re.compile(r"([-+=]) ([\w.-]+)(?:\((.*?)\): (.*?))?(?: => (\S+)(?: (\w+)=(\w+))?)?")


class Change(NamedTuple):
    missing: list
    present: list
    renames: dict  # the old name, with the new one and the arguments to set


class Tally(NamedTuple):
    found: list
    missed: list
    wrong: list

    @property
    def recall(self):
        return len(self.found) / (len(self.found) + len(self.missed))

    @property
    def precision(self):
        return len(self.found) / (len(self.found) + len(self.wrong))


def tally(changes):
    """A hint is right only if its new name and its arguments both are."""
    result = Tally([], [], [])
    for missing, present, renames in changes:
        hinted = {
            old: (hint.new.replace("*", old[len(hint.old) - 1 :]), hint.arguments)
            for hint in likely_renames(missing, present)
            for old in hint.tools
        }
        for old, new in hinted.items():
            (result.found if renames.get(old) == new else result.wrong).append((old, new))
        result.missed.extend(old for old, new in renames.items() if hinted.get(old) != new)
    return result


def made_changes(name):
    return [parse_change(block) for block in (MADE / name).read_text().split("\n\n")[1:]]


def parse_change(text):
    change = Change([], [], {})
    for line in text.strip().splitlines():
        sign, name, arguments, said, new, argument, value = _LINE.fullmatch(line.strip()).groups()
        tool = Tool(name, said or "", _schema(arguments), 1 if sign == "=" else 2)
        (change.missing if sign == "-" else change.present).append(tool)
        if new:
            change.renames[name] = (new, {argument: value} if argument else {})
    return change


def _schema(arguments):
    if arguments is None:
        return None
    pairs = [argument.partition("=") for argument in arguments.split(", ") if argument]
    properties = {name: {"enum": values.split("|")} if values else {} for name, _, values in pairs}
    return {"properties": properties, "required": list(properties)}


def published_change(before, after, renames):
    """Between two tool lists on disk."""
    old, new = read_capabilities(before, "tool"), read_capabilities(after, "tool")

    def tool(name, definition, version):
        return Tool(name, tool_description(definition), tool_schema(definition), version)

    return Change(
        [tool(name, definition, 2) for name, definition in old.items() if name not in new],
        [tool(name, definition, 1 if name in old else 2) for name, definition in new.items()],
        renames,
    )


def _into(tool, **methods):
    return {old: (tool, {"method": method}) for old, method in methods.items()}


GITHUB_18_TO_20 = {
    **_into(
        "issue_read",
        get_issue="get",
        get_issue_comments="get_comments",
        list_sub_issues="get_sub_issues",
    ),
    **_into("issue_write", update_issue="update"),
    **_into(
        "sub_issue_write",
        add_sub_issue="add",
        remove_sub_issue="remove",
        reprioritize_sub_issue="reprioritize",
    ),
    **_into(
        "pull_request_review_write",
        create_and_submit_pull_request_review="create",
        create_pending_pull_request_review="create",
        delete_pending_pull_request_review="delete_pending",
        submit_pending_pull_request_review="submit_pending",
    ),
}
# Each old name became the `method` of a new tool.
GITHUB_20_TO_33 = {
    old: (tool, {"method": old})
    for tool, olds in {
        "projects_get": ("get_project", "get_project_field", "get_project_item"),
        "projects_list": ("list_projects", "list_project_fields", "list_project_items"),
        "projects_write": ("add_project_item", "update_project_item", "delete_project_item"),
    }.items()
    for old in olds
}
