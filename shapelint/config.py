"""Reads `[tool.shapelint]` from the `pyproject.toml` that governs a path."""

import difflib
import os
import re
import shlex
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from shapelint.errors import UserError
from shapelint.results import Chosen, Entry, TraceSettings

FILE_NAME = "pyproject.toml"
MAX_TIMEOUT = 7 * 24 * 3600
_DEFAULTS = TraceSettings()
_DTYPES = {
    "bool": "bool",
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"c{bits}": f"complex{bits}" for bits in (64, 128)},
}


class EntryTable(Struct, frozen=True, rename="kebab"):
    command: str = ""
    model: str = ""
    inputs: tuple[str, ...] = ()
    checkpoint: str = ""
    allow_stop: bool = False
    cwd: str = ""
    import_path: tuple[str, ...] = ()
    made_up: tuple[str, ...] = ()
    env: dict[str, str] = {}


class Table(Struct, frozen=True, rename="kebab"):
    """`[tool.shapelint]` as it is written."""

    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    python: str = ""
    device: str = _DEFAULTS.device
    device_memory: str = ""
    timeout: Annotated[float, Meta(gt=0, le=MAX_TIMEOUT)] = _DEFAULTS.timeout
    memory: str = ""
    scratch: str = ""
    max_entries: Annotated[int, Meta(ge=0)] = 8
    stand_ins: bool = True
    data: dict[str, str] = {}
    entry: tuple[EntryTable, ...] = ()


class Config(Struct, frozen=True, kw_only=True):
    root: Path
    select: tuple[str, ...] | None  # None: every rule
    ignore: tuple[str, ...]
    exclude: tuple[str, ...]
    max_entries: int
    entries: tuple[Entry, ...]
    trace: TraceSettings


def nearest_project(folder: Path) -> Path | None:
    return next((up for up in (folder, *folder.parents) if (up / FILE_NAME).is_file()), None)


def find_root(path: Path, cwd: Path) -> Path:
    """The project that the absolute `path` belongs to: code under it is the user's."""
    folder = path if path.is_dir() else path.parent
    if project := nearest_project(folder):
        return project
    # A home folder holds many projects, and the guard may have to copy the root.
    too_wide = Path.home().is_relative_to(cwd)
    return cwd if folder.is_relative_to(cwd) and not too_wide else folder


def load_config(root: Path) -> Config:
    file = root / FILE_NAME
    try:
        return _interpret(_read_table(file) if file.is_file() else Table(), root)
    except UnicodeDecodeError as error:
        raise UserError(f"{file}: TOML must be saved as UTF-8: {error}") from None
    except RecursionError:
        raise UserError(f"{file}: nested too deeply") from None
    except (OSError, tomllib.TOMLDecodeError, UserError) as error:
        raise UserError(f"{file}: {error}") from None


def parse_device(text: str) -> tuple[str, int]:
    match = re.fullmatch(r"(cpu|gpu|tpu)(?::([1-9][0-9]{0,3}))?", text)
    if not match:
        raise UserError(f"`{text}` is no device: write cpu, gpu or tpu, or with a count, tpu:8")
    return match[1], int(match[2] or 0)


def parse_size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([KMGT])(I?)B", text.upper())
    if not match or not float(match[1]):
        raise UserError(f"`{text}` is no size: write a positive one such as 512MB or 16GiB")
    unit: int = (1024 if match[3] else 1000) ** ("KMGT".index(match[2]) + 1)
    return int(float(match[1]) * unit)


def _parse_array_type(text: str) -> tuple[str, tuple[int, ...]]:
    match = re.fullmatch(r"(\w+)\[((?:[0-9]{1,12},?)*)\]", text.replace(" ", ""))
    if not match or match[1] not in _DTYPES:
        raise UserError(f"`{text}` is no type of array: write one such as f32[128,28,28,1]")
    return _DTYPES[match[1]], tuple(int(size) for size in match[2].split(",") if size)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UserError:
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0)
    hint = f"; the nearest is `{nearest[0]}`" if nearest else ""
    return UserError(f"unknown {kind} `{name}`{hint}")


def _read_table(file: Path) -> Table:
    tools = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool")
    written = tools.get("shapelint", {}) if isinstance(tools, dict) else {}
    try:
        table = msgspec.convert(written, Table)
    except msgspec.ValidationError as error:
        raise UserError(
            str(error).replace("`$", "`tool.shapelint").replace(" | null", "")
        ) from None
    _refuse_unknown_keys(written, Table)
    for entry in written.get("entry", ()):
        _refuse_unknown_keys(entry, EntryTable)
    return table


def _refuse_unknown_keys(written: dict[str, Any], kind: type[Struct]) -> None:
    known = [field.encode_name for field in msgspec.structs.fields(kind)]
    for key in written:
        if key not in known:
            raise unknown_name("key", key, known)


def _interpret(table: Table, root: Path) -> Config:
    device, device_count = parse_device(table.device)
    sizes = {
        name: parse_size(text)
        for name in ("device_memory", "memory", "scratch")
        if (text := getattr(table, name))
    }
    trace = TraceSettings(
        python=table.python,
        device=device,
        device_count=device_count,
        timeout=table.timeout,
        stand_ins=table.stand_ins,
        data={source: _parse_array_type(text) for source, text in table.data.items()},
    )
    return Config(
        root=root,
        select=table.select,
        ignore=table.ignore,
        exclude=table.exclude,
        max_entries=table.max_entries,
        entries=tuple(_entry(entry, root) for entry in table.entry),
        trace=msgspec.structs.replace(trace, **sizes),
    )


def _entry(table: EntryTable, root: Path) -> Entry:
    if bool(table.command.strip()) == bool(table.model):
        raise UserError("an entry needs either `command` or `model`")
    if not table.model and (table.inputs or table.checkpoint):
        raise UserError(f"`{table.command}`: `inputs` and `checkpoint` go with `model`")
    if any(not name or "=" in name or "\0" in name + text for name, text in table.env.items()):
        raise UserError(f"`{table.command or table.model}`: `env` has what no environment can hold")
    cwd = os.path.normpath(root / table.cwd)
    if not os.path.isdir(cwd):
        raise UserError(f"`{table.command or table.model}`: `cwd` is no folder: {cwd}")
    command = () if table.model else _split_command(table.command)
    return Entry(
        root=str(root),
        cwd=cwd,
        chosen=Chosen.DECLARED,
        command=command,
        made_up=tuple(word for word in table.made_up if word in command),
        import_path=tuple(os.path.normpath(root / folder) for folder in table.import_path),
        env=tuple(table.env.items()),
        model=table.model,
        inputs=table.inputs,
        checkpoint=table.checkpoint,
        allow_stop=table.allow_stop,
    )


def _split_command(command: str) -> tuple[str, ...]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UserError(f"`{command}`: {error}") from None
    is_module = words[0] == "-m" and len(words) > 1
    if not is_module and re.fullmatch(r"-.*|python[0-9.]*|\w+=.*", words[0]):
        raise UserError(
            f"`{command}`: a command starts with a script or `-m MODULE`, not with `{words[0]}`"
        )
    return tuple(words)
