"""Keeping environment values and headers out of messages and out of the ledger."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from urllib.parse import quote, urlsplit

from scenario_ledger.model import Json

_SECRET_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|_PWD|CREDENTIAL|AUTH(?!OR(?!IZ))|COOKIE|DSN|_UR[LI]$", re.I
)
# Shorter values, such as `1` or `all`, turn up in ordinary text.
_SHORTEST = 4
_SHORTEST_INSIDE_A_WORD = 8
# A call is judged by these, so they are kept as they are.
_STRUCTURE = {"name", "type", "enum", "const", "required", "$ref", "$schema"}


class Mask:
    """Puts a variable's name in the place of its value."""

    def __init__(self, variables: Mapping[str, str], headers: Mapping[str, str], url: str) -> None:
        given = _by_value(variables)
        for value in headers.values():
            given |= {value: "***", value.rpartition(" ")[2]: "***"}  # also without `Bearer`
        with suppress(ValueError):
            parts = urlsplit(url)
            queried = [pair.partition("=")[2] for pair in parts.query.split("&")]
            given |= dict.fromkeys([*queried, parts.password or ""], "***")
        ours = {name: value for name, value in os.environ.items() if _SECRET_NAME.search(name)}
        self._in_messages = _replacer(_by_value(os.environ) | given, _SHORTEST)
        # A definition must read the same on every machine, so a value such as $HOME stays.
        self._in_definitions = _replacer(_by_value(ours) | given, _SHORTEST_INSIDE_A_WORD)

    def message(self, text: str) -> str:
        return self._in_messages(text)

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


def _by_value(variables: Mapping[str, str]) -> dict[str, str]:
    return {
        spelling: f"${name}"
        for name, value in variables.items()
        for line in value.splitlines()
        for spelling in (line.strip(), quote(line.strip(), safe="", errors="replace"))
    }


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
