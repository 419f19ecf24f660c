"""Each command of the README and the guide prints what they show."""

import re
from pathlib import Path

import pytest

from docs import shop

ROOT = Path(__file__).parents[2]


def steps_of(page):
    """Each `$` line of its console blocks, with the lines below it."""
    blocks = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    return [step.split("\n", 1) for step in re.split(r"^\$ ", blocks, flags=re.MULTILINE)[1:]]


def steady(output):
    """Without what differs between runs: progress on a slow machine, times and the head hash."""
    output = re.sub(r"^(Reading|Looking) .*\.\.\.\n", "", output, flags=re.MULTILINE)
    return re.sub(r"in \d+\.\d\ds|\b[0-9a-f]{64}\b", "", output)


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_each_command_prints_what_is_shown(page):
    steps = steps_of((ROOT / page).read_text("utf-8"))
    assert steps
    shop.start()
    for command, shown in steps:
        assert steady(shop.run(command)) == steady(shown), command


def test_the_guide_shows_the_projects_own_cases():
    assert shop.CASES in (ROOT / "docs/guide.md").read_text("utf-8")
