"""Records as SARIF 2.1.0, for code scanning."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from heedful import __version__
from heedful.records import Duplicate, Error, Function, Record, Unparsed
from heedful.report.text import finding_message, full_name

_MISLEADING = {
    "id": "misleading-name",
    "shortDescription": {"text": "The code contradicts a word of the name."},
    "fullDescription": {
        "text": "The function does the opposite of what its name says, or something else, or does "
        "not return what the name promises. The score, from 0 to 1, says how sure that is."
    },
    "help": {"text": "Mend the code or the name, or put the comment `heedful: ignore` above it."},
    "defaultConfiguration": {"level": "warning"},
}
_SUGGESTED = {
    "id": "suggested-name",
    "shortDescription": {"text": "The name that the model would give this function."},
    "fullDescription": {
        "text": "A model read the function without its name. This is its first suggestion, with "
        "its confidence from 0 to 1."
    },
    "help": {"text": "Nothing needs to change. `--check` reports only the names that mislead."},
    "defaultConfiguration": {"level": "note"},
}
_COPIED = {
    "id": "copied-function",
    "shortDescription": {"text": "The function has copies, perhaps renamed or lightly edited."},
    "fullDescription": {
        "text": "The bodies of these functions have nearly the same syntax. A fix to one of them "
        "is easily forgotten in the others."
    },
    "help": {"text": "Let them share one function, or put the comment `heedful: ignore` above it."},
    "defaultConfiguration": {"level": "warning"},
}
_MOST_NAMED, _MOST_RELATED = 3, 100


def sarif(
    records: Iterable[Record],
    *,
    findings: bool = False,
    kind: str = "function",
    has_read: Callable[[], bool] = lambda: True,
) -> Iterator[str]:
    """The run failed only if it read nothing: GitHub drops all the results of one that failed."""
    rule: dict[str, Any] = (
        _COPIED if kind == "duplicate" else _MISLEADING if findings else _SUGGESTED
    )
    results, failures, warnings = [], [], []
    for record in records:
        if isinstance(record, Unparsed):
            region = {"startLine": record.line, "endLine": record.end_line}
            warnings.append(_entry("warning", record.message, record.path, {"region": region}))
        elif isinstance(record, Error):
            failures.append(record)
        elif isinstance(record, Duplicate):
            results.append(_copied(record))
        elif isinstance(record, Function):
            best = record.suggestions[0]
            subject = f"`{record.name}`" if record.name else "This function"
            suggestion = f"{subject} reads like `{best.name}` ({best.confidence:.2f})"
            level = rule["defaultConfiguration"]["level"]
            message = finding_message(record) if findings else suggestion
            results.append(
                {"ruleId": rule["id"], **_entry(level, message, record.path, _span(record))}
            )
    # A notification at the level "error" also means that the run failed (section 3.20.21).
    level = "warning" if (succeeded := has_read()) else "error"
    notes = [_entry(level, failure.message, failure.path) for failure in failures] + warnings
    run = {
        "tool": {"driver": {"name": "heedful", "version": __version__, "rules": [rule]}},
        "invocations": [{"executionSuccessful": succeeded, "toolExecutionNotifications": notes}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    yield json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _copied(group: Duplicate) -> dict[str, Any]:
    first, *others = group.functions
    named = [f"`{full_name(one)}` ({one.path}:{one.line})" for one in others[:_MOST_NAMED]]
    more = f" and {len(others) - len(named):,} more" * (len(others) > len(named))
    message = f"`{full_name(first)}` is repeated in {', '.join(named)}{more}"
    place, *related = (
        _place(one.path, {"region": {"startLine": one.line, "endLine": one.end_line}})
        for one in group.functions[: 1 + _MOST_RELATED]
    )
    return {
        "ruleId": _COPIED["id"],
        **_entry("warning", f"{message} (score {group.score:.2f})", first.path, place),
        "relatedLocations": [{"id": n, "physicalLocation": at} for n, at in enumerate(related, 1)],
    }


def _span(function: Function) -> dict[str, Any]:
    if function.column is None:
        return {"address": {"absoluteAddress": function.address, "length": function.size}}
    start = {"startLine": function.line, "startColumn": function.column}
    end = {"endLine": function.line, "endColumn": function.column + len(function.name or "")}
    return {"region": start | end}


def _entry(
    level: str, message: str, path: str, span: dict[str, Any] | None = None
) -> dict[str, Any]:
    return {
        "level": level,
        "message": {"text": _literal(message)},
        "locations": [{"physicalLocation": _place(path, span)}],
    }


def _place(path: str, span: dict[str, Any] | None) -> dict[str, Any]:
    return {"artifactLocation": {"uri": _uri(Path(path))}, **(span or {})}


def _uri(file: Path) -> str:
    if not file.is_absolute():
        return quote(os.fsencode(file.as_posix()))
    return (file.resolve() if ".." in file.parts else file).as_uri()


def _literal(text: str) -> str:
    """A viewer takes `{0}` for a placeholder and `[a](b)` for a link, even in plain text."""
    return text.replace("{", "{{").replace("}", "}}").replace("](", "] (")
