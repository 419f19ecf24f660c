"""Finding cases, from the slots that name tools.

A case gives a model something to do, and a unit test calls the tool itself. So outside a folder of
evals, only what has a prompt and expects a tool is a case.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from scenario_ledger.scanning.constants import Constants
from scenario_ledger.scanning.demands import Demand, demand_of
from scenario_ledger.scanning.names import ToolNames
from scenario_ledger.scanning.outline import Kind, Node, folded, is_prose, word_set, words
from scenario_ledger.scanning.paths import Role, is_like_evals, tests_the_machinery
from scenario_ledger.scanning.project import File
from scenario_ledger.scanning.slots import (
    CALLING,
    EXPECTING,
    FORBIDDING,
    ONE_OF,
    OPTIONAL,
    TOOL,
    Mention,
    Via,
    column,
    is_row,
    mentions_in,
    test_over,
)

_KEY_FIELDS = (
    "id", "key", "evalid", "caseid", "testid", "taskid", "scenarioid", "name", "testname",
    "casename", "scenario", "title", "conversationgroup", "description",
    "path", "file",
)  # fmt: skip
_PROMPT = word_set(
    "prompt prompts input inputs query queries question questions user utterance message messages "
    "instruction instructions task request goal turns conversation ask q vars say text run"
)
_PROMPT_IF_PROSE = word_set("text message messages request user task q run")
_SAMPLED_NODES = 300
_EXPECTED = word_set("expected expect")
_QUALIFYING = FORBIDDING | OPTIONAL | ONE_OF
_WITHIN_A_CASE = word_set(
    "turns turn conversation steps messages checks assert asserts assertions evaluators graders "
    "actions invocations parts expectations interactions dialogue"
)
_RESULT_FIELDS = re.compile(
    r"actual.*|passed|latency.*|elapsed.*|duration(ms|s)|predicted.*|costusd|.*evalstatus|gradingresult"
)
_TEST_CALLS = word_set("it test describeEval evalite Eval evalTest scenario Run")
_ASKING = word_set(
    "tools calls called run ask chat invoke ainvoke send query prompt generate stream astream "
    "agent llm message turn complete respond converse eval evaluate process"
)
_EXPECTS_TOOLS = re.compile(
    rb"(?:expect|requir|want|must|should|forbid|gold|reference)[a-z_]{0,12}(?:tool|function|call"
    rb"|traject)|mark\.needs"
)
_READS_CALLS = re.compile(
    rb"tools?_?(?:call|use|name|exec|log|invo|request|\()|(?:called|used|invoked)_?tool"
    rb"|function_?call|was_?called|trajectory|\b(?:calls|called|used)\b[^ ]"
    rb"|in (?:calls|called|used|tools)\b"
)
# A test with these has no model behind it. An eval may mock its tools, and is not asked this.
_STAND_INS = re.compile(
    rb"(?:mock|fake|stub|dummy)_?(?:llm|model|lang|client|provider|complet|resp|chat|openai|anthr"
    rb"|agent|stream)|magicmock|asyncmock|unittest\.mock|monkeypatch|mocker\.|httptest"
    rb"|(?:vi|jest)\.(?:fn|mock|spyon)"
)
_SCRIPTED = re.compile(_STAND_INS.pattern + rb"|scripted|tmp_path|t\.tempdir")


class Need(NamedTuple):
    tool: str  # as the case spells it; in a choice, it may be a glob
    demand: Demand
    choice: int | None  # numbers the alternatives that belong together, from 1
    line: int


class Case(NamedTuple):
    file: File
    node: Node  # `node.start` and `node.end` are its bytes in `file.data`, but for YAML and CSV
    key: str  # its id or name, else that of the test that it is; empty if it has neither
    test: str  # the test that holds it, as `Class::function` or its title; empty if none does
    needs: tuple[Need, ...]
    mentions: tuple[Mention, ...]  # one for each value that its needs come from

    @property
    def line(self) -> int:
        return self.node.line

    @property
    def label(self) -> str:
        """What to call it, even if it has no key."""
        prompt = prompt_of(self.node)
        return self.key or self.test or (prompt.text.strip()[:60] if prompt else self.node.key)

    @property
    def is_outright(self) -> bool:
        return any(mention.is_outright for mention in self.mentions)

    @property
    def is_expected(self) -> bool:
        return any(mention.is_expected for mention in self.mentions)

    def says(self, among: frozenset[str]) -> bool:
        return any(mention.says(among) for mention in self.mentions)


def find_cases(files: Iterable[File], tools: ToolNames, constants: Constants) -> list[Case]:
    """The cases of a project, among files that may be anything."""
    files = [file for file in files if _may_hold_cases(file)]
    found = _cases(mentions_in(files, tools, constants), _is_a_case)
    if any(tools) and not found:
        tables = (file for file in files if not file.language and is_like_evals(file.path))
        found = [case for file in tables for case in cases_without_tools(file)]
    return sorted(found, key=lambda case: (case.file.path, case.line))


def cases_in(files: Iterable[File], tools: ToolNames, constants: Constants) -> list[Case]:
    """The cases of files that are known to be a suite. `tools` may include some that are gone."""
    found = _cases(mentions_in(files, tools, constants), _expects_anything)
    return sorted(found, key=lambda case: (case.file.path, case.line))


def case_around(node: Node, file: File) -> Case:
    """The test that this is, or what would be the case if it named a tool."""
    holder = node if _test_name(node) else next(_holders(Mention(file, node, (), False, ())), node)
    return _case(holder, file, [])


def _may_hold_cases(file: File) -> bool:
    """Cheap tests of the bytes, since most files need never be parsed."""
    if file.role is Role.EVAL:
        return True
    text = file.lowered
    if not file.language:
        if file.path.endswith((".schema.json", "pyproject.toml")):
            return False
        is_expecting = b"expect" in text or b"tool" in text
        return is_expecting or (is_like_evals(file.path) and b"call" in text)
    if not (b"tool" in text or b"call" in text or b"needs" in text):
        return False
    if is_like_evals(file.path) or _EXPECTS_TOOLS.search(text):
        return True
    is_test = file.role is Role.TEST
    return is_test and bool(_READS_CALLS.search(text)) and not _STAND_INS.search(text)


def _cases(mentions: list[Mention], is_a_case: Callable[[Case], bool]) -> list[Case]:
    by_file: dict[File, list[Mention]] = defaultdict(list)
    for mention in mentions:
        by_file[mention.file].append(mention)
    for file, own in by_file.items():
        if file.memory.get(is_a_case, [None])[0] != own:
            file.memory[is_a_case] = own, _cases_of(file, own, is_a_case)
    return [case for file in by_file for case in file.memory[is_a_case][1]]


def _cases_of(file: File, mentions: list[Mention], is_a_case: Callable[[Case], bool]) -> list[Case]:
    held = _by_holder(file, mentions)
    cases = list(filter(is_a_case, (_case(node, file, own) for node, own in held.items())))
    # The other rows of a table are cases too, that name no tool.
    listed = (case for case in cases if _is_item(case.node) or not file.language)
    for table in dict.fromkeys(case.node.parent for case in listed):
        for row in table.items if table else ():
            is_keyed = _is_item(row) and key_fields(row)
            if row not in held and row.items and (prompt_of(row) or is_keyed):
                cases.append(_case(row, file, []))
    return cases


def _by_holder(file: File, mentions: list[Mention]) -> dict[Node, list[Mention]]:
    """Beside a slot that says what is expected, others hold the tools offered or recorded.

    Those are left out: in code, within that case; in data, within the whole file.
    """
    held: dict[Node, list[Mention]] = defaultdict(list)
    for mention in mentions:
        for node in _holders(mention):
            held[node].append(mention)
    is_outright_data = not file.language and any(one.is_outright for one in mentions)
    for node, own in held.items():
        if is_outright_data or any(one.is_outright for one in own):
            held[node] = [one for one in own if one.is_expected or one.says(_QUALIFYING)]
    return {node: own for node, own in held.items() if own}


def _case(node: Node, file: File, mentions: list[Mention]) -> Case:
    needs, choices = [], dict[Node, int]()
    for mention in sorted(mentions, key=lambda mention: (mention.node.line, mention.node.start)):
        demand, group = demand_of(mention, node)
        choice = choices.setdefault(group, len(choices) + 1) if demand is Demand.ONE_OF else None
        needs += [Need(name, demand, choice, mention.node.line) for name in mention.names]
    tests = (
        [_test_name(one) for one in reversed([node, *node.ancestors()])] if file.language else []
    )
    key = _key_of(node) or (_test_name(node) if file.language else "")
    return Case(file, node, key, "::".join(filter(None, tests)), tuple(needs), tuple(mentions))


def _holders(mention: Mention) -> Iterator[Node]:
    """The case that a mention is in. A marker on a class or a module is in each of its tests."""
    around = list(mention.node.ancestors())
    if not mention.is_declared:
        return islice(_possible_holders(around, is_code=bool(mention.file.language)), 1)
    marked = next(one for one in around if _is_item(one, "param") or _is_definition(one))
    if marked.kind in (Kind.CLASS, Kind.FILE):
        return (one for one in marked.walk() if one.kind is Kind.FUNCTION and _test_name(one))
    return iter([marked])


def _possible_holders(around: list[Node], *, is_code: bool) -> Iterator[Node]:
    """From the likeliest: the smallest list item with a prompt, the test, and at last the file."""
    items = [one for one in around if _is_item(one) and not _is_within_a_case(one)]
    records = [one for one in around if one.kind in (Kind.RECORD, Kind.CALL)]
    yield from filter(prompt_of, items)
    if is_code:
        yield from (one for one in around if one.kind is not Kind.CLASS and _test_name(one))
    yield from (one for one in records if _own_prompt(one) and not _is_within_a_case(one))
    yield from (one for one in items if one.kind is not Kind.LIST)
    yield from (one for one in around if one.kind is Kind.FUNCTION and (one.text or one.key))
    yield from items
    yield from around[-2:] if is_code else around[-1:]  # in code, the statement before the file


def _is_definition(node: Node) -> bool:
    return node.kind in (Kind.FUNCTION, Kind.CLASS, Kind.FILE)


def _is_item(node: Node, called: str | None = None) -> bool:
    is_listed = node.parent is not None and node.parent.kind is Kind.LIST
    return is_listed and called in (None, node.last_name)


def _is_within_a_case(node: Node) -> bool:
    """True of a turn, a step and an expected call, however much each looks like a case."""
    holder = node
    while not holder.key and holder.parent and holder.parent.kind is Kind.LIST:
        holder = holder.parent
    said = words(holder.key)
    if not {"cases", "tests", "scenarios", "evals", "dataset", "examples"}.isdisjoint(said):
        return False
    if holder.parent and holder.parent.kind is Kind.FILE:
        return False
    is_call = node.field("tool", "toolname") is not None and not prompt_of(node)
    return not (_WITHIN_A_CASE | CALLING | {"expected"}).isdisjoint(said) or (
        is_call and holder.parent is not None
    )


def _test_name(node: Node) -> str:
    if node.kind in (Kind.FUNCTION, Kind.CLASS):
        is_marked = any(decorator.last_name == "test" for decorator in node.decorators)
        return node.text if is_marked or words(node.text)[:1] in (("test",), ("eval",)) else ""
    if node.kind is Kind.CALL and not _TEST_CALLS.isdisjoint(node.text.split(".")):
        titles = (one for one in node.arguments[:2] if one.kind in (Kind.STRING, Kind.TEMPLATE))
        has_body = any(one.kind in (Kind.FUNCTION, Kind.RECORD) for one in node.arguments)
        return next((title.text for title in titles if has_body), "")
    return ""


def key_fields(node: Node) -> list[Node]:
    """The fields that may be a case's key, from the likeliest."""
    if node.kind not in (Kind.RECORD, Kind.CALL):
        return []
    stated = [field for name in _KEY_FIELDS if (field := node.field(name))]
    stated += (
        item for item in node.items if words(item.key)[-1:] == ("id",) and item not in stated
    )
    return [field for field in stated if field.kind is Kind.STRING or field.text.isdigit()]


def _key_of(node: Node) -> str:
    if stated := key_fields(node):
        return stated[0].text
    table = node.parent
    if table and table.kind is Kind.RECORD:
        return node.key
    if table and table.parent and (ids := table.parent.field("ids")):  # of `parametrize`
        at = table.items.index(node) if node in table.items else len(ids.items)
        is_listed = ids.kind is Kind.LIST and at < len(ids.items)
        return ids.items[at].text if is_listed and ids.items[at].kind is Kind.STRING else ""
    return ""


def _is_for_a_prompt(column: str) -> bool:
    return column == "content" or not _PROMPT.isdisjoint(words(column))


def _own_prompt(node: Node) -> Node | None:
    for item in node.items:
        said = words(item.key)
        if _PROMPT.isdisjoint(said) or not (EXPECTING | CALLING).isdisjoint(said):
            continue
        if said[-1] in _PROMPT or said[0] == "user" or is_prose(item):
            texts = (one for one in item.walk() if one.kind in (Kind.STRING, Kind.TEMPLATE))
            prompt = max(texts, key=is_prose, default=item)
            is_short = said[-1] not in _PROMPT_IF_PROSE and any(map(str.isalpha, prompt.text))
            if is_prose(prompt) or is_short:
                return prompt
    return None


def prompt_of(node: Node) -> Node | None:
    """What a case gives the model to do."""
    if is_row(node) and any(columns := [column(node, cell) for cell in node.arguments]):
        cells = zip(node.arguments, columns, strict=True)
        return next((cell for cell, name in cells if _is_for_a_prompt(name)), None)
    has_places = node.kind is Kind.LIST or (node.kind is Kind.CALL and not _test_name(node))
    if has_places and (own := next(filter(is_prose, node.arguments), None)):
        return own
    if node.kind is not Kind.FUNCTION and not _test_name(node):
        inner = (one for one in node.items if one.kind is Kind.RECORD)
        inner = (one for one in inner if not _is_within_a_case(one) and "arg" not in one.key)
        return _own_prompt(node) or next(filter(None, map(_own_prompt, inner)), None)
    return _prompt_in_a_test(node)


def _prompt_in_a_test(node: Node) -> Node | None:
    """Prose that is given to a call such as `ask(...)`, or kept under a name such as `query`."""
    for one in node.walk():
        if one.parent and one.parent is not node and folded(one.key) == "messages":
            return one
        if is_prose(one) and one.parent:
            callee = one.parent.last_name if one.parent.kind is Kind.CALL else ""
            is_given = one.parent is not node and not _ASKING.isdisjoint(words(callee))
            key = one.parent.key if one.parent.kind is Kind.OPERATOR else one.key
            if is_given or not (_PROMPT - {"text"}).isdisjoint(words(key)[-1:]):
                return one
    return None


def _is_a_case(case: Case) -> bool:
    file, node = case.file, case.node
    if any(mention.is_declared for mention in case.mentions):
        return True
    if not file.language:
        return _is_a_case_in_data(case)
    is_in_a_function = any(one.kind is Kind.FUNCTION for one in (node, *node.ancestors()))
    if is_in_a_function and tests_the_machinery(file.path):
        return False
    if file.role is Role.SOURCE and not _is_among_evals(file):
        # An agent has `required_tools` of its own, so here only "expected" counts.
        return case.is_outright and not is_in_a_function and case.says(_EXPECTED)
    if prompt_of(node) is None:  # it may be a check that cases elsewhere share
        is_shared = (case.is_outright and not case.test) or _is_an_assertion(node, file)
        return file.role is Role.EVAL and is_shared
    return _is_a_test_of_the_agent(case) if _test_name(node) else _is_a_record_of_a_case(case)


def _is_among_evals(file: File) -> bool:
    return file.role is Role.EVAL or is_like_evals(file.path)


def _is_a_case_in_data(case: Case) -> bool:
    """Among the evals, one sign is enough. Elsewhere it needs a prompt and an expectation."""
    if _is_a_result(case.node):
        return False
    has_a_prompt = prompt_of(case.node) is not None
    if _is_among_evals(case.file):
        return case.is_outright or case.is_expected or has_a_prompt or _is_item(case.node)
    return case.is_outright or (case.is_expected and has_a_prompt)


def _is_a_record_of_a_case(case: Case) -> bool:
    """Of a record, a call or a row in code, that has a prompt."""
    file, node = case.file, case.node
    if case.test and _is_of_the_machinery(case):
        return False
    if case.is_outright or (_is_among_evals(file) and (case.is_expected or _is_item(node))):
        return True
    is_in_a_table = is_row(node) or bool(node.parent and test_over(node.parent))
    is_a_parameter = is_in_a_table and case.says(EXPECTING | TOOL)
    return is_a_parameter and file.role is Role.TEST and not _STAND_INS.search(file.lowered)


def _is_a_test_of_the_agent(case: Case) -> bool:
    """Of a test that has a prompt."""
    if case.is_outright or (case.is_expected and case.file.role is Role.EVAL):
        return True
    if not case.is_expected or _scripts_its_tools(case):
        return False
    text = case.file.lowered
    has_a_model = bool(_EXPECTS_TOOLS.search(text)) or not _STAND_INS.search(text)
    return has_a_model and case.says(CALLING | {"used"})


def _expects_anything(case: Case) -> bool:
    """A unit test that stands among the cases has no prompt, and is still not one of them."""
    if not case.file.language or _is_a_case(case):
        return True
    is_stated = _is_item(case.node) or case.is_expected
    return case.is_outright or (is_stated and bool(prompt_of(case.node) or _runs_the_agent(case)))


def _runs_the_agent(case: Case) -> bool:
    """Whether a test looks among calls that were made, or at the result of some prose."""
    compared = (step for one in case.mentions for step in one.steps if step.via is Via.COMPARISON)
    results = (one for one in case.node.walk() if one.kind is Kind.CALL and one.key)
    return bool(case.test) and (
        any(step.ends_in(word_set("calls called used")) for step in compared)
        or any(is_prose(given) for call in results for given in call.arguments)
    )


def is_results(file: File) -> bool:
    """Whether a data file says how its cases went."""
    first = islice(file.outline.walk(), _SAMPLED_NODES) if file.outline else ()
    return any(_is_a_result(node) for node in first if node.kind is Kind.RECORD)


def _is_a_result(node: Node) -> bool:
    return any(
        _RESULT_FIELDS.fullmatch(folded(item.key)) and _is_filled(item) for item in node.items
    )


def _is_of_the_machinery(case: Case) -> bool:
    """A made-up case that tests the runner of the evals, which gives it a stand-in for a model."""
    test = next(one for one in case.node.ancestors() if _test_name(one))
    is_a_parameter = any(one in test.decorators for one in case.node.ancestors())
    return not is_a_parameter and bool(_SCRIPTED.search(case.file.lowered[test.start : test.end]))


def _is_filled(field: Node) -> bool:
    """DeepEval saves an empty `actual_output` with each case."""
    return bool(field.items) or field.text not in ("", "null")


def _is_an_assertion(node: Node, file: File) -> bool:
    """A function that cases refer to, from a promptfoo config or from a table beside it."""
    if node.kind is not Kind.FUNCTION or not node.parent or node.parent.kind is not Kind.FILE:
        return False
    is_among_cases = not {"cases", "scenarios"}.isdisjoint(words(file.path.rpartition("/")[2]))
    return is_among_cases or not EXPECTING.isdisjoint(words(node.text or node.key)[:1])


def _scripts_its_tools(case: Case) -> bool:
    """Whether a test only gets back the call that it wrote into a model's answer itself."""
    expected = {mention.node for mention in case.mentions if mention.is_expected}
    names = {node.text for node in expected}
    strings = (one for one in case.node.walk() if one.kind is Kind.STRING and one not in expected)
    return any(one.text in names for one in strings)


def cases_without_tools(file: File) -> list[Case]:
    """A table of prompts among the evals is a suite, though nothing in it can go stale."""
    root = file.outline
    for table in (root, *root.items) if root else ():
        rows = [row for row in table.items if row.kind is Kind.RECORD]
        if table.kind is Kind.LIST and rows and all(map(prompt_of, rows[:20])):
            if _is_a_result(rows[0]):
                break
            if not _is_within_a_case(rows[0]):
                return [_case(row, file, []) for row in rows]
    return []
