"""Reading the cases in a text that is not the suite's own, such as that of `restore --from`."""

from collections.abc import Sequence

from scenario_ledger.model import Json
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.syntax import syntax_of
from scenario_ledger.suites.syntax.whole import stem_of


def offered_documents(text: str, name: str, dialect: Dialect, keys: Sequence[str]) -> list[Json]:
    """One case, several, or a whole suite's. `name` is the file's, and says its syntax."""
    source = syntax_of(name)(text, {*dialect.lists, ()})
    path = next((path for path in dialect.lists if path and source.has_list(path)), ())
    if not path and (single := source.single()) is not None:
        return [single]
    documents = [found.value for found in source.list_at(path).scan(lambda text: None)]
    if documents and dialect.is_turn(documents[0]):
        return [{"name": keys[0] if len(keys) == 1 else stem_of(name), "data": documents}]
    return [document for document in documents if dialect.reference(document) is None]
