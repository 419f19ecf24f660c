"""JUnit XML, as pytest, promptfoo and most other test runners write it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from scenario_ledger.runs.formats.base import Row, RunFile
from scenario_ledger.runs.formats.promptfoo_tests import TestFinder
from scenario_ledger.runs.formats.pytest_ids import ParameterReader
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.store.runs import Outcome
from scenario_ledger.wording import code, listed

_LIKELY_PROPERTIES = ("scenario", "scenario_id", "key", "case_id", "task_id", "eval_id", "id")
_VERDICTS: dict[str, Outcome] = {"failure": "fail", "error": "error", "skipped": "skip"}
_RERUNS = {"flakyFailure", "flakyError"}  # Surefire's and nextest's tries before a pass
_PROMPTFOO_CLASS = re.compile(r"\[(.*)\] prompt \d+", re.DOTALL)
_NOT_RUN = ("notrun", "disabled", "skipped")
_PROMPTFOO_NAME = re.compile(r"test \d+(?:: (.*))?", re.DOTALL)
# What comes before a test's own title: Go's parents, Vitest's groups, JUnit 5's number, `test_`.
_LEAD = re.compile(r"^(?:.*(?:/| > |::)|\[\d+\] |test_)")

_Identity = tuple[str, str | None]  # what the file calls a scenario, and its key


class _Test(NamedTuple):
    classname: str
    name: str
    elements: list[Element]  # pytest adds one for each rerun, and for an error in teardown
    properties: dict[str, list[str]]
    uncounted: bool = False  # it may be a Jest `todo`, which looks like a pass
    is_shared: bool = False  # it states several keys, so a failure may be of any one

    @property
    def function(self) -> tuple[str, str]:
        return self.classname, self.name.partition("[")[0]

    @property
    def tags(self) -> set[str]:
        return {child.tag for element in self.elements for child in element}

    def first(self, *names: str) -> str | None:
        """The value of the first of these properties that it has."""
        return next((self.properties[name][0] for name in names if name in self.properties), None)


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
    suites = list(root.iter("testsuite"))
    titles = _jest_titles(tests, {suite.get("name", "") for suite in suites}, keys)
    rows: list[Row] = []
    for test, found in zip(tests, stated, strict=True):
        text, key = found or _named(test, keys, promptfoo) or (test.name, None)
        if not (found or key) and test.function in guessed:
            key = titles.get(test.name) or _guess(test, keys, parameters)
        rows.append((text, key, None, _outcome(test), None, _seconds(test)))
    variants = [_variant(test, parameters) for test in tests]
    stated_suites = [test.first("scenario_suite") for test in tests]
    for suite in suites:
        if suite.find("error") is not None or suite.find("failure") is not None:  # in its set-up
            rows.append((suite.get("name") or "testsuite", None, None, "error", None, None))
            variants.append(None)
            stated_suites.append(None)
    stamps = [stamp for suite in suites if (stamp := suite.get("timestamp"))]
    started = min(stamps, default=root.get("timestamp"))
    warnings = [*parameters.warnings(), *_warnings(tests)]
    return RunFile("junit", rows, started, stamps or [started], warnings, variants, stated_suites)


def _tests_in(parent: Element) -> Iterator[_Test]:
    cases: dict[tuple[str, str], list[Element]] = {}
    for case in parent.findall("testcase"):
        cases.setdefault((case.get("classname", ""), case.get("name", "")), []).append(case)
    counted = parent.get("tests", "")
    has_uncounted = counted.isdecimal() and int(counted) < len(cases)
    for names, elements in cases.items():
        properties = defaultdict(list)
        for one in (one for element in elements for one in element.iter("property")):
            if value := one.get("value"):
                properties[one.get("name", "").lower().replace("-", "_")].append(value)
        is_bare = elements[0].get("time") == "0" and not len(elements[0])
        yield from _for_each_key(_Test(*names, elements, properties, has_uncounted and is_bare))


def _for_each_key(test: _Test) -> list[_Test]:
    """pytest writes a loop of subtests as one test, with every key that it recorded."""
    stated = list(dict.fromkeys(test.properties.get("scenario_key", ())))
    if len(stated) < 2:
        return [test]
    return [
        test._replace(properties=test.properties | {"scenario_key": [key]}, is_shared=True)
        for key in stated
    ]


def _warnings(tests: list[_Test]) -> Iterator[str]:
    passed = (test for test in tests if _outcome(test) == "pass")
    if rerun := [test.name for test in passed if test.elements[1:] or test.tags & _RERUNS]:
        yield f"These count as passed, but seem to have needed a rerun: {listed(rerun)}."
    if shared := {test.name for test in tests if test.is_shared and "failure" in test.tags}:
        yield (
            f"These failed and state several keys, so the file does not say which failed: "
            f"{listed(sorted(shared))}. Each key counts as an error. Give each a test of its own."
        )
    if todo := [test.name.strip() for test in tests if test.uncounted]:
        yield (
            "The file has more tests than it counts, as with Jest's `todo`. These took no time, so "
            f"they count as skipped: {listed(todo)}."
        )


def _stated(test: _Test, keys: SuiteKeys) -> _Identity | None:
    if not test.properties:
        return None
    if text := test.first("scenario_key"):
        return text, keys.by_key(text)
    likely = filter(None, map(test.first, _LIKELY_PROPERTIES))
    return next(((text, key) for text in likely if (key := keys.by_key(text))), None)


def _variant(test: _Test, parameters: ParameterReader) -> str | None:
    if provider := _PROMPTFOO_CLASS.fullmatch(test.classname):
        return provider[1]
    return test.first("variant", "model", "provider") or parameters.variants.get(test[:2])


def _jest_titles(tests: list[_Test], groups: set[str], keys: SuiteKeys) -> dict[str, str]:
    """Jest joins its groups and a title with spaces, as both name and class. The groups end where
    a testsuite's name does, or where several tests go on to different keys.
    """
    by_lead: dict[str, dict[str, str]] = defaultdict(dict)
    for name in {test.name for test in tests if test.name == test.classname}:
        for space in re.finditer(" ", name):
            lead, title = name[: space.start()], name[space.end() :]
            if key := keys.by_key_or_name(title) or keys.by_spelling(title):
                by_lead[lead][name] = key
    found: dict[str, str] = {}
    for lead in sorted(by_lead, key=len, reverse=True):  # so that the longest title prevails
        if lead in groups or len(set(by_lead[lead].values())) > 1:
            found |= by_lead[lead]
    return found


def _named(test: _Test, keys: SuiteKeys, promptfoo: TestFinder | None) -> _Identity | None:
    """Match a test whose whole name is a scenario's key or name."""
    classname, name = test[:2]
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
    tags = test.tags
    for tag, outcome in _VERDICTS.items():
        if tag in tags:
            return "error" if outcome == "fail" and test.is_shared else outcome
    return "skip" if test.uncounted or test.elements[-1].get("status") in _NOT_RUN else "pass"


def _seconds(test: _Test) -> float | None:
    try:
        return sum(float(element.get("time", "")) for element in test.elements)
    except ValueError:
        return None
