"""One scenario's folder, as stored content and back."""

import base64
import hashlib
import json
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

from scenario_ledger import limits
from scenario_ledger.files.input_errors import bad_input, explain, reading, too_large
from scenario_ledger.files.reading import BOM
from scenario_ledger.files.tree import DISK, File, Tree
from scenario_ledger.files.writing import sync_folder, write_new
from scenario_ledger.model import Content, Json, NotAScenario
from scenario_ledger.wording import code

DOCUMENT = "scenario.json"
CHECKS = "checks"
BYTECODE = "__pycache__"
CODE_FIELDS = {"setup_code": "setup.py", "ready_code": "ready.py"}


class Member(BaseModel, defer_build=True):
    """A file, as text if it is UTF-8. With neither text nor base64, a folder."""

    mode: int | None = Field(default=None, ge=0, le=0o777)
    text: str | None = None
    base64: str | None = None

    @classmethod
    def of(cls, data: bytes, mode: int | None) -> Self:
        try:
            return cls(mode=mode, text=data.decode())
        except UnicodeDecodeError:
            return cls(mode=mode, base64=base64.b64encode(data).decode())

    def data(self) -> bytes | None:
        if self.text is not None:
            return self.text.encode()
        return None if self.base64 is None else base64.b64decode(self.base64, validate=True)


class Folder(BaseModel, defer_build=True):
    """All of a folder but scenario.json's text: that member holds only its byte order mark.

    It may have come from an imported file, so every path in it is checked.
    """

    name: str
    members: dict[str, Member]

    @model_validator(mode="after")
    def _stays_inside(self) -> Self:
        check_folder_name(self.name)
        for path, member in self.members.items():
            for part in path.split("/"):
                check_folder_name(part)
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

    def refresh_checks(self, sub_goals: Mapping[str, Json]) -> None:
        """Give each sub-goal a file that starts with its check as the catalogue has it now."""
        for name, definition in sub_goals.items():
            source = str(definition.get("check") or "").replace("\r\n", "\n").rstrip()
            if source:
                check_folder_name(f"{name}.py")
                path = f"{CHECKS}/{name}.py"
                present = self.members.get(path, Member()).text or ""
                if not present.removeprefix(BOM).replace("\r\n", "\n").startswith(source):
                    self.put(path, source + "\n")


class FolderOnDisk(NamedTuple):
    content: Content
    dot_files: list[str]


def check_folder_name(name: str) -> None:
    hidden = name.startswith(".") or name == BYTECODE
    if not name or hidden or set(name) & set("/\\\0") or len(name.encode()) > 255:
        raise NotAScenario(f"{code(name)} is not a plain, visible name inside the suite's folder")


def refuse_link(path: Path, tree: Tree) -> None:
    if tree.is_link(path):
        raise bad_input(
            path,
            "a symbolic link, which could lead outside the suite. Put a copy of its target there.",
        )


def folder_of(content: Content) -> Folder | None:
    return None if content.files is None else Folder.model_validate_json(content.files)


def authored_files(content: Content) -> dict[str, str]:
    """Each other file's digest, leaving out checks/, which is generated from the catalogue."""
    return {
        path: hashlib.sha256(data).hexdigest()
        for path, data in files_of(content).items()
        if path != DOCUMENT and not path.startswith(f"{CHECKS}/")
    }


def renamed(content: Content, name: str) -> Content:
    check_folder_name(name)
    folder = Folder.model_validate_json(content.files or "")
    folder.name = name
    return content._replace(files=folder.dump())


def read_folder(path: Path, tree: Tree = DISK) -> FolderOnDisk:
    refuse_link(path, tree)
    members, dot_files, room = {}, [], limits.SCENARIO_BYTES
    with reading(path):
        for relative, status in _walk(tree, path, ""):
            mode = status & 0o777
            if relative.rpartition("/")[2].startswith("."):
                dot_files.append(relative)
            elif stat.S_ISDIR(status):
                members[relative] = Member(mode=mode)
            elif stat.S_ISREG(status):
                if (room := room - tree.size(path / relative)) < 0:
                    raise too_large(path, limits.SCENARIO_BYTES)
                members[relative] = Member.of(tree.read(path / relative), mode)
            else:
                refuse_link(path / relative, tree)
                raise bad_input(path / relative, "neither a file nor a folder. Move it away.")
    data = members.get(DOCUMENT, Member()).data()
    if data is None:
        raise bad_input(
            path,
            f"there is no {DOCUMENT}. Put it back, or delete the folder to remove the scenario.",
        )
    with reading(path / DOCUMENT):
        text = data.decode()
    members[DOCUMENT].text = BOM if text.startswith(BOM) else ""
    with reading(path):
        files = Folder(name=path.name, members=members).dump()
    return FolderOnDisk(Content(text.removeprefix(BOM), files), dot_files)


def files_of(content: Content) -> dict[str, bytes]:
    """Every file of a folder scenario by its path, scenario.json included."""
    return {path: data for path, _, data in _members(content) if data is not None}


def render_folder(path: Path, content: Content) -> dict[Path, File]:
    return {
        path / relative: File(data) if mode is None else File(data, stat.S_IFREG | mode)
        for relative, mode, data in _members(content)
        if data is not None
    }


def write_folder(path: Path, content: Content) -> None:
    """Create `path`, which must not exist."""
    path.mkdir()
    folders = [path]
    for relative, mode, data in _members(content):
        if data is None:
            (path / relative).mkdir()
            folders.append(path / relative)
        else:
            write_new(path / relative, [data])
        if mode is not None:
            (path / relative).chmod(mode | 0o700 if data is None else mode)
    for folder in folders:
        sync_folder(folder)


def with_code(content: Content) -> Json:
    """The harness's one-document form: scenario.json with setup.py and ready.py as fields."""
    document = json.loads(content.text)
    members = folder.members if (folder := folder_of(content)) else {}
    for field, name in CODE_FIELDS.items():
        if name in members and (text := members[name].text) is not None:
            document[field] = text
    return document


def _members(content: Content) -> Iterator[tuple[str, int | None, bytes | None]]:
    try:
        members = folder.members if (folder := folder_of(content)) else {}
    except ValueError as error:
        raise NotAScenario(explain(error)) from error
    for path, member in sorted(members.items()):
        data = member.data()
        yield path, member.mode, (data or b"") + content.text.encode() if path == DOCUMENT else data


def _walk(tree: Tree, folder: Path, prefix: str) -> Iterator[tuple[str, int]]:
    """Never follows a link, and does not look inside what is not content."""
    for name in tree.names(folder):
        if name != BYTECODE:
            status = tree.mode(folder / name) or 0
            yield prefix + name, status
            if stat.S_ISDIR(status) and not name.startswith("."):
                yield from _walk(tree, folder / name, f"{prefix}{name}/")
