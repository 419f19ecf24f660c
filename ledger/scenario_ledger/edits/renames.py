"""Renaming a tool or an argument in every live and dropped scenario. Each ends with a rebuild."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Unpack

from scenario_ledger.edits.leftovers import about_leftovers, places_to_edit
from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.model import Content, Json, NotAScenario, Record, Rename, Scenario, merge_needs
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.rebuilding.read import Inputs
from scenario_ledger.rebuilding.rebuild import rebuild_with
from scenario_ledger.results import RebuildResult
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.old_names import starred_name
from scenario_ledger.rules.request import Rebuild, RenameInCalls
from scenario_ledger.rules.state import State
from scenario_ledger.rules.toolset import Toolset
from scenario_ledger.suites.places.case_reader import unreadable
from scenario_ledger.suites.suite import AnySuite
from scenario_ledger.wording import code, did_you_mean, parse_assignment


def rename_tool(
    suite: AnySuite,
    old: str,
    new: str,
    *,
    arguments: Mapping[str, Json] | Sequence[str] | None = None,
    **options: Unpack[RebuildOptions],
) -> RebuildResult:
    """One `*` in both names renames many.

    `arguments` are added to each call that is renamed: a mapping, or the values of `--set`.
    """
    _require_two_names(old, new)
    if (old.count("*"), new.count("*")) not in ((0, 0), (1, 1)):
        raise CannotRun("usage", "To rename many tools, put one `*` in both names.")
    extra = dict(arguments if isinstance(arguments, Mapping) else map(_assigned, arguments or ()))
    left_to_do_by_hand: set[tuple[str, str]] = set()

    def request(inputs: Inputs) -> Rebuild:
        place, state = inputs.place, inputs.state
        names = _starred(inputs, old, new) if "*" in old else {old: new}
        if not place.editor:
            left_to_do_by_hand.update([(old, new), *names.items()])
        shared = bool(place.editor and place.editor.rename_shared_tools(names, extra))
        renames = [Rename("tool", None, *pair) for pair in names.items()]
        request = _rewritten(
            inputs, renames, lambda one: place.rename_tools(one, names, extra), shared
        )
        changed = shared or bool(request.in_suite or request.taken_out)
        if not (changed or names.keys() & _known_tools(inputs)):
            hint = did_you_mean(old, _known_tools(inputs))
            raise _not_found(
                f"{code(inputs.reader.suite)} has never had the tool {code(old)}.{hint}"
            )
        if "*" not in old:
            _refuse_misspelt(state.tools, old, new)
        if not extra and all(_takes_the_same(state, *pair) for pair in names.items()):
            request = replace(request, still_fitting=_unedited(inputs))
        inputs.warnings.extend(about_leftovers(inputs, request))
        return _unless_repeated(inputs, request, changed=changed)

    result = rebuild_with(suite, options, request)
    hints = [it for it in result.likely_renames if (it.old, it.new) not in left_to_do_by_hand]
    return result.model_copy(update={"likely_renames": hints})


def rename_argument(
    suite: AnySuite, tool: str, old: str, new: str, **options: Unpack[RebuildOptions]
) -> RebuildResult:
    """Rename a top-level argument in every call of one tool."""
    _require_two_names(old, new)
    rename = Rename("argument", tool, old, new)

    def request(inputs: Inputs) -> Rebuild:
        place = inputs.place
        shared = bool(place.editor and place.editor.rename_shared_argument(tool, old, new))
        request = _rewritten(
            inputs, [rename], lambda one: place.rename_argument(one, tool, old, new), shared
        )
        changed = shared or bool(request.in_suite or request.taken_out)
        if place.editor and not changed and rename not in inputs.state.history.renames:
            known = _known_tools(inputs)
            raise _not_found(
                f"No scenario of {code(inputs.reader.suite)} passes {code(old)} to {code(tool)}."
                + ("" if tool in known else did_you_mean(tool, known))
            )
        inputs.warnings.extend(about_leftovers(inputs, request))
        return _unless_repeated(inputs, request, changed=changed)

    return rebuild_with(suite, options, request)


def _assigned(text: str) -> tuple[str, Json]:
    if text.find("=") < 1:
        raise CannotRun("usage", f"--set takes ARGUMENT=VALUE, not {code(text)}.")
    return parse_assignment(text)


def _rewritten(
    inputs: Inputs, renames: Sequence[Rename], edit: Callable[[Content], Content], shared: bool
) -> RenameInCalls:
    """`shared` says that the text around the cases changed, and with it perhaps their needs."""
    state, cases, place = inputs.state, inputs.cases, inputs.place
    if place.editor is None:
        inputs.warnings.extend(places_to_edit(place, [rename.old for rename in renames]))
        return RenameInCalls(inputs.policy, renames, {}, {})
    tools = {rename.tool or rename.old for rename in renames}

    def edited(one: Scenario) -> Scenario | None:
        # A tool may be named without being needed, as in an assertion that it is not called.
        needed = not tools.isdisjoint(one.needs.used_tools)
        if not (shared or needed or any(tool in one.content.text for tool in tools)):
            return None
        try:
            content = edit(one.content)
        except Refused as error:
            cause = f"Scenario {code(one.key)}: {error.cause}"
            raise Refused(error.code, cause, error.advice) from error
        if content == one.content and not shared:
            return None
        result = place.fit(content, {}, one.key)  # with no sub-goals, its checks are left alone
        return None if (content, result.needs) == (one.content, one.needs) else result

    kept = state.dropped.keys() & cases.scenarios.keys() if cases.keeps_dropped else set()
    in_suite, taken_out = {}, {}
    for key, scenario in cases.scenarios.items():
        try:
            if (key in kept or key not in state.retired) and (result := edited(scenario)):
                in_suite[key] = result
        except NotAScenario as error:
            raise unreadable(f"{cases.label}, scenario {code(key)}", error) from error
    for key, record in state.dropped.items():
        try:
            if key not in kept and (
                result := edited(record.with_content(state.content_of(record)))
            ):
                taken_out[key] = result
        except NotAScenario as error:
            inputs.warnings.append(f"The dropped scenario {code(key)} is left as it is: {error}.")
    return RenameInCalls(inputs.policy, renames, in_suite, taken_out)


def _unless_repeated(inputs: Inputs, request: RenameInCalls, *, changed: bool) -> Rebuild:
    """A rename that was run before and finds nothing left is an ordinary rebuild."""
    if changed:
        return request
    if inputs.place.editor:
        name = code(inputs.reader.suite)
        inputs.warnings.append(f"No scenario of {name} has the old name, so none was rewritten.")
    new = [rename for rename in request.renames if rename not in inputs.state.history.renames]
    return replace(request, renames=new) if new else Rebuild(inputs.policy)


def _unedited(inputs: Inputs) -> frozenset[str]:
    """The keys with no unrecorded edit. Such an edit may bring a misfit of its own."""
    found = inputs.cases.scenarios
    return frozenset(
        key
        for key, record in inputs.state.records.items()
        if key not in found or found[key].fingerprint == record.fingerprint
    )


def _starred(inputs: Inputs, old: str, new: str) -> dict[str, str]:
    """Expand the `*`. A match whose new name is unlisted may be gone, or another server's."""
    present = inputs.state.tools.present.tools
    matches = {n: to for n in sorted(_known_tools(inputs)) if (to := starred_name(old, new, n))}
    arrived = {name: to for name, to in matches.items() if to in present}
    gone = {name: to for name, to in arrived.items() if name not in present}
    # Before the tool list has changed, only a pattern that cannot match its own results is safe.
    ahead = {n: to for n, to in matches.items() if n in present and not starred_name(old, new, to)}
    if names := gone or arrived or ahead:
        return names
    raise _not_found(
        f"No tool of {code(inputs.reader.suite)} matches {code(old)} and has its {code(new)} in "
        "the tool list. Pass the new list with --tools."
    )


def _known_tools(inputs: Inputs) -> set[str]:
    state = inputs.state
    ever: list[Scenario | Record] = [*inputs.cases.scenarios.values(), *state.records.values()]
    needs = merge_needs(one.needs for one in ever)
    named = (name for name in (*needs.used_tools, *needs.forbids) if "*" not in name)
    return {*named, *state.tools.present.tools, *state.tools.missing.tools}


def _takes_the_same(state: State, old: str, new: str) -> bool:
    """Whether a call that fitted the old tool must fit the new."""
    now, before = state.tools.signatures.get(new), state.history.signatures(old)
    return now is None or now == Signature(None) or bool(before and before[-1][1] == now)


def _refuse_misspelt(tools: Toolset, old: str, new: str) -> None:
    """A name that no version had holds no scenario back, so a typo would restore broken ones."""
    known = {*tools.present.tools, *tools.missing.tools, *tools.provided}
    if old in tools.missing.tools and new not in known:
        hint = did_you_mean(new, tools.present.tools)
        raise CannotRun(
            "unknown_new_name",
            f"{code(new)} is not in the tool list.{hint}",
            "Pass a list that has it with --tools.",
            untouched=True,
        )


def _require_two_names(old: str, new: str) -> None:
    if not old.strip() or not new.strip() or old == new:
        raise CannotRun("usage", "Give the old name and a different new one.")


def _not_found(message: str) -> CannotRun:
    return CannotRun("name_not_found", message)
