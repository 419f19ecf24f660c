"""Whether a name still stands in the agent's source, in whatever form.

No recogniser knows every way to define a tool. So a tool is never taken to be gone because it is no
longer recognised, but only because its name is nowhere.
"""

import re
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache

from scenario_ledger.scanning.constants import Constants
from scenario_ledger.scanning.data import DATA_SYNTAXES
from scenario_ledger.scanning.languages import LANGUAGES
from scenario_ledger.scanning.names import splits, unprefixed
from scenario_ledger.scanning.outline import folded, word_set, words
from scenario_ledger.scanning.paths import Role, role_of, suffix_of
from scenario_ledger.scanning.project import File, Project
from scenario_ledger.scanning.providers import providers_in
from scenario_ledger.scanning.tools import tools_in

_NOT_SOURCE = word_set(
    ".png .jpg .jpeg .gif .webp .svg .ico .pdf .woff .woff2 .ttf .mp3 .mp4 .wav .zip .gz .css "
    ".scss .html .pyc .parquet .bin .pkl .xlsx"
)
_TEXTS = word_set(".md .mdx .rst .txt .csv .tsv .jsonl .ndjson")  # source only if about tools
_FOR_TOOLS = word_set("tool tools skill skills function functions action actions")
_AFFIXES = word_set("tool handle handler impl do cmd command action fn func on exec execute run")
_COMMENT = re.compile(rb"^\s*(?:#|//|/\*|\*|--|<!--)|\s(?:#|//)\s")
# Fields of a case. `expected_output` is also in the settings of a CrewAI agent.
_IS_CASES = re.compile(
    rb"""expect(?!ed_output)[\w-]*["']?\s*[:,=]|tool_uses|toolsused|\bassert\b|\bcalls"?:"""
)
_HAS_TESTS = re.compile(
    rb"^\s*(?:(?:async )?def test|(?:it|test|describe)[.(]|func Test|#\[[\w:]*test|@pytest)", re.M
)
_ONLY_NAMES = re.compile(r"[\w.:/-]+(?:\s*[,|;\n]\s*[\w.:/-]+)*")
_TOKEN_BYTES = re.compile(rb"[\w-]*")


@lru_cache(2**16)
def is_source(path: str) -> bool:
    """Whether the path may hold the agent's own code or settings, in any language."""
    suffix = suffix_of(path)
    if suffix in _NOT_SOURCE or (suffix in _TEXTS and _FOR_TOOLS.isdisjoint(words(path))):
        return False
    return role_of(path, is_code=suffix in LANGUAGES) in (Role.SOURCE, Role.VENDORED)


class Evidence:
    """The agent's source: all of it but tests, evals, comments and the files of `cases`."""

    def __init__(self, project: Project, cases: Collection[str] = ()) -> None:
        self._project = project
        self._cases = cases

    def where(self, name: str) -> str | None:
        """The `path:line` where it stands as a whole string, an identifier or a file's name."""
        for spelling in dict.fromkeys((name, unprefixed(name))):
            for file in self._files:
                if (line := line_of(spelling, file)) is not None:
                    return f"{file.path}:{line}"
        return None

    def trace(self, name: str) -> str | None:
        """Where code may still make it: from another spelling or two parts, or elsewhere."""
        name = unprefixed(name)
        for file in self._files:
            if line := _line_of_variant(name, file):
                return f"{file.path}:{line}"
        for start, rest in splits(name):
            if found := self._joined(start, name[len(start) : -len(rest)], rest):
                return found
        return self._defined_elsewhere(name)

    def may_be_a_hosts(self, name: str) -> bool:
        """Of a name that was never seen defined: it is a plain word, or is still in some prose."""
        return len(words(name)) < 2 or any(name.encode() in file.data for file in self._files)

    @cached_property
    def provider(self) -> str | None:
        """A file that takes tools from a server or a dependency."""
        own = self._project.own_names
        return next((file.path for file in self._files if providers_in(file, own)), None)

    def blind_spots(self) -> list[str]:
        """What could not be searched, and might hold a tool."""
        self._files  # noqa: B018 (reading them shows which cannot be read)
        return [path for path in self._project.unseen if is_source(f"{path}/_") and is_source(path)]

    def _defined_elsewhere(self, name: str) -> str | None:
        """The agent may use a notebook, and what only looks like evals, docs or results."""
        for path in self._project.paths:
            if suffix_of(path) in DATA_SYNTAXES:
                is_likely = is_source(f"{path.rpartition('/')[0]}/_")
            else:
                is_likely = suffix_of(path) in (*LANGUAGES, ".ipynb") and not is_source(path)
            if not is_likely or path in self._cases:
                continue
            file = self._project.file(path)
            if not file or name.encode() not in file.data or _HAS_TESTS.search(file.data):
                continue
            if not file.language and (at := file.data.find(f"def {name}(".encode())) >= 0:
                return f"{path}:{file.line_at(at)}"
            for tool in tools_in(file, Constants([file])) if file.is_outlined else ():
                if tool.name == name:
                    return f"{path}:{tool.line}"
        return None

    def _joined(self, start: str, separator: str, rest: str) -> str | None:
        """Finds `prefix + "_refund"`, `f"get_{kind}"` and a server mounted under a prefix."""
        head, tail = re.escape(start + separator).encode(), re.escape(separator + rest).encode()
        for part, pattern, other in (
            (separator + rest, rb"""(?:["'`}]|%[sv])""" + tail + rb"""["'`]""", start),
            (start + separator, rb"""["'`]""" + head + rb"""(?:["'`{]|\$\{|%[sv])""", rest),
            (
                start,
                rb"""(?i:prefix|namespace|mount).*["']%b["']""" % re.escape(start).encode(),
                rest,
            ),
        ):
            for file in self._files:
                found = part.encode() in file.data and re.search(pattern, file.data)
                if found and self.where(other):
                    return f"{file.path}:{file.line_at(found.start())}"
        return None

    @cached_property
    def _files(self) -> list[File]:
        paths = (
            path for path in self._project.paths if is_source(path) and path not in self._cases
        )
        return [file for file in map(self._project.file, paths) if file and is_evidence(file)]


def is_evidence(file: File) -> bool:
    """Not a binary file, nor data that looks like cases that were not recognised."""
    if file.language or not file.is_outlined:
        return b"\0" not in file.data[:1000]
    if _IS_CASES not in file.memory:
        file.memory[_IS_CASES] = bool(_IS_CASES.search(file.lowered))
    is_for_tools = not _FOR_TOOLS.isdisjoint(words(file.path))
    return not file.memory[_IS_CASES] or (is_for_tools and b"description" in file.lowered)


def line_of(name: str, file: File) -> int | None:
    if (line_of, name) not in file.memory:
        file.memory[line_of, name] = _line_of(name, file)
    line: int | None = file.memory[line_of, name]
    return line


def _line_of(name: str, file: File) -> int | None:
    folder, _, base = file.path.rpartition("/")
    stem = base.partition(".")[0]
    is_index = stem.lower() in ("index", "__init__", "mod", "skill", "tool", "main")
    if name == (folder.rpartition("/")[2] if is_index else stem) and file.data.strip():
        return 1
    for start, end in _occurrences(name.encode(), file.data):
        if end - start == len(name.encode()) and _counts(name, file, start):
            return file.line_at(start)
    return None


def _line_of_variant(name: str, file: File) -> int | None:
    """`RefundOrderTool` and `handle_refund_order` may each be given the name `refund_order`."""
    said, wanted = words(name), folded(name)
    # Elsewhere, `refundOrder` is more likely the function that the tool called.
    is_for_tools = b"tool" in file.lowered or "tool" in file.path.lower()

    def is_variant(text: str) -> bool:
        own = [word for word in words(text) if word in said or word not in _AFFIXES]
        has_affix = len(own) < len(words(text))
        return "".join(own) == wanted and (has_affix or (len(said) > 1 and is_for_tools))

    if is_variant(file.path.rpartition("/")[2].partition(".")[0]) and file.data.strip():
        return 1
    if not said or not all(word.encode() in file.lowered for word in said):
        return None
    # A title or a path, such as "Refund order", is often made into the name.
    title = rb"""["'`]%b["'`]""" % rb"[\W_]{1,2}".join(word.encode() for word in said)
    if len(said) > 1 and is_for_tools and (found := re.search(title, file.lowered)):
        return file.line_at(found.start())
    for start, end in _occurrences(max(said, key=len).encode(), file.lowered):
        token = file.data[start:end].decode(errors="replace")
        is_a_word = token.isalpha() and token.istitle() and not file.language
        if not is_a_word and is_variant(token) and _counts(token, file, start):
            return file.line_at(start)
    return None


def _occurrences(text: bytes, data: bytes) -> Iterator[tuple[int, int]]:
    """The span of each word, with its hyphens and underscores, that has the text in it."""
    at = data.find(text)
    while at >= 0:
        before = _TOKEN_BYTES.match(data[max(at - 80, 0) : at][::-1])
        after = _TOKEN_BYTES.match(data, at + len(text))
        assert before and after
        yield at - before.end(), after.end()
        at = data.find(text, after.end())


def _counts(name: str, file: File, offset: int) -> bool:
    """Whether it is a name there, and not a word of a comment or of a sentence."""
    data, end = file.data, offset + len(name.encode())
    before = data[max(data.rfind(b"\n", 0, offset) + 1, offset - 200) : offset]
    after = data[end : end + 200].partition(b"\n")[0]
    if file.code:
        kind, text = file.code.token_at(offset)
        if kind != "string":
            return kind == "code"
        is_nested = re.search(rb"""name\W{1,6}$|def $""", before)  # JSON or YAML in a string
        is_split = re.match(rb"""[\w ]*["']+\.split\(""", after)
        return bool(_ONLY_NAMES.fullmatch(text.strip()) or is_nested or is_split)
    if _COMMENT.search(before):
        return False
    is_in_prose = re.search(rb"[A-Za-z] `?$", before) and re.match(rb"`?[.,]?(?: [a-z]|$)", after)
    return not is_in_prose or suffix_of(file.path) not in (*DATA_SYNTAXES, *_TEXTS)
