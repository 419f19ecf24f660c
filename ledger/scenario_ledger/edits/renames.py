"""Renaming a tool or an argument in every live and dropped scenario. Each ends with a rebuild."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Unpack

from scenario_ledger.edits.leftovers import about_leftovers
from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.model import Content, Json, NotAScenario, Rename, Scenario, merge_needs
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.rebuilding.read import Survey
from scenario_ledger.rebuilding.rebuild import rebuild_with
from scenario_ledger.results import RebuildResult
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.old_names import starred_name
from scenario_ledger.rules.situation import Situation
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

    def request(survey: Survey) -> Survey:
        place, before = survey.place, survey.situation
        names = _starred(survey, old, new) if "*" in old else {old: new}
        shared = place.rename_shared_tools(names, extra)
        survey, changed = _rewrite(
            survey, names, lambda content: place.rename_tools(content, names, extra), shared=shared
        )
        if not (changed or names.keys() & _known_tools(survey)):
            hint = did_you_mean(old, _known_tools(survey))
            raise _not_found(f"{code(survey.name)} has never had the tool {code(old)}.{hint}")
        if "*" not in old:
            _refuse_misspelt(before, old, new)
        if not extra and all(_takes_the_same(before, *pair) for pair in names.items()):
            survey = survey.supposing(fitting_as_before=_unedited(before))
        survey = survey.warned(*about_leftovers(before, survey.situation, names))
        renames = [Rename("tool", None, *pair) for pair in names.items()]
        return _recording(survey, renames, changed=changed)

    return rebuild_with(suite, options, request)


def rename_argument(
    suite: AnySuite, tool: str, old: str, new: str, **options: Unpack[RebuildOptions]
) -> RebuildResult:
    """Rename a top-level argument in every call of one tool."""
    _require_two_names(old, new)
    rename = Rename("argument", tool, old, new)

    def request(survey: Survey) -> Survey:
        place = survey.place
        shared = place.rename_shared_argument(tool, old, new)
        survey, changed = _rewrite(
            survey, [tool], lambda text: place.rename_argument(text, tool, old, new), shared=shared
        )
        if not changed and rename not in survey.past.renames:
            known = _known_tools(survey)
            raise _not_found(
                f"No scenario of {code(survey.name)} passes {code(old)} to {code(tool)}."
                + ("" if tool in known else did_you_mean(tool, known))
            )
        return _recording(survey, [rename], changed=changed)

    return rebuild_with(suite, options, request)


def _assigned(text: str) -> tuple[str, Json]:
    if text.find("=") < 1:
        raise CannotRun("usage", f"--set takes ARGUMENT=VALUE, not {code(text)}.")
    return parse_assignment(text)


def _rewrite(
    survey: Survey, tools: Collection[str], edit: Callable[[Content], Content], *, shared: bool
) -> tuple[Survey, bool]:
    """The survey after the edit, and whether anything changed.

    `shared` says that the text around the cases changed, and with it perhaps their needs.
    """
    situation, names = survey.situation, set(tools)

    def edited(one: Scenario) -> Scenario | None:
        # A tool may be named without being needed, as in an assertion that it is not called.
        needed = not names.isdisjoint(one.needs.tools)
        if not (shared or needed or any(name in one.content.text for name in names)):
            return None
        try:
            content = edit(one.content)
        except Refused as error:
            raise Refused(error.code, f"Scenario {code(one.key)}: {error.message}") from error
        if content == one.content and not shared:
            return None
        result = situation.refit(one.key, content)
        return None if (content, result.needs) == (one.content, one.needs) else result

    live, amended, warnings = {}, {}, []
    for key, scenario in situation.scenarios.items():
        try:
            if key not in situation.retirements and (result := edited(scenario)):
                live[key] = result
        except NotAScenario as error:
            raise unreadable(f"{situation.label}, scenario {code(key)}", error) from error
    for key, record in situation.records.items():
        try:
            is_dropped = record.state == "dropped"
            if is_dropped and (result := edited(record.with_content(survey.past.content(record)))):
                amended[key] = result
        except NotAScenario as error:
            warnings.append(f"The dropped scenario {code(key)} is left as it is: {error}.")
    survey = survey.supposing(scenarios={**situation.scenarios, **live}, amended=amended)
    return survey.warned(*warnings), shared or bool(live or amended)


def _recording(survey: Survey, renames: Sequence[Rename], *, changed: bool) -> Survey:
    """A rename that was run before and finds nothing left is an ordinary rebuild."""
    new = [rename for rename in renames if changed or rename not in survey.past.renames]
    if not changed:
        warning = f"No scenario of {code(survey.name)} has the old name, so none was rewritten."
        survey = survey.warned(warning)
    return replace(survey, action="rename" if new else "rebuild").supposing(renames=new)


def _unedited(situation: Situation) -> frozenset[str]:
    """Return the keys with no unrecorded edit. Such an edit may bring a misfit of its own."""
    found = situation.scenarios
    return frozenset(
        key
        for key, record in situation.records.items()
        if key not in found or found[key].fingerprint == record.fingerprint
    )


def _starred(survey: Survey, old: str, new: str) -> dict[str, str]:
    """Expand the `*`. A match whose new name is unlisted may be gone, or another server's."""
    present = survey.situation.capabilities.tools
    matches = {n: to for n in sorted(_known_tools(survey)) if (to := starred_name(old, new, n))}
    arrived = {name: to for name, to in matches.items() if to in present}
    gone = {name: to for name, to in arrived.items() if name not in present}
    # Before the tool list has changed, only a pattern that cannot match its own results is safe.
    ahead = {n: to for n, to in matches.items() if n in present and not starred_name(old, new, to)}
    if names := gone or arrived or ahead:
        return names
    raise _not_found(
        f"No tool of {code(survey.name)} matches {code(old)} and has its {code(new)} in the tool "
        "list. Pass the new list with --tools."
    )


def _known_tools(survey: Survey) -> set[str]:
    situation = survey.situation
    needed = merge_needs(scenario.needs for scenario in situation.scenarios.values())
    once = merge_needs(record.needs for record in situation.records.values())
    return {*needed.tools, *once.tools, *situation.capabilities.tools, *situation.missing.tools}


def _takes_the_same(situation: Situation, old: str, new: str) -> bool:
    """Whether a call that fitted the old tool must fit the new."""
    now, before = situation.signatures.get(new), situation.past.signatures(old)
    return now is None or now == Signature(None) or bool(before and before[-1][1] == now)


def _refuse_misspelt(situation: Situation, old: str, new: str) -> None:
    """A name that no version had holds no scenario back, so a typo would restore broken ones."""
    known = {*situation.capabilities.tools, *situation.missing.tools, *situation.provided}
    if old in situation.missing.tools and new not in known:
        hint = did_you_mean(new, situation.capabilities.tools)
        raise CannotRun(
            "unknown_new_name",
            f"{code(new)} is not in the tool list.{hint} "
            "Nothing was written. Pass a list that has it with --tools.",
        )


def _require_two_names(old: str, new: str) -> None:
    if not old.strip() or not new.strip() or old == new:
        raise CannotRun("usage", "Give the old name and a different new one.")


def _not_found(message: str) -> CannotRun:
    return CannotRun("name_not_found", message)
