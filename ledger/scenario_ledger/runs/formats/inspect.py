"""Inspect's logs, as JSON or as a .eval archive: one sample for each epoch of each id."""

import io
import sys
import zlib
from collections.abc import Iterator
from statistics import fmean
from typing import Annotated, Required

from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from scenario_ledger import limits
from scenario_ledger.files.reading import parse_json
from scenario_ledger.model import Json
from scenario_ledger.runs.formats.base import Row, RunFile, Text
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.store.runs import Outcome
from scenario_ledger.wording import code, listed

# Correct, partly correct, incorrect and no answer, and the words that Inspect also takes.
_GRADES = {"c": 1, "p": 0.5, "i": 0, "n": 0, "yes": 1, "true": 1, "no": 0, "false": 0}


class Score(TypedDict, total=False):
    value: Json


class Sample(TypedDict, total=False):
    id: Required[Text]
    epoch: Annotated[int, Field(ge=1, lt=2**63)]
    scores: dict[str, Score] | None
    error: Json
    total_time: float | None


class Spec(TypedDict, total=False):
    task_id: str | None  # a retry keeps it
    run_id: str | None
    model: str | None
    created: str | None


class Log(TypedDict, total=False):
    status: str
    eval: Required[Spec]
    samples: list[Sample] | None


_log = TypeAdapter(Log)
_sample = TypeAdapter(Sample)


def recognises(document: Json) -> bool:
    match document:
        case {"eval": {"task": _}} | {"eval": dict(), "samples": _}:
            return True
    return False


def unzip(data: bytes) -> Json:
    """A .eval archive as the JSON log that it stands for, without transcripts."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    def member(name: str) -> Json:
        if archive.getinfo(name).file_size > limits.FILE_BYTES:
            raise ValueError(f"its member {code(name)} is too large")
        return parse_json(archive.read(name).decode())

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = dict.fromkeys(archive.namelist())
        if "header.json" not in names:
            raise ValueError(
                "it is a zip file with no header.json, so it is not an Inspect log, or its run "
                "has not ended"
            )
        if "summaries.json" in names:
            samples = member("summaries.json")
        else:
            files = (name for name in names if name.startswith("samples/") and name[-1] != "/")
            samples = [_sample.validate_python(member(name)) for name in files]
        return _log.validate_python(member("header.json")) | {"samples": samples}
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"it is a damaged zip file, or is cut short: {error}") from error


def read(document: Json, keys: SuiteKeys) -> RunFile:
    log = _log.validate_python(document)
    spec, samples = log["eval"], log.get("samples") or []
    scores = [dict(_scores(sample)) for sample in samples]
    measures = {name for it in scores for name, value in it.items() if not 0 <= value <= 1}
    if measures and all(measures.issuperset(it) for it in scores):
        raise ValueError(
            f"no scorer says whether a sample passed: the values of {listed(sorted(measures))} "
            "are not all C, P, I, N, true, false or numbers from 0 to 1"
        )
    rows = [
        _row(sample, [value for name, value in its.items() if name not in measures], keys)
        for sample, its in zip(samples, scores, strict=True)
    ]
    warnings = []
    if (status := log.get("status", "success")) != "success":
        warnings.append(
            f"The run did not finish, so it may lack samples: its status is {code(status)}."
        )
    if measures:
        warnings.append(
            f"These scores are not from 0 to 1, and are left out: {listed(sorted(measures))}."
        )
    if partial := {name for it in scores for name, value in it.items() if 0 < value < 1} - measures:
        warnings.append(
            f"Only a full score passes, and {listed(sorted(partial))} gave part of one."
        )
    identity = spec.get("task_id") or spec.get("run_id")
    return RunFile(
        "inspect", rows, identity, [spec.get("created")], warnings, [spec.get("model")] * len(rows)
    )


def _row(sample: Sample, scores: list[float], keys: SuiteKeys) -> Row:
    outcome: Outcome = "skip" if not scores else "pass" if min(scores) == 1 else "fail"
    return (
        sample["id"],
        keys.by_key_or_name(sample["id"]),
        sample.get("epoch", 1) - 1,
        "error" if sample.get("error") else outcome,
        fmean(scores) if scores else None,
        sample.get("total_time"),
    )


def _scores(sample: Sample) -> Iterator[tuple[str, float]]:
    """A scorer may give several values. None and NaN are unscored, and other text counts as -1."""
    for scorer, score in (sample.get("scores") or {}).items():
        value = score.get("value")
        value = dict(enumerate(value)) if isinstance(value, list) else value
        for part, one in value.items() if isinstance(value, dict) else [(None, value)]:
            text = str(one).lower()
            if text not in ("none", "nan"):
                try:
                    number = float(_GRADES.get(text, text))
                except ValueError:
                    number = -1
                yield scorer if part is None else f"{scorer}.{part}", number
