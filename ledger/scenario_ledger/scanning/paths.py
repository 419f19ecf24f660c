"""What a file's path says that it is."""

import re
from enum import Enum, auto
from functools import lru_cache

from scenario_ledger.scanning.outline import word_set, words


class Role(Enum):
    SOURCE = auto()
    TEST = auto()
    EVAL = auto()
    OUTPUT = auto()  # what a run left behind
    DOCS = auto()
    VENDORED = auto()  # other people's code, or a build of the project's


_VENDORED = word_set("node_modules vendor third_party site-packages venv .venv dist .next .yarn")
_DOCS = word_set("docs doc documentation website .github .changeset .claude .cursor")
_TEST = word_set("test tests testing testdata e2e fixtures mocks benches cypress")
_EVAL = word_set("eval evals evaluation evaluations evalset evalsets promptfoo promptfooconfig")
_EVAL_FOLDER = _EVAL | word_set("benchmark benchmarks bench")
_OUTPUT = word_set(
    "result results report reports output outputs runs logs traces transcripts history "
    "snapshots cassettes recordings artifacts cache"
)
# An agent's own code may be called so too, so these do not keep a file from being source.
_LIKE_EVALS = _EVAL_FOLDER | word_set(
    "scenario scenarios accuracy golden goldens cases testcases testset dataset datasets evaluate"
)
_MACHINERY = word_set(
    "runner harness scorer scorers scoring framework loader run metrics grader judge adapter "
    "analysis"
)
_PRODUCTS = word_set("agent server mcp bot assistant")  # `eval_agent/` is an agent, not its evals
_TEST_FILE = re.compile(r"^(?:test_|tests?\.|conftest\.)|[._-](?:tests?|spec|stories)\.\w+$")
_NOT_THE_PROJECTS = re.compile(
    r"[.-]lock\b|\.(?:sum|map|snap|log|db|sqlite3?|ipynb|patch|diff|d\.ts)$|^scenario-ledger\."
)
_PROSE = re.compile(r"(?:readme|changelog|changes|history|license|agents|claude|todo)\.?(md|txt)?$")


def suffix_of(path: str) -> str:
    return path[path.rfind(".") :].lower() if "." in path else ""


@lru_cache(2**16)
def role_of(path: str, *, is_code: bool) -> Role:
    folder, _, name = path.rpartition("/")
    role, said = _role_of_folder(folder), words(name.rpartition(".")[0])
    if role is Role.VENDORED:
        return role
    if _NOT_THE_PROJECTS.search(name) or _PROSE.match(name.lower()):
        return Role.DOCS
    is_settings = role is Role.SOURCE and name.endswith((".yaml", ".yml", ".toml"))
    is_named_as_output = not is_settings and _OUTPUT.intersection(said[-1:] + said[:1])
    if not is_code and (is_named_as_output or _is_for_output(folder)):
        return Role.SOURCE if "tools" in words(folder) else Role.OUTPUT
    is_unit_test = "unit" in words(folder)
    if not is_unit_test and _EVAL.intersection(said) and "tools" not in words(folder):
        return Role.EVAL
    return Role.TEST if role is not Role.EVAL and _TEST_FILE.search(name) else role


def is_like_evals(path: str) -> bool:
    return not _LIKE_EVALS.isdisjoint(words(path))


def tests_the_machinery(path: str) -> bool:
    """Whether it is a unit test of what runs or scores the evals."""
    name = path.rpartition("/")[2]
    is_a_test = _TEST_FILE.search(name) and is_like_evals(path)
    return bool(is_a_test) and not _MACHINERY.isdisjoint(words(name))


def suite_folder(path: str) -> str:
    """The folder under which files of one shape make one suite."""
    folders = path.split("/")[:-1]
    depths = (n for n, name in enumerate(folders, 1) if is_like_evals(name))
    return "/".join(folders[: next(depths, len(folders))])


@lru_cache(2**12)
def _role_of_folder(folder: str) -> Role:
    names = folder.split("/")
    if _VENDORED.intersection(names):
        return Role.VENDORED
    if not _PRODUCTS.isdisjoint(words(names[0])[-1:]):
        names[0] = ""
    if "tools" in names[1:]:  # `src/tools/eval` is a tool
        at = names.index("tools", 1)
        names = names[:at] + [name for name in names[at:] if name not in _EVAL_FOLDER]
    if "unit" in names[1:] and is_like_evals(folder):
        return Role.TEST
    if any(_EVAL_FOLDER.intersection(words(name)[-1:] + words(name)[:1]) for name in names):
        return Role.EVAL
    if any(_TEST.intersection(words(name)[-1:] + words(name)[:1]) for name in names):
        return Role.TEST
    return Role.DOCS if names[0] in _DOCS else Role.SOURCE


@lru_cache(2**12)
def _is_for_output(folder: str) -> bool:
    return any(_OUTPUT.intersection(words(name)[-1:]) for name in folder.split("/"))
