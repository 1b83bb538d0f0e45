"""`shapelint init [FOLDER]`"""

import json
import os
import shlex
import tomllib
from collections.abc import Iterator
from pathlib import Path

import click

from shapelint.config import FILE_NAME
from shapelint.engine.entries import undeclared_entries
from shapelint.engine.workspace import Options, Workspace
from shapelint.errors import UserError
from shapelint.report.escaping import plain_line
from shapelint.report.summary import count
from shapelint.report.view import View
from shapelint.results import Entry


@click.command()
@click.argument(
    "folder", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--python", default="", metavar="EXE", help="The interpreter that would trace.")
def init(folder: Path, python: str) -> int:
    """Add the entries that a check of FOLDER finds to pyproject.toml, to pin and correct them.

    It runs nothing, and only adds to the end of the file.
    """
    folder, view = folder.resolve(), View(Path.cwd())
    python = os.path.abspath(python) if os.sep in python else python
    workspace = Workspace.for_path(folder, Path.cwd(), Options(python=python, cache=False))
    file = workspace.root / FILE_NAME
    entries, declared = undeclared_entries(workspace, folder), workspace.config.entries
    name = view.path(str(file))
    if not entries:
        said = f"{name} has every entry that was found" if declared else "Found no entry to add"
        click.echo(plain_line(f"{said}."))
        return 0
    # One entry must get through, or a check that traced nothing would pass.
    tables = (
        _table(entry, allow_stop=bool(position or declared))
        for position, entry in enumerate(entries)
    )
    _append(file, "\n\n".join(map("\n".join, tables)) + "\n")
    click.echo(plain_line(f"Added {count(len(entries), 'entry', 'entries')} to {name}:"))
    for entry in entries:
        click.echo(plain_line(f"  {view.entry(entry)}"))
    return 0


def _table(entry: Entry, *, allow_stop: bool) -> Iterator[str]:
    def relative(folder: str) -> str:
        return Path(os.path.relpath(folder, entry.root)).as_posix()

    keys = {
        "command": shlex.join(entry.command),
        "model": entry.model,
        "cwd": relative(entry.cwd) if entry.cwd != entry.root else "",
        "import-path": [relative(folder) for folder in entry.import_path],
        "made-up": list(entry.made_up),
        **{f"env.{name}": value for name, value in entry.env},
        "allow-stop": allow_stop,
    }
    yield "[[tool.shapelint.entry]]" + (
        f"  # from {plain_line(entry.source)}" if entry.source else ""
    )
    for key, value in keys.items():
        if value:
            yield f"{key} = {json.dumps(value, ensure_ascii=False)}"


def _append(file: Path, tables: str) -> None:
    """In place, so that the file keeps its mode, owner and links."""
    try:
        old = file.read_bytes() if file.exists() else b""
        before = old.decode("utf-8-sig").replace("\r\n", "\n")
        gap = "" if not before or before.endswith("\n\n") else "\n" * (2 - before.endswith("\n"))
        tomllib.loads(before + gap + tables)
        added = (gap + tables).replace("\n", "\r\n" if b"\r\n" in old else "\n").encode()
        with file.open("ab", buffering=0) as stream:
            if stream.write(added) < len(added):
                stream.truncate(len(old))
                raise UserError(f"{file}: the disk is full")
    except (tomllib.TOMLDecodeError, UnicodeError):
        for line in tables.splitlines():
            click.echo(plain_line(line))
        raise UserError(
            f"{file}: nothing was changed, because the tables above cannot be added at its end, "
            "as when `entry` or `tool.shapelint` is written inline; add them by hand"
        ) from None
    except OSError as error:
        raise UserError(f"{file}: {error.strerror}") from None
