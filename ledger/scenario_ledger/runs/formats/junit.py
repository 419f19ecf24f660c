"""JUnit XML, as pytest, promptfoo and most other test runners write it."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from scenario_ledger.runs.formats.base import Row, RunFile
from scenario_ledger.runs.formats.promptfoo_tests import TestFinder
from scenario_ledger.runs.formats.pytest_ids import ParameterReader
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.store.runs import Outcome
from scenario_ledger.wording import code, listed

_KEY_PROPERTY = "scenario_key"
_LIKELY_PROPERTIES = ("scenario", "scenario_id", "key", "case_id", "task_id", "eval_id", "id")
_VERDICTS: dict[str, Outcome] = {"failure": "fail", "error": "error", "skipped": "skip"}
_NOT_RUN = ("notrun", "disabled", "skipped")
_PROMPTFOO_NAME = re.compile(r"test \d+(?:: (.*))?", re.DOTALL)
# What comes before a test's own title: Go's parents, Vitest's groups, JUnit 5's number, `test_`.
_LEAD = re.compile(r"^(?:.*(?:/| > |::)|\[\d+\] |test_)")

_Identity = tuple[str, str | None]  # what the file calls a scenario, and its key


class _Test(NamedTuple):
    classname: str
    name: str
    elements: list[Element]  # pytest adds one for each rerun, and for an error in teardown

    @property
    def function(self) -> tuple[str, str]:
        return self.classname, self.name.partition("[")[0]


def parse(data: bytes) -> Element:
    """Elements and their attributes. Text is left out, since it is only transcripts."""

    def refuse_entity(name: str, *_: object) -> None:
        raise ValueError(
            f"it declares the XML entity {code(name)}, and entities are never expanded"
        )

    tree, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = tree.start
    parser.EndElementHandler = tree.end
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(data.lstrip(), True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"not valid XML, or cut short: {error}") from error
    return tree.close()


def read(root: Element, keys: SuiteKeys) -> RunFile:
    tests = [test for parent in root.iter() if len(parent) for test in _tests_in(parent)]
    stated = [_stated(test, keys) for test in tests]
    # Once a file states keys, a function that never does is about something else.
    stating = {test.function for test, found in zip(tests, stated, strict=True) if found}
    unstated = {test.function for test, found in zip(tests, stated, strict=True) if not found}
    guessed = unstated & stating if stating else unstated
    parameters = ParameterReader([test[:2] for test in tests if test.function in guessed], keys)
    promptfoo = TestFinder(keys) if root.get("name") == "promptfoo" else None
    rows: list[Row] = []
    for test, found in zip(tests, stated, strict=True):
        text, key = (
            found
            or _named(test, keys, promptfoo)
            or (test.name, _guess(test, keys, parameters) if test.function in guessed else None)
        )
        rows.append((text, key, None, _outcome(test), None, _seconds(test)))
    warnings = parameters.warnings()
    if rerun := [test.name for test in tests if test.elements[1:] and _outcome(test) == "pass"]:
        warnings.append(f"These count as passed, but seem to have needed a rerun: {listed(rerun)}.")
    suites = list(root.iter("testsuite"))
    for suite in suites:
        if suite.find("error") is not None or suite.find("failure") is not None:  # in its set-up
            rows.append((suite.get("name") or "testsuite", None, None, "error", None, None))
    stamps = [stamp for suite in suites if (stamp := suite.get("timestamp"))]
    started = min(stamps, default=root.get("timestamp"))
    return RunFile("junit", rows, started, stamps or [started], warnings)


def _tests_in(parent: Element) -> list[_Test]:
    elements: dict[tuple[str, str], list[Element]] = {}
    for case in parent.findall("testcase"):
        elements.setdefault((case.get("classname", ""), case.get("name", "")), []).append(case)
    return [_Test(*names, same) for names, same in elements.items()]


def _stated(test: _Test, keys: SuiteKeys) -> _Identity | None:
    properties = {
        one.get("name", "").lower().replace("-", "_"): one.get("value", "")
        for element in test.elements
        for one in element.iter("property")
    }
    if not properties:
        return None
    if text := properties.get(_KEY_PROPERTY):
        return text, keys.by_key(text)
    likely = (properties[name] for name in _LIKELY_PROPERTIES if name in properties)
    return next(((text, key) for text in likely if (key := keys.by_key(text))), None)


def _named(test: _Test, keys: SuiteKeys, promptfoo: TestFinder | None) -> _Identity | None:
    """Match a test whose whole name is a scenario's key or name."""
    classname, name, _ = test
    if promptfoo and (numbered := _PROMPTFOO_NAME.fullmatch(name)):
        return name, promptfoo.key_of({"description": numbered[1]})
    key = (
        keys.by_key(f"{classname}.{name}")
        or keys.by_key(f"{classname}::{name}")
        or keys.by_key_or_name(name)
    )
    return (name, key) if key else None


def _guess(test: _Test, keys: SuiteKeys, parameters: ParameterReader) -> str | None:
    if key := parameters.key_in(test.classname, test.name):
        return key
    title = _LEAD.sub("", test.name.removeprefix(f"{test.classname} "))
    return keys.by_key_or_name(title) or keys.by_spelling(title)


def _outcome(test: _Test) -> Outcome:
    """A try that was rerun has no verdict, and so looks passed. Any verdict outranks that."""
    tags = {child.tag for element in test.elements for child in element}
    for tag, outcome in _VERDICTS.items():
        if tag in tags:
            return outcome
    return "skip" if test.elements[-1].get("status") in _NOT_RUN else "pass"


def _seconds(test: _Test) -> float | None:
    try:
        return sum(float(element.get("time", "")) for element in test.elements)
    except ValueError:
        return None
