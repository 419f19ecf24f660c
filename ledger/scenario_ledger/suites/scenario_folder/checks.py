"""Keeping a scenario's checks/ in step with the sub-goal catalogue.

The harness writes a check as its source in the catalogue, then a `__main__` trailer that lets a
person run it. A judged sub-goal has no source, and no file.
"""

import re
from collections.abc import Callable, Iterable, Mapping

from scenario_ledger.files.reading import BOM
from scenario_ledger.model import Json
from scenario_ledger.suites.scenario_folder.stored import CHECKS, Folder, check_path, is_storable

_MAIN_GUARD = re.compile(r"""^if __name__ *== *["']__main__["'] *:""", re.MULTILINE)


def refresh_checks(
    folder: Folder,
    named: Iterable[str],
    catalogue: Mapping[str, Json],
    usual_trailer: Callable[[], str],
) -> list[str]:
    """Bring the named sub-goals' files into step. Returns those that it rewrote or removed."""
    outdated = []
    for name in named:
        path = check_path(name)
        if name not in catalogue or "/" in name or not is_storable(path):
            continue
        source = _plain(str(catalogue[name].get("check") or "")).rstrip()
        if path not in folder.entries:
            if source:
                folder.put(path, source + (trailer_among([folder]) or usual_trailer() or "\n"))
        elif folder.entries[path].data is not None:
            text = folder.entries[path].text or ""
            if source and not _matches(_plain(text), source):
                folder.put(path, _saved_like(text, source + (_trailer(_plain(text)) or "\n")))
                outdated.append(path)
            elif not source and _is_judged(catalogue[name], catalogue, _plain(text)):
                del folder.entries[path]
                outdated.append(path)
    return outdated


def trailer_among(folders: Iterable[Folder]) -> str:
    """The trailer of the first check that has one."""
    checks = (
        entry
        for folder in folders
        for path, entry in folder.entries.items()
        if path.startswith(f"{CHECKS}/") and path.endswith(".py")
    )
    return next(filter(None, (_trailer(_plain(check.text or "")) for check in checks)), "")


def _matches(text: str, source: str) -> bool:
    """Whether the file is the source, with nothing around it but comments and a trailer."""
    for body in (text.removesuffix(_trailer(text)), text):
        before, found, after = f"\n{body}".partition(f"\n{source}")
        rest_of_line, _, later = after.partition("\n")
        around = f"{before}\n{later}".splitlines()
        only_comments = all(line.startswith("#") or not line.strip() for line in around)
        if found and only_comments and not rest_of_line.strip():
            return True
    return False


def _is_judged(definition: Json, catalogue: Mapping[str, Json], text: str) -> bool:
    """A list of mere names says nothing of checks, so it removes none."""
    if definition.get("judged") or any("check" in other for other in catalogue.values()):
        return True
    return bool(definition.keys() - {"name"} and _trailer(text))


def _trailer(text: str) -> str:
    """The last `__main__` block, with the white space before it."""
    starts = [guard.start() for guard in _MAIN_GUARD.finditer(text) if guard.start()]
    return text[len(text[: starts[-1]].rstrip()) :] if starts else ""


def _plain(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n")


def _saved_like(old: str, text: str) -> str:
    mark = BOM if old.startswith(BOM) else ""
    return mark + (text.replace("\n", "\r\n") if "\r\n" in old else text)
