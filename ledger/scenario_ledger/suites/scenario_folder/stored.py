"""A scenario's folder in memory, and the form in which the ledger stores it."""

import base64
import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

from pydantic import BaseModel, Field

from scenario_ledger.files.input_errors import explain
from scenario_ledger.files.reading import BOM
from scenario_ledger.keys import derive_key
from scenario_ledger.model import Content, Json, NotAScenario
from scenario_ledger.wording import code

DOCUMENT = "scenario.json"
CHECKS = "checks"
BYTECODE = "__pycache__"
CODE_FIELDS = {"setup_code": "setup.py", "ready_code": "ready.py"}

_NAME_BYTES = 255
_TWO_BYTES_IN_JSON = b'\b\t\n\f\r"\\'
_SIX_BYTES_IN_JSON = bytes(range(32)).translate(None, _TWO_BYTES_IN_JSON)


class Entry(NamedTuple):
    """A file or, with no data, a folder."""

    mode: int | None = None
    data: bytes | None = None

    @property
    def text(self) -> str | None:
        with suppress(UnicodeDecodeError):
            return None if self.data is None else self.data.decode()
        return None


class _StoredEntry(BaseModel, defer_build=True):
    mode: int | None = Field(default=None, ge=0, le=0o7777)
    text: str | None = None
    base64: str | None = None

    def entry(self) -> Entry:
        if self.text is not None:
            return Entry(self.mode, self.text.encode())
        data = None if self.base64 is None else base64.b64decode(self.base64, validate=True)
        return Entry(self.mode, data)


class _StoredFolder(_StoredEntry, defer_build=True):
    """`Content.files`. Of scenario.json it has only the byte order mark: the rest is the text."""

    name: str
    members: dict[str, _StoredEntry]


@dataclass
class Folder:
    name: str
    entries: dict[str, Entry]  # by path. The folder itself is `.`

    @classmethod
    def of(cls, content: Content) -> Self:
        """It may have come from an imported file, so every path in it is checked."""
        try:
            stored = _StoredFolder.model_validate_json(content.files or "")
            entries = {path: stored.members[path].entry() for path in sorted(stored.members)}
        except ValueError as error:
            raise NotAScenario(explain(error)) from error
        _check(stored.name, entries)
        mode, mark = entries.get(DOCUMENT, Entry())
        entries[DOCUMENT] = Entry(mode, (mark or b"") + content.text.encode())
        return cls(stored.name, {".": Entry(stored.mode), **entries})

    def dump(self) -> str:
        """The folder as `Content.files`."""
        entries = dict(self.entries)
        own, (mode, data) = entries.pop("."), entries.get(DOCUMENT, Entry())
        entries[DOCUMENT] = Entry(mode, BOM.encode() * (data or b"").startswith(BOM.encode()))
        _check(self.name, entries)
        members = {path: _stored(entry) for path, entry in entries.items()}
        stored = {"name": self.name, "members": members, **_stored(own)}
        return json.dumps(stored, sort_keys=True, ensure_ascii=False)

    def put(self, path: str, text: str) -> None:
        if parent := path.rpartition("/")[0]:
            self.entries.setdefault(parent, Entry())
        self.entries[path] = Entry(self.entries.get(path, Entry()).mode, text.encode())


def _stored(entry: Entry) -> dict[str, Json]:
    """A file is stored as text where that is about as short as base64."""
    mode, data = entry
    stored: dict[str, Json] = {} if mode is None else {"mode": mode}
    if data is None:
        return stored
    # Zeros are valid UTF-8, but JSON spells each with six bytes.
    escapes = _count(data, _TWO_BYTES_IN_JSON) + 5 * _count(data, _SIX_BYTES_IN_JSON)
    if escapes <= len(data) // 2 + 16 and (text := entry.text) is not None:
        return stored | {"text": text}
    return stored | {"base64": base64.b64encode(data).decode()}


def _check(name: str, entries: dict[str, Entry]) -> None:
    _require(_is_folder_name(name), name)
    for path in entries:
        _require(is_storable(path), path)
        parent = path.rpartition("/")[0]
        if parent and (parent not in entries or entries[parent].data is not None):
            raise NotAScenario(f"{code(path)} is not inside a folder")


def _is_folder_name(name: str) -> bool:
    return is_storable(name) and "/" not in name and not is_hidden(name)


@lru_cache(maxsize=1024)  # most folders hold the same few paths
def is_storable(path: str) -> bool:
    """Whether writing this path stays inside the folder, and out of git's own files."""
    try:
        return not set(path) & set("\\\0") and all(
            part.lower() not in ("", ".", "..", ".git", BYTECODE)
            and len(part.encode()) <= _NAME_BYTES
            for part in path.split("/")
        )
    except UnicodeEncodeError:
        return False


def is_hidden(path: str) -> bool:
    """Whether it is a dot-file, or lies in a dot-folder."""
    return "/." in f"/{path}"


def is_authored(path: str) -> bool:
    """Whether a change to this file is a revision.

    The catalogue generates checks/, and which dot-files are stored depends on the clone.
    """
    return not (path.startswith(f"{CHECKS}/") or is_hidden(path))


def check_scenario_name(name: str) -> None:
    """The harness joins the name to scenarios/, so it must not lead out of there."""
    _require(".." not in name.replace("\\", "/").split("/"), name)


def folder_name_for(name: str) -> str:
    """The name itself, unless no folder can have it."""
    check_scenario_name(name)
    _require(name != BYTECODE, name)
    return name if _is_folder_name(name) else derive_key(name)[:_NAME_BYTES]


def folder_name(content: Content) -> str:
    return str(json.loads(content.files or "")["name"])


def authored_files(content: Content) -> dict[str, str]:
    """The digest of each file, besides scenario.json, that goes into the fingerprint."""
    return {
        path: hashlib.sha256(data).hexdigest()
        for path, data in files_of(content).items()
        if path != DOCUMENT and is_authored(path)
    }


def entries_of(content: Content) -> dict[str, Entry]:
    """Each folder comes before what it holds. A scenario that is no folder has none."""
    return {} if content.files is None else Folder.of(content).entries


def files_of(content: Content) -> dict[str, bytes]:
    """Every file of a folder scenario by its path, scenario.json included."""
    return {path: data for path, (_, data) in entries_of(content).items() if data is not None}


def with_code(content: Content) -> Json:
    """The harness's one-document form: scenario.json with setup.py and ready.py as fields."""
    document, entries = json.loads(content.text), entries_of(content)
    for field, path in CODE_FIELDS.items():
        if (text := entries.get(path, Entry()).text) is not None:
            document[field] = text
    return document


def without_code(document: Json, base: Content | None) -> tuple[dict[str, Json], Folder]:
    """Undo `with_code`: what belongs in scenario.json, and a folder that starts from `base`'s."""
    if not isinstance(document, dict):
        raise NotAScenario("it is not a JSON object")
    if not document.get("name"):
        raise NotAScenario("it has no `name`")
    name = folder_name_for(str(document["name"]))
    folder, before = Folder(name, {".": Entry()}), {}
    if base and base.files:
        folder, before = Folder.of(base), json.loads(base.text)
    if document["name"] != before.get("name"):
        folder.name = name
    document = dict(document)
    for field, path in CODE_FIELDS.items():
        if isinstance(document.get(field), str):
            source = document.pop(field) if field not in before else document[field]
            if source or path in folder.entries:
                folder.put(path, source)
    for sub_goal in _sub_goals(before) - _sub_goals(document):
        folder.entries.pop(check_path(sub_goal), None)
    return document, folder


def check_path(sub_goal: str) -> str:
    return f"{CHECKS}/{sub_goal}.py"


def _sub_goals(document: dict[str, Json]) -> set[str]:
    named = document.get("sub_goals")
    return set(map(str, named)) if isinstance(named, list) else set()


def _require(is_plain: bool, name: str) -> None:
    if not is_plain:
        raise NotAScenario(f"{code(name)} is not a plain, visible name inside the suite's folder")


def _count(data: bytes, among: bytes) -> int:
    return len(data) - len(data.translate(None, among))
