"""A scenario's folder as the ledger stores it."""

import base64
import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

from scenario_ledger.files.input_errors import explain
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


class Member(BaseModel, defer_build=True):
    """A file, as text where that is about as short. With neither text nor base64, a folder."""

    mode: int | None = Field(default=None, ge=0, le=0o7777)
    text: str | None = None
    base64: str | None = None

    @classmethod
    def of(cls, data: bytes, mode: int | None) -> Self:
        # Zeros are valid UTF-8, but JSON spells each with six bytes.
        escapes = _count(data, _TWO_BYTES_IN_JSON) + 5 * _count(data, _SIX_BYTES_IN_JSON)
        if escapes <= len(data) // 2 + 16:
            with suppress(UnicodeDecodeError):
                return cls(mode=mode, text=data.decode())
        return cls(mode=mode, base64=base64.b64encode(data).decode())

    def data(self) -> bytes | None:
        if self.text is not None:
            return self.text.encode()
        return None if self.base64 is None else base64.b64decode(self.base64, validate=True)

    def decoded(self) -> str | None:
        """The file's text, however it is stored. None unless it is a UTF-8 file."""
        with suppress(UnicodeDecodeError):
            return None if (data := self.data()) is None else data.decode()
        return None


class Folder(BaseModel, defer_build=True):
    """All of a folder but scenario.json's text: that member holds only its byte order mark.

    It may have come from an imported file, so every path in it is checked.
    """

    name: str
    mode: int | None = Field(default=None, ge=0, le=0o7777)
    members: dict[str, Member]

    @model_validator(mode="after")
    def _stays_inside(self) -> Self:
        _require(is_folder_name(self.name), self.name)
        for path, member in self.members.items():
            _require(is_storable(path), path)
            member.data()
            parent = path.rpartition("/")[0]
            if parent and (parent not in self.members or self.members[parent].data() is not None):
                raise ValueError(f"{code(path)} is not inside a folder")
        return self

    def dump(self) -> str:
        return json.dumps(self.model_dump(exclude_none=True), sort_keys=True, ensure_ascii=False)

    def put(self, path: str, text: str) -> None:
        if parent := path.rpartition("/")[0]:
            self.members.setdefault(parent, Member())
        self.members[path] = Member(mode=self.members.get(path, Member()).mode, text=text)


class Part(NamedTuple):
    """A file or, with no data, a folder. The scenario's folder itself has the path `.`."""

    path: str
    mode: int | None
    data: bytes | None


def is_folder_name(name: str) -> bool:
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
    return name if is_folder_name(name) else derive_key(name)[:_NAME_BYTES]


def folder_of(content: Content) -> Folder | None:
    return None if content.files is None else Folder.model_validate_json(content.files)


def folder_name(content: Content) -> str:
    return str(json.loads(content.files or "")["name"])


def authored_files(content: Content) -> dict[str, str]:
    """The digest of each file, besides scenario.json, that goes into the fingerprint."""
    return {
        path: hashlib.sha256(data).hexdigest()
        for path, data in files_of(content).items()
        if path != DOCUMENT and is_authored(path)
    }


def files_of(content: Content) -> dict[str, bytes]:
    """Every file of a folder scenario by its path, scenario.json included."""
    return {path: data for path, _, data in parts_of(content) if data is not None}


def parts_of(content: Content) -> Iterator[Part]:
    """Each folder comes before what it holds."""
    try:
        folder = folder_of(content)
    except ValueError as error:
        raise NotAScenario(explain(error)) from error
    if folder:
        yield Part(".", folder.mode, None)
        for path, member in sorted(folder.members.items()):
            data = member.data()
            if path == DOCUMENT:
                data = (data or b"") + content.text.encode()
            yield Part(path, member.mode, data)


def with_code(content: Content) -> Json:
    """The harness's one-document form: scenario.json with setup.py and ready.py as fields."""
    document = json.loads(content.text)
    members = folder.members if (folder := folder_of(content)) else {}
    for field, name in CODE_FIELDS.items():
        if name in members and (text := members[name].decoded()) is not None:
            document[field] = text
    return document


def _require(is_plain: bool, name: str) -> None:
    if not is_plain:
        raise NotAScenario(f"{code(name)} is not a plain, visible name inside the suite's folder")


def _count(data: bytes, among: bytes) -> int:
    return len(data) - len(data.translate(None, among))
