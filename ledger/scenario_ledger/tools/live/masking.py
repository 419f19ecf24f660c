"""Keeping environment values and headers out of messages and out of the ledger."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from urllib.parse import quote

from scenario_ledger.model import Json

_SECRET_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|_PWD|CREDENTIAL|AUTH(?!OR(?!IZ))|COOKIE|DSN", re.I
)
_SECRET_OR_URL_NAME = re.compile(rf"{_SECRET_NAME.pattern}|_UR[LI]$", re.I)
_URL_PASSWORD = re.compile(r"://[^/:]*:([^/]*)@")
_ASSIGNMENT = re.compile(r"(?:--env=)?([A-Z_][A-Z0-9_]*)=(.*)", re.S)
_URL_AFTER_SCHEME = re.compile(r"""://(?:[^/\s]*@)?([^/?#\s'"]+)[^\s'"]*""")
_QUERY_VALUE = re.compile(r"[?&][^=&]*=([^&#]*)")
# These say only who and where the user is, and masking them would garble every path.
_PUBLIC = {"HOME", "PWD", "OLDPWD", "USER", "LOGNAME", "VIRTUAL_ENV", "SCENARIO_LEDGER_PYTHON", "_"}
# Shorter values, such as `1` or `all`, turn up in ordinary text.
_SHORTEST = 4
_SHORTEST_INSIDE_A_WORD = 8
# A call is judged by these, so they are kept as they are.
_STRUCTURE = {"name", "type", "enum", "const", "required", "$ref", "$schema"}


def hide_secrets(text: str) -> str:
    """Put `***` for each secret of the environment. The other values stay, as a why needs them."""
    values = [os.environ[name] for name in filter(_SECRET_NAME.search, os.environ)]
    values += (found for value in os.environ.values() for found in _URL_PASSWORD.findall(value))
    secrets = {spelling for value in values for spelling in _spellings(value)}
    for secret in sorted(secrets, key=lambda secret: (-len(secret), secret)):
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, "***")
    return text


class Mask:
    """For one server or command: puts a variable's name in the place of its value."""

    def __init__(
        self,
        variables: Mapping[str, str],
        headers: Mapping[str, str],
        url: str,
        words: Sequence[str],
    ) -> None:
        variables = {**dict(_assignments(words)), **variables}
        ours = {name: os.environ[name] for name in filter(_SECRET_OR_URL_NAME.search, os.environ)}
        nameless = [*headers.values(), *_secret_options(words)]
        nameless += [value.rpartition(" ")[2] for value in nameless]  # also without `Bearer`
        nameless += _QUERY_VALUE.findall(url)
        for text in (url, *words, *variables.values(), *ours.values()):
            nameless += _URL_PASSWORD.findall(text)
        given = {spelling: "***" for value in nameless for spelling in _spellings(value)}
        given |= _by_value(variables)
        private = {name: value for name, value in os.environ.items() if name not in _PUBLIC}
        self._in_messages = _replacer(_by_value(private) | given, _SHORTEST)
        # A definition must read the same on every machine, so other variables stay.
        self._in_definitions = _replacer(_by_value(ours) | given, _SHORTEST_INSIDE_A_WORD)

    def message(self, text: str) -> str:
        return cut_urls(self._in_messages(text))

    def definition(self, value: Json) -> Json:
        """A server may quote its own settings in a description or a default."""
        if isinstance(value, dict):
            return {
                name: held
                if name in _STRUCTURE and not isinstance(held, dict)
                else self.definition(held)
                for name, held in value.items()
            }
        if isinstance(value, list):
            return [self.definition(item) for item in value]
        return self._in_definitions(value) if isinstance(value, str) else value


def cut_urls(text: str) -> str:
    """A URL may hold a key in its user part, its path or its query."""
    return _URL_AFTER_SCHEME.sub(r"://\1", text)


def _assignments(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """As in `env NAME=VALUE server` and `docker run -e NAME=VALUE`."""
    return ((found[1], found[2]) for word in words if (found := _ASSIGNMENT.fullmatch(word)))


def _secret_options(words: Sequence[str]) -> Iterator[str]:
    """The values of options such as `--api-key` and `--header`."""
    for word, following in pairwise([*words, ""]):
        option, has_value, value = word.partition("=")
        is_header = option in ("-H", "--header", "--headers")
        is_secret = is_header or (option.startswith("--") and _SECRET_OR_URL_NAME.search(option))
        if is_secret and (has_value or not following.startswith("--")):
            value = value if has_value else following
            yield value.split(":", 1)[-1].strip() if is_header else value


def _by_value(variables: Mapping[str, str]) -> dict[str, str]:
    return {
        spelling: f"${name}" for name, value in variables.items() for spelling in _spellings(value)
    }


def _spellings(value: str) -> Iterator[str]:
    """Each line as it is, and as a URL, JSON and Python quote it."""
    for line in map(str.strip, value.splitlines()):
        yield from (line, quote(line, safe="", errors="replace"))
        quoted = (json.dumps(line), json.dumps(line, ensure_ascii=False), repr(line))
        yield from (text[1:-1] for text in quoted)


def _replacer(names: dict[str, str], shortest: int) -> Callable[[str], str]:
    values = sorted((value for value in names if len(value) >= shortest), key=len, reverse=True)
    if not values:
        return str
    pattern = re.compile(
        "|".join(
            re.escape(value)
            if len(value) >= _SHORTEST_INSIDE_A_WORD
            else rf"(?<![^\W_]){re.escape(value)}(?![^\W_])"
            for value in values
        )
    )
    return lambda text: pattern.sub(lambda found: names[found[0]], text)
