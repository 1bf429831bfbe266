"""A project's defaults for flags, from heedful.toml or the `[tool.heedful]` of pyproject.toml."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any

import click
from click.core import ParameterSource

from heedful.files.decoding import MEGABYTE, codec_named, read_bytes
from heedful.files.discovery import Exclusions
from heedful.files.errors import HeedfulError, cause_of

FILES = ("heedful.toml", "pyproject.toml")  # in one folder, the first wins
# Each table's command. `check` is for `name --check`, and `name` for `name` without it.
TABLES = {"check": "name"} | {
    name: name for name in ("name", "search", "similar", "describe", "complete", "vectors")
}
# The keys outside any table, and the tables that each is a default for.
_SHARED: dict[str, Collection[str]] = {
    **dict.fromkeys(("exclude", "encoding", "jobs", "device"), TABLES),
    **dict.fromkeys(("model", "top", "context", "cache"), ("name", "check")),
    "threshold": ("check",),
    "baseline": ("check", "similar"),
}
# Settings come with a clone, so no flag that writes, connects or is handed to git may join these.
_KEYS = (*_SHARED, "min-lines")


def take_settings(command: click.Command) -> None:
    """Give `command` the flags about settings, and the settings for the flags that it lacks."""
    run = command.callback
    if command.name not in TABLES or run is None:
        return

    def with_settings(config: str | None, isolated: bool, force_exclude: bool, **given: Any) -> Any:
        context = click.get_current_context()
        if isolated and config is not None:
            raise click.UsageError("--isolated reads no settings, so it takes no --config")
        if not isolated:
            _set_defaults(context, config)
        if force_exclude:
            context.params["paths"] = _not_excluded(context.params)
        return run(**{name: context.params[name] for name in given})

    command.callback = with_settings
    command.params += [
        click.Option(
            ["--force-exclude"], is_flag=True, help="Exclude even the paths that are given."
        ),
        click.Option(
            ["--config"],
            metavar="FILE",
            help=f"Settings.  [default: the nearest {' or '.join(FILES)}]",
        ),
        click.Option(["--isolated"], is_flag=True, help="Read no settings."),
    ]


def _set_defaults(context: click.Context, config: str | None) -> None:
    given = context.params
    if config is None:
        if not (found := _nearest([_spelled(path, given) for path in given["paths"]])):
            return
        (file, stored), folder = found, found[0].parent
    elif (named := _read(file := Path(config))) is None:
        raise HeedfulError("has no [tool.heedful]", file)
    else:
        stored, folder = named, Path.cwd()
    is_check = given.get("check") or given.get("update_baseline")
    table = "check" if is_check and context.command.name == "name" else str(context.command.name)
    shared = _checked(stored, "", file, folder)
    defaults = {key: shared[key] for key in _SHARED if key in shared and table in _SHARED[key]}
    if not is_check:
        defaults.pop("baseline", None)
    for key, value in (defaults | shared.get(table, {})).items():
        if context.get_parameter_source(name := key.replace("-", "_")) is ParameterSource.DEFAULT:
            given[name] = value
            context.set_parameter_source(name, ParameterSource.DEFAULT_MAP)


def _spelled(path: str, given: Mapping[str, Any]) -> str:
    return (given["stdin_filename"] or path) if path == "-" else path


def _not_excluded(given: Mapping[str, Any]) -> tuple[str, ...]:
    exclude = given["exclude"]
    if not (exclude and isinstance(exclusions := exclude[0], Exclusions)):
        exclusions = Exclusions(Path.cwd().as_posix(), exclude)
    return tuple(path for path in given["paths"] if not exclusions.cover(_spelled(path, given)))


def _nearest(paths: list[str]) -> tuple[Path, dict[str, Any]] | None:
    """Upwards from the folder that holds all the paths, and then from the working folder."""
    try:
        absolute = [os.path.abspath(path) for path in (*paths, ".")]  # noqa: PTH100 (links stay)
    except OSError:  # the working folder is gone
        return None
    for start in map(Path, (os.path.commonpath(absolute[:-1] or absolute), absolute[-1])):
        for file in (folder / name for folder in (start, *start.parents) for name in FILES):
            if os.path.isfile(file) and (stored := _read(file)) is not None:  # noqa: PTH113
                return file, stored
    return None


def _read(file: Path) -> Any:
    """None for a pyproject.toml without our table. One that never says heedful is not parsed."""
    import tomllib

    try:
        content = read_bytes(file, MEGABYTE)
        if file.name != "pyproject.toml":
            return tomllib.loads(content.decode("utf-8-sig"))  # TOML is always UTF-8
        if b"heedful" not in content.replace(b"\0", b""):
            return None
        tools = tomllib.loads(content.decode("utf-8-sig")).get("tool")
        return tools.get("heedful") if isinstance(tools, dict) else None
    except (OSError, HeedfulError) as error:
        raise HeedfulError(cause_of(error), file) from error
    except (ValueError, RecursionError) as error:
        raise HeedfulError(f"not valid TOML: {error}", file) from error


def _checked(stored: Any, table: str, file: Path, folder: Path) -> dict[str, Any]:
    """A table, or all of them, with each value as its flag would give it."""
    from heedful.cli import main

    where = ["tool", "heedful"] * (file.name == "pyproject.toml") + [table] * bool(table)
    if not isinstance(stored, dict):
        raise HeedfulError(f"{'.'.join(where)}: must be a table", file)
    flags = {one.opts[0][2:]: one for one in main.commands[TABLES[table or "check"]].params}
    known = [key for key in _KEYS if key in flags and (table, key) != ("name", "baseline")]
    known += [] if table else TABLES
    result = {}
    for key, value in stored.items():
        if key in TABLES and not table:
            result[key] = _checked(value, key, file, folder)
            continue
        try:
            if key not in known:
                raise ValueError(f"not a setting; choose from {', '.join(known)}")
            result[key] = _converted(value, flags[key], folder)
        except (ValueError, click.BadParameter, HeedfulError) as error:
            raise HeedfulError(f"{'.'.join([*where, key])}: {error}", file) from error
    return result


def _converted(value: Any, flag: click.Parameter, folder: Path) -> Any:
    from msgspec import Meta, convert

    match flag.name:
        case "exclude":
            return (Exclusions(folder.resolve().as_posix(), convert(value, tuple[str, ...])),)
        case "context" | "cache":
            return convert(value, bool)
        case "jobs" | "top" | "min_lines":
            return flag.type(convert(value, Annotated[int, Meta(ge=1)]))
        case "threshold":
            return convert(value, Annotated[float, Meta(ge=0, le=1)])
        case "encoding":
            return codec_named(convert(value, str))
        case "model" | "baseline":
            return _place(convert(value, str), flag.name, folder)
    return flag.type(convert(value, str))


def _place(value: str, key: str, folder: Path) -> str:
    real = Path(os.path.realpath(folder / value))  # absolute, so never taken for a Hugging Face id
    if key == "model":
        bundled = (Path(__file__).parents[1] / "pretrained").iterdir()
        return value if any(one.name == value for one in bundled) else str(real)
    # --update-baseline writes to it.
    if not real.is_relative_to(top := folder.resolve()) or ".git" in real.relative_to(top).parts:
        raise ValueError(f"must be inside {folder}, and outside .git")
    return os.path.relpath(real)
